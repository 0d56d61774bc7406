import { isActive } from '../domain/run/run.ts';
import { pruneRecords } from '../store/retention.ts';
import type { Store } from '../store/store.ts';
import type { Services } from './services.ts';

const DAY_MS = 24 * 3_600_000;
/** Long enough that a run on a laptop suspended for several days is not cancelled. */
const ABANDONED_MS = 7 * DAY_MS;
const TRANSCRIPT_DISK_FRACTION = 0.25;

/** Deletes data older than `retention.days`, then old transcripts and base snapshots over `retention.gigabytes`. */
export async function collectGarbage(
  { store, workspaceManager }: Pick<Services, 'store' | 'workspaceManager'>,
  retention: { days: number; gigabytes: number },
): Promise<void> {
  const maxAgeMs = retention.days * DAY_MS;
  const maxBytes = retention.gigabytes * 1e9;
  const activeRuns = new Set((await store.runs.listOpen()).filter(isActive).map(({ id }) => id));
  // Delete files first, because on a full disk even a database delete fails.
  await workspaceManager.collectGarbage({ activeRuns, maxAgeMs, maxBytes: maxBytes * (1 - TRANSCRIPT_DISK_FRACTION) });
  await endAbandonedRuns(store);
  await pruneRecords(store.database, { cutoff: Date.now() - maxAgeMs, maxBytes: maxBytes * TRANSCRIPT_DISK_FRACTION });
}

/** Cancels old local runs. One whose process was killed is never resumed, and its files are kept while it is active. */
async function endAbandonedRuns(store: Store): Promise<void> {
  for (const { id, subject } of await store.runs.listOpen()) {
    if (subject.kind !== 'task' || (await store.runs.get(id)).createdAt >= Date.now() - ABANDONED_MS) continue;
    await store.runs.cancel(id, 'the end of its process');
    await store.runs.markSynced(id);
  }
}
