import { existsSync, writeFileSync } from 'node:fs';
import { sql } from 'kysely';
import { Command } from '../../src/domain/command/command.ts';
import { getSubjectKey } from '../../src/domain/subject.ts';
import { createWriteReply, deferReply } from '../../src/fakes/anthropic/script.ts';
import { renderArtifacts } from '../../src/reports/artifacts.ts';
import { renderStatusComment } from '../../src/reports/status.ts';
import { SCHEMA_VERSION } from '../../src/store/migrations/migrate.ts';
import { openStore, readSubjectHistory } from '../../src/store/store.ts';
import { startApp, waitUntil } from '../support/app.ts';
import {
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createBuilderReply,
  createCartTurns,
  createFinding,
  INCORRECT_SOURCE,
  ISSUE,
} from '../support/cart.ts';
import { ON_POSTGRES } from '../support/database.ts';
import { createStoreLocation, getDumpUrl, getRepositoryDumpUrl, openTestStore, restoreDump } from './fixture.ts';
import { dumpDatabase, dumpRepository } from './versions/recording.ts';

const VERSIONS = Array.from({ length: SCHEMA_VERSION }, (_, index) => index + 1);
const SHA_PATTERN = /^[\da-f]{40}$/;

/** Records a run that was rejected and then approved, and a run whose second builder thread is in progress. */
async function recordDumps() {
  const app = await startApp({ script: CORRECT_ON_RETRY_SCRIPT });
  await app.buildIssue();
  const builderReply = deferReply(createBuilderReply());
  app.model.script = {
    ...app.model.script,
    builder: ({ prompt }) =>
      prompt.includes('<lessons>')
        ? [createWriteReply('src/cart.js', CORRECT_SOURCE), builderReply.turn]
        : createCartTurns(INCORRECT_SOURCE),
  };
  await app.requestBuild();
  await builderReply.requested;
  await app.github.webhooks.waitUntilDelivered();
  const { database, commands } = app.server.store;
  await waitUntil(async () => (await commands.listWaitingSubjects()).length === 0, 'every command to be done');
  writeFileSync(getDumpUrl(SCHEMA_VERSION), await dumpDatabase(database, app.github.url));
  writeFileSync(getRepositoryDumpUrl(SCHEMA_VERSION), await dumpRepository(app.repo));
}

/** Migrates dump `1-jobs`, and returns its runs and commands, oldest first, both as rows and parsed. */
async function openJobsDump(transformSql?) {
  const store = await openTestStore(await restoreDump('1-jobs', transformSql));
  const runRows = await store.database.selectFrom('runs').selectAll().orderBy('createdAt').execute();
  const runs = await Promise.all(runRows.map(({ id }) => store.runs.get(id)));
  const commandRows = await store.database.selectFrom('commands').selectAll().orderBy('seq').execute();
  return {
    store,
    runRows,
    runs,
    commandRows,
    commands: commandRows.map(({ command }) => Command.parse(JSON.parse(command))),
    listRuns: (subjectNumber: number) => runs.filter(({ subject }) => subject.number === subjectNumber),
  };
}

test('has dumps of the current schema version, which RECORD=1 records again', async () => {
  if (process.env.RECORD && !ON_POSTGRES) await recordDumps();

  expect(existsSync(getDumpUrl(SCHEMA_VERSION))).toBe(true);
  expect(existsSync(getRepositoryDumpUrl(SCHEMA_VERSION))).toBe(true);
});

describe.each(VERSIONS)('a database of version %i', (version) => {
  test('is migrated to the same schema as a new database', async () => {
    const readSchema = async ({ database }) =>
      (await database.introspection.getTables()).map(({ name, columns }) => ({ name, columns }));

    expect(await readSchema(await openTestStore(await restoreDump(version)))).toEqual(
      await readSchema(await openTestStore()),
    );
  });

  test('keeps the verdicts, patches, transcripts and publications of its finished run', async () => {
    const store = await openTestStore(await restoreDump(version));
    const row = await store.database
      .selectFrom('runs')
      .selectAll()
      .where('status', '=', 'approved')
      .executeTakeFirstOrThrow();

    const run = await store.runs.get(row.id);
    const history = await readSubjectHistory(store, run.subject);

    expect(run).toMatchObject({ spec: JSON.parse(row.spec), progress: JSON.parse(row.progress) });
    expect(run.progress.attempts.map(({ verdict }) => verdict?.readiness)).toEqual(['FAIL', 'PASS']);
    expect(history.pullRequests).toMatchObject([
      { number: 2, state: 'scrapped', replacedBy: 3 },
      { number: 3, state: 'released' },
    ]);
    expect(renderStatusComment(history, run)).toMatch(/Approved[^]*#3/);
    expect(Object.keys(renderArtifacts(run))).toContain('build-readiness.md');
    const patch = await store.blobs.get(getSubjectKey(run.subject), run.progress.attempts[1].commits[0].patchId);
    expect(patch?.toString()).toContain('item.qty ?? 1');
    const threads = await store.threads.listByRun(run.id);
    const turns = (await Promise.all(threads.map(({ id }) => store.threads.listTurns(id)))).flat();
    expect(threads.map(({ role }) => role)).toEqual(
      expect.arrayContaining(['planner', 'builder', 'reviewer', 'diagnoser']),
    );
    expect(turns.reduce((sum, { usd }) => sum + usd, 0)).toBeCloseTo(run.costUsd, 9);
    expect(await store.commands.listHistory(getSubjectKey(run.subject))).toMatchObject([
      { intent: { kind: 'label' }, authorized: true },
    ]);
    expect(await store.publications.get(`${run.subject.repository.id}/status:${run.id}`)).toMatchObject({
      remoteId: expect.any(String),
    });
  });

  test('keeps its active run claimable, with its checkpoints and its builder thread', async () => {
    const store = await openTestStore(await restoreDump(version));

    const [{ id, subject }, ...otherRuns] = await store.runs.listOpen();
    const claim = (await store.runs.claim(id))!;

    expect(otherRuns).toEqual([]);
    expect(claim).toMatchObject({ epoch: 2, crashes: 0 });
    expect((await store.runs.get(id)).progress).toMatchObject({ phase: 'building', plan: { tasks: [{ id: 'T1' }] } });
    expect([...(await store.steps.getCheckpoints(id)).keys()].map((key) => key.replace(/ #.*/, ''))).toEqual(
      expect.arrayContaining(['pin base', 'plan']),
    );
    const builderThread = (await store.threads.listByRun(id)).at(-1)!;
    expect((await store.threads.listTurns(builderThread.id)).map(({ kind }) => kind)).toEqual(['reply', 'results']);
    const { command } = await store.database.selectFrom('commands').select('command').executeTakeFirstOrThrow();
    await store.commands.add({ ...Command.parse(JSON.parse(command)), id: 'new', subject });
    expect(await store.commands.listWaitingSubjects()).toEqual([getSubjectKey(subject)]);
  });
});

// The released program recorded `1-jobs`. Only its first and last runs keep their transcripts. Its subjects:
//   #1  rejected, approved, reviewed; `/accept` is pending   #11  #12 retained; #13 closed during a revision
//   #4  escalated with draft #5                              #14  rejection overruled
//   #6  accepted; a revision of #7 is pending                #16  cancelled, then deleted
//   #8  revised, then two CI failures on #9                  #17  draft #18, with a check that fails on the base
//   #10 and #19  reviews of a user's pull requests           #20  active
describe('migration 2', () => {
  test('writes no run or command property that the current schemas drop', async () => {
    const { runRows, runs, commandRows, commands } = await openJobsDump();

    expect(runs).toHaveLength(18);
    expect(runs.map(({ subject, spec, progress }) => [subject, spec, progress])).toEqual(
      runRows.map(({ subject, spec, progress }) => [subject, spec, progress].map((json) => JSON.parse(json))),
    );
    expect(commands).toEqual(commandRows.map(({ command }) => JSON.parse(command)));
  });

  test('renames the fields of a spec, and replaces its configuration with the project overrides', async () => {
    const { listRuns } = await openJobsDump();
    const [{ spec }] = listRuns(1);
    const [, retry] = listRuns(11);

    expect(spec).toMatchObject({
      requestedAt: expect.any(Number),
      directiveSelection: { name: 'build' },
      request: {
        comments: [{ text: 'Quantities can be 0.', hasWriteAccess: true, createdAt: expect.any(Number) }],
        skippedImages: [{ reason: expect.stringContaining('not a PNG') }],
      },
    });
    expect(spec.projectOverrides).toEqual({
      setup: 'mkdir -p deps',
      env: { CART_MODE: 'test' },
      checks: {
        test: { run: expect.stringMatching(/^for file/), required: true, timeoutMinutes: 15, paths: null },
        lint: null,
        legacy: { run: 'exit 1', required: true, timeoutMinutes: 2, paths: ['legacy.txt'] },
      },
      tests: { files: ['test/**'], run: 'node {files}' },
      docs: ['*.md'],
    });
    expect(retry.spec).toMatchObject({
      projectOverrides: { setup: null },
      request: { comments: [{ text: 'Keep my file.', pullRequestNumber: 12 }] },
      reproducedFindings: [{ what: createFinding().what }],
    });
    expect(listRuns(8).map((run) => run.spec.job)).toMatchObject([
      { kind: 'build' },
      { kind: 'revise', pullRequestNumber: 9, failedCiCommit: null },
      { kind: 'revise', pullRequestNumber: 9, failedCiCommit: expect.stringMatching(SHA_PATTERN) },
      { kind: 'revise', pullRequestNumber: 9, failedCiCommit: expect.stringMatching(SHA_PATTERN) },
    ]);
  });

  test('renames the fields and values of the progress', async () => {
    const { listRuns } = await openJobsDump();

    expect(listRuns(1)[0].progress).toMatchObject({
      phase: 'releasing',
      review: null,
      attempts: [
        { pullRequestNumber: 2, commits: [{ patchId: expect.any(String), committedAt: expect.any(Number) }] },
        { pullRequestNumber: 3, priorFeedback: { lessons: [expect.any(Object)] } },
      ],
    });
    expect(listRuns(6)[1].progress.attempts).toMatchObject([
      { pushed: false, diffPreview: expect.stringContaining('+Revision 1') },
    ]);
    expect(listRuns(8)[3].progress.note).toEqual({ kind: 'ci_passed' });
    expect(listRuns(11)[2].progress.note).toEqual({ kind: 'pull_request_closed' });
    expect(listRuns(14)[0].progress.escalationResolved).toBe(true);
    expect(listRuns(16)[0].progress.note).toEqual({ kind: 'cancelled', by: 'maintainer' });
    expect(listRuns(17)[0].progress.attempts[0].verdict?.checks).toContainEqual(
      expect.objectContaining({ name: 'legacy', outcome: 'failed_on_base' }),
    );
  });

  test("moves a review's result from attempt 0 to `progress.review`", async () => {
    const { runRows, listRuns } = await openJobsDump();
    const judgedCommit = expect.stringMatching(SHA_PATTERN);

    expect([listRuns(1)[1], listRuns(10)[0]]).toMatchObject([
      {
        subject: { kind: 'issue' },
        spec: { job: { kind: 'review', pullRequestNumber: 3 } },
        progress: {
          attempts: [],
          review: { pullRequestNumber: 3, judgedCommit, verdict: { readiness: 'PASS' }, feedback: null },
        },
      },
      {
        subject: { kind: 'pull_request' },
        progress: {
          attempts: [],
          review: { pullRequestNumber: 10, judgedCommit, verdict: { readiness: 'FAIL' }, feedback: {} },
        },
      },
    ]);
    expect(runRows.filter(({ job }) => job === 'review')).toMatchObject([
      { subjectKind: 'issue', attempts: 0, pullRequestNumber: 3 },
      { subjectKind: 'pull_request', attempts: 0, pullRequestNumber: 10 },
      { subjectKind: 'pull_request', attempts: 0, pullRequestNumber: 19 },
    ]);
  });

  test('renames the fields and values of commands and pull requests', async () => {
    const { store, commandRows, commands, listRuns } = await openJobsDump();
    const findCommand = (subjectNumber, kind) =>
      commands.find(({ subject, intent }) => subject.number === subjectNumber && intent.kind === kind);

    expect(findCommand(6, 'accept')).toMatchObject({
      issuedAt: expect.any(Number),
      issueNumber: 7,
      checkRunCommit: expect.stringMatching(SHA_PATTERN),
    });
    expect(findCommand(10, 'review')).toMatchObject({ subject: { kind: 'pull_request' }, subjectText: ISSUE });
    expect(findCommand(16, 'label')?.intent).toEqual({ kind: 'label', label: 'quick', fromOpenedEvent: true });
    expect(findCommand(16, 'removed')).toBeDefined();
    expect([commandRows[0], commandRows.at(-1)]).toMatchObject([
      { state: 'done', authorized: 1, response: expect.stringContaining('"react"') },
      { state: 'pending', authorized: 0, response: null },
    ]);
    expect((await readSubjectHistory(store, listRuns(11)[0].subject)).pullRequests).toMatchObject([
      { number: 12, state: 'retained', replacedBy: 13 },
      { number: 13 },
    ]);
  });

  test('rewrites every row of a table that has more rows than one batch of 100', async () => {
    const copyCount = 210;
    const copyFirstRow = (dump: string, table: string) => {
      const [statement] = new RegExp(`^insert into "${table}" .*\n`, 'm').exec(dump)!;
      return Array.from({ length: copyCount }, (_, index) => statement.replace("values ('", `values ('${index}-`)).join(
        '',
      );
    };

    // `openJobsDump` parses every run and command, and throws on one that still has the version 1 names.
    const { runs, commands } = await openJobsDump(
      (dump) => dump + copyFirstRow(dump, 'runs') + copyFirstRow(dump, 'commands'),
    );

    expect(runs).toHaveLength(18 + copyCount);
    expect(commands.filter(({ id }) => id === commands[0].id)).toHaveLength(1 + copyCount);
  });
});

test('rejects a database with a newer schema version, and does not modify it', async () => {
  const location = await createStoreLocation();
  const newerStore = await openTestStore(location);
  await newerStore.database
    .updateTable('version')
    .set({ version: SCHEMA_VERSION + 1 })
    .execute();

  await expect(openStore(location)).rejects.toThrow(
    /schema version \d+ and this Mulligan knows only \d+\. Upgrade Mulligan/,
  );
  expect(await newerStore.database.selectFrom('version').selectAll().execute()).toEqual([
    { version: SCHEMA_VERSION + 1 },
  ]);
});

test('rolls back every statement of a migration that fails', async () => {
  const location = await createStoreLocation();
  const { database } = await openTestStore(location);
  await sql`drop table commands`.execute(database);
  await database.deleteFrom('version').execute();

  await expect(openStore(location)).rejects.toThrow(/runs.* already exists/);
  await expect(database.selectFrom('commands').selectAll().execute()).rejects.toThrow(/commands/);
});
