import { startDashboard } from '../dashboard/fixture.ts';
import { startApp } from '../support/app.ts';
import { CORRECT_ON_RETRY_SCRIPT } from '../support/cart.ts';

test('links the log entries of a real run to its dashboard pages, and counts the merge on the scorecard', async () => {
  const app = await startApp({ script: CORRECT_ON_RETRY_SCRIPT });
  const { get } = await startDashboard({ store: app.server.store });
  await app.buildIssue();
  await app.maintainer.mergePullRequest(3);
  await app.waitUntilIdle();
  const { id } = await app.getLastRun();

  const logEntries = app.logged.map((line) => JSON.parse(line));
  expect(logEntries).toContainEqual(expect.objectContaining({ msg: 'command applied', runs: [id] }));
  expect(logEntries).toContainEqual(expect.objectContaining({ msg: 'run ended', run: id, status: 'approved' }));
  const threads = await app.server.store.threads.listByRun(id);
  expect(threads.map(({ role }) => role)).toEqual(
    expect.arrayContaining(['planner', 'builder', 'reviewer', 'diagnoser']),
  );
  for (const { id: thread, role } of threads) {
    expect(logEntries).toContainEqual(expect.objectContaining({ run: id, thread, role }));
    expect((await get(`/runs/${id}/threads/${thread}`)).text).toMatch(new RegExp(`You are the ${role}.*Turn 1 `));
  }
  expect(app.logged.join('')).not.toMatch(/qty|Three items/);

  const runPage = await (await get('/')).follow('total() ignores quantities');
  expect(runPage.text).toMatch(
    /Attempt 1 FAIL PR #2 scrapped.*total is 5.*qty \|\| 1.*Attempt 2 PASS PR #3 merged.*qty \?\? 1/,
  );
  expect((await runPage.follow('build-readiness.md')).body).toContain('PASS');
  const scorecardPage = await get(`/repositories/${app.repo.id}`);
  expect(scorecardPage.text).toMatch(
    /Approved 100%.*First-try rate 0%.*Gain from retries \+100 pts.*Merged 1 pull request/,
  );
});
