import {
  CORRECT_SOURCE,
  createBuilderReply,
  createBuildTurns,
  createCartTurns,
  INCORRECT_SOURCE,
} from '../../support/cart.ts';
import { isRevision, startMinimalApp } from '../../support/minimal-app.ts';

test('leaves the pull request unchanged when a revision fails, reports why, and gives the next revision the feedback', async () => {
  const builderTurnsByThread = [
    createCartTurns(CORRECT_SOURCE),
    createCartTurns(INCORRECT_SOURCE),
    [createBuilderReply({ summary: 'It is short already.' })],
    createBuildTurns({ 'NOTES.md': 'Short.\n' }),
  ];
  const app = await startMinimalApp({ script: { builder: ({ ordinal }) => builderTurnsByThread[ordinal] } });
  const { repo } = app;
  await app.buildIssue();
  const initialState = structuredClone({
    pullRequest: repo.getPullRequest(2),
    pushes: repo.pushes,
    checks: repo.checkRuns,
  });

  await app.postComment(2, '/revise');
  expect(app.getUnreadComments(2)).toEqual(['Say what to change: `/revise <what>`.']);

  await app.postComment(2, '/revise Make it shorter.');
  expect(app.getUnreadComments(2)).toEqual([
    expect.stringMatching(/^@maintainer The revision was rejected[^]*quantity is 0 is charged for[^]*`\/revise /),
  ]);

  await app.postComment(2, '/revise Make it shorter, but correctly.');
  expect(app.listPrompts('builder')[2]).toContain('An item whose quantity is 0 is charged for.');
  expect(app.listPrompts('builder')[2]).not.toContain('entry.qty');
  expect(app.getUnreadComments(1)).toEqual([expect.stringMatching(/It is short already\.[^]*#2 is as it was/)]);
  expect(app.listStatusComments(2).at(-1)).toContain('See #1.');
  expect(repo.getIssue(1).labels).toContain('needs-human');
  const { headSha, body, reviews } = initialState.pullRequest;
  expect(repo.getPullRequest(2)).toMatchObject({ headSha, body, reviews, state: 'open', draft: false });
  expect({ pushes: repo.pushes, checks: repo.checkRuns }).toEqual({
    pushes: initialState.pushes,
    checks: initialState.checks,
  });

  await app.postComment(1, '/revise Then only note it.');
  expect(await repo.git.readOutput('rev-parse', `${repo.getPullRequest(2).headSha}^`)).toBe(headSha);
  expect(repo.getIssue(1).labels).not.toContain('needs-human');
});

test('treats "Request changes" on a rejected pull request as /retry', async () => {
  const app = await startMinimalApp({
    script: { builder: ({ ordinal }) => createCartTurns(ordinal === 0 ? INCORRECT_SOURCE : CORRECT_SOURCE) },
  });
  await app.buildIssue();
  expect(app.getUnreadComments(1)).toHaveLength(1);

  await app.maintainer.submitReview(2, {
    event: 'REQUEST_CHANGES',
    body: 'Zero means zero.',
    comments: [{ path: 'src/cart.js', line: 1, body: 'This default is the bug.' }],
  });
  await app.waitUntilIdle();

  const prompt = app.listPrompts('builder')[1];
  expect(isRevision(prompt)).toBe(false);
  expect(prompt).toContain('Zero means zero.');
  expect(prompt).toContain('This default is the bug.');
  expect(prompt).not.toContain('entry.qty');
  expect(app.repo.pullRequests).toMatchObject([{ state: 'closed' }, { state: 'open', draft: false }]);
});
