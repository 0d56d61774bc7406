import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Quota, WriteQuotaStore } from '../../store/tables/writes.ts';

/** Below GitHub's limits of 80 per minute and 500 per hour, because GitHub counts a write later than we do. */
const GITHUB_QUOTAS: Quota[] = [
  { writes: 75, windowMs: 62_000 },
  { writes: 475, windowMs: 3_620_000 },
];

/** Fraction of each quota available to optional writes. */
const OPTIONAL_QUOTA_FRACTION = 0.3;

export class QuotaExceededError extends Error {}

/** Keeps each installation's writes within GitHub's rate limits. */
export class RateLimiter {
  readonly #writes: WriteQuotaStore;
  readonly #quotas: Quota[];
  readonly #queues = new Map<string, PQueue>();
  readonly #pausedUntil = new Map<string, number>();

  constructor(writes: WriteQuotaStore, quotas = GITHUB_QUOTAS) {
    this.#writes = writes;
    this.#quotas = quotas;
  }

  /** Waits in FIFO order until the quotas allow one write, and reserves it. */
  async reserve(installationId: string, signal: AbortSignal): Promise<void> {
    const queue = this.#queues.get(installationId) ?? new PQueue({ concurrency: 1 });
    this.#queues.set(installationId, queue);
    await queue.add(
      async () => {
        await this.waitWhilePaused(installationId, signal);
        for (let waitMs; (waitMs = await this.#writes.reserve(installationId, this.#quotas)) > 0;) {
          await sleep(waitMs, undefined, { signal });
        }
      },
      { signal },
    );
  }

  /** Reserves one optional write, or throws `QuotaExceededError` without waiting. */
  async reserveOptional(installationId: string): Promise<void> {
    const optionalQuotas = this.#quotas.map(({ writes, windowMs }) => ({
      writes: Math.ceil(writes * OPTIONAL_QUOTA_FRACTION),
      windowMs,
    }));
    const isPaused = this.#getRemainingPauseMs(installationId) > 0;
    if (isPaused || (await this.#writes.reserve(installationId, optionalQuotas)) > 0)
      throw new QuotaExceededError(`Installation ${installationId} has no quota for optional writes.`);
  }

  /** Delays all of the installation's requests, including reads, for at least `durationMs`. */
  pause(installationId: string, durationMs: number): void {
    const pauseMs = Math.max(durationMs, this.#getRemainingPauseMs(installationId));
    this.#pausedUntil.set(installationId, Date.now() + pauseMs);
  }

  async waitWhilePaused(installationId: string, signal: AbortSignal): Promise<void> {
    for (let waitMs; (waitMs = this.#getRemainingPauseMs(installationId)) > 0;)
      await sleep(waitMs, undefined, { signal });
  }

  #getRemainingPauseMs(installationId: string): number {
    return (this.#pausedUntil.get(installationId) ?? 0) - Date.now();
  }
}
