import { z } from 'zod';
import { EscalationError } from '../../domain/run/escalation.ts';
import { StoreOutageError } from '../../store/outage.ts';
import { getBackoffMs, retryOperation } from '../../system/retry.ts';
import { redactSecrets } from '../../text/redact.ts';

/** The repository was deleted, or the App was uninstalled or suspended. */
export class RepositoryGoneError extends EscalationError {
  constructor(options: ErrorOptions) {
    super({ code: 'repository_gone' }, options);
  }
}

/** A retryable failure that has no HTTP status, such as an interrupted git fetch. */
export class TransientError extends Error {}

/** Transient because nothing can be reported on GitHub until the operator fixes the key, so work must wait. */
export class KeyRejectedError extends TransientError {
  constructor(options: ErrorOptions) {
    super("GitHub refuses the App's key. Check PRIVATE_KEY and this machine's clock.", options);
  }
}

const RequestFailure = z.object({
  status: z.number(),
  message: z.string(),
  request: z.object({ method: z.string(), url: z.string() }).optional(),
  response: z.object({ headers: z.record(z.string(), z.unknown()) }).optional(),
});

const DEFAULT_PAUSE_MS = 60_000;

/** Octokit reports a network error as status 500. */
export function getHttpStatus(error: unknown): number | undefined {
  return RequestFailure.safeParse(error).data?.status;
}

/** Returns the delay that GitHub requires, or null if `error` is not a rate limit response. */
export function getRateLimitDelayMs(error: unknown): number | null {
  const { status, message = '', response } = RequestFailure.safeParse(error).data ?? {};
  if (status !== 403 && status !== 429) return null;
  const headers = response?.headers ?? {};
  if (headers['retry-after'] !== undefined) return Number(headers['retry-after']) * 1000 || 0;
  if (headers['x-ratelimit-remaining'] === '0') {
    return Math.max(0, Number(headers['x-ratelimit-reset']) * 1000 - Date.now() || DEFAULT_PAUSE_MS) + 1000;
  }
  return status === 429 || /rate limit/i.test(message) ? DEFAULT_PAUSE_MS : null;
}

export function isTransientError(error: unknown): boolean {
  return error instanceof TransientError || (getHttpStatus(error) ?? 0) >= 500 || getRateLimitDelayMs(error) !== null;
}

/** True if GitHub rejected the request and a retry would also be rejected. */
export function isPermanentError(error: unknown): boolean {
  return error instanceof RepositoryGoneError || (getHttpStatus(error) !== undefined && !isTransientError(error));
}

/** Retries the idempotent `operation` on transient errors. Throws `EscalationError` after `timeoutMs`. */
export async function retryTransientErrors<T>(
  operation: () => Promise<T>,
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
): Promise<T> {
  // Counted per request, so that an operation which gets further on each attempt does not wait longer each time.
  const failureCounts = new Map<string, number>();
  function getDelayMs(error: unknown): number {
    const { method, url } = RequestFailure.safeParse(error).data?.request ?? {};
    const failureCount = failureCounts.get(`${method} ${url}`) ?? 0;
    failureCounts.set(`${method} ${url}`, failureCount + 1);
    return getBackoffMs(failureCount);
  }
  const isTransient = (error: unknown): boolean => isTransientError(error) || error instanceof StoreOutageError;
  try {
    return await retryOperation(operation, { signal, timeoutMs, isTransient, getDelayMs });
  } catch (cause) {
    if (!isTransientError(cause)) throw cause;
    throw new EscalationError({ code: 'github_outage', output: redactSecrets(String(cause)) }, { cause });
  }
}

/** Resolves to null if `request` fails with status 404. */
export async function ignoreNotFound<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (getHttpStatus(error) === 404) return null;
    throw error;
  }
}
