import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import type { Logger } from 'pino';
import type { Repository } from '../../domain/subject.ts';
import type { Store } from '../../store/store.ts';
import { getBackoffMs } from '../../system/retry.ts';
import type { ForgeAccess } from '../../workflow/forge.ts';
import type { WorkspaceManager } from '../../workspace/workspace-manager.ts';
import { API_VERSION, type GitHubApp } from './app.ts';
import { getHttpStatus, getRateLimitDelayMs, isTransientError } from './errors.ts';
import { fetchBuffered } from './fetch.ts';
import type { RateLimiter } from './rate-limiter.ts';

/** The dependencies shared by all GitHub clients in this process. */
export interface GitHubServices {
  app: GitHubApp;
  limiter: RateLimiter;
  store: Store;
  workspaceManager: WorkspaceManager;
  log: Logger;
  /** The maximum expected delay before a created object appears in GitHub's list responses. */
  consistencyDelayMs: number;
}

/** An API client for one repository. */
export interface GitHubClient extends GitHubServices, ForgeAccess {
  octokit: Octokit;
  repository: Repository;
  /** The common parameters of Octokit's repository methods. */
  repo: { owner: string; repo: string };
}

/** GitHub can briefly return 401 for a new token. After this many renewals, the 401 is permanent. */
const MAX_TOKEN_RENEWALS = 4;
const MIN_PAUSE_MS = 1_000;
const SILENT_LOGGER = { debug(): void {}, info(): void {}, warn(): void {}, error(): void {} };

/** Octokit's own logging is disabled, because callers log the relevant errors. */
export function createOctokit(baseUrl: string): Octokit {
  return new Octokit({ baseUrl, userAgent: 'mulligan', log: SILENT_LOGGER });
}

/** If `access.optional` is true, writes throw `QuotaExceededError` instead of waiting for quota. */
export function createClient(
  github: GitHubServices,
  repository: Repository,
  access: ForgeAccess & { optional?: boolean },
): GitHubClient {
  const { app, limiter, store, log } = github;
  const { installationId } = repository;
  const octokit = createOctokit(app.apiUrl);

  const storedPath = `/repos/${repository.owner}/${repository.name}/`;

  async function assertWritable(): Promise<void> {
    await access.assertWritable();
    store.assertLease();
  }

  async function waitForQuota(isWrite: boolean): Promise<void> {
    if (!isWrite) return limiter.waitWhilePaused(installationId, access.signal);
    return access.optional ? limiter.reserveOptional(installationId) : limiter.reserve(installationId, access.signal);
  }

  octokit.hook.wrap('request', async (request, options) => {
    const isWrite = options.method !== 'GET';
    for (let renewalCount = 0; ;) {
      // Cache the token first, so that a write is sent immediately after the limiter counts it.
      await app.getApiToken(repository);
      await waitForQuota(isWrite);
      const { token, fullName } = await app.getApiToken(repository);
      options.headers.authorization = `Bearer ${token}`;
      options.headers['x-github-api-version'] = API_VERSION;
      // A write in flight is never aborted, because its outcome must be recorded.
      const cancelSignal = isWrite ? undefined : access.signal;
      options.request = {
        ...options.request,
        fetch: (url: string, init: RequestInit) =>
          fetchBuffered(url.replace(storedPath, `/repos/${fullName}/`), init, cancelSignal),
      };
      if (isWrite) await assertWritable();
      try {
        return await request(options);
      } catch (error) {
        access.signal.throwIfAborted();
        // After a rate limit or a 401, GitHub has not executed the request, so even a write is safe to resend.
        const pauseMs = getRateLimitDelayMs(error);
        if (pauseMs !== null) {
          log.warn({ installation: installationId, pauseMs }, "waiting out GitHub's rate limit");
          limiter.pause(installationId, Math.max(pauseMs, MIN_PAUSE_MS));
        } else if (getHttpStatus(error) === 401 && renewalCount < MAX_TOKEN_RENEWALS) {
          app.invalidateApiToken(repository);
          await sleep(getBackoffMs(renewalCount++), undefined, { signal: access.signal });
        } else {
          if (isTransientError(error)) log.warn({ repository: fullName, err: error }, 'GitHub failed');
          throw error;
        }
      }
    }
  });

  return {
    ...github,
    octokit,
    signal: access.signal,
    assertWritable,
    repository,
    repo: { owner: repository.owner, repo: repository.name },
  };
}
