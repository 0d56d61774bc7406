import { captureError, startGitHubFixture } from './fixture.ts';

const retryAction = { label: 'Retry', description: 'Build it again', identifier: 'retry' };
const annotation = { path: 'a', start_line: 1, end_line: 1, annotation_level: 'failure', message: 'No' };
const createOutput = (overrides) => ({ output: { title: 'Title', summary: 'Summary', ...overrides } });

let fixture;
beforeAll(async () => (fixture = await startGitHubFixture()));
afterAll(() => fixture.close());

async function createPullRequestFixture(input = {}) {
  const context = await fixture.createRepository();
  const pullRequest = await context.repo.maintainer.openPullRequest({
    title: 'Work',
    branch: 'a/b',
    files: { a: 'a' },
    ...input,
  });
  const createCheckRun = (overrides) =>
    context.api.checks.create({ ...context.repoParams, name: 'Mulligan', head_sha: pullRequest.headSha, ...overrides });
  return { ...context, pullRequest, createCheckRun };
}

test('rejects a check run with invalid or oversized fields', async () => {
  const { repo, createCheckRun } = await createPullRequestFixture();
  const inputs = [
    { head_sha: '1'.repeat(40) },
    { status: 'completed' },
    { conclusion: 'stale' },
    { actions: [retryAction, retryAction, retryAction, retryAction] },
    { actions: [{ ...retryAction, description: 'x'.repeat(41) }] },
    createOutput({ summary: 'é'.repeat(33_000) }),
    createOutput({ annotations: Array.from({ length: 51 }, () => annotation) }),
  ];
  for (const input of inputs) expect(await captureError(createCheckRun(input))).toMatchObject({ status: 422 });
  expect(repo.checkRuns).toEqual([]);
});

test('appends annotations on update, and enables action buttons only after completion', async () => {
  const { repo, api, repoParams, createCheckRun, listEvents } = await createPullRequestFixture();
  const annotatedOutput = createOutput({ annotations: [annotation] });
  const { id } = (
    await createCheckRun({ status: 'in_progress', external_id: 'run-1', actions: [retryAction], ...annotatedOutput })
  ).data;
  const [run] = repo.checkRuns;
  await expect(repo.maintainer.pressButton(run, 'Retry')).rejects.toThrow(/no button/);

  await api.checks.update({ ...repoParams, check_run_id: id, conclusion: 'failure', ...annotatedOutput });
  expect((await api.checks.listAnnotations({ ...repoParams, check_run_id: id })).data).toHaveLength(2);
  await repo.maintainer.pressButton(run, 'Retry');
  expect(listEvents().find(({ payload }) => payload.action === 'requested_action').payload).toMatchObject({
    requested_action: { identifier: 'retry' },
    check_run: { external_id: 'run-1', status: 'completed', pull_requests: [{ number: 1 }] },
  });
});

test('lists only the latest check run per name unless filter is all', async () => {
  const { repo, api, repoParams, createCheckRun } = await createPullRequestFixture();
  await createCheckRun({ conclusion: 'failure' });
  await createCheckRun({ conclusion: 'success' });
  await repo.finishCi('a/b', { conclusion: 'failure' });
  const listCheckRuns = async (overrides) =>
    (await api.checks.listForRef({ ...repoParams, ref: 'heads/a/b', ...overrides })).data;
  expect((await listCheckRuns({ check_name: 'Mulligan' })).check_runs).toMatchObject([{ conclusion: 'success' }]);
  expect((await listCheckRuns({ filter: 'all' })).total_count).toBe(3);
  expect((await listCheckRuns({ filter: 'all', app_id: fixture.github.app.id })).total_count).toBe(2);
});

test('serves a log for an Actions job, and only the output for another CI service', async () => {
  const { repo, api, repoParams, listEventNames } = await createPullRequestFixture();
  const job = await repo.finishCi('a/b', { conclusion: 'failure', log: 'FAIL a\n' });
  expect(listEventNames()).toEqual(expect.arrayContaining(['check_run.completed', 'check_suite.completed']));
  const { data } = await api.actions.downloadJobLogsForWorkflowRun({ ...repoParams, job_id: job.id });
  expect(data).toMatch(/^\d{4}-\S+Z FAIL a\n$/);
  expect(await captureError(api.checks.update({ ...repoParams, check_run_id: job.id }))).toMatchObject({ status: 403 });

  const externalRun = await repo.finishCi('a/b', { conclusion: 'failure', ...createOutput() });
  const logs = api.actions.downloadJobLogsForWorkflowRun({ ...repoParams, job_id: externalRun.id });
  expect(await captureError(logs)).toMatchObject({ status: 404 });
  expect((await api.checks.get({ ...repoParams, check_run_id: externalRun.id })).data.output.summary).toBe('Summary');
});

test("omits the branch and pull requests from the check suite of a fork's commit", async () => {
  const { repo, pullRequest, listEvents } = await createPullRequestFixture({ fork: true });
  await repo.finishCi(pullRequest.headSha, { conclusion: 'failure' });
  const { payload } = listEvents().find(({ name }) => name === 'check_suite');
  expect(payload.check_suite).toMatchObject({ conclusion: 'failure', head_branch: null, pull_requests: [] });
});

test('combines the latest status of each context', async () => {
  const { repo, api, repoParams, pullRequest } = await createPullRequestFixture();
  const getCombinedState = async () =>
    (await api.repos.getCombinedStatusForRef({ ...repoParams, ref: pullRequest.headSha })).data.state;
  expect(await getCombinedState()).toBe('pending');
  await repo.setStatus('a/b', { state: 'error' });
  expect(await getCombinedState()).toBe('failure');
  await repo.setStatus('a/b', { state: 'success' });
  expect(await getCombinedState()).toBe('success');
});
