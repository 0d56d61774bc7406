import { sql } from 'kysely';
import { ACTIVE_STATUSES } from '../../domain/run/run.ts';
import type { Database, RunsTable } from '../schema.ts';

const LISTED_COLUMNS = [
  'id',
  'repositoryId',
  'repositoryName',
  'subjectKind',
  'subjectNumber',
  'title',
  'job',
  'status',
  'phase',
  'reason',
  'attempts',
  'pullRequestNumber',
  'costUsd',
  'createdAt',
  'endedAt',
] as const;

export type ListedRun = Pick<RunsTable, (typeof LISTED_COLUMNS)[number]>;

export interface RunFilter {
  repository?: string;
  status?: RunsTable['status'];
  reason?: string;
  /** Part of a title, or the number of a subject or a pull request. */
  text?: string;
}

export interface PageRequest {
  active: boolean;
  /** The pagination cursor: the id of the last run on the previous page. */
  before?: string;
  limit: number;
}

/**
 * Lists ended runs newest first, or active runs with running ones first and then in queue order. The indexes
 * `runs_by_time` and `runs_by_repository` cover every filter, so a search reads no JSON column.
 */
export function listRuns(
  database: Database,
  { repository, status, reason, text }: RunFilter,
  { active, before, limit }: PageRequest,
): Promise<ListedRun[]> {
  let query = database.selectFrom('runs').select(LISTED_COLUMNS);
  // Each condition uses only columns that its index covers.
  query = active ? query.where('endedAt', 'is', null) : query.where('status', 'not in', ACTIVE_STATUSES);
  if (repository) query = query.where('repositoryId', '=', repository);
  if (status) query = query.where('status', '=', status);
  if (reason) query = query.where('reason', '=', reason);
  if (text) {
    const number = Number(/^#?(\d{1,9})$/.exec(text)?.[1] ?? NaN);
    const pattern = `%${text.replace(/[!%_]/g, '!$&')}%`;
    query = query.where((expression) =>
      expression.or([
        sql<boolean>`lower(title) like lower(${pattern}) escape '!'`,
        ...(Number.isNaN(number)
          ? []
          : [expression('subjectNumber', '=', number), expression('pullRequestNumber', '=', number)]),
      ]),
    );
  }
  if (before) {
    const cursorTime = database.selectFrom('runs').select('createdAt').where('id', '=', before);
    query = query.where(sql<boolean>`("createdAt", id) < (${cursorTime}, ${before})`);
  }
  const orderedQuery = active
    ? query.orderBy('status', 'desc').orderBy('createdAt')
    : query.orderBy('createdAt', 'desc');
  return orderedQuery.orderBy('id', 'desc').limit(limit).execute();
}

export interface ListedRepository {
  id: string;
  /** The name in the newest run, so that a renamed repository is listed once. */
  name: string;
}

/** Sorted by name. The recursive query skip-scans the index, whereas `distinct` would read every run. */
export async function listRepositories(database: Database): Promise<ListedRepository[]> {
  const { rows } = await sql<ListedRepository>`
    with recursive known(id) as (
      select min("repositoryId") from runs
      union all
      select (select min("repositoryId") from runs where "repositoryId" > known.id) from known where id is not null
    )
    select id, (
      select "repositoryName" from runs where "repositoryId" = known.id order by "createdAt" desc limit 1
    ) as name from known where id is not null`.execute(database);
  return rows.toSorted((left, right) => left.name.localeCompare(right.name));
}

export interface ListedThread {
  id: string;
  step: string;
  role: string;
  createdAt: number;
  /** The number of model replies. */
  turns: number;
}

/** Oldest first, without their prompts. */
export async function listThreads(database: Database, runId: string): Promise<ListedThread[]> {
  const rows = await database
    .selectFrom('threads')
    .select(['id', 'step', 'role', 'createdAt'])
    .select(sql`(select count(*) from turns where "threadId" = threads.id and kind = 'reply')`.as('turns'))
    .where('runId', '=', runId)
    .orderBy('createdAt')
    .execute();
  return rows.map((row) => ({ ...row, turns: Number(row.turns) }));
}

/** Returns at least the first `byteCount` bytes of a blob, or null if retention has deleted it. */
export async function getBlobPrefix(
  database: Database,
  subjectKey: string,
  id: string,
  byteCount: number,
): Promise<Buffer | null> {
  const row = await database
    .selectFrom('blobs')
    .select(sql<string>`substr(base64, 1, ${sql.lit(4 * Math.ceil(byteCount / 3))})`.as('start'))
    .where('subjectKey', '=', subjectKey)
    .where('id', '=', id)
    .executeTakeFirst();
  return row ? Buffer.from(row.start, 'base64') : null;
}
