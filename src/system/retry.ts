import { setTimeout as sleep } from 'node:timers/promises';

const INITIAL_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

export interface RetryOptions {
  /** Aborts the delay between attempts. The first attempt is made, and a result is returned, even after an abort. */
  signal: AbortSignal;
  isTransient: (error: unknown) => boolean;
  /** Counted from the first failure. The last error is thrown if the next attempt would start later. */
  timeoutMs?: number;
  /** Overrides the delay before the next attempt. `failureCount` excludes the current failure. */
  getDelayMs?: (error: unknown, failureCount: number) => number;
  onRetry?: (error: unknown, delayMs: number) => void;
}

/** Exponential backoff with jitter, after `failureCount` earlier consecutive failures. */
export function getBackoffMs(failureCount: number): number {
  return Math.min(INITIAL_BACKOFF_MS * 2 ** failureCount, MAX_BACKOFF_MS) * (1 - Math.random() / 4);
}

/** Calls `operation`, which must be idempotent, until it succeeds or throws an error that is not transient. */
export async function retryOperation<T>(operation: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { signal, isTransient, timeoutMs = Infinity, getDelayMs, onRetry } = options;
  let deadline: number | undefined;
  for (let failureCount = 0; ; failureCount++) {
    try {
      return await operation();
    } catch (error) {
      signal.throwIfAborted();
      if (!isTransient(error)) throw error;
      deadline ??= Date.now() + timeoutMs;
      const delayMs = getDelayMs?.(error, failureCount) ?? getBackoffMs(failureCount);
      if (Date.now() + delayMs > deadline) throw error;
      onRetry?.(error, delayMs);
      await sleep(delayMs, undefined, { signal });
    }
  }
}
