import { isActive, type Run } from '../../domain/run/run.ts';
import type { SubjectHistory } from '../../domain/run/subject-history.ts';
import type { GitHubClient } from '../api/client.ts';
import { deleteBranch } from '../api/git.ts';
import { findWithRetry, getPublicationKey } from './publication.ts';
import { type BranchHead, findPullRequest, getPullRequestKey, recordPullRequest } from './pull-requests.ts';

function getPendingBranchKey(client: GitHubClient, runId: string): string {
  return getPublicationKey(client, `new-branch:${runId}`);
}

/** Records `head` from before its branch is pushed until its pull request is stored. Null deletes the record. */
export function recordPendingBranch(client: GitHubClient, runId: string, head: BranchHead | null): Promise<void> {
  const { publications } = client.store;
  const key = getPendingBranchKey(client, runId);
  return head ? publications.put(key, { remoteId: head.branch, digest: head.commit }) : publications.remove(key);
}

/**
 * Handles runs that ended between pushing a branch and storing its pull request, for example by being cancelled after a
 * crash. Stores the pull request if it exists, and otherwise deletes the branch if the run was cancelled.
 */
export async function reconcileOrphanBranches(client: GitHubClient, history: SubjectHistory): Promise<void> {
  for (const run of history.runs.filter((candidate) => !isActive(candidate))) {
    const { remoteId: branch, digest: commit } =
      (await client.store.publications.get(getPendingBranchKey(client, run.id))) ?? {};
    if (!branch || !commit) continue;
    const head = { branch, commit };
    if (!history.pullRequests.some((pullRequest) => pullRequest.branch === branch)) {
      const pullRequestNumber = await findOpenedPullRequest(client, run, head);
      if (pullRequestNumber !== undefined) await recordPullRequest(client, history, run, head, pullRequestNumber);
      else if (run.status === 'cancelled') await deleteBranch(client, head);
    }
    await recordPendingBranch(client, run.id, null);
  }
}

async function findOpenedPullRequest(client: GitHubClient, run: Run, head: BranchHead): Promise<number | undefined> {
  const record = await client.store.publications.get(getPublicationKey(client, getPullRequestKey(run, head)));
  if (!record) return undefined;
  return record.remoteId ? Number(record.remoteId) : findWithRetry(client, () => findPullRequest(client, head));
}
