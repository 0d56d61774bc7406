import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { sql } from 'kysely';
import { createBashReply, createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { MIB } from '../../../src/sandbox/runtime/limits.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import { CORRECT_SOURCE, createBuilderReply, createBuildTurns } from '../../support/cart.ts';
import { ON_POSTGRES } from '../../support/database.ts';

const RUNAWAY_COMMANDS = [
  [createBashReply('yes'), /printed more than 1 MB/],
  [createBashReply('for k in {1..300}; do sleep 600 & done; wait'), /more than 100 processes/],
  [createBashReply(`node -e 'kept = Buffer.alloc(4e8, 1); setTimeout(() => kept, 6e5)'`), /300 MB of memory/],
  [createBashReply('for k in {1..999}; do head -c 2M /dev/zero >.git/$k; sleep 0.05; done'), /10 MB to disk/],
] as const;

test('kills commands that exceed the output, process, memory or disk limit without affecting another run', async () => {
  const deferredReply = deferReply(RUNAWAY_COMMANDS[0][0]);
  const runawayTurns = [
    deferredReply.turn,
    ...RUNAWAY_COMMANDS.slice(1).map(([turn]) => turn),
    createBashReply('rm .git/[0-9]*'),
  ];
  const app = await startApp({
    limits: { outputBytes: MIB, processes: 100, memoryBytes: 300 * MIB, diskBytes: 10 * MIB },
    script: {
      builder: ({ ordinal }) => [
        ...(ordinal === 0 ? runawayTurns : []),
        ...createBuildTurns({ 'src/cart.js': CORRECT_SOURCE }),
      ],
    },
  });

  const firstIssue = await app.requestBuild({}, 'build-fast');
  await deferredReply.requested;
  const secondIssue = await app.requestBuild({}, 'build-fast');
  deferredReply.release();
  await app.waitUntilIdle();

  const builderRequests = app.model.requests
    .filter(({ role, ordinal }) => role === 'builder' && ordinal === 0)
    .slice(1, 5);
  expect(builderRequests.map(({ lastText }) => lastText)).toEqual(
    RUNAWAY_COMMANDS.map(([, output]) => expect.stringMatching(output)),
  );
  expect([await app.getLastRun(firstIssue), await app.getLastRun(secondIssue)]).toMatchObject([
    { status: 'approved' },
    { status: 'approved' },
  ]);
});

test('ends the run as waiting when a check times out', async () => {
  const app = await startApp({ config: 'checks:\n  test: { run: sleep infinity, timeout_minutes: 0.005 }\n' });

  await app.buildIssue({}, 'build-fast');

  expect((await app.getLastRun()).status).toBe('waiting');
  expect(app.repo.getPullRequest(2).body).toMatch(/timed out|time limit/i);
  app.getUnreadComments(1);
});

test('ends the run as an error without calling the model when the disk is full', async () => {
  const app = await startApp({ limits: { reserveBytes: Number.MAX_SAFE_INTEGER } });

  await app.buildIssue();

  expect(await app.getLastRun()).toMatchObject({ status: 'error', costUsd: 0 });
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining("The disk of Mulligan's machine is full")]);
});

test('rejects webhooks and keeps a model reply while the database is full, then resumes both', async () => {
  const builderReply = deferReply(createWriteReply('notes.txt', 'A long line of notes.\n'.repeat(5_000)));
  const app = await startApp({
    intervals: { redeliverMs: 500 },
    script: { builder: () => [builderReply.turn, ...createBuildTurns({ 'src/cart.js': CORRECT_SOURCE })] },
  });
  const executeSql = (text) => sql.raw(text).execute(app.server.store.database);
  const tables = ['turns', 'commands'];
  async function setDatabaseFull(isFull) {
    if (!ON_POSTGRES) return executeSql(`pragma max_page_count = ${isFull ? 1 : 1_000_000}`);
    await executeSql(
      `create or replace function raise_disk_full() returns trigger language plpgsql as $$ begin raise disk_full; end $$`,
    );
    for (const table of tables)
      await executeSql(
        isFull
          ? `create trigger disk_full before insert on ${table} execute function raise_disk_full()`
          : `drop trigger disk_full on ${table}`,
      );
  }
  await app.requestBuild({}, 'build-fast');
  await app.maintainer.openIssue({ title: 'Another', body: 'Long. '.repeat(10_000) });
  const request = await builderReply.requested;
  await waitUntil(
    async () => (await app.server.store.commands.listWaitingSubjects()).length === 0,
    'pending commands to be processed',
  );

  await setDatabaseFull(true);
  builderReply.release();
  await request.ended;
  await app.maintainer.postComment(2, '/cancel');
  expect(app.github.webhooks.deliveries.at(-1)).toMatchObject({ statusCode: 503 });
  await setDatabaseFull(false);
  await waitUntil(() => app.repo.getIssue(2).comments.length === 2, 'the reply comment');
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('approved');
  expect(app.listPrompts('builder')).toHaveLength(1);
  expect(app.getUnreadComments(2)).toHaveLength(1);
});

test('collects the data of ended runs above MAX_DISK_GB, and keeps active runs and run records', async () => {
  const builderReply = deferReply(createBuilderReply());
  const app = await startApp({
    env: { MAX_DISK_GB: '0.000001' },
    intervals: { collectMs: 300 },
    script: { builder: () => [createWriteReply('src/cart.js', CORRECT_SOURCE), builderReply.turn] },
  });
  const listRemaining = (subdirectory) => readdir(path.join(app.env.DATA_DIR, 'cache', subdirectory));

  await app.requestBuild({}, 'build-fast');
  await builderReply.requested;
  const { id } = await app.getLastRun();
  await app.restart();
  await app.server.close();
  expect(await listRemaining('bases')).toHaveLength(1);
  await app.restart();
  builderReply.release();
  await app.waitUntilIdle();
  await waitUntil(
    async () => (await listRemaining('bases')).length + (await app.server.store.threads.listByRun(id)).length === 0,
    'garbage collection',
  );

  expect(await listRemaining('runs')).toEqual([]);
  expect(app.listPrompts('builder')).toHaveLength(1);
  expect(await app.getLastRun()).toMatchObject({ status: 'approved', progress: { attempts: [{ verdict: {} }] } });
});
