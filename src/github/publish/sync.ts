import { listEvaluations } from '../../domain/run/progress.ts';
import { isActive, type Run } from '../../domain/run/run.ts';
import { listSupersededRuns, type SubjectHistory } from '../../domain/run/subject-history.ts';
import { renderOutcomeComment } from '../../reports/outcome.ts';
import { getStatusIssueNumber, renderStatusComment } from '../../reports/status.ts';
import type { GitHubClient } from '../api/client.ts';
import { syncLabel } from './label.ts';
import { ensureComment } from './publication.ts';
import { updateDescription } from './pull-requests.ts';
import { publishCheckRun, publishReview } from './verdicts.ts';

/** Returns mutually independent writes that reconcile one part of GitHub's state with the stored run. */
export type SyncPlanner = (client: GitHubClient, history: SubjectHistory, run: Run) => Array<() => Promise<unknown>>;

export const planVerdictWrites: SyncPlanner = (client, history, run) => {
  const targets = listEvaluations(run.progress).flatMap(({ pullRequestNumber, judgedCommit: commit }) =>
    pullRequestNumber !== null && commit !== null ? [{ pullRequestNumber, commit }] : [],
  );
  return [
    ...targets.flatMap((target) => [
      () => publishReview(client, history, target),
      () => publishCheckRun(client, history, target),
    ]),
    ...history.pullRequests.map((pullRequest) => () => updateDescription(client, history, pullRequest)),
  ];
};

export const planStatusWrites: SyncPlanner = (client, history, run) =>
  [run, ...listSupersededRuns(history, run)].map((affectedRun) => {
    const body = renderStatusComment(history, affectedRun);
    return () =>
      ensureComment(client, {
        key: `status:${affectedRun.id}`,
        issueNumber: getStatusIssueNumber(affectedRun),
        body,
        editable: true,
      });
  });

export const planOutcomeWrites: SyncPlanner = (client, history, run) => {
  const comment = isActive(run) ? null : renderOutcomeComment(history, run);
  return [
    ...(comment ? [() => ensureComment(client, { key: `outcome:${run.id}`, ...comment })] : []),
    () => syncLabel(client, history, run.subject),
  ];
};
