import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createBashReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { waitUntil } from '../../support/app.ts';
import { CORRECT_SOURCE, createBuilderReply, createCartTurns, createReviewerReply } from '../../support/cart.ts';
import { startMinimalApp, waitForNextSecond } from '../../support/minimal-app.ts';

function isProcessRunning(commandLine) {
  return readdirSync('/proc').some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim() === commandLine;
    } catch {
      return false;
    }
  });
}

const CANCEL_ACTIONS = {
  '/cancel': ({ maintainer }, issueNumber) => maintainer.postComment(issueNumber, '/cancel'),
  'removing the label': ({ maintainer }, issueNumber) => maintainer.removeLabel(issueNumber, 'build'),
  'closing the issue': ({ maintainer }, issueNumber) => maintainer.closeIssue(issueNumber),
};

test("kills the builder's processes on /cancel, label removal and issue closure", async () => {
  const sleepCommand = `sleep 600.${randomInt(1e9)}`;
  const app = await startMinimalApp({
    script: { builder: () => [createBashReply(`setsid ${sleepCommand} & ${sleepCommand}`), createBuilderReply()] },
  });

  for (const cancelRun of Object.values(CANCEL_ACTIONS)) {
    const issueNumber = await app.requestBuild();
    await waitUntil(() => isProcessRunning(sleepCommand), 'the sleep command to start');
    await cancelRun(app, issueNumber);
    await waitUntil(() => !isProcessRunning(sleepCommand), 'the sleep command to exit');
    await app.waitUntilIdle();
    expect(app.listStatusComments(issueNumber)).toEqual([
      expect.stringMatching(/^\*\*Cancelled\*\* by maintainer\.[^]*\$\d/),
    ]);
  }
  expect(app.model.requests).toHaveLength(3);
  expect(app.repo.branches).toEqual(['main']);
});

test('aborts the model call and leaves no pending check run when the pull request is closed or the App is uninstalled', async () => {
  const deferredReviews = [deferReply(createReviewerReply()), deferReply(createReviewerReply())];
  const app = await startMinimalApp({ script: { reviewer: ({ ordinal }) => [deferredReviews[ordinal].turn] } });
  const { repo } = app;

  await app.requestBuild();
  const firstRequest = await deferredReviews[0].requested;
  await app.maintainer.closeIssue(2);
  expect(await firstRequest.ended).toBe('aborted');
  await app.waitUntilIdle();
  expect(repo.getPullRequest(2).body).toMatch(/^\*\*Not judged\*\*/);

  await app.requestBuild();
  const secondRequest = await deferredReviews[1].requested;
  app.allowedRefusals.push(/Bad credentials/);
  await repo.uninstall();
  expect(await secondRequest.ended).toBe('aborted');
  await app.waitUntilIdle();

  expect([await app.getLastRun(1), await app.getLastRun(3)]).toMatchObject([
    { status: 'cancelled' },
    { status: 'cancelled' },
  ]);
  expect(repo.checkRuns).toEqual([]);
});

test('ignores unauthorized and outdated cancellations, and cancels the run when its issue is deleted', async () => {
  const deferredBuilds = [deferReply(createBuilderReply()), deferReply(createBuilderReply())];
  const app = await startMinimalApp({ script: { builder: ({ ordinal }) => [deferredBuilds[ordinal].turn] } });
  const { repo, github, maintainer } = app;
  await app.requestBuild();
  const firstRequest = await deferredBuilds[0].requested;

  await repo.getUser('triager').removeLabel(1, 'build');
  await repo.getUser('stranger').postComment(1, '/cancel');
  await maintainer.addLabel(1, 'bug');
  await maintainer.removeLabel(1, 'bug');
  await maintainer.postComment(1, '/build');
  await waitUntil(() => repo.getIssue(1).comments.length === 6, 'three replies');
  expect(app.getUnreadComments(1)).toEqual([
    expect.stringMatching(/^The run goes on/),
    expect.stringMatching(/^Only people with write access/),
    expect.stringMatching(/^A run is still active/),
  ]);
  expect(firstRequest.outcome).toBe('pending');

  github.webhooks.hold();
  await maintainer.postComment(1, '/cancel');
  await waitForNextSecond();
  await maintainer.postComment(1, '/retry');
  await github.webhooks.release((queuedDeliveries) => queuedDeliveries.toReversed());
  const secondRequest = await deferredBuilds[1].requested;
  await waitUntil(
    () => app.getUnreadComments(1).some((reply) => reply.includes('after a later command')),
    'the late /cancel to be refused',
  );
  expect(await firstRequest.ended).toBe('aborted');
  expect(await app.listRuns()).toMatchObject([{ status: 'cancelled' }, { status: 'running' }]);

  const { payload } = github.webhooks.deliveries.find(({ name }) => name === 'issues.opened')!;
  github.webhooks.emit('issues', { ...payload, action: 'deleted' });
  expect(await secondRequest.ended).toBe('aborted');
  await app.waitUntilIdle();
});

test('retains the draft of a cancelled run for a later /review and /accept', async () => {
  const deferredReview = deferReply(createReviewerReply());
  const app = await startMinimalApp({
    script: {
      builder: () => createCartTurns(CORRECT_SOURCE),
      reviewer: ({ ordinal }) => [ordinal === 0 ? deferredReview.turn : createReviewerReply()],
    },
  });
  await app.requestBuild();
  await deferredReview.requested;
  await app.postComment(2, '/cancel');
  expect(app.repo.getPullRequest(2)).toMatchObject({
    state: 'open',
    draft: true,
    body: expect.stringMatching(/^\*\*Not judged\*\*.*`\/review`/),
  });

  await app.postComment(2, '/review');
  expect(app.repo.getPullRequest(2)).toMatchObject({
    draft: true,
    body: expect.stringMatching(/^\*\*PASS\*\*.*`\/accept`/),
  });

  await app.postComment(2, '/accept');
  expect(app.repo.pushes.at(-1)).toMatchObject({ after: app.repo.getPullRequest(2).headSha, startedCi: true });
  expect(app.listCheckRuns(2)).toMatchObject([
    { conclusion: 'success', text: expect.stringContaining('Quantities count now.') },
  ]);
});
