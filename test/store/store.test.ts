import { sql } from 'kysely';
import { INITIAL_PROGRESS } from '../../src/domain/run/progress.ts';
import { getSubjectKey } from '../../src/domain/subject.ts';
import { StaleClaimError } from '../../src/store/claim.ts';
import { pruneRecords } from '../../src/store/retention.ts';
import { openTestStore, seedFixture } from './fixture.ts';

const DAY_MS = 24 * 3_600_000;
const createCheckpoint = (name, value = '{}') => ({ name, value, workflow: 1 });

test('stores commands in arrival order and ignores duplicate ids', async () => {
  const { store, command } = await seedFixture();
  const ids = Array.from({ length: 250 }, (_, index) => `delivery-${index}`);

  await Promise.all([ids[0], ...ids].map((id) => store.commands.add({ ...command, id })));
  await store.commands.setState(ids[0], 'done');
  await store.commands.add({ ...command, id: ids[0] });

  const rows = await store.database.selectFrom('commands').select('id').orderBy('seq').execute();
  expect(rows.map(({ id }) => id)).toEqual(ids);
  expect((await store.commands.findNext(getSubjectKey(command.subject), 'pending'))?.command.id).toBe(ids[1]);
});

test('rejects a second active run for a subject, and preserves special characters in the request', async () => {
  const { store, subject, spec } = await seedFixture();
  const request = { ...spec.request, title: "'); drop table runs; -- \0 \ud83c\udf89", body: '\0\\u0000\ud800' };

  await store.runs.create('first', subject, { ...spec, request });
  await expect(store.runs.create('second', subject, spec)).rejects.toThrow(/unique/i);
  await store.runs.cancel('first', 'maintainer');
  await store.runs.create('second', subject, spec);

  expect(await store.runs.listBySubject(getSubjectKey(subject))).toMatchObject([
    { status: 'cancelled', spec: { request } },
    { status: 'queued' },
  ]);
});

test.each(['claim', 'cancel'])(
  'rejects writes with a stale claim after a %s, but records their cost',
  async (method) => {
    const { store, start, thread, reply } = await seedFixture();
    const staleClaim = await start('run');
    await store.threads.create(staleClaim, thread);

    await store.runs[method]('run', 'maintainer');

    for (const write of [
      () => store.steps.save(staleClaim, createCheckpoint('plan')),
      () => store.runs.saveProgress(staleClaim, INITIAL_PROGRESS),
      () => store.runs.end(staleClaim, 'approved', INITIAL_PROGRESS),
      () => store.threads.create(staleClaim, { ...thread, id: 'another' }),
      () => store.threads.appendTurn(staleClaim, 'installation', { threadId: thread.id, position: 0 }, reply),
    ])
      await expect(write()).rejects.toThrow(StaleClaimError);
    expect(await store.runs.releaseClaim(staleClaim)).toBe(false);
    expect(await store.threads.listTurns(thread.id)).toEqual([]);
    expect((await store.runs.get('run')).costUsd).toBe(reply.usd);
  },
);

test('resets the crash count when a checkpoint is saved or the claim is released', async () => {
  const { store, start } = await seedFixture();
  await start('run');
  const claimRun = async () => (await store.runs.claim('run'))!;

  await claimRun();
  const thirdClaim = await claimRun();
  await store.steps.save(thirdClaim, createCheckpoint('plan'));
  const fourthClaim = await claimRun();
  await store.runs.releaseClaim(fourthClaim);

  expect([thirdClaim, fourthClaim, await claimRun()].map(({ crashes }) => crashes)).toEqual([2, 0, 0]);
});

test('charges a turn once when it is appended twice', async () => {
  const { store, start, thread, reply, subject } = await seedFixture();
  const claim = await start('run');
  const appendTurn = () =>
    store.threads.appendTurn(claim, subject.repository.installationId, { threadId: thread.id, position: 0 }, reply);

  await appendTurn();
  await appendTurn();

  expect(await store.threads.getUsage('run')).toMatchObject({ usd: reply.usd, dailyUsd: reply.usd });
});

test('enforces one write quota across two processes', async () => {
  const { store, location } = await seedFixture();
  const stores = [store, await openTestStore(location)];
  const quotas = [{ writes: 5, windowMs: DAY_MS }];

  const delays = await Promise.all(
    Array.from({ length: 20 }, (_, index) => stores[index % 2].writes.reserve('a', quotas)),
  );
  let grantedCount = delays.filter((delayMs) => delayMs === 0).length;
  while ((await store.writes.reserve('a', quotas)) === 0) grantedCount++;

  expect(grantedCount).toBe(5);
  expect(await store.writes.reserve('b', quotas)).toBe(0);
});

test('prunes the transcripts of expired runs, then the oldest over maxBytes, and keeps those of active runs', async () => {
  const { store, start, command, subject } = await seedFixture();
  const ageInDaysByRun = { active: null, old: 40, older: 20, recent: 1 };
  for (const [index, [id, days]] of Object.entries(ageInDaysByRun).entries()) {
    await store.steps.save(await start(id, index), createCheckpoint('plan', 'x'.repeat(1000)));
    await store.blobs.put(getSubjectKey({ ...subject, number: index }), Buffer.from(id));
    if (days)
      await store.database
        .updateTable('runs')
        .set({ endedAt: Date.now() - days * DAY_MS })
        .where('id', '=', id)
        .execute();
  }
  await Promise.all(['answered', 'waiting'].map((id) => store.commands.add({ ...command, id })));
  await store.commands.setState('answered', 'done');
  for (const key of ['1/reply:answered', '1/status:old'])
    await store.publications.put(key, { remoteId: '1', digest: null });
  for (const [table, column] of [
    ['blobs', 'createdAt'],
    ['commands', 'receivedAt'],
    ['publications', 'writtenAt'],
  ])
    await sql.raw(`update ${table} set "${column}" = 0`).execute(store.database);
  const readColumn = async (table, name) =>
    (await store.database.selectFrom(table).select(name).orderBy(name).execute()).map((row) => row[name]);
  const cutoff = Date.now() - 30 * DAY_MS;

  await pruneRecords(store.database, { cutoff, maxBytes: Infinity });
  expect(await readColumn('steps', 'runId')).toEqual(['active', 'older', 'recent']);
  expect(await readColumn('blobs', 'id')).toHaveLength(3);
  expect(await readColumn('commands', 'id')).toEqual(['waiting']);
  expect(await readColumn('publications', 'key')).toEqual(['1/status:old']);

  await pruneRecords(store.database, { cutoff, maxBytes: 2500 });
  expect(await readColumn('steps', 'runId')).toEqual(['active', 'recent']);
  await pruneRecords(store.database, { cutoff, maxBytes: 0 });
  expect(await readColumn('steps', 'runId')).toEqual(['active']);
  expect(await readColumn('runs', 'id')).toHaveLength(4);
});
