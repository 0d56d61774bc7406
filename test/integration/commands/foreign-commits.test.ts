import { deferReply } from '../../../src/fakes/anthropic/script.ts';
import { CORRECT_SOURCE, createCartTurns, createReviewerReply, INCORRECT_SOURCE } from '../../support/cart.ts';
import { createRevisionScript, startMinimalApp } from '../../support/minimal-app.ts';

const BRANCH = 'mulligan/1-attempt-1';

test("marks the verdict stale after a user's push, and keeps their commits through a revision, a push race and /retry", async () => {
  const deferredReview = deferReply(createReviewerReply());
  const app = await startMinimalApp({
    script: {
      ...createRevisionScript(),
      reviewer: ({ ordinal }) => [ordinal === 1 ? deferredReview.turn : createReviewerReply()],
    },
  });
  const { repo, maintainer } = app;
  await app.buildIssue();

  const userCommitSha = await maintainer.pushCommit(BRANCH, { 'one.txt': 'mine\n' });
  await app.waitUntilIdle();
  expect(repo.getPullRequest(2).body).toMatch(
    new RegExp(`^\\*\\*Stale\\*\\*.*${userCommitSha.slice(0, 7)}.*\`/review\``),
  );
  expect(app.listCheckRuns(2)).toEqual([]);

  await maintainer.postComment(2, '/revise Add a note.');
  await deferredReview.requested;
  const concurrentSha = await maintainer.pushCommit(BRANCH, { 'two.txt': 'mine too\n' });
  deferredReview.release();
  await app.waitUntilIdle();
  expect(repo.getPullRequest(2).headSha).toBe(concurrentSha);
  expect(app.getUnreadComments(2)).toEqual([expect.stringContaining('Someone pushed to the branch')]);

  await app.postComment(2, '/revise Add a note.');
  const revisedSha = repo.getPullRequest(2).headSha;
  expect(await repo.git.readOutput('rev-parse', `${revisedSha}^`)).toBe(concurrentSha);
  expect(repo.getPullRequest(2).body).toMatch(/^\*\*PASS\*\*/);

  await app.postComment(2, '/retry');
  expect(repo.getPullRequest(2)).toMatchObject({
    state: 'open',
    headSha: revisedSha,
    body: expect.stringMatching(/Left open.*#3/),
  });
  expect(repo.getPullRequest(3).draft).toBe(false);
});

test('judges a rejected draft that a user has fixed, and releases it without moving its branch', async () => {
  const app = await startMinimalApp({ script: { builder: () => createCartTurns(INCORRECT_SOURCE) } });
  const { repo } = app;
  await app.buildIssue();
  expect(app.getUnreadComments(1)).toHaveLength(1);
  const userCommitSha = await app.maintainer.pushCommit(BRANCH, { 'src/cart.js': CORRECT_SOURCE });

  await app.postComment(2, '/accept');
  expect(app.getUnreadComments(2)).toEqual(['#2 has a commit that Mulligan has not judged. Comment `/review` first.']);

  await app.postComment(2, '/review');
  await app.postComment(2, '/accept');
  expect(repo.getPullRequest(2)).toMatchObject({
    draft: false,
    headSha: userCommitSha,
    body: expect.stringMatching(/^\*\*Accepted\*\*/),
  });
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success' }]);
  expect(repo.getIssue(1).labels).toEqual(['build']);
});

test('lists the files that conflict with the latest base, and builds on that base on /retry', async () => {
  const deferredReview = deferReply(createReviewerReply());
  const app = await startMinimalApp({ script: { reviewer: () => [deferredReview.turn] } });
  const { repo } = app;
  await app.requestBuild();
  await deferredReview.requested;
  const latestBaseSha = await app.maintainer.pushCommit('main', {
    'src/cart.js': 'exports.total = () => 5;\n',
    'README.md': '# later\n',
  });
  deferredReview.release();
  await app.waitUntilIdle();
  expect(repo.getPullRequest(2).body).toContain('**Conflicts** with `main` in `src/cart.js`.');

  await app.postComment(2, '/retry');
  expect(await repo.git.readOutput('rev-parse', `${repo.getPullRequest(3).headSha}^`)).toBe(latestBaseSha);
  expect(repo.getPullRequest(3).body).not.toContain('Conflicts');
});
