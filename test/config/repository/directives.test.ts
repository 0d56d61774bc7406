import {
  findDirectiveNameByLabel,
  listDirectives,
  resolveDirective,
  resolveReviewDirective,
} from '../../../src/config/repository/directives.ts';
import { parseValidConfig, SAMPLE } from './sample.ts';

const resolveFromText = (text, name, parameters = {}) =>
  resolveDirective(parseValidConfig(text), { name, parameters }, { usd: 25 });

test('lists directives and finds them by label', () => {
  const config = parseValidConfig(SAMPLE);
  expect(listDirectives(config)).toEqual([
    { name: 'build', label: 'build', parameters: [] },
    { name: 'build-fast', label: 'build-fast', parameters: [] },
    { name: 'upgrade', label: 'build:upgrade', parameters: ['package'] },
  ]);
  expect(findDirectiveNameByLabel(config, ' Build:Upgrade ')).toBe('upgrade');
  expect(findDirectiveNameByLabel(config, 'bug')).toBeNull();
  expect(findDirectiveNameByLabel(parseValidConfig('directives: { build: { label: null } }'), 'build')).toBeNull();
});

test("resolves inheritance, parameters and the operator's spend limit", () => {
  expect(resolveFromText(SAMPLE, 'Upgrade', { package: '$& {package}', max_retries: '0' }).directive).toEqual({
    name: 'upgrade',
    label: 'build:upgrade',
    instructions: 'Upgrade $& {package} and fix what breaks.',
    stages: [],
    tier: 'deep',
    maxRetries: 0,
    limits: { usd: 25, minutes: 45, threads: 40, turns: 100, tokens: 20_000_000 },
    paths: ['package*.json', 'src/**'],
    base: 'develop',
    signoff: true,
    holdCi: true,
  });
});

test('overrides a built-in directive, and inherits the overrides but not the label', () => {
  const text =
    'directives:\n  build: { tier: general, limits: { usd: 3 } }\n  a: { extends: build, limits: { turns: 9 } }';
  const stages = ['planner', 'cleaner', 'verifier'];
  expect(resolveFromText(text, null).directive).toMatchObject({ label: 'build', tier: 'general', stages });
  expect(resolveFromText(text, 'a', { base: 'release/1' }).directive).toMatchObject({
    label: null,
    base: 'release/1',
    limits: { usd: 3, turns: 9 },
  });
});

test('interpolates defaults, keeps literal braces and appends a parameter that has no placeholder', () => {
  const text =
    'directives:\n  a:\n    instructions: Use {x}, {{x}}, ${HOME}.\n    parameters: { x: { default: 1.10 }, y: {} }';
  expect(resolveFromText(text, 'a', { y: 'z' }).directive.instructions).toBe('Use 1.10, {x}, ${HOME}.\ny: z');
});

test.each([
  ['upgarde', {}, 'There is no directive "upgarde"; did you mean "upgrade"?'],
  ['constructor', {}, 'There is no directive "constructor"; use one of build, build-fast, upgrade.'],
  ['upgrade', { pakage: 'a' }, 'The directive "upgrade" has no parameter "pakage"; did you mean "package"?'],
  [
    'upgrade',
    { base: 'a' },
    'The directive "upgrade" needs package. Give it as in: /build upgrade base=a package=VALUE',
  ],
  [null, { base: '--force' }, '"--force" is not a branch name. Give one as in base=develop.'],
  [null, { max_retries: '-1' }, 'max_retries must be a whole number from 0 to 10, not "-1".'],
])('rejects the directive %s with the parameters %j', (name, parameters, problem) => {
  expect(resolveFromText(SAMPLE, name, parameters)).toEqual({ kind: 'invalid', problem });
});

describe('resolveReviewDirective', () => {
  const config = parseValidConfig(`
directives:
  build:
    instructions: Follow ticket {ticket}.
    parameters: { ticket: { required: true } }
    paths: [src/]
    limits: { usd: 30, turns: 9 }`);
  const spendLimit = { usd: 25, dailyUsd: 100 };
  const resolveReview = (name, parameters = {}) => resolveReviewDirective(config, { name, parameters }, spendLimit);

  test('resolves without instructions when a required parameter of `build` is missing', () => {
    expect(resolveDirective(config, { name: null, parameters: {} }, spendLimit).kind).toBe('invalid');
    expect(resolveReview(null)).toMatchObject({ kind: 'resolved', directive: { name: 'build', instructions: '' } });
  });

  test('keeps the instructions, limits and verifier stage, and drops the other stages, retries and paths', () => {
    expect(resolveReview(null, { ticket: 'T-1' }).directive).toMatchObject({
      instructions: 'Follow ticket T-1.',
      limits: { usd: 25, turns: 9 },
      stages: ['verifier'],
      maxRetries: 0,
      paths: null,
    });
  });

  test('omits the verifier stage when the directive omits it', () => {
    expect(resolveReview('build-fast').directive.stages).toEqual([]);
  });

  test.each([
    ['unknown', {}, 'no directive "unknown"'],
    [null, { unknown: 'a' }, 'no parameter "unknown"'],
  ])('rejects the directive %s with the parameters %j', (name, parameters, problem) => {
    expect(resolveReview(name, parameters)).toEqual({ kind: 'invalid', problem: expect.stringContaining(problem) });
  });
});
