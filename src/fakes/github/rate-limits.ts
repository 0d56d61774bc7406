import { HttpError } from './http-error.ts';

export interface RateWindow {
  max: number;
  ms: number;
}

export interface RateLimitOptions {
  /** Applies to all calls of one installation. */
  primary: RateWindow;
  /** Apply to all writes, including edits, because GitHub does not document which ones "create content". */
  secondary: RateWindow[];
}

export const GITHUB_LIMITS: RateLimitOptions = {
  primary: { max: 5000, ms: 3_600_000 },
  secondary: [
    { max: 80, ms: 60_000 },
    { max: 500, ms: 3_600_000 },
  ],
};

export function createPrimaryLimitError(resetAt: number): HttpError {
  const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.ceil(resetAt / 1000)) };
  return new HttpError(403, 'API rate limit exceeded for installation.', { headers });
}

export function createSecondaryLimitError(waitMs: number): HttpError {
  const headers = { 'retry-after': String(Math.ceil(waitMs / 1000)) };
  return new HttpError(403, 'You have exceeded a secondary rate limit. Please wait before you try again.', { headers });
}

export class RateLimiter {
  writesOverLimit = 0;
  readonly #limits: RateLimitOptions;
  readonly #usage = new Map<number, { calls: number; resetAt: number; writes: number[] }>();

  constructor(limits: RateLimitOptions) {
    this.#limits = limits;
  }

  /** Counts one call and returns the rate-limit response headers. Throws 403 if a limit is exceeded. */
  consumeQuota(installationId: number, isWrite: boolean): Record<string, string> {
    const { primary, secondary } = this.#limits;
    const now = Date.now();
    const usage = this.#usage.get(installationId) ?? { calls: 0, resetAt: 0, writes: [] };
    this.#usage.set(installationId, usage);

    if (now >= usage.resetAt) Object.assign(usage, { calls: 0, resetAt: now + primary.ms });
    if (usage.calls >= primary.max) throw createPrimaryLimitError(usage.resetAt);
    usage.calls += 1;

    if (isWrite) {
      const waitMs = Math.max(...secondary.map(({ max, ms }) => (usage.writes.at(-max) ?? -Infinity) + ms - now));
      if (waitMs > 0) {
        this.writesOverLimit += 1;
        throw createSecondaryLimitError(waitMs);
      }
      usage.writes.push(now);
    }
    return {
      'x-ratelimit-limit': String(primary.max),
      'x-ratelimit-remaining': String(primary.max - usage.calls),
      'x-ratelimit-reset': String(Math.ceil(usage.resetAt / 1000)),
    };
  }
}
