import fc from 'fast-check';
import { mentionsLabel, parseConfig } from '../../../src/config/repository/parse.ts';
import { Config } from '../../../src/config/repository/schema.ts';
import { CONFIG_PATHS } from '../../../src/domain/policy/protected-paths.ts';
import { parseText, parseValidConfig, SAMPLE } from './sample.ts';

test.each(['', '# nothing\n', '---\n', '\ufeff', 'checks:\n  # test: x\nlimits:\n'])(
  'parses %j as the defaults',
  (text) => {
    expect(parseText(text)).toEqual(parseConfig([]));
    expect(parseValidConfig(text)).toMatchObject({ max_retries: 2, hold_ci: true, limits: { usd: 10, turns: 100 } });
  },
);

test('ignores a BOM and CRLF line endings', () => {
  expect(parseValidConfig(`\ufeff${SAMPLE.replaceAll('\n', '\r\n')}`)).toEqual(parseValidConfig(SAMPLE));
});

test.each([SAMPLE, '', 'setup:', 'setup: false'])('configuration %# is unchanged by a JSON round trip', (text) => {
  expect(Config.parse(JSON.parse(JSON.stringify(parseValidConfig(text))))).toEqual(parseValidConfig(text));
});

test.each([
  ['env: { A: 3.10, B: True, C: 007, D: }', { env: { A: '3.10', B: 'True', C: '007', D: '' } }],
  ['max_retries: "3"\nsignoff: yes\nbase: 1.0', { max_retries: 3, signoff: true, base: '1.0' }],
  ['docs: docs/', { docs: ['docs/'] }],
  ['checks: { a: "false", b: off }', { checks: { a: 'false', b: false } }],
  ['directives:\n  a:\n    parameters:\n      b:', { directives: { a: { parameters: { b: {} } } } }],
  [
    'checks:\n  a: &slow { run: x, timeout_minutes: 30 }\n  b: { <<: *slow, run: y }\n  c: *slow',
    { checks: { b: { run: 'y', timeout_minutes: 30 }, c: { run: 'x' } } },
  ],
])('coerces the values in %j', (text, expected) => expect(parseValidConfig(text)).toMatchObject(expected));

test.each([
  ['\nmax-retries: 1', 'line 2: max-retries is not a known key; did you mean "max_retries"?'],
  [
    'checks:\n  a:\n    run: x\n    timeout: 5',
    'line 4: checks.a.timeout is not a known key; did you mean "timeout_minutes"?',
  ],
  ['limits: { money: 1 }', 'line 1: limits.money is not a known key; use one of usd, minutes, threads, turns, tokens.'],
  ['max_retries: two', 'line 1: max_retries must be a number, not "two".'],
  ['max_retries: 1.5', 'line 1: max_retries must be a whole number, not 1.5.'],
  ['max_retries: 11', 'line 1: max_retries must be at most 10.'],
  ['limits:\n  usd: 0', 'line 2: limits.usd must be more than 0.'],
  ['checks:\n  lint: true', 'line 2: checks.lint must be a command, a mapping with run, or false.'],
  ['checks:\n  lint: { required: false }', 'line 2: checks.lint.run is missing.'],
  ['setup: [a, b]', 'line 1: setup must be a command, or false for none.'],
  ['env:\n  A-B: x', 'line 2: env.A-B must be named with letters, digits and _.'],
  ['base: a..b', 'line 1: base must be a branch name, such as develop.'],
  ['tests:\n  run: jest', 'line 2: tests.run must have {files} where the test files go, as in "npx jest {files}".'],
  ['- a', 'line 1: the file must be a mapping of keys to values, not a list.'],
  ['checks:\n\ttest: x', 'line 2: this line is indented with a tab; YAML takes only spaces.'],
  ['base: a\nbase: b', 'line 2: base is set twice; keep one.'],
  ['docs:\n  - **/*.md', 'line 2: **/*.md names no anchor; if it is a glob, put quotes around it.'],
  ['docs:\n  - !vendor/**', 'line 2: !vendor/** starts with !, so it needs quotes.'],
  ['base: a\n---\nbase: b', 'line 2: a second YAML document starts here; remove the --- line.'],
  [
    'directives:\n  a:\n    stages:\n      - planer',
    'line 4: an item of directives.a.stages cannot be "planer"; did you mean "planner"?',
  ],
  ['directives:\n  a:\n    extends: biuld', 'line 3: directives.a.extends names no directive; did you mean "build"?'],
  ['directives:\n  a: { extends: a }', 'line 2: directives.a.extends forms a cycle (a -> a); remove one link.'],
  [
    'directives:\n  a: { label: Build }',
    'line 2: directives.a.label is also the label of "build"; give each directive its own.',
  ],
  [
    'directives:\n  a:\n    instructions: Do {it}',
    'line 3: directives.a.instructions uses {it}, which is not a parameter (declare it under parameters, or write {{it}} for the text itself).',
  ],
  [
    'directives:\n  a:\n    parameters: { base: {} }',
    'line 3: directives.a.parameters.base is a parameter of every run already; choose another name.',
  ],
  ['- '.repeat(40), 'line 1: this is nested more than 32 levels deep.'],
  ['base: a\nsetup:\u00a0b', 'line 2: this line has a non-breaking space; type a plain one.'],
  ['```yaml\nbase: a\n```', 'line 1: this is a Markdown fence; remove both ``` lines.'],
  ['env: &a { A: *a }', 'line 1: env.A must be text, not a mapping.'],
  ['b\0a\0s\0e\0', 'is not UTF-8 text; save it as UTF-8.'],
])('reports the error in %j', (text, problem) => {
  expect(parseText(text)).toEqual({ kind: 'invalid', problems: [`mulligan.yml ${problem}`] });
});

test('rejects duplicate files, an oversized file and exponential alias expansion', () => {
  expect(parseConfig(CONFIG_PATHS.map((path) => ({ path, text: '' }))).problems).toEqual([
    'Both .github/mulligan.yml and .github/mulligan.yaml exist; keep one of them.',
  ]);
  expect(parseText('#'.repeat(70_000)).problems).toEqual(['mulligan.yml is larger than 64 KB; shorten it.']);
  const levels = [1, 2, 3, 4, 5].map((level) => `k${level}: &k${level} [${`*k${level - 1},`.repeat(9)}]`);
  expect(parseText(['k0: &k0 [x]', ...levels].join('\n')).problems).toEqual([expect.stringContaining('anchors')]);
});

test('any small edit yields a valid configuration or errors with line numbers', () => {
  const mutation = fc.constantFrom(...'\t\n :-[]{}"\'#&*!|>?%@,x1'.split(''), '', '<<: ', '__proto__');
  const property = fc.property(fc.nat(SAMPLE.length), fc.nat(5), mutation, (offset, deleteCount, insertedText) => {
    const { problems = [] } = parseText(SAMPLE.slice(0, offset) + insertedText + SAMPLE.slice(offset + deleteCount));
    for (const problem of problems) expect(problem).toMatch(/^mulligan\.yml line \d+: .+[.?]$/);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test.each([
  ['Build-Fast', true],
  ['build:upgrade', true],
  ['chore', true],
  ['upgrade', false],
  ['old', false],
])('mentionsLabel(%s) returns %s for invalid YAML', (label, expected) => {
  const text = `${SAMPLE}\t[\n  label: Chore # why\r\n  # label: old`;
  expect(mentionsLabel([{ path: 'mulligan.yml', text }], label)).toBe(expected);
});

test.each([
  ['follows an unclosed quote', 'setup: "npm ci\ndirectives:\n  a:\n    label: chore\n'],
  ['is indented with tabs', 'directives:\n\ta:\n\t\tlabel: chore\n'],
  ['has no space after the colon', 'directives:\n  a:\n    label:chore\n'],
  ['follows a non-breaking space', 'directives:\n  a:\n    label:\u00a0chore\n'],
  ['is on the line after its key', 'directives:\n  a:\n    label:\n      chore\n[\n'],
  ['is in a list', 'directives:\n  a: { labels: [chore] }\n'],
  ['follows excessive nesting', `a: ${'['.repeat(20_000)}\nlabel: chore\n`],
  ['is in an oversized file', `${'#'.repeat(70_000)}\nlabel: chore\n`],
])('mentionsLabel finds a label that %s', (_title, text) => {
  expect(mentionsLabel([{ path: 'mulligan.yml', text }], 'chore')).toBe(true);
});
