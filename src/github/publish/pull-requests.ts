import { isCurrent, type PullRequest, type RemotePullRequest } from '../../domain/pull-request.ts';
import type { Attempt } from '../../domain/run/progress.ts';
import type { Run } from '../../domain/run/run.ts';
import { findAttemptByPullRequest, type RunEvaluation, type SubjectHistory } from '../../domain/run/subject-history.ts';
import { formatPullRequestTitle, renderPullRequestBody } from '../../reports/pull-request.ts';
import type { GitHubClient } from '../api/client.ts';
import { getHttpStatus, TransientError } from '../api/errors.ts';
import { deleteBranch } from '../api/git.ts';
import {
  addMarker,
  ensurePublication,
  getPublicationKey,
  hashContent,
  hasMarker,
  writeIfChanged,
} from './publication.ts';

const MARK_READY_MUTATION = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } }
}`;

type FetchedPullRequest = RemotePullRequest & { base: string; nodeId: string };

export async function fetchPullRequest(
  { octokit, repo }: GitHubClient,
  pullRequestNumber: number,
): Promise<FetchedPullRequest> {
  const { data } = await octokit.pulls.get({ ...repo, pull_number: pullRequestNumber });
  const state = data.merged_at ? 'merged' : data.state;
  return { state, draft: data.draft ?? false, head: data.head.sha, base: data.base.ref, nodeId: data.node_id };
}

function renderDescription(
  history: SubjectHistory,
  pullRequest: PullRequest,
  runAttempt: RunEvaluation<Attempt>,
): string {
  return addMarker(renderPullRequestBody(history, pullRequest, runAttempt), `pull:${pullRequest.branch}`);
}

export type BranchHead = Pick<PullRequest, 'branch' | 'commit'>;

export function getPullRequestKey(run: Run, { branch }: BranchHead): string {
  return `pull:${run.id}:${branch}`;
}

function createDraftRecord(run: Run, { branch, commit }: BranchHead, pullRequestNumber: number): PullRequest {
  const { repository } = run.subject;
  return {
    repositoryId: repository.id,
    number: pullRequestNumber,
    subjectKind: run.subject.kind,
    subjectNumber: run.subject.number,
    runId: run.id,
    branch,
    base: run.progress.base?.branch ?? repository.defaultBranch,
    commit,
    nextCommit: null,
    foreignParent: null,
    foreignHead: null,
    state: 'draft',
    replacedBy: null,
    acceptedBy: null,
    acceptedEvidence: null,
    acceptedTree: null,
  };
}

export async function findPullRequest(
  client: GitHubClient,
  { branch, commit }: BranchHead,
): Promise<number | undefined> {
  const { octokit, repo } = client;
  const { data } = await octokit.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: 'all' });
  return data.find(
    (pullRequest) =>
      hasMarker(client, `pull:${branch}`, pullRequest) &&
      (pullRequest.state === 'open' || pullRequest.head.sha === commit),
  )?.number;
}

/** Opens the attempt's draft pull request, stores it and returns its number. */
export async function openPullRequest(
  client: GitHubClient,
  history: SubjectHistory,
  runAttempt: RunEvaluation<Attempt>,
  commit: string,
): Promise<number> {
  const { octokit, repo, store } = client;
  const { run, evaluation: attempt } = runAttempt;
  const head = { branch: attempt.branch, commit };
  const provisionalRecord = createDraftRecord(run, head, Number.MAX_SAFE_INTEGER);
  const pullRequests = history.pullRequests.filter(({ branch }) => branch !== head.branch);
  const body = renderDescription({ ...history, pullRequests }, provisionalRecord, runAttempt);
  const title = formatPullRequestTitle(attempt);
  const fields = { ...repo, title, head: head.branch, base: provisionalRecord.base, body };

  const pullRequestNumber = await ensurePublication(client, {
    key: getPullRequestKey(run, head),
    content: null,
    find: () => findPullRequest(client, head),
    async create() {
      try {
        return (await octokit.pulls.create({ ...fields, draft: true })).data.number;
      } catch (error) {
        // Some GitHub plans do not support drafts in private repositories.
        if (getHttpStatus(error) !== 422 || !/draft/i.test(String(error))) throw error;
        return (await octokit.pulls.create(fields)).data.number;
      }
    },
  });
  await store.publications.put(getPublicationKey(client, `description:${pullRequestNumber}`), {
    remoteId: null,
    digest: hashContent(body),
  });
  await recordPullRequest(client, history, run, head, pullRequestNumber);
  return pullRequestNumber;
}

export async function recordPullRequest(
  { store }: GitHubClient,
  history: SubjectHistory,
  run: Run,
  head: BranchHead,
  pullRequestNumber: number,
): Promise<void> {
  await store.pullRequests.add(createDraftRecord(run, head, pullRequestNumber));
  const previousPullRequest = history.pullRequests.findLast((pullRequest) => pullRequest.number < pullRequestNumber);
  if (previousPullRequest && previousPullRequest.state !== 'merged' && !isCurrent(previousPullRequest))
    await store.pullRequests.update(previousPullRequest, { replacedBy: pullRequestNumber });
}

export async function updateDescription(
  client: GitHubClient,
  history: SubjectHistory,
  pullRequest: PullRequest,
): Promise<void> {
  const runAttempt = findAttemptByPullRequest(history, pullRequest);
  if (!runAttempt) return;
  const body = renderDescription(history, pullRequest, runAttempt);
  await writeIfChanged(client, `description:${pullRequest.number}`, body, () =>
    client.octokit.pulls.update({ ...client.repo, pull_number: pullRequest.number, body }),
  );
}

async function refreshPullRequest(
  client: GitHubClient,
  pullRequestNumber: number,
): Promise<{ remote: FetchedPullRequest; pullRequest: PullRequest }> {
  const remote = await fetchPullRequest(client, pullRequestNumber);
  const stored = await client.store.pullRequests.get(client.repository.id, pullRequestNumber);
  return { remote, pullRequest: await client.store.pullRequests.saveRemoteState(stored, remote) };
}

export async function markReady(
  client: GitHubClient,
  pullRequestNumber: number,
  ownCommits: string[],
): Promise<'ready' | 'moved' | 'closed'> {
  const { remote } = await refreshPullRequest(client, pullRequestNumber);
  if (remote.state !== 'open') return 'closed';
  if (!ownCommits.includes(remote.head)) return 'moved';
  try {
    if (remote.draft) await client.octokit.graphql(MARK_READY_MUTATION, { id: remote.nodeId });
  } catch (error) {
    // The GraphQL API reports rate limits and outages with status 200.
    const isTransient =
      getHttpStatus(error) === undefined && /rate limit|something went wrong|timed? ?out/i.test(String(error));
    throw isTransient ? new TransientError(String(error), { cause: error }) : error;
  }
  return 'ready';
}

/** Closes the pull request before deleting its branch, so that the branch can be restored from it. */
export async function scrapPullRequest(client: GitHubClient, pullRequestNumber: number): Promise<void> {
  const { octokit, repo, store } = client;
  const { remote, pullRequest } = await refreshPullRequest(client, pullRequestNumber);
  if (pullRequest.state === 'merged') return;
  const setState = (state: 'open' | 'closed'): Promise<unknown> =>
    octokit.pulls.update({ ...repo, pull_number: pullRequestNumber, state });
  let isRetained = pullRequest.foreignHead !== null || pullRequest.foreignParent !== null;
  if (!isRetained) {
    if (remote.state === 'open') await setState('closed');
    isRetained = (await deleteBranch(client, pullRequest)).kind === 'moved';
    // After a force-push GitHub rejects reopening with status 422. The branch is retained in either case.
    if (isRetained)
      await setState('open').catch((error: unknown) => getHttpStatus(error) === 422 || Promise.reject(error));
  }
  await store.pullRequests.update(pullRequest, { state: isRetained ? 'retained' : 'scrapped' });
}
