import { deferReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import { CORRECT_SOURCE, createCartTurns, createReviewerReply, INCORRECT_SOURCE, ISSUE } from '../../support/cart.ts';
import { startMinimalApp } from '../../support/minimal-app.ts';

test('makes at most 10 GitHub writes for an approval on the first attempt', async () => {
  const app = await startApp({ intervals: { forge: { outageMs: 60_000, progressMs: 600_000 } } });

  await app.buildIssue();

  expect(app.repo.getPullRequest(2).draft).toBe(false);
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success' }]);
  expect(app.github.writes.length).toBeLessThanOrEqual(10);
});

test('/help lists commands and creates labels in any letter case; quoted commands are ignored', async () => {
  const app = await startMinimalApp();
  const { repo } = app;
  await app.maintainer.openIssue(ISSUE);

  for (const text of ['> /build', '```\n/build\n```', 'Try `/build`.', '<!-- /build -->'])
    await app.postComment(1, text);
  expect(app.github.writes).toEqual([]);

  await app.postComment(1, '  /HeLp\r\n\r\n-- \r\nMaintainer\r\n/build');
  expect(app.getUnreadComments(1)).toEqual([
    expect.stringMatching(/\/build[^]*\/retry[^]*\/revise[^]*\/accept[^]*\/review[^]*\/cancel[^]*build-fast/),
  ]);
  expect(repo.labels.map(({ name }) => name)).toEqual(['build', 'build-fast']);

  await app.postComment(1, '/build\n/cancel');
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('two commands')]);
  expect(await app.listRuns()).toEqual([]);
});

test('/retry works on an open pull request, a closed one and the issue, and removes needs-human', async () => {
  const app = await startMinimalApp({
    script: { builder: ({ ordinal }) => createCartTurns(ordinal === 0 ? INCORRECT_SOURCE : CORRECT_SOURCE) },
  });
  const { repo } = app;
  await app.buildIssue();
  expect(app.getUnreadComments(1)).toHaveLength(1);
  expect(repo.getIssue(1).labels).toEqual(['build', 'needs-human']);
  expect(repo.findLabel('needs-human')?.description).toContain('Mulligan');

  const comment = await app.postComment(2, ' /Retry Zero means zero.\r\n\r\nSent from my iPhone');
  expect(comment.reactions).toMatchObject([{ content: 'eyes' }]);
  expect(repo.getIssue(1).labels).toEqual(['build']);
  expect(repo.getPullRequest(3).body).toMatch(/#2[^]*Guidance: Zero means zero\.\n[^]*Default the quantity only/);
  expect(app.listPrompts('builder')[1]).toMatch(/Zero means zero\.\n<\/comment>[^]*Default the quantity only/);

  await app.postComment(2, '/retry');
  await app.postComment(1, '/retry');
  expect(repo.pullRequests.map(({ state }) => state)).toEqual(['closed', 'closed', 'closed', 'open']);
  expect(repo.branches).toEqual(['main', 'mulligan/1-attempt-4']);
  expect(repo.getPullRequest(4).body).toContain('goes on in #5');
  expect(app.listPrompts('builder')[3]).toMatch(/Zero means zero\.[^]*Default the quantity only/);
});

test('rejects a second start while a run is active, and replaces the run on /retry', async () => {
  const deferredReview = deferReply(createReviewerReply());
  const app = await startMinimalApp({
    script: { reviewer: ({ ordinal }) => [ordinal === 0 ? deferredReview.turn : createReviewerReply()] },
  });
  const { repo, maintainer } = app;
  await app.requestBuild();
  const request = await deferredReview.requested;

  await Promise.all([
    maintainer.addLabel(1, 'build-fast'),
    maintainer.postComment(1, '/build'),
    maintainer.postComment(1, '/revise More.'),
  ]);
  const replies: string[] = [];
  await waitUntil(() => replies.push(...app.getUnreadComments(1)) === 3, 'three replies');
  expect(replies).toEqual(Array(3).fill(expect.stringMatching(/^A run is still active/)));

  // GitHub's "Close with comment" button sends the comment and the close event together.
  app.github.webhooks.hold();
  await maintainer.postComment(2, '/retry');
  await maintainer.closeIssue(2);
  await app.github.webhooks.release();
  await app.waitUntilIdle();
  expect(await request.ended).toBe('aborted');
  expect(await app.listRuns()).toMatchObject([{ status: 'cancelled' }, { status: 'approved' }]);
  expect(repo.pullRequests).toMatchObject([{ state: 'closed' }, { state: 'open', draft: false }]);

  await app.postComment(1, '/build');
  expect(app.getUnreadComments(1)).toEqual([expect.stringMatching(/^#3 is already open/)]);
});

test('replies to a command on a closed or merged pull request without calling the model', async () => {
  const app = await startMinimalApp();
  const { repo, maintainer } = app;
  await app.buildIssue();
  await maintainer.openPullRequest({ ...ISSUE, branch: 'theirs', files: { 'notes.txt': 'mine\n' } });
  const modelRequestCount = app.model.requests.length;
  async function collectReplies(pullRequest, commands) {
    for (const command of commands) await app.postComment(pullRequest, command);
    return app.getUnreadComments(pullRequest);
  }
  const matchRepeated = (count, text) => Array(count).fill(expect.stringContaining(text));

  await maintainer.closeIssue(2);
  expect(await collectReplies(2, ['/revise More.', '/accept', '/review'])).toEqual(matchRepeated(3, '#2 is closed.'));

  await maintainer.reopenIssue(2);
  await maintainer.mergePullRequest(2);
  expect(await collectReplies(2, ['/build', '/retry', '/revise More.', '/accept', '/review'])).toEqual(
    matchRepeated(5, '#2 is merged.'),
  );
  expect(await collectReplies(1, ['/build', '/retry'])).toEqual(matchRepeated(2, '#1 is closed.'));

  await maintainer.mergePullRequest(3);
  expect(await collectReplies(3, ['/retry', '/review'])).toEqual(matchRepeated(2, '#3 is merged.'));
  expect(app.model.requests).toHaveLength(modelRequestCount);
  expect(repo.getIssue(1).state).toBe('closed');
});

test('rejects an empty or oversized issue without calling the model', async () => {
  const app = await startMinimalApp();

  for (const body of ['', '<!-- Describe the bug. -->\r\n\u200b']) {
    expect(app.getUnreadComments(await app.buildIssue({ body }))).toEqual([expect.stringContaining('no description')]);
  }
  const longIssue = await app.maintainer.openIssue(ISSUE);
  for (let index = 0; index < 7; index++) await app.maintainer.postComment(longIssue.number, 'word '.repeat(12_000));
  await app.postComment(longIssue.number, '/build');

  expect(app.getUnreadComments(longIssue.number)).toEqual([expect.stringContaining('more than 400 KB')]);
  expect(app.model.requests).toEqual([]);
});
