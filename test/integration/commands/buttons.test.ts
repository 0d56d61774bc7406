import { createCartTurns, INCORRECT_SOURCE } from '../../support/cart.ts';
import { startMinimalApp } from '../../support/minimal-app.ts';

test('treats check run buttons and Re-run as commands that require write access', async () => {
  const app = await startMinimalApp({
    script: { builder: ({ ordinal }) => createCartTurns(INCORRECT_SOURCE + '\n'.repeat(ordinal)) },
  });
  const { repo, maintainer } = app;
  const waitForAction = (action) => action.then(() => app.waitUntilIdle());
  await app.buildIssue();
  const [firstCheckRun] = app.listCheckRuns(2);

  for (const button of ['Retry', 'Accept'])
    await waitForAction(repo.getUser('triager').pressButton(firstCheckRun, button));
  await waitForAction(repo.getUser('triager').rerunCheck(firstCheckRun));
  expect(app.getUnreadComments(2)).toEqual(Array(3).fill(expect.stringMatching(/^Only people with write access/)));
  expect(await app.listRuns()).toHaveLength(1);

  await waitForAction(maintainer.pressButton(firstCheckRun, 'Retry'));
  await waitForAction(maintainer.rerunCheck(app.listCheckRuns(3)[0]));
  expect(repo.pullRequests).toMatchObject([{ state: 'closed' }, { state: 'closed' }, { state: 'open', draft: true }]);
  expect(app.getUnreadComments(1)).toHaveLength(3);

  await waitForAction(maintainer.pressButton(firstCheckRun, 'Accept'));
  expect(app.getUnreadComments(2)).toEqual(['This attempt was replaced by #4. Ask there.']);

  await waitForAction(maintainer.pressButton(app.listCheckRuns(4)[0], 'Accept'));
  const { headSha } = repo.getPullRequest(4);
  expect(repo.getPullRequest(4).draft).toBe(false);

  await waitForAction(maintainer.rerunSuite(app.listCheckRuns(4)[0]));
  expect(await app.getLastRun()).toMatchObject({ spec: { job: { kind: 'review', pullRequestNumber: 4 } } });
  expect(repo.getPullRequest(4)).toMatchObject({ state: 'open', headSha });
  expect(app.listCheckRuns(4)).toMatchObject([{ status: 'completed', conclusion: 'success' }]);
});
