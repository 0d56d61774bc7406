import { createFinding, INCORRECT_SOURCE, ISSUE } from '../support/cart.ts';
import { openContributorPullRequest, startMinimalApp } from '../support/minimal-app.ts';

test("/review judges a fork's pull request without modifying it, and /retry rebuilds it in a new pull request", async () => {
  const app = await startMinimalApp();
  const { repo, maintainer } = app;
  const { headSha } = await openContributorPullRequest(app, { 'src/cart.js': INCORRECT_SOURCE });

  await app.postComment(1, '/review');

  expect(repo.getPullRequest(1).reviews).toMatchObject([
    {
      commit: headSha,
      body: expect.stringMatching(/^\*\*FAIL\*\*.*@maintainer/),
      comments: [{ path: 'src/cart.js', line: 1 }],
    },
  ]);
  expect(app.listCheckRuns(1)).toMatchObject([{ conclusion: 'failure', actions: [{ label: 'Retry' }] }]);
  expect(repo.pushes.filter(({ pusher }) => pusher !== 'contributor')).toEqual([]);

  await app.postComment(1, '/revise Fix it.');
  await maintainer.submitReview(1, { event: 'REQUEST_CHANGES', body: 'Keep it to one line.' });
  await app.waitUntilIdle();
  expect(app.getUnreadComments(1)).toEqual([
    expect.stringContaining('does not change pull requests that it did not open'),
  ]);

  await maintainer.pressButton(app.listCheckRuns(1)[0], 'Retry');
  await app.waitUntilIdle();

  const [prompt] = app.listPrompts('builder');
  for (const expectedText of [ISSUE.body, 'Keep it to one line.', createFinding().what])
    expect(prompt).toContain(expectedText);
  expect(prompt).not.toContain('entry.qty');
  expect(repo.getPullRequest(1)).toMatchObject({ state: 'open', headSha, body: ISSUE.body });
  expect(repo.getPullRequest(2)).toMatchObject({
    head: 'mulligan/1-attempt-1',
    draft: false,
    body: expect.stringContaining('A rebuild of #1'),
  });
  expect(repo.getPullRequest(2).body).not.toContain('Closes');
});
