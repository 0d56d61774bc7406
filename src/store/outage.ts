import type { Logger } from 'pino';
import { retryOperation } from '../system/retry.ts';

/** The database is unavailable, busy or full. The failed operation can be retried later. */
export class StoreOutageError extends Error {
  constructor(cause: unknown) {
    // A connection error for several addresses has a `code` but an empty `message`.
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The database cannot be used: ${message || code}`, { cause });
  }
}

/** Retries `write`, which must be idempotent, for as long as it throws `StoreOutageError`. */
export function retryStoreWrite<T>(
  write: () => Promise<T>,
  { signal, log }: { signal: AbortSignal; log: Logger },
): Promise<T> {
  return retryOperation(write, {
    signal,
    isTransient: (error) => error instanceof StoreOutageError,
    onRetry: (error) => log.error({ err: error }, 'waiting for the database'),
  });
}
