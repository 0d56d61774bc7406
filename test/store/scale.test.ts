import { CompiledQuery, sql } from 'kysely';
import { getSubjectKey } from '../../src/domain/subject.ts';
import { CommandStore } from '../../src/store/tables/commands.ts';
import { PullRequestStore } from '../../src/store/tables/pull-requests.ts';
import { RunStore } from '../../src/store/tables/runs.ts';
import { ThreadStore } from '../../src/store/tables/threads.ts';
import { ON_POSTGRES } from '../support/database.ts';
import { seedFixture } from './fixture.ts';

const RUN_COUNT = 100_000;

test('stores the turns of a thread in space linear in their size', async () => {
  const { store, start, thread, reply } = await seedFixture();
  const claim = await start('run');
  await store.threads.create(claim, thread);
  const sizeQuery = ON_POSTGRES
    ? sql`select pg_total_relation_size('turns') as bytes`
    : sql`select page_count * page_size as bytes from pragma_page_count, pragma_page_size`;
  const turn = { ...reply, content: [{ type: 'text', text: 'x'.repeat(1_000) }] };
  const sizes: number[] = [];

  for (let position = 0; position <= 200; position++) {
    if (position % 100 === 0) sizes.push(Number((await sizeQuery.execute(store.database)).rows[0].bytes));
    await store.threads.appendTurn(claim, 'installation', { threadId: thread.id, position }, turn);
  }

  for (const growthBytes of [sizes[1] - sizes[0], sizes[2] - sizes[1]]) {
    expect(growthBytes).toBeGreaterThan(100 * 1_000);
    expect(growthBytes).toBeLessThan(2 * 100 * JSON.stringify(turn).length);
  }
});

test(`avoids table scans in webhook, sweep and step queries with ${RUN_COUNT} stored runs`, async () => {
  const { store, start, subject } = await seedFixture();
  const { database } = store;
  const seedTable = (table, row) =>
    sql
      .raw(
        `with recursive counted(n) as (select 1 union all select n + 1 from counted where n < ${RUN_COUNT})
      insert into "${table}" (${Object.keys(row)
        .map((name) => `"${name}"`)
        .join()}) select ${Object.values(row).join()} from counted`,
      )
      .execute(database);
  const fillColumns = (value, columnNames) => Object.fromEntries(columnNames.split(' ').map((name) => [name, value]));
  const repositoryId = `'${subject.repository.id}'`;
  await seedTable('runs', {
    ...fillColumns("'r' || n", 'id subjectKey'),
    ...fillColumns("''", 'repositoryName installationId subjectKind title job status phase subject spec progress'),
    ...fillColumns('n', 'subjectNumber createdAt endedAt'),
    ...fillColumns(1, 'attempts epoch crashes synced storedBytes costUsd agentMs threads'),
    repositoryId,
  });
  await seedTable('commands', {
    ...fillColumns("'r' || n", 'id subjectKey command'),
    state: "'done'",
    ...fillColumns('n', 'authorized receivedAt'),
  });
  await seedTable('pullRequests', {
    ...fillColumns("'r' || n", 'subjectKind runId branch base commit nextCommit state'),
    ...fillColumns('n + 10', 'number subjectNumber'),
    repositoryId,
  });
  // PostgreSQL collects statistics automatically in production. SQLite has none.
  if (ON_POSTGRES) await sql`analyze`.execute(database);
  const claim = await start('run', subject.number);

  const queries: CompiledQuery[] = [];
  const recordingDatabase = database.withPlugin({
    transformQuery: ({ node, queryId }) => (queries.push(database.getExecutor().compileQuery(node, queryId)), node),
    transformResult: async ({ result }) => result,
  });
  const [commands, pullRequests, runs] = [
    new CommandStore(recordingDatabase),
    new PullRequestStore(recordingDatabase),
    new RunStore(recordingDatabase),
  ];
  const key = getSubjectKey(subject);
  await Promise.all([commands.listWaitingSubjects(), commands.findNext(key, 'pending'), commands.listHistory(key)]);
  await Promise.all([
    runs.listOpen(),
    runs.listDueForResync(),
    runs.listBySubject(key),
    runs.isClaimCurrent(claim),
    runs.countActive(subject.repository.id),
  ]);
  await Promise.all([new ThreadStore(recordingDatabase).getUsage('run'), pullRequests.listBySubject(subject)]);
  for (const criteria of [{ number: 1 }, { branch: 'b' }, { commit: 'c' }, { nextCommit: 'c' }])
    await pullRequests.find(subject.repository.id, criteria);

  // Scans of partial indexes on unfinished rows are allowed. A search by `repositoryId` alone counts as a table scan.
  const tableScans = ON_POSTGRES
    ? /Seq Scan on (?:runs|commands|\\?"pullRequests)|Backward using pulls_pkey/
    : /SCAN (?!\w+ USING (?:COVERING )?INDEX (?:commands_unfinished|one_active_run|runs_active))|SEARCH (?!runs USING COVERING INDEX runs_active).*\(repositoryId=\?\)/;
  const slowQueries: object[] = [];
  for (const query of queries) {
    const explainQuery = CompiledQuery.raw(`explain ${ON_POSTGRES ? '' : 'query plan'} ${query.sql}`, [
      ...query.parameters,
    ]);
    const plan = JSON.stringify((await database.executeQuery(explainQuery)).rows);
    if (tableScans.test(plan)) slowQueries.push({ sql: query.sql, plan });
  }
  expect(queries.length).toBeGreaterThanOrEqual(15);
  expect(slowQueries).toEqual([]);
});
