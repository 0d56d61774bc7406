import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Database } from './schema.ts';
import { getReplyKey } from './tables/publications.ts';

const HOUR_MS = 3_600_000;
/** Exceeds GitHub's redelivery window, so that a redelivered webhook is still deduplicated. */
const COMMAND_RETENTION_MS = 14 * 24 * HOUR_MS;
const RUN_BATCH_SIZE = 50;

/** A literal, because a bound parameter would not match the partial index `runs_with_transcripts`. */
const HAS_TRANSCRIPTS = sql<boolean>`"storedBytes" > 0`;

/**
 * Deletes the transcripts and checkpoints of runs that ended before `cutoff`, then those of the oldest ended runs until
 * the total is at most `maxBytes`. The runs and their verdicts are kept.
 */
export async function pruneRecords(
  database: Database,
  { cutoff, maxBytes }: { cutoff: number; maxBytes: number },
): Promise<void> {
  const withTranscripts = database.selectFrom('runs').where(HAS_TRANSCRIPTS);
  const { total } = await withTranscripts
    .select((expression) => expression.fn.sum<number | null>('storedBytes').as('total'))
    .executeTakeFirstOrThrow();
  const endedRuns = withTranscripts.select(['id', 'endedAt', 'storedBytes']).where('endedAt', 'is not', null);
  let retainedBytes = total ?? 0;
  for (let hasMore = true; hasMore;) {
    const runIds = [];
    for (const run of await endedRuns.orderBy('endedAt').limit(RUN_BATCH_SIZE).execute()) {
      if ((run.endedAt ?? 0) >= cutoff && retainedBytes <= maxBytes) break;
      runIds.push(run.id);
      retainedBytes -= run.storedBytes;
    }
    if (runIds.length > 0) await pruneRuns(database, runIds);
    hasMore = runIds.length === RUN_BATCH_SIZE;
  }
  await pruneBlobs(database, cutoff);
  await pruneCommands(database);
}

async function pruneRuns(database: Database, runIds: string[]): Promise<void> {
  const threadIds = database.selectFrom('threads').select('id').where('runId', 'in', runIds);
  await database.deleteFrom('turns').where('threadId', 'in', threadIds).execute();
  await database.deleteFrom('threads').where('runId', 'in', runIds).execute();
  await database.deleteFrom('steps').where('runId', 'in', runIds).execute();
  await database.updateTable('runs').set({ storedBytes: 0 }).where('id', 'in', runIds).execute();
  // SQLite queries are synchronous, so yield to the event loop to let webhooks be handled.
  await setImmediate();
}

/** Deletes old commands and their reply records. A run's publications are kept, or a sync would repost them. */
async function pruneCommands(database: Database): Promise<void> {
  const now = Date.now();
  const cutoff = now - COMMAND_RETENTION_MS;
  await database.deleteFrom('commands').where('state', '=', 'done').where('receivedAt', '<', cutoff).execute();
  await database
    .deleteFrom('publications')
    .where('writtenAt', '<', cutoff)
    .where('key', 'like', `%/${getReplyKey('%')}`)
    .execute();
  await database
    .deleteFrom('writes')
    .where('at', '<', now - 2 * HOUR_MS)
    .execute();
}

/** Keeps a subject's blobs while it has an open pull request, because `/accept` needs the patches. */
async function pruneBlobs(database: Database, cutoff: number): Promise<void> {
  const retainingRuns = database
    .selectFrom('runs')
    .select('id')
    .where('runs.subjectKey', '=', sql.ref<string>('blobs.subjectKey'))
    .where((expression) =>
      expression.or([
        expression('endedAt', 'is', null),
        expression('endedAt', '>=', cutoff),
        expression.exists(
          expression
            .selectFrom('pullRequests')
            .select('number')
            .whereRef('pullRequests.runId', '=', 'runs.id')
            .where('state', 'in', ['draft', 'released']),
        ),
      ]),
    );
  await database
    .deleteFrom('blobs')
    .where('createdAt', '<', cutoff)
    .where((expression) => expression.not(expression.exists(retainingRuns)))
    .execute();
}
