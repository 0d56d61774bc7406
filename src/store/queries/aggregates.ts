import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Database, RunsTable } from '../schema.ts';
import { UNFINISHED } from '../tables/commands.ts';

// PostgreSQL returns counts as strings, so each is converted with `Number`.

/** Totals for the runs that have the same repository, job, status, reason and attempt count. */
export interface RunAggregate extends Pick<RunsTable, 'repositoryId' | 'job' | 'status' | 'reason' | 'attempts'> {
  runs: number;
  usd: number;
  /** The number of merged pull requests. */
  merged: number;
  /** The number of rejected runs whose last pull request a person accepted or merged. */
  overruled: number;
}

export interface TimeRange {
  from: number;
  bucketMs: number;
  bucketCount: number;
}

export interface TimeBucket {
  from: number;
  aggregates: RunAggregate[];
}

/** Runs one query per bucket and yields in between, because a SQLite query blocks the event loop. */
export async function aggregateRuns(
  database: Database,
  repositoryIds: string[],
  { from, bucketMs, bucketCount }: TimeRange,
): Promise<TimeBucket[]> {
  const buckets: TimeBucket[] = [];
  for (let start = from; buckets.length < bucketCount; start += bucketMs) {
    const aggregates = await aggregateBucket(database, repositoryIds, start, start + bucketMs);
    buckets.push({ from: start, aggregates });
    await yieldToEventLoop();
  }
  return buckets;
}

const MERGED_COUNT = sql`(select count(*) from "pullRequests" where "runId" = runs.id and state = 'merged')`;
const OVERRULED_COUNT = sql`case when status <> 'rejected' then 0 else (
  select count(*) from "pullRequests" where "repositoryId" = runs."repositoryId" and number = runs."pullRequestNumber"
    and (state = 'merged' or "acceptedBy" is not null)
) end`;
const GROUP_COLUMNS = ['repositoryId', 'job', 'status', 'reason', 'attempts'] as const;

async function aggregateBucket(
  database: Database,
  repositoryIds: string[],
  from: number,
  to: number,
): Promise<RunAggregate[]> {
  if (repositoryIds.length === 0) return [];
  const rows = await database
    .selectFrom('runs')
    .select(GROUP_COLUMNS)
    .select(({ fn }) => [
      fn.countAll().as('runs'),
      fn.sum('costUsd').as('usd'),
      fn.sum(MERGED_COUNT).as('merged'),
      fn.sum(OVERRULED_COUNT).as('overruled'),
    ])
    .where('repositoryId', 'in', repositoryIds)
    .where('createdAt', '>=', from)
    .where('createdAt', '<', to)
    .groupBy(GROUP_COLUMNS)
    .execute();
  return rows.map((row) => ({
    ...row,
    runs: Number(row.runs),
    usd: Number(row.usd),
    merged: Number(row.merged),
    overruled: Number(row.overruled),
  }));
}

export interface StoreMetrics {
  runs: Array<Pick<RunsTable, 'status' | 'reason'> & { count: number }>;
  /** The number of ended runs that are not fully synced to the forge. */
  unsynced: number;
  pendingCommands: number;
  /** The `receivedAt` of the oldest pending command. */
  pendingSince: number | null;
  usd: number;
}

export async function queryMetrics(database: Database): Promise<StoreMetrics> {
  const runRows = await database
    .selectFrom('runs')
    .select(({ fn }) => ['status', 'reason', fn.countAll().as('count')])
    .groupBy(['status', 'reason'])
    .execute();
  const unsyncedRow = await database
    .selectFrom('runs')
    .select(({ fn }) => fn.count('endedAt').as('count'))
    .where((expression) => expression.or([expression('synced', '=', 0), expression('resyncAt', '>', 0)]))
    .executeTakeFirstOrThrow();
  const pendingRow = await database
    .selectFrom('commands')
    .select(({ fn }) => [fn.countAll().as('count'), fn.min<number | null>('receivedAt').as('since')])
    .where('state', 'in', ['pending', 'applied'])
    .where(UNFINISHED)
    .executeTakeFirstOrThrow();
  const spending = await database
    .selectFrom('spending')
    .select(({ fn }) => fn.sum('usd').as('usd'))
    .executeTakeFirstOrThrow();
  return {
    runs: runRows.map((row) => ({ ...row, count: Number(row.count) })),
    unsynced: Number(unsyncedRow.count),
    pendingCommands: Number(pendingRow.count),
    pendingSince: pendingRow.since,
    usd: Number(spending.usd),
  };
}
