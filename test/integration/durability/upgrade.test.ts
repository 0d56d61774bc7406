import { readFileSync } from 'node:fs';
import { SCHEMA_VERSION } from '../../../src/store/migrations/migrate.ts';
import { WORKFLOW_VERSION } from '../../../src/workflow/engine/context.ts';
import { startDashboard } from '../../dashboard/fixture.ts';
import { type DumpName, getRepositoryDumpUrl, openTestStore, restoreDump } from '../../store/fixture.ts';
import { RECORDED_ORIGIN, restoreRepository } from '../../store/versions/recording.ts';
import { startApp, type TestApp } from '../../support/app.ts';
import { CORRECT_SOURCE, createDiagnoserReply, createFinding } from '../../support/cart.ts';
import { createRevisionScript } from '../../support/minimal-app.ts';

const UPGRADE_ESCALATION = expect.stringContaining('was upgraded during this run');

/**
 * Starts the server on dump `name`, with the fake GitHub restored to the same moment, and waits until it is idle.
 * `updateDatabase` is called after the migration and before the server starts.
 */
async function startAppFromDump(name: DumpName, updateDatabase = async (_database): Promise<unknown> => null) {
  // The dumps have fixed timestamps, so the default retention would eventually delete their transcripts.
  const app = await startApp({ env: { RETENTION_DAYS: '36500' }, script: createRevisionScript() });
  await app.server.close();
  await restoreRepository(app.repo, readFileSync(getRepositoryDumpUrl(name), 'utf8'));
  for (const { number } of app.repo.subjects) app.getUnreadComments(number);
  const location = await restoreDump(name, (dump) => dump.replaceAll(RECORDED_ORIGIN, app.github.url));
  await updateDatabase((await openTestStore(location)).database);
  Object.assign(app.env, { DATA_DIR: location.dataDir, DATABASE_URL: location.databaseUrl });
  await app.restart();
  await app.waitUntilIdle();
  return app;
}

/** Dump `1-jobs` is described in test/store/versions.test.ts. */
describe('a format 1 database', () => {
  /** Also asserts the two comments that the upgrade posts. Teardown fails on any other unread comment. */
  async function startUpgradedApp(updateDatabase?) {
    const app = await startAppFromDump('1-jobs', updateDatabase);
    expect(app.getUnreadComments(20)).toEqual([UPGRADE_ESCALATION]);
    expect(app.getUnreadComments(3)).toEqual([expect.stringContaining('nothing left to accept')]);
    return app;
  }

  test('shows every run, transcript and diff on the dashboard', async () => {
    const { store } = (await startUpgradedApp()).server;
    const { get } = await startDashboard({ store });
    const getPageText = async (path) => {
      const { status, text } = await get(path);
      expect({ path, status }).toEqual({ path, status: 200 });
      return text;
    };
    const runIds = (await get('/')).runs;
    const pageCounts = { transcripts: 0, diffs: 0 };

    for (const runId of new Set(runIds)) {
      const { spec, progress } = await store.runs.get(runId);
      const runPageText = await getPageText(`/runs/${runId}`);
      expect(runPageText).toContain(spec.request.title);
      if (progress.review) expect(runPageText).toContain(progress.review.verdict.readiness);
      for (const { id, role } of await store.threads.listByRun(runId)) {
        expect(await getPageText(`/runs/${runId}/threads/${id}`)).toMatch(`You are the ${role}`);
        pageCounts.transcripts++;
      }
      for (const [index, { commits }] of progress.attempts.entries()) {
        if (commits.length === 0) continue;
        expect(await getPageText(`/runs/${runId}/attempts/${index + 1}/diff`)).toMatch(/\.qty|Revision \d/);
        pageCounts.diffs++;
      }
    }

    expect({ runs: new Set(runIds).size, ...pageCounts }).toEqual({ runs: 18, transcripts: 9, diffs: 13 });
  });

  test('escalates the active run, and posts nothing twice when every run is synced again', async () => {
    const app = await startUpgradedApp((database) => database.updateTable('runs').set({ synced: 0 }).execute());

    expect((await app.getLastRun(20)).status).toBe('error');
    expect(app.listStatusComments(20)).toEqual([expect.stringMatching(/^\*\*Stopped\*\*/)]);
    expect(app.model.requests).toEqual([]);
    // An edit is allowed, because a later release may change the wording of a comment.
    const creations = app.github.writes.filter(({ operation }) => !/\/update/.test(operation));
    expect(creations.map(({ path }) => path.replace(/.*\/project\//, '')).toSorted()).toEqual([
      'issues/20/comments',
      'issues/20/labels',
      'issues/3/comments',
    ]);
  });

  test('gives the recorded lessons and findings to the builder on /retry', async () => {
    const app = await startUpgradedApp();
    const { fix } = (createDiagnoserReply().parts[0] as any).answer;

    for (const pullRequestNumber of [3, 5, 10]) await app.postComment(pullRequestNumber, '/retry');

    const [approvedPrompt, escalatedPrompt, reviewedPrompt] = app.listPrompts('builder');
    const extractLessons = (prompt) => /<lessons>[^]*<\/lessons>/.exec(prompt)?.[0];
    expect(extractLessons(approvedPrompt)).toContain(fix);
    expect(extractLessons(escalatedPrompt)).toContain(fix);
    expect(reviewedPrompt).toContain(createFinding().what);
    for (const subjectNumber of [1, 4, 10]) expect((await app.getLastRun(subjectNumber)).status).toBe('approved');
    expect([3, 5, 10].map((number) => app.repo.getPullRequest(number).state)).toEqual(['closed', 'closed', 'open']);
    expect(app.repo.pullRequests.slice(-3).map(({ head }) => head)).toEqual([
      'mulligan/1-attempt-3',
      'mulligan/4-attempt-2',
      'mulligan/10-attempt-1',
    ]);
  });

  test('applies /accept, /revise and /review to the recorded pull requests', async () => {
    const app = await startUpgradedApp();
    const { repo } = app;
    const readHeadFile = (number, path) => repo.readFile(repo.getPullRequest(number).headSha, path);

    await app.postComment(18, '/accept The check is obsolete.');
    expect(repo.getPullRequest(18).draft).toBe(false);
    expect(app.listCheckRuns(18)).toMatchObject([{ conclusion: 'success' }]);

    await app.postComment(7, '/accept Invoice 1043 is correct.');
    expect(await readHeadFile(7, 'NOTES.md')).toBe('Revision 1\n');

    await app.postComment(9, '/revise Change the note.');
    expect(await readHeadFile(9, 'NOTES.md')).toBe('Revision 0\n');

    await app.postComment(19, '/review');
    expect(repo.getPullRequest(19).reviews).toMatchObject([
      { body: expect.stringContaining('replaces an earlier verdict') },
    ]);
    expect(app.listCheckRuns(19)).toHaveLength(1);
  });
});

// These tests fail if a step's name, input or schema changes and WORKFLOW_VERSION does not. After raising it, record
// the dump again with `RECORD=1 npm run jest -- test/store/versions.test.ts`, unless its schema version is released.
describe('the checkpoints of the current schema version', () => {
  /** Returns the names, without the input hash, of the steps of run `runId` that were executed and not replayed. */
  const listExecutedSteps = ({ logged }: TestApp, runId: string) =>
    logged
      .map((line) => JSON.parse(line))
      .filter(({ msg, run }) => msg === 'step done' && run === runId)
      .map(({ step }) => step.replace(/ #.*/, ''));

  /** Sets the finished run on issue 1 to `running` too, because only its checkpoints include the last steps. */
  async function startAppWithBothRunsActive() {
    let isWorkflowCurrent = false;
    const app = await startAppFromDump(SCHEMA_VERSION, async (database) => {
      const { workflow } = await database.selectFrom('runs').select('workflow').executeTakeFirstOrThrow();
      isWorkflowCurrent = workflow === WORKFLOW_VERSION;
      await database.updateTable('runs').set({ status: 'running', endedAt: null, synced: 0 }).execute();
    });
    return { app, isWorkflowCurrent };
  }

  test('resume a run without repeating a finished step, or escalate it if WORKFLOW_VERSION was raised', async () => {
    const { app, isWorkflowCurrent } = await startAppWithBothRunsActive();
    const [finishedRun, interruptedRun] = [await app.getLastRun(1), await app.getLastRun(4)];

    expect(listExecutedSteps(app, finishedRun.id)).toEqual([]);
    if (!isWorkflowCurrent) {
      expect([finishedRun.status, interruptedRun.status]).toEqual(['error', 'error']);
      for (const number of [1, 4]) expect(app.getUnreadComments(number)).toEqual([UPGRADE_ESCALATION]);
      expect(app.model.requests).toEqual([]);
      return;
    }

    expect([finishedRun.status, interruptedRun.status]).toEqual(['approved', 'approved']);
    const [firstTree, secondTree] = interruptedRun.progress.attempts.map(({ commits }) => commits[0].tree);
    const isSecondAttemptStep = (name) => /attempt 2|^release$/.test(name) || name.includes(secondTree);
    expect(secondTree).not.toBe(firstTree);
    expect(listExecutedSteps(app, interruptedRun.id)).toContain('attempt 2: build');
    expect(listExecutedSteps(app, interruptedRun.id).filter((name) => !isSecondAttemptStep(name))).toEqual([]);
    // The unfinished builder thread starts again, because its workspace was on the recording machine.
    const threadRoles = app.model.requests.filter(({ turn }) => turn === 0).map(({ role }) => role);
    expect(threadRoles.toSorted()).toEqual(['builder', 'reviewer', 'verifier']);
    expect(app.listPrompts('builder')[0]).toContain('<lessons>');
    expect(app.repo.pullRequests).toMatchObject([
      { number: 2, state: 'closed', reviews: [{}] },
      { number: 3, state: 'open', reviews: [{}] },
      { number: 5, state: 'closed', reviews: [{}] },
      { number: 6, state: 'open', draft: false, reviews: [{}] },
    ]);
    expect(await app.repo.readFile('mulligan/4-attempt-2', 'src/cart.js')).toBe(CORRECT_SOURCE);
    expect(app.listStatusComments(4)).toEqual([expect.stringMatching(/^\*\*Approved\*\*/)]);
  });
});
