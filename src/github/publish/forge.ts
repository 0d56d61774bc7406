import type { Run } from '../../domain/run/run.ts';
import type { SubjectHistory } from '../../domain/run/subject-history.ts';
import { getSubjectKey } from '../../domain/subject.ts';
import type { PushResult } from '../../git/remote.ts';
import { readSubjectHistory } from '../../store/store.ts';
import { LeaseLostError } from '../../store/tables/leases.ts';
import type { Forge, ForgeAccess, ForgeFactory } from '../../workflow/forge.ts';
import { listFailedJobs } from '../api/ci.ts';
import { createClient, type GitHubClient, type GitHubServices } from '../api/client.ts';
import { isPermanentError, retryTransientErrors, TransientError } from '../api/errors.ts';
import { fetchRef, pushBranch } from '../api/git.ts';
import { QuotaExceededError } from '../api/rate-limiter.ts';
import { reconcileOrphanBranches, recordPendingBranch } from './orphan-branches.ts';
import { fetchPullRequest, markReady, openPullRequest, scrapPullRequest, updateDescription } from './pull-requests.ts';
import { planOutcomeWrites, planStatusWrites, planVerdictWrites, type SyncPlanner } from './sync.ts';

export interface ForgeTimeouts {
  /** How long to retry during a GitHub outage before the run ends as an error. */
  outageMs: number;
  /** The minimum interval between two edits of a status comment. */
  progressMs: number;
}

const DEFAULT_TIMEOUTS: ForgeTimeouts = { outageMs: 30 * 60_000, progressMs: 5_000 };

export function createGitHubForgeFactory(github: GitHubServices, timeouts = DEFAULT_TIMEOUTS): ForgeFactory {
  return (run, access) => createGitHubForge(github, run, access, timeouts);
}

function createGitHubForge(
  github: GitHubServices,
  { id, subject }: Pick<Run, 'id' | 'subject'>,
  access: ForgeAccess,
  timeouts: ForgeTimeouts,
): Forge {
  const { repository } = subject;
  const { signal } = access;
  const unleasedClient = createClient(github, repository, access);
  const withRetry = <T>(operation: () => Promise<T>): Promise<T> =>
    retryTransientErrors(operation, { signal, timeoutMs: timeouts.outageMs });
  const subjectLease = `write ${getSubjectKey(subject)}`;
  // Status comments use a separate lease, so that a slow edit does not block the run.
  const statusLease = `status ${getSubjectKey(subject)}`;
  let progressTimer: NodeJS.Timeout | undefined;

  /** The lease excludes other writers on all hosts, so no write can occur between a marker search and a create. */
  async function withLease<T>(
    lease: string,
    operation: (client: GitHubClient) => Promise<T>,
    optional = false,
  ): Promise<T> {
    try {
      return await github.store.withLease(lease, signal, (store) =>
        operation(createClient({ ...github, store }, repository, { ...access, optional })),
      );
    } catch (error) {
      // If the caller's own lease has expired, a retry cannot succeed, so this throws `LeaseLostError`.
      github.store.assertLease();
      throw error instanceof LeaseLostError ? new TransientError(error.message, { cause: error }) : error;
    }
  }
  const withWriteLease = <T>(operation: (client: GitHubClient) => Promise<T>): Promise<T> =>
    withRetry(() => withLease(subjectLease, operation));

  async function readStoredRun({ store }: GitHubClient): Promise<[SubjectHistory, Run]> {
    const history = await readSubjectHistory(store, subject);
    const run = history.runs.find((candidate) => candidate.id === id);
    if (!run) throw new Error(`Run ${id} not found in subject ${getSubjectKey(subject)}.`);
    return [history, run];
  }

  async function createBranch(client: GitHubClient, branch: string, commit: string): Promise<PushResult> {
    await recordPendingBranch(client, id, { branch, commit });
    const result = await pushBranch(client, { branch, commit, lease: null });
    if (result.kind !== 'done') await recordPendingBranch(client, id, null);
    return result;
  }

  async function updateBranch(
    client: GitHubClient,
    branch: string,
    commit: string,
    lease: string,
  ): Promise<PushResult> {
    const { pullRequests } = client.store;
    const pullRequest = await pullRequests.find(repository.id, { branch });
    if (pullRequest)
      await pullRequests.update(pullRequest, {
        nextCommit: commit,
        ...(pullRequest.commit !== lease && pullRequest.commit !== commit && { foreignParent: lease }),
      });
    const result = await pushBranch(client, { branch, commit, lease });
    if (pullRequest && result.kind === 'done')
      await pullRequests.update(pullRequest, { commit, foreignHead: null, runId: id });
    return result;
  }

  async function sync(scope?: 'verdicts'): Promise<void> {
    const errors: unknown[] = [];
    const collectPermanentError = (error: unknown): void => {
      if (!isPermanentError(error)) throw error;
      github.log.warn({ run: id, err: error }, 'GitHub refused a write');
      errors.push(error);
    };
    async function executeWrites(client: GitHubClient, planWrites: SyncPlanner): Promise<void> {
      for (const write of planWrites(client, ...(await readStoredRun(client))))
        await write().catch(collectPermanentError);
    }
    await withWriteLease(async (client) => {
      const history = await readSubjectHistory(client.store, subject);
      await reconcileOrphanBranches(client, history).catch(collectPermanentError);
      await executeWrites(client, planVerdictWrites);
    });
    if (scope) return;
    await withRetry(() => withLease(statusLease, (client) => executeWrites(client, planStatusWrites)));
    await withWriteLease((client) => executeWrites(client, planOutcomeWrites));
    if (errors.length > 0) throw errors[0];
  }

  async function updateStatusComment(): Promise<void> {
    async function writeStatus(client: GitHubClient): Promise<void> {
      progressTimer = undefined;
      for (const write of planStatusWrites(client, ...(await readStoredRun(client)))) await write();
    }
    try {
      if (!signal.aborted) await withLease(statusLease, writeStatus, true);
    } catch (error) {
      progressTimer = undefined;
      if (error instanceof QuotaExceededError) scheduleProgressUpdate();
      else github.log.debug({ run: id, err: error }, 'progress was not shown');
    }
  }

  function scheduleProgressUpdate(): void {
    progressTimer ??= setTimeout(() => void updateStatusComment(), timeouts.progressMs).unref();
  }

  return {
    fetchRef: (ref) => withRetry(() => fetchRef(unleasedClient, ref)),
    pushBranch: (branch, commit, lease) =>
      withWriteLease((client) =>
        lease === null ? createBranch(client, branch, commit) : updateBranch(client, branch, commit, lease),
      ),
    openPullRequest: (attempt, commit) =>
      withWriteLease(async (client) => {
        const [history, run] = await readStoredRun(client);
        const runAttempt = { run, evaluation: attempt };
        const pullRequestNumber = await openPullRequest(client, history, runAttempt, commit);
        await recordPendingBranch(client, id, null);
        const updatedHistory = await readSubjectHistory(client.store, subject);
        for (const pullRequest of updatedHistory.pullRequests)
          if (pullRequest.replacedBy === pullRequestNumber)
            await updateDescription(client, updatedHistory, pullRequest);
        return pullRequestNumber;
      }),
    markReady: (pullRequestNumber, ownCommits) =>
      withWriteLease((client) => markReady(client, pullRequestNumber, ownCommits)),
    scrapPullRequest: (pullRequestNumber) => withWriteLease((client) => scrapPullRequest(client, pullRequestNumber)),
    sync,
    scheduleProgressUpdate,
    getBaseBranch: (pullRequestNumber) =>
      withRetry(async () => (await fetchPullRequest(unleasedClient, pullRequestNumber)).base),
    listFailedJobs: (commit) => withRetry(() => listFailedJobs(unleasedClient, commit)),
  };
}
