import type { PushRequest, PushResult, Remote } from '../../git/remote.ts';
import { GitError } from '../../git/run-git.ts';
import { isDiskFullError } from '../../system/disk-full.ts';
import type { GitHubClient } from './client.ts';
import { getHttpStatus, TransientError } from './errors.ts';

export async function fetchRef(client: GitHubClient, ref: string): Promise<string | null> {
  const { workspaceManager, repository, signal } = client;
  const [mirror, commit] = await Promise.all([workspaceManager.getMirror(repository.id), findBranchHead(client, ref)]);
  // Skip the git fetch if the mirror already has the head commit: the API request is cheaper.
  if (commit && (await mirror.hasCommit(commit))) return commit;
  return withRemote(client, 'read', (remote) => mirror.fetch(remote, ref, signal));
}

export async function pushBranch(client: GitHubClient, push: PushRequest): Promise<PushResult> {
  const mirror = await client.workspaceManager.getMirror(client.repository.id);
  return withRemote(client, 'write', async (remote) => {
    await client.assertWritable();
    return mirror.push(remote, push);
  });
}

/** Deletes `branch` only if its head is still `commit`. */
export function deleteBranch(
  client: GitHubClient,
  { branch, commit }: { branch: string; commit: string },
): Promise<PushResult> {
  return pushBranch(client, { branch, commit: null, lease: commit });
}

async function findBranchHead({ octokit, repo }: GitHubClient, ref: string): Promise<string | undefined> {
  if (!ref.startsWith('refs/heads/')) return undefined;
  try {
    return (await octokit.git.getRef({ ...repo, ref: ref.slice('refs/'.length) })).data.object.sha;
  } catch (error) {
    // GitHub returns 409 for an empty repository.
    if (getHttpStatus(error) === 404 || getHttpStatus(error) === 409) return undefined;
    throw error;
  }
}

/** Treats git errors as transient. If the repository was renamed or deleted, the retry's token request detects it. */
async function withRemote<T>(
  { app, log, repository }: GitHubClient,
  accessLevel: 'read' | 'write',
  operation: (remote: Remote) => Promise<T>,
): Promise<T> {
  const { cloneUrl, token, fullName } = await app.createGitToken(repository, accessLevel);
  try {
    return await operation({ url: cloneUrl, token });
  } catch (error) {
    if (!(error instanceof GitError) || isDiskFullError(error) || /not our ref/i.test(error.stderr)) throw error;
    log.warn({ repository: fullName, err: error }, 'GitHub failed');
    throw new TransientError(error.message, { cause: error });
  }
}
