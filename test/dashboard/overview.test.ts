import { createTurns, storeRun } from '../support/records.js';
import { startDashboard } from './fixture.ts';

const DAY_MS = 86_400_000;
const REJECTED_RUN = { status: 'rejected', verdicts: ['FAIL', 'FAIL'], reason: 'attempts_exhausted' };

test('shows empty states and zero cost when the store has no runs', async () => {
  const { get } = await startDashboard();
  expect((await get('/')).text).toContain('No runs yet. Label an issue build');
  expect((await get('/repositories')).text).toContain('appears here with its first run');
  expect((await get('/metrics')).body).toMatch(/^mulligan_cost_usd_total 0$/m);
});

test('lists active runs first with their phase, and filters by repository, status, reason and text', async () => {
  const { get, store } = await startDashboard();
  const createdAt = Date.now() - 1_000;
  const specs = [
    { number: 100, title: 'Round 50% down' },
    { number: 200, title: 'Round 500 down', repository: 'till', ...REJECTED_RUN },
    { number: 300, status: 'queued' },
    { number: 400, status: 'running', phase: 'reviewing', verdicts: ['FAIL', null] },
    { number: 500, status: 'queued', repository: 'till' },
  ];
  for (const [index, spec] of specs.entries()) await storeRun(store, { ...spec, createdAt: createdAt + index });
  const searchRuns = async (query) =>
    (await get(`/?${new URLSearchParams(query).toString()}`)).runs.map((id) => Number(id.slice(4)));

  expect((await get('/')).text).toMatch(
    /Under way Reviewing .* example\/cart #400 · attempt 2 · PR #402 .* Ended Rejected/,
  );
  expect(await searchRuns({})).toEqual([400, 300, 500, 200, 100]);
  expect(await searchRuns({ repository: 'till' })).toEqual([500, 200]);
  expect(await searchRuns({ status: 'queued', repository: '', reason: '', text: '' })).toEqual([300, 500]);
  expect(await searchRuns({ reason: 'attempts_exhausted' })).toEqual([200]);
  expect(await searchRuns({ text: ' ROUND ' })).toEqual([200, 100]);
  expect(await searchRuns({ text: '50%' })).toEqual([100]);
  expect(await searchRuns({ text: '#500' })).toEqual([500]);
  expect(await searchRuns({ text: '202' })).toEqual([200]);
  expect(await searchRuns({ status: 'unheard of' })).toHaveLength(5);
  for (const text of ['_', '!', '\\', "' or 1=1 --", '99999999999999999999']) {
    expect((await get(`/?text=${encodeURIComponent(text)}`)).text).toContain('No run matches');
  }
});

test('keeps the filter across pages, and lists each run once when createdAt values are equal', async () => {
  const { get, store } = await startDashboard();
  const runIds: string[] = [];
  for (let index = 0; index < 55; index++) runIds.push((await storeRun(store, { createdAt: 1e12, verdicts: [] })).id);
  await storeRun(store, { createdAt: 1, repository: 'till' });

  const firstPage = await get('/?repository=cart');
  await storeRun(store);
  const secondPage = await firstPage.follow('Older');
  expect([firstPage.runs.length, secondPage.runs.length]).toEqual([50, 5]);
  expect(new Set([...firstPage.runs, ...secondPage.runs])).toEqual(new Set(runIds));
  expect(secondPage.links.map(({ text }) => text)).not.toContain('Older');
});

test('computes each scorecard metric as docs/operations.md defines it', async () => {
  const { get, store } = await startDashboard();
  const mergedOverrides = { pullRequest: { state: 'merged' } };
  const builds = [
    mergedOverrides,
    mergedOverrides,
    {},
    { verdicts: ['FAIL', 'PASS'], ...mergedOverrides },
    { verdicts: ['FAIL', 'FAIL', 'WARN'], pullRequest: { state: 'closed' } },
    { status: 'waiting', verdicts: ['WAITING'], pullRequest: { state: 'released', acceptedBy: 'maintainer' } },
    REJECTED_RUN,
    { ...REJECTED_RUN, ...mergedOverrides },
    {
      ...REJECTED_RUN,
      reason: 'repeated_failure',
      pullRequest: { state: 'released', acceptedBy: 'maintainer', runId: 'a revision' },
    },
    { status: 'error', verdicts: [], reason: 'service_error' },
  ];
  const costOnlyRuns = [
    { job: 'revise', ...mergedOverrides },
    { job: 'review', status: 'rejected', verdicts: ['FAIL'] },
    { status: 'cancelled', verdicts: [null] },
    { status: 'running', verdicts: [null] },
  ];
  for (const spec of [...builds, ...costOnlyRuns]) await storeRun(store, { ...spec, usd: 1.5 });
  await storeRun(store, {
    ...mergedOverrides,
    usd: 9,
    createdAt: Date.now() - 40 * DAY_MS,
    name: 'cart-before-renaming',
  });
  await storeRun(store, { ...REJECTED_RUN, usd: 2, repository: 'till' });
  await storeRun(store, { repository: 'attic', createdAt: Date.now() - 400 * DAY_MS });

  const repositoryListPage = await get('/repositories');
  expect(repositoryListPage.text).toContain(
    'example/attic 0 – – – 0 $0.00 – example/cart 10 50% 30% 40% 5 $21.00 $4.20 example/till 1 0% 0% 100% 0 $2.00 –',
  );
  const scorecardPage = await repositoryListPage.follow('example/cart');
  for (const expectedText of [
    'Approved 50% 5 of 10 builds',
    'First-try rate 30% 3 of 10 builds',
    'Gain from retries +20 pts 2 builds approved later',
    'Escalated 40% 4 of 10 builds',
    'Merged 5 pull requests',
    'Rejections overruled 67% 2 of 3 rejected builds',
    'Cost per merged PR $4.20',
    'Escalations by reason Attempts exhausted 2',
    'Approvals by attempts taken 1 attempt 3 2 attempts 1 3 attempts 1',
  ]) {
    expect(scorecardPage.text).toContain(expectedText);
  }
  expect((await scorecardPage.follow('Attempts exhausted')).runs).toHaveLength(2);
  expect((await scorecardPage.follow('13 weeks')).text).toMatch(/6 of 11 builds.*Cost per merged PR \$5.00/);
  expect((await repositoryListPage.follow('example/attic')).text).toContain('No run started in the last 30 days');
  expect(scorecardPage.body + (await repositoryListPage.follow('example/till')).body).not.toMatch(
    /NaN|Infinity|undefined/,
  );
});

test('reads metrics from the store, and does not double-count on a second scrape', async () => {
  const { get, store } = await startDashboard();
  const rejectedRun = await storeRun(store, { ...REJECTED_RUN, usd: 1.25 });
  await store.runs.markSynced(rejectedRun.id, Date.now() + 60_000);
  await storeRun(store, { status: 'waiting' });
  await storeRun(store, { status: 'queued' });
  const unpublishedRun = await storeRun(store, { status: 'running', turns: createTurns(4) });
  await store.runs.cancel(unpublishedRun.id, 'maintainer');
  const { subject } = await store.runs.get(unpublishedRun.id);
  await store.commands.add({
    id: 'c1',
    subject,
    issueNumber: subject.number,
    issuedAt: 0,
    sender: { login: 'maintainer' },
    intent: { kind: 'cancel' },
  });

  await get('/metrics');
  const { body, headers } = await get('/metrics');
  expect(headers['content-type']).toContain('version=0.0.4');
  expect(body.split('\n')).toEqual(
    expect.arrayContaining([
      'mulligan_runs{status="rejected"} 1',
      'mulligan_runs{status="queued"} 1',
      'mulligan_runs{status="approved"} 0',
      'mulligan_escalations_total{reason="attempts_exhausted"} 1',
      'mulligan_escalations_total{reason="ambiguous"} 0',
      'mulligan_unpublished_runs 2',
      'mulligan_pending_commands 1',
      'mulligan_cost_usd_total 1.3',
      expect.stringMatching(/^mulligan_oldest_pending_command_seconds \d+\.\d+$/),
      expect.stringMatching(/^process_resident_memory_bytes \d+$/),
    ]),
  );
  expect(body).not.toContain('cart');
  expect((await get(`/runs/${unpublishedRun.id}`)).text).toMatch(/Builder attempt 1: build \d+ s 5 /);
});
