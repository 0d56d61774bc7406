import { type CheckRun, type CheckSuite, type CommitStatus, formatTimestamp } from '../entities.ts';
import type { RepositoryState } from '../state.ts';
import { createNodeId, serializeApp } from './accounts.ts';

/** A suite's conclusion is the first of these that any of its check runs has. */
const CONCLUSIONS_BY_SEVERITY = ['action_required', 'cancelled', 'timed_out', 'failure', 'success', 'neutral'];

/** GitHub omits pull requests from forks in this list. */
function serializeLinkedPullRequests(repository: RepositoryState, sha: string): object[] {
  const repo = { id: repository.id, name: repository.name, url: repository.apiUrl };
  return repository.openPullRequests
    .filter(({ head, headSha }) => headSha === sha && !head.includes(':'))
    .map((pullRequest) => ({
      id: pullRequest.id,
      number: pullRequest.number,
      url: `${repository.apiUrl}/pulls/${pullRequest.number}`,
      head: { ref: pullRequest.head, sha, repo },
      base: { ref: pullRequest.base, sha: pullRequest.baseSha, repo },
    }));
}

/** Returns the latest check run for each suite and name, newest first. */
export function listLatestRuns(runs: CheckRun[]): CheckRun[] {
  return [...new Map(runs.map((run) => [`${run.suite.id} ${run.name}`, run])).values()].sort((a, b) => b.id - a.id);
}

export function serializeCheckSuite(repository: RepositoryState, suite: CheckSuite): object {
  const runs = listLatestRuns(repository.checkRuns.filter((run) => run.suite === suite));
  const isCompleted = runs.length > 0 && runs.every((run) => run.status === 'completed');
  const worstConclusion = CONCLUSIONS_BY_SEVERITY.find((conclusion) =>
    runs.some((run) => run.conclusion === conclusion),
  );
  const push = repository.pushes.find(({ after, branch }) => after === suite.sha && !branch.includes(':'));
  return {
    id: suite.id,
    node_id: createNodeId('CS', suite.id),
    app: serializeApp(repository.state, suite.app),
    head_branch: push?.branch ?? null,
    head_sha: suite.sha,
    status: isCompleted ? 'completed' : runs.length > 0 ? 'in_progress' : 'queued',
    conclusion: isCompleted ? (worstConclusion ?? 'neutral') : null,
    pull_requests: serializeLinkedPullRequests(repository, suite.sha),
    url: `${repository.apiUrl}/check-suites/${suite.id}`,
    created_at: suite.createdAt,
    updated_at: formatTimestamp(),
  };
}

export function serializeCheckRun(repository: RepositoryState, run: CheckRun): object {
  const url = `${repository.apiUrl}/check-runs/${run.id}`;
  return {
    id: run.id,
    node_id: createNodeId('CR', run.id),
    name: run.name,
    head_sha: run.sha,
    external_id: run.externalId,
    status: run.status,
    conclusion: run.conclusion,
    output: {
      title: run.title,
      summary: run.summary,
      text: run.text,
      annotations_count: run.annotations.length,
      annotations_url: `${url}/annotations`,
    },
    app: serializeApp(repository.state, run.suite.app),
    check_suite: { id: run.suite.id },
    pull_requests: serializeLinkedPullRequests(repository, run.sha),
    url,
    html_url: `${repository.htmlUrl}/runs/${run.id}`,
    details_url: run.detailsUrl ?? repository.htmlUrl,
    started_at: run.startedAt,
    completed_at: run.completedAt,
  };
}

export function serializeStatus({ id, context, state, description, createdAt }: CommitStatus): object {
  return { id, context, state, description, target_url: null, created_at: createdAt, updated_at: createdAt };
}
