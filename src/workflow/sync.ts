import type { Run } from '../domain/run/run.ts';
import { StoreOutageError } from '../store/outage.ts';
import { LeaseLostError } from '../store/tables/leases.ts';
import type { Forge } from './forge.ts';
import type { Services } from './services.ts';

/** Creates a forge for a caller that does not hold the run's claim, such as a command or the final sync. */
export function createUnclaimedForge(
  { createForge }: Pick<Services, 'createForge'>,
  run: Pick<Run, 'id' | 'subject'>,
  signal: AbortSignal,
): Forge {
  return createForge(run, { signal, assertWritable: () => Promise.resolve(signal.throwIfAborted()) });
}

const FIRST_RESYNC_MS = 60_000;
const RESYNC_WINDOW_MS = 7 * 24 * 3_600_000;

/** Syncs `run` to the forge. A failed sync of an ended run is retried at doubling intervals for a week. */
export async function syncRun(
  services: Pick<Services, 'createForge' | 'store' | 'log'>,
  run: Pick<Run, 'id' | 'subject'>,
  signal: AbortSignal,
): Promise<void> {
  const { store, log } = services;
  const { endedAt } = await store.runs.get(run.id);
  let resyncAt = null;
  try {
    await createUnclaimedForge(services, run, signal).sync();
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof StoreOutageError || error instanceof LeaseLostError) throw error;
    const elapsedMs = Date.now() - (endedAt ?? 0);
    if (elapsedMs < RESYNC_WINDOW_MS) resyncAt = Date.now() + Math.max(elapsedMs, FIRST_RESYNC_MS);
    log.error({ run: run.id, err: error, resyncAt }, 'the run could not be shown');
  }
  if (endedAt !== null) await store.runs.markSynced(run.id, resyncAt);
}
