import { startApp } from '../support/app.ts';
import { CORRECT_ON_RETRY_SCRIPT, createFinding } from '../support/cart.ts';

test('closes a rejected pull request and opens a new attempt with the feedback', async () => {
  const app = await startApp({ script: CORRECT_ON_RETRY_SCRIPT });
  const { repo } = app;

  await app.buildIssue();

  const [scrappedPullRequest, rebuiltPullRequest] = repo.pullRequests;
  expect(scrappedPullRequest).toMatchObject({
    state: 'closed',
    reviews: [{ body: expect.stringMatching(/^\*\*FAIL\*\*/) }],
  });
  expect(scrappedPullRequest.body).toContain('#3');
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'failure' }]);
  expect(repo.branches).toEqual(['main', 'mulligan/1-attempt-2']);

  expect(rebuiltPullRequest).toMatchObject({ state: 'open', draft: false });
  expect(rebuiltPullRequest.body).toContain('#2');
  const { what, why, expected } = createFinding();
  for (const expectedText of [what, why, expected, 'Default the quantity only when it is absent.']) {
    expect(app.listPrompts('builder')[1]).toContain(expectedText);
    expect(rebuiltPullRequest.body).toContain(expectedText);
  }
  expect(await repo.git.readOutput('rev-parse', `${rebuiltPullRequest.headSha}^`)).toBe(repo.heads.get('main'));
  expect(repo.pushes.filter(({ startedCi }) => startedCi)).toMatchObject([{ after: rebuiltPullRequest.headSha }]);
});
