import { createBashReply, createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import {
  CORRECT_SOURCE,
  createBuilderReply,
  createBuildTurns,
  createFinding,
  createReviewerReply,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';

test('opens a reviewed pull request and marks it ready when an issue is labelled', async () => {
  const warning = createFinding({
    severity: 'warning',
    what: 'No test covers a quantity.',
    quote: 'item.qty ?? 1',
    repro: null,
  });
  const app = await startApp({ script: { reviewer: () => [createReviewerReply([warning])] } });
  const { repo, github } = app;

  await app.buildIssue();

  const pullRequest = repo.getPullRequest(2);
  expect(repo.getIssue(1).reactions).toMatchObject([{ content: 'eyes' }]);
  expect(app.listStatusComments(1)).toEqual([expect.stringMatching(/^\*\*Approved\*\*: #2 /)]);
  expect(pullRequest).toMatchObject({
    title: 'Count quantities in total()',
    head: 'mulligan/1-attempt-1',
    draft: false,
  });
  expect(pullRequest.body).toMatch(/^\*\*WARN\*\*[^]*\nCloses #1\n/);
  expect(await repo.readFile(pullRequest.headSha, 'src/cart.js')).toBe(CORRECT_SOURCE);
  expect(await repo.git.readOutput('diff', '--name-only', 'main', pullRequest.headSha)).toBe('src/cart.js');
  expect(pullRequest.reviews).toMatchObject([
    { state: 'COMMENTED', commit: pullRequest.headSha, comments: [{ path: 'src/cart.js', line: 1 }] },
  ]);
  expect(app.listCheckRuns(2)).toMatchObject([{ status: 'completed', conclusion: 'success' }]);
  expect(github.writes.length).toBeLessThanOrEqual(10);
});

test('holds CI until the review passes, then runs it on the judged tree', async () => {
  const deferredReview = deferReply(createReviewerReply());
  const app = await startApp({ script: { reviewer: () => [deferredReview.turn] } });
  const { repo } = app;

  await app.requestBuild();
  await deferredReview.requested;
  const draftCommit = repo.getPullRequest(2).headSha;
  expect(repo.getPullRequest(2).draft).toBe(true);
  expect(repo.pushes.filter(({ startedCi }) => startedCi)).toEqual([]);
  deferredReview.release();
  await app.waitUntilIdle();

  const releasedCommit = repo.getPullRequest(2).headSha;
  const getTree = (commit) => repo.git.readOutput('rev-parse', `${commit}^{tree}`);
  expect(repo.pushes.filter(({ startedCi }) => startedCi)).toMatchObject([{ after: releasedCommit }]);
  expect(await getTree(releasedCommit)).toBe(await getTree(draftCommit));
  expect(await getTree(releasedCommit)).toBe((await app.getLastRun()).progress.attempts[0].verdict!.tree);
  expect(await repo.git.readOutput('log', '-1', '--format=%an%n%B', releasedCommit)).toMatchInlineSnapshot(`
   "mulligan[bot]
   Count quantities in total()

   Each price is multiplied by its quantity."
  `);
});

test('updates one status comment, and does not block the run on a slow edit', async () => {
  const deferredBuild = deferReply(createWriteReply('src/cart.js', CORRECT_SOURCE));
  const app = await startApp({
    script: { builder: () => [deferredBuild.turn, createBuilderReply()] },
    intervals: { forge: { outageMs: 60_000, progressMs: 10 } },
  });

  await app.requestBuild();
  await waitUntil(() => app.listStatusComments(1)[0]?.startsWith('**Building**'), 'the Building status');
  expect(app.listStatusComments(1)[0]).toContain('attempt 1 of 3');

  let resolveEdit;
  app.github.injectFailure({
    when: ({ operation }) => operation === 'issues/update-comment',
    before: () => new Promise((resolve) => (resolveEdit = resolve)),
  });
  deferredBuild.release();
  await waitUntil(() => resolveEdit, 'a blocked comment update');
  await waitUntil(() => app.repo.pullRequests[0]?.draft === false, 'the release');
  resolveEdit();
  await app.waitUntilIdle();
  expect(app.listStatusComments(1)).toEqual([expect.stringMatching(/^\*\*Approved\*\*/)]);
});

test("gives the builder the repository's conventions, and no network access or credentials", async () => {
  const inspectionCommand =
    'env; cat /proc/*/environ | tr "\\0" "\\n"; git config --list; cat /proc/net/dev; git log --oneline --all';
  const app = await startApp({
    config: `${QUICK_CHECK_CONFIG}env: { TZ: Asia/Tokyo }\n`,
    files: { 'AGENTS.md': 'Prices are in cents.\n', '.github/CONTRIBUTING.md': 'Be brief.\n' },
    script: {
      builder: () => [createBashReply(inspectionCommand), ...createBuildTurns({ 'src/cart.js': CORRECT_SOURCE })],
    },
  });

  await app.buildIssue();

  const [prompt] = app.listPrompts('builder');
  for (const expectedText of [
    'Prices are in cents.',
    '.github/CONTRIBUTING.md',
    'Start the project',
    'for file in test/',
  ]) {
    expect(prompt).toContain(expectedText);
  }
  expect(app.listPrompts('reviewer')[0]).toContain('Prices are in cents.');
  const commandOutput = app.model.requests.find(({ role, turn }) => role === 'builder' && turn === 1)!.lastText;
  expect(commandOutput).toContain('TZ=Asia/Tokyo');
  expect(commandOutput.match(/^ *\w+(?=: +\d)/gm)?.map((name) => name.trim())).toEqual(['lo']);
  expect(commandOutput).not.toMatch(/ANTHROPIC|PRIVATE_KEY|WEBHOOK_SECRET|ghs_|extraheader/i);
});

test('uses the next branch name when the first already exists', async () => {
  const app = await startApp();
  const userCommitSha = await app.maintainer.pushCommit('mulligan/1-attempt-1', { 'notes.txt': 'mine\n' });

  await app.buildIssue();

  expect(app.repo.heads.get('mulligan/1-attempt-1')).toBe(userCommitSha);
  expect(app.repo.getPullRequest(2)).toMatchObject({ head: 'mulligan/1-attempt-2', draft: false });
});
