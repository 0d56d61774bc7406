import { listFindings } from '../../../src/domain/verdict/verdict.ts';
import { createAnswerReply, createTextReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp, type TestApp } from '../../support/app.ts';
import {
  CART_PROJECT,
  CORRECT_SOURCE,
  createBuildTurns,
  createCartTurns,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';

const EXISTING_COMMENT = '// An old comment.\n';
const COMMENTED_SOURCE = `${EXISTING_COMMENT}\n// Now multiply by the quantity\n${CORRECT_SOURCE}\n// Callers rely on 0 for an empty cart.\nexports.empty = 0;\n`;

const readReleasedFile = (app: TestApp, file = 'src/cart.js') =>
  app.repo.readFile(app.repo.getPullRequest(2).headSha, file);
const listWarnings = async (app: TestApp) =>
  listFindings((await app.getLastRun()).progress.attempts[0].verdict!, 'warnings').map(({ what }) => what);

test('removes only the added comments that the cleaner selects, before the review', async () => {
  const app = await startApp({
    files: { 'src/cart.js': `${EXISTING_COMMENT}\n${CART_PROJECT['src/cart.js']}` },
    script: {
      builder: () => createCartTurns(COMMENTED_SOURCE),
      cleaner: () => [createAnswerReply({ remove: ['c1', 'c0', 'c99', EXISTING_COMMENT], concerns: [] })],
    },
  });

  await app.buildIssue();

  expect(await readReleasedFile(app)).toBe(COMMENTED_SOURCE.replace('// Now multiply by the quantity\n', ''));
  expect(app.listPrompts('cleaner')[0]).not.toContain('An old comment');
  expect(app.listPrompts('reviewer')[0]).not.toContain('Now multiply');
  expect(app.model.requests.find(({ role }) => role === 'cleaner')!.body!.model).toBe('claude-haiku-5-5');
  expect(await app.repo.git.readOutput('rev-list', '--count', `main..${app.repo.getPullRequest(2).headSha}`)).toBe('1');
  expect(await listWarnings(app)).toEqual([]);
  const steps = await app.server.store.steps.getCheckpoints((await app.getLastRun()).id);
  expect([...steps.keys()].filter((name) => name.startsWith('run '))).toHaveLength(1);
});

test('reverts a cleanup that makes a check fail', async () => {
  const app = await startApp({
    config: `${QUICK_CHECK_CONFIG}  lint: "! grep -q qty src/cart.js || grep -q 'Now multiply' src/cart.js"\n`,
    script: {
      builder: () => createCartTurns(COMMENTED_SOURCE),
      cleaner: () => [createAnswerReply({ remove: ['c2'], concerns: [] })],
    },
  });

  await app.buildIssue();

  expect(await readReleasedFile(app)).toBe(COMMENTED_SOURCE);
  expect(await listWarnings(app)).toEqual(['Comment cleanup broke a check, so it was undone.']);
  expect(app.repo.getPullRequest(2).draft).toBe(false);
});

test('reports a file without a parser and a cleaner concern as warnings', async () => {
  const app = await startApp({
    script: {
      builder: () =>
        createBuildTurns({ 'src/cart.js': COMMENTED_SOURCE, 'src/report.lua': '-- print the total\nprint(1)\n' }),
      cleaner: () => [
        createAnswerReply({ remove: [], concerns: ['src/cart.js exports something that was not asked for.'] }),
      ],
    },
  });

  await app.buildIssue();

  expect(await listWarnings(app)).toEqual([
    expect.stringContaining('src/report.lua'),
    'src/cart.js exports something that was not asked for.',
  ]);
});

test('skips the cleanup and continues when the cleaner fails', async () => {
  const app = await startApp({
    script: {
      builder: () => createCartTurns(COMMENTED_SOURCE),
      cleaner: () => [createTextReply('Sure.'), createTextReply('Done.')],
    },
  });

  await app.buildIssue();

  expect(await readReleasedFile(app)).toBe(COMMENTED_SOURCE);
  expect(await listWarnings(app)).toEqual([expect.stringContaining('skipped')]);
  expect(app.repo.getPullRequest(2).draft).toBe(false);
});
