import { createFinding, createPatch, createTurns, createVerdict, storeRun } from '../support/records.js';
import { startDashboard } from './fixture.ts';

test('shows the attempts of a run in order, each with its verdict, findings, lesson, checks and diff', async () => {
  const { get, store } = await startDashboard();
  const pullRequest = { state: 'released', acceptedBy: 'maintainer', acceptedEvidence: 'Zero cannot occur.' };
  const spec = { number: 1, status: 'rejected', reason: 'attempts_exhausted', verdicts: ['FAIL', 'FAIL'], pullRequest };
  const { id } = await storeRun(store, { ...spec, cloneUrl: 'https://git.example.com/team/cart.git' });

  const page = await get(`/runs/${id}`);
  expect(page.text).toContain('Should a quantity of 0 be allowed?');
  const [, firstAttemptText, secondAttemptText] = page.text.split(/Attempt \d FAIL/);
  expect(firstAttemptText).toMatch(
    /#2 scrapped.*Blocker src\/cart.js:2.*node repro.js.*0 is falsy.*npm test 12 passing.*\+sum \+ price \* qty/,
  );
  expect(secondAttemptText).toMatch(/#3 released.*Accepted by maintainer. Zero cannot occur./);
  expect(page.links).toContainEqual({ text: '#3', href: 'https://git.example.com/team/cart/issues/3' });
  expect((await page.follow('Attempt 2')).text).toMatch(
    /README.md.*Three at 500.*Satisfied.*builder was told.*Zero is charged/,
  );
  expect((await page.follow('its runs')).runs).toEqual([id]);

  const artifact = await page.follow('tasks.json');
  expect(artifact.headers['content-type']).toMatch(/^text\/plain/);
  expect(JSON.parse(artifact.body).tasks).toMatchObject([{ id: 'T1', status: 'done' }]);
});

test.each([
  [{ status: 'queued' }, /Queued.*So far/],
  [{ status: 'running', phase: 'checking', verdicts: ['FAIL', null] }, /Attempt 2 Running checks/],
  [
    { status: 'cancelled', verdicts: [null], note: { kind: 'cancelled', by: 'maintainer' } },
    /Cancelled by maintainer.*Not judged/,
  ],
  [{ status: 'waiting', verdicts: [createVerdict('WAITING', { manual: [createFinding()] })] }, /To confirm.*To do/],
  [{ job: 'review' }, /The review PASS/],
  [{ pullRequest: { state: 'retained' } }, /PR #\d+ retained/],
  [{ verdicts: [], note: { kind: 'ci_passed' } }, /CI is no longer red/],
  [{ verdicts: [], note: { kind: 'pull_request_closed' } }, /closed before it was released/],
  [
    {
      job: 'revise',
      status: 'blocked',
      verdicts: [],
      note: { kind: 'ci_unrelated', cause: 'A full disk.', fix: 'Rerun.' },
    },
    /did not turn CI red.*A full disk.*Rename it/,
  ],
])('shows the status of a run stored with %j', async (spec, expectedText) => {
  const { get, store } = await startDashboard();
  const page = await get(`/runs/${(await storeRun(store, spec)).id}`);
  expect(page.text).toMatch(expectedText);
  expect(page.body.includes('data-live')).toBe(['queued', 'running'].includes(spec.status));
});

test('shows a warning badge for a check that also fails on the base', async () => {
  const { get, store } = await startDashboard();
  const verdict = createVerdict('WARN');
  verdict.checks[0].outcome = 'failed_on_base';
  const { id } = await storeRun(store, { verdicts: [verdict] });
  expect((await get(`/runs/${id}`)).body).toContain('<span class="badge warning">Failed on base</span>');
});

test('paginates a large run so that every finding, diff line and turn is reachable', async () => {
  const { get, store } = await startDashboard();
  const createLines = (file) => Array.from({ length: 1_000 }, (_, lineIndex) => `+line-${file}-${lineIndex}`);
  const patch = createPatch({
    'a.js': createLines('a'),
    'b.js': createLines('b'),
    'c.js': createLines('c'),
    'd.min.js': [`+${'x'.repeat(1e6)}`],
  });
  const blockers = Array.from({ length: 300 }, (_, index) => createFinding({ what: `finding-${index}` }));
  const turns = createTurns(199, undefined, 'output\n'.repeat(100));
  const { id } = await storeRun(store, { verdicts: [createVerdict('FAIL', { blockers })], patch, turns });

  async function collectAcrossPages(page, pattern) {
    expect(page.body.length).toBeLessThan(400_000);
    const isLastPage = !page.links.some(({ text }) => text === 'Next');
    return [
      ...(page.text.match(pattern) ?? []),
      ...(isLastPage ? [] : await collectAcrossPages(await page.follow('Next'), pattern)),
    ];
  }

  const runPage = await get(`/runs/${id}`);
  expect(runPage.body.length).toBeLessThan(40_000);
  expect((await runPage.follow('All 300 findings')).text.match(/finding-\d+/g)).toEqual(
    blockers.map(({ what }) => what),
  );

  const diffPage = await runPage.follow('Whole diff');
  expect(diffPage.text).toContain('4 files +3,001');
  expect(await collectAcrossPages(diffPage, /\+line-\w-\d+/g)).toEqual(['a', 'b', 'c'].flatMap(createLines));
  expect((await diffPage.follow('c.js')).text).toMatch(/b.js continued.*c.js.*line-c-0 /);
  expect((await diffPage.follow('Raw patch')).body).toBe(patch);

  const transcriptPage = await runPage.follow("Builder's transcript");
  expect(transcriptPage.text).toMatch(/Turns 200 .*Cost \$2.00/);
  expect(await collectAcrossPages(transcriptPage, /(?<=Turn )\d+/g)).toEqual(
    Array.from({ length: 200 }, (_, index) => `${index + 1}`),
  );
  expect((await get(`/runs/${id}/attempts/1/diff?page=99`)).text).toContain('Page 3 of 3');
  expect((await get(`/runs/${id}/attempts/1/diff?page=first`)).text).toContain('Page 1 of 3');
});

test('renders commands, edits and answers in a transcript, including malformed content blocks', async () => {
  const { get, store } = await startDashboard();
  const [reply] = createTurns(0);
  const createUserTurn = (kind, ...content) => ({ kind, content, usd: 0, ms: 0 });
  const turns = [
    ...createTurns(3),
    createUserTurn('correction', { type: 'text', text: 'The lint check is red.' }),
    { ...reply, stop: 'max_tokens', content: [{ type: 'tool_use', name: 'bash', input: '{"comm' }, { type: 'text' }] },
    createUserTurn('results', {
      type: 'tool_result',
      is_error: true,
      content: [{ type: 'text', text: 'No such tool.' }],
    }),
    { ...reply, stop: 'compaction', content: [{ type: 'compaction', content: 'So far: nothing.' }] },
    { ...reply, stop: 'refusal', refusal: 'cyber', content: [{ type: 'redacted_thinking', data: 'b3BhcXVl' }] },
  ];
  const { id, threadId } = await storeRun(store, { turns });

  const page = await get(`/runs/${id}/threads/${threadId}`);
  expect(page.text).toMatch(/You are the builder.*Build it.*Zero is falsy.*\$ npm test Results 12 passing/);
  expect(page.text).toMatch(/Edit src\/cart.js Before qty \|\| 1 After qty \?\? 1.*Install Packages left-pad/);
  expect(page.text).toMatch(/Title Count quantities.*Escalation none Correction by the host The lint check is red/);
  expect(page.text).toMatch(/Max tokens.*Failed.*No such tool.*So far: nothing.*Refusal: cyber/);
  expect(page.text).not.toMatch(/c2lnbmF0dXJl|b3BhcXVl/);
});

test('shows control and bidirectional characters as code points, and links only to HTTP URLs without credentials', async () => {
  const { get, store } = await startDashboard();
  const patch = createPatch({ 'a.js': ['+if (admin) { \u202e } \u001b[8m'] });
  const { id } = await storeRun(store, { patch, cloneUrl: 'javascript:alert(1)' });
  const runWithPassword = await storeRun(store, { cloneUrl: 'https://user:hunter2@git.example.com/team/cart.git' });

  const page = await get(`/runs/${id}`);
  expect(page.text).toContain('+if (admin) { ‹U+202E› } ‹U+001B›[8m');
  expect(page.links.filter(({ href }) => !/^[/#]/.test(href))).toEqual([]);
  expect((await get(`/runs/${runWithPassword.id}`)).body).not.toContain('hunter2');
});

test('returns 404 for unknown resources, and shows a notice when retention has deleted the patches', async () => {
  const { get, store } = await startDashboard();
  const otherRun = await storeRun(store, { turns: createTurns(0) });
  const { id } = await storeRun(store);

  const subpaths = [
    'attempts/0',
    'attempts/2',
    'attempts/length',
    'artifacts/constructor',
    `threads/${otherRun.threadId}`,
  ];
  for (const path of [
    '/runs/none',
    '/runs/%00',
    '/runs/%E0%A4',
    '/repositories/none',
    ...subpaths.map((subpath) => `/runs/${id}/${subpath}`),
  ]) {
    expect([path, (await get(path)).status]).toEqual([path, 404]);
  }
  expect((await get(`/runs/${id}/`)).status).toBe(200);

  await store.database.deleteFrom('blobs').execute();
  expect((await get(`/runs/${id}`)).text).toMatch(/PASS.*no longer kept/);
  expect((await get(`/runs/${id}/attempts/1/diff`)).text).toContain('no longer kept');
  expect((await get(`/runs/${id}/attempts/1/patch`)).status).toBe(404);
});
