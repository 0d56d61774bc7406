import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';

/** Runs `task` now and `intervalMs` after each completion, until `signal` aborts. Errors are logged, not thrown. */
export async function runPeriodically(
  taskName: string,
  intervalMs: number,
  task: () => Promise<void>,
  { signal, log }: { signal: AbortSignal; log: Logger },
): Promise<void> {
  while (!signal.aborted) {
    try {
      await task();
    } catch (error) {
      if (!signal.aborted) log.error({ chore: taskName, err: error }, 'a chore failed');
    }
    await sleep(intervalMs, undefined, { signal }).catch(() => {});
  }
}
