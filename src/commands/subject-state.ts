import type { Command } from '../domain/command/command.ts';
import type { SubjectState } from '../domain/command/decide.ts';
import type { PullRequest } from '../domain/pull-request.ts';
import { isActive } from '../domain/run/run.ts';
import {
  findAcceptance,
  findHeadEvaluation,
  findPendingRevision,
  isRunOnPullRequest,
  type SubjectHistory,
} from '../domain/run/subject-history.ts';
import type { CommandServices } from './context.ts';
import type { RemoteIssue, RepositoryClient } from './repository-client.ts';

interface RefreshedSubject {
  history: SubjectHistory;
  issue: RemoteIssue;
  state: Omit<SubjectState, 'history'>;
  /** The runs whose pull request has changed on GitHub. */
  outdatedRunIds: string[];
}

const INACCESSIBLE_ISSUE: RemoteIssue = { state: 'closed', labels: [], author: '', html: '' };

/** Fetches the current state of the subject and its pull request, because a webhook can arrive late. */
export async function refreshSubjectState(
  { store }: CommandServices,
  repositoryClient: RepositoryClient,
  command: Command,
  storedHistory: SubjectHistory,
): Promise<RefreshedSubject> {
  const isAccessible = command.intent.kind !== 'removed';
  const latest = storedHistory.pullRequests.at(-1);
  const [issue, pullRequests] = await Promise.all([
    isAccessible ? repositoryClient.getIssue(command.subject.number) : INACCESSIBLE_ISSUE,
    Promise.all(
      storedHistory.pullRequests.map(async (pullRequest) =>
        isAccessible && (pullRequest === latest || pullRequest.number === command.issueNumber)
          ? store.pullRequests.saveRemoteState(pullRequest, await repositoryClient.getPullRequest(pullRequest.number))
          : pullRequest,
      ),
    ),
  ]);
  const history = { ...storedHistory, pullRequests };
  const changedPullRequests = pullRequests.filter(
    (pullRequest) =>
      !storedHistory.pullRequests.includes(pullRequest) ||
      (command.intent.kind === 'changed' && pullRequest.number === command.issueNumber),
  );
  return {
    history,
    issue,
    state: toSubjectState(history, issue),
    outdatedRunIds: changedPullRequests.map(({ runId }) => runId),
  };
}

function toSubjectState(history: SubjectHistory, { state, labels }: RemoteIssue): RefreshedSubject['state'] {
  const activeRun = history.runs.find(isActive);
  const pullRequest = history.pullRequests.at(-1);
  const ciRuns = history.runs.flatMap(({ spec: { job }, progress }) =>
    job.kind === 'revise' && job.failedCiCommit
      ? [
          {
            pullRequestNumber: job.pullRequestNumber,
            commit: job.failedCiCommit,
            revised: progress.attempts.length > 0,
          },
        ]
      : [],
  );
  return {
    subject: state,
    labels,
    active: activeRun
      ? {
          requestedAt: activeRun.spec.requestedAt,
          label: activeRun.spec.directive.label,
          pullRequest: pullRequest && isRunOnPullRequest(activeRun, pullRequest) ? pullRequest.number : null,
        }
      : null,
    pullRequest: pullRequest ? { ...pullRequest, headStatus: getHeadStatus(history, pullRequest) } : null,
    hasPendingRevision: findPendingRevision(history) !== undefined,
    ci: {
      diagnosed: ciRuns.map(({ commit }) => commit),
      revisions: ciRuns.filter((run) => run.revised && run.pullRequestNumber === pullRequest?.number).length,
    },
  };
}

function getHeadStatus(
  history: SubjectHistory,
  pullRequest: PullRequest,
): NonNullable<SubjectState['pullRequest']>['headStatus'] {
  const evaluation = findHeadEvaluation(history, pullRequest)?.evaluation;
  if (evaluation && findAcceptance(history, evaluation)) return 'accepted';
  return evaluation?.verdict?.readiness ?? 'unjudged';
}
