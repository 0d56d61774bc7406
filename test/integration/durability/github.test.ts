import { createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import {
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createBuilderReply,
  createReviewerReply,
} from '../../support/cart.ts';
import { getWriteName, snapshotRepository } from '../../support/crash/repository-snapshot.ts';

const matchOperation = (operation) => (call) => call.operation === operation;

/** Starts a run whose builder blocks before its first tool call until `resume` is called. */
async function startPausedRun(options = {}) {
  const builderReply = deferReply(createWriteReply('src/cart.js', CORRECT_SOURCE));
  const app = await startApp({ script: { builder: () => [builderReply.turn, createBuilderReply()] }, ...options });
  await app.requestBuild({}, 'build-fast');
  await builderReply.requested;
  await waitUntil(() => app.listStatusComments(1).length > 0, 'the status comment');
  return { app, resume: builderReply.release };
}

test('reaches the baseline state when every call returns 502 once, and every write again after it is applied', async () => {
  const [baselineApp, failingApp] = [
    await startApp({ script: CORRECT_ON_RETRY_SCRIPT }),
    await startApp({ script: CORRECT_ON_RETRY_SCRIPT }),
  ];
  const injectedFailures = new Set();
  const recordFirstFailure = (name) => !injectedFailures.has(name) && !!injectedFailures.add(name);
  const getCallName = (call) => getWriteName(call) ?? call.operation;
  failingApp.github.injectFailure({
    when: (call) => recordFirstFailure(`before ${getCallName(call)}`),
    fail: 'before',
    times: Infinity,
  });
  const seenWrites = new Set();
  failingApp.github.injectFailure({
    when: (call) =>
      call.write &&
      (seenWrites.has(getCallName(call))
        ? recordFirstFailure(`after ${getCallName(call)}`)
        : !seenWrites.add(getCallName(call))),
    fail: 'after',
    times: Infinity,
  });

  await Promise.all([baselineApp.buildIssue(), failingApp.buildIssue()]);

  expect(await snapshotRepository(failingApp.repo)).toEqual(await snapshotRepository(baselineApp.repo));
  expect(failingApp.model.requests).toHaveLength(baselineApp.model.requests.length);
  expect([...injectedFailures]).toEqual(
    expect.arrayContaining(baselineApp.github.writes.map((call) => `after ${getCallName(call)}`)),
  );
}, 300_000);

test('does not repeat a write that becomes visible after its 502, on the second result page', async () => {
  const app = await startApp({ intervals: { consistencyDelayMs: 500 } });
  const { number } = await app.maintainer.openIssue({ title: 'A long thread', body: 'Talk.' });
  for (let index = 0; index < 110; index++) await app.repo.getUser('reader').postComment(number, `+${index}`);
  const { comments } = app.repo.getIssue(number);
  let delayedComment;
  app.github.injectFailure({
    when: matchOperation('issues/create-comment'),
    after: () => (delayedComment = comments.pop()),
    fail: 'after',
  });
  let pageCount = 0;
  app.github.injectFailure({
    when: (call) => !!delayedComment && matchOperation('issues/list-comments')(call) && ++pageCount === 3,
    before: () => comments.push(delayedComment),
  });

  await app.postComment(number, '/cancel');

  expect(app.github.calls.filter(matchOperation('issues/list-comments'))).toHaveLength(4);
  expect(app.getUnreadComments(number)).toHaveLength(1);
});

test('waits for primary and secondary rate limits to reset, and replaces an expired token', async () => {
  const { app, resume } = await startPausedRun();
  const { github } = app;
  app.allowedRefusals.push(/401 Bad credentials/);
  github.injectFailure({ when: matchOperation('pulls/create'), fail: 'before', error: 'secondary_limit' });
  github.injectFailure({ when: matchOperation('pulls/get'), fail: 'before', error: 'primary_limit' });
  github.injectFailure({ when: matchOperation('graphql'), before: () => github.expireTokens() });
  github.injectFailure({ when: matchOperation('git/push'), before: () => github.expireTokens() });

  resume();
  await app.waitUntilIdle();

  expect(app.repo.pullRequests).toMatchObject([{ draft: false, reviews: [{}] }]);
  expect(github.calls.filter(({ status }) => status === 403)).toHaveLength(2);
  expect(github.calls.filter(({ status }) => status === 401).length).toBeGreaterThan(1);
});

test("keeps concurrent writes within GitHub's rate limit", async () => {
  const app = await startApp({
    github: { limits: { secondary: [{ max: 8, ms: 500 }] } },
    intervals: { quotas: [{ writes: 4, windowMs: 1_000 }] },
  });
  const issueNumbers: number[] = [];
  while (issueNumbers.length < 12) issueNumbers.push((await app.maintainer.openIssue({ title: 'Idle' })).number);

  await Promise.all(issueNumbers.map((number) => app.maintainer.postComment(number, '/build no-such-directive')));
  await app.waitUntilIdle();

  expect(issueNumbers.map((number) => app.getUnreadComments(number).length)).toEqual(issueNumbers.map(() => 1));
  expect(app.github.writesOverLimit).toBe(0);
});

test('ends the run as an error and scraps nothing when an outage exceeds outageMs', async () => {
  const { app, resume } = await startPausedRun({ intervals: { forge: { outageMs: 300, progressMs: 60_000 } } });
  app.github.injectFailure({ when: matchOperation('graphql'), fail: 'before', error: 503, times: Infinity });

  resume();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('error');
  expect(app.repo.pullRequests).toMatchObject([{ state: 'open', draft: true }]);
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('GitHub kept failing')]);
});

test('syncs the final status later when GitHub rejects the update', async () => {
  const { app, resume } = await startPausedRun();
  const { store } = app.server;
  const clearFailure = app.github.injectFailure({
    when: matchOperation('issues/update-comment'),
    fail: 'before',
    error: 403,
    times: Infinity,
  });
  resume();
  await app.waitUntilIdle();
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success' }]);
  expect(app.listStatusComments(1)[0]).not.toContain('Approved');

  clearFailure();
  const updateResult = await store.database
    .updateTable('runs')
    .set({ resyncAt: 0 })
    .where('resyncAt', '>', Date.now() - 60_000)
    .executeTakeFirst();
  expect(updateResult.numUpdatedRows).toBe(1n);

  await waitUntil(() => app.listStatusComments(1)[0].startsWith('**Approved**'), 'the Approved status');
  await waitUntil(async () => (await store.runs.listDueForResync()).length === 0, 'resyncAt to be cleared');
});

test("defers a command and logs PRIVATE_KEY while GitHub rejects the App's key", async () => {
  const app = await startApp();
  const clearFailure = app.github.injectFailure({
    when: matchOperation('apps/create-installation-access-token'),
    fail: 'before',
    error: 401,
    times: Infinity,
  });

  await app.requestBuild({}, 'build-fast');
  await waitUntil(() => app.logged.some((line) => line.includes('Check PRIVATE_KEY')), 'the PRIVATE_KEY log entry');
  clearFailure();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('approved');
});

test('replies to the sender and starts no run when a call returns 401 for every new token', async () => {
  const app = await startApp();
  app.github.injectFailure({ when: matchOperation('issues/get'), fail: 'before', error: 401, times: Infinity });

  await app.buildIssue();

  expect(await app.listRuns()).toEqual([]);
  expect(app.getUnreadComments(1)).toHaveLength(1);
});

test('completes the run when the repository allows neither drafts nor branch deletion', async () => {
  const app = await startApp({ script: CORRECT_ON_RETRY_SCRIPT });
  Object.assign(app.repo, { allowsDrafts: false, ruleset: { deletion: true } });
  app.allowedRefusals.push(/draft/i, /^push /);

  await app.buildIssue({}, 'build-fast');

  expect((await app.getLastRun()).status).toBe('approved');
  expect(app.repo.pullRequests).toMatchObject([{ state: 'closed' }, { state: 'open', draft: false }]);
  expect(app.repo.branches).toEqual(['main', 'mulligan/1-attempt-1', 'mulligan/1-attempt-2']);
});

test('reports what to change when a ruleset rejects a push', async () => {
  const app = await startApp();
  app.allowedRefusals.push(/^push /);

  app.repo.ruleset = { creation: true };
  const firstIssue = await app.buildIssue({}, 'build-fast');
  app.repo.ruleset = { forcePush: true };
  const secondIssue = await app.buildIssue({}, 'build-fast');

  expect(app.getUnreadComments(firstIssue)).toEqual([expect.stringMatching(/refused the push[^]*mulligan\/1-\*/)]);
  expect(app.getUnreadComments(secondIssue)).toEqual([expect.stringMatching(/refused the push[^]*hold_ci: false/)]);
  expect(app.repo.pullRequests).toMatchObject([{ state: 'open', head: 'mulligan/2-attempt-1', reviews: [{}] }]);
});

test('completes the run when its repository is renamed twice and another takes the original name', async () => {
  const reviewerReply = deferReply(createReviewerReply());
  const { app, resume } = await startPausedRun();
  app.model.script = { ...app.model.script, reviewer: () => [reviewerReply.turn] };

  await app.repo.rename('renamed');
  app.repo.formerNames.length = 0;
  const replacementRepository = await app.github.createRepository({ name: 'project' });
  resume();
  await reviewerReply.requested;
  await app.repo.rename('renamed-again');
  reviewerReply.release();
  await app.waitUntilIdle();

  expect(app.repo.pullRequests).toMatchObject([{ draft: false, reviews: [{}] }]);
  expect(app.listStatusComments(1)).toEqual([expect.stringMatching(/^\*\*Approved\*\*/)]);
  expect(replacementRepository).toMatchObject({ subjects: [], branches: ['main'] });
});

test.each([
  ['is delivered', 'cancelled'],
  ['is not delivered', 'error'],
])('ends the run when its repository is deleted and the webhook %s', async (_, status) => {
  const { app, resume } = await startPausedRun();
  app.allowedRefusals.push(/not accessible to the parent installation/);
  if (status === 'error') app.github.webhooks.hold();

  await app.repo.delete();
  if (status === 'error') resume();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe(status);
  expect(app.listPrompts('reviewer')).toEqual([]);
});
