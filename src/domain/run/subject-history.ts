import { getHeadCommit, type PullRequest } from '../pull-request.ts';
import { listReproducedBlockers } from '../verdict/verdict.ts';
import { type Attempt, type Evaluation, getJudgedTree, isAttempt, listEvaluations } from './progress.ts';
import type { Run } from './run.ts';
import type { RunSpec } from './spec.ts';

/** Everything that is stored about one subject, oldest first. The subject's state is derived from this. */
export interface SubjectHistory {
  runs: Run[];
  pullRequests: PullRequest[];
}

export interface RunEvaluation<Value extends Evaluation = Evaluation> {
  run: Run;
  evaluation: Value;
}

export interface Acceptance {
  by: string;
  evidence: string;
}

function listRunEvaluations({ runs }: SubjectHistory): RunEvaluation[] {
  return runs.flatMap((run) => listEvaluations(run.progress).map((evaluation) => ({ run, evaluation })));
}

function listRunAttempts({ runs }: SubjectHistory): Array<RunEvaluation<Attempt>> {
  return runs.flatMap((run) => run.progress.attempts.map((evaluation) => ({ run, evaluation })));
}

function listJudgedCommits({ progress }: Run): string[] {
  return listEvaluations(progress).flatMap(({ judgedCommit }) => judgedCommit ?? []);
}

/** The attempt that Mulligan last pushed to `pullRequest`. */
export function findAttemptByPullRequest(
  history: SubjectHistory,
  pullRequest: PullRequest,
): RunEvaluation<Attempt> | undefined {
  return listRunAttempts(history).findLast(
    ({ run, evaluation }) => run.id === pullRequest.runId && evaluation.branch === pullRequest.branch,
  );
}

/** If `commit` was judged more than once, the newest evaluation applies. */
export function findEvaluationByCommit(history: SubjectHistory, commit: string): RunEvaluation | undefined {
  return listRunEvaluations(history).findLast(({ evaluation }) => evaluation.judgedCommit === commit);
}

/** The earlier runs that judged a commit which `run` has judged again. */
export function listSupersededRuns({ runs }: SubjectHistory, run: Run): Run[] {
  const commits = listJudgedCommits(run);
  const runIndex = runs.findIndex(({ id }) => id === run.id);
  return runs.slice(0, runIndex).filter((earlier) => listJudgedCommits(earlier).some((id) => commits.includes(id)));
}

/** The evaluation of the head of `pullRequest`. Undefined if the head is a user's commit that was never judged. */
export function findHeadEvaluation(history: SubjectHistory, pullRequest: PullRequest): RunEvaluation | undefined {
  return (
    findEvaluationByCommit(history, getHeadCommit(pullRequest)) ??
    (pullRequest.foreignHead ? undefined : findAttemptByPullRequest(history, pullRequest))
  );
}

/** A revision of the newest pull request that is built and not rejected, but is pushed only after `/accept`. */
export function findPendingRevision(history: SubjectHistory): RunEvaluation<Attempt> | undefined {
  const pullRequest = history.pullRequests.at(-1);
  const latest = listRunAttempts(history).at(-1);
  if (!pullRequest || latest?.run.status !== 'waiting') return undefined;
  const { pushed, pullRequestNumber, parent } = latest.evaluation;
  const isPending = !pushed && pullRequestNumber === pullRequest.number && parent === getHeadCommit(pullRequest);
  return isPending ? latest : undefined;
}

/** An acceptance applies to one tree, and not to later commits of the same pull request. */
export function findAcceptance(
  { pullRequests }: Pick<SubjectHistory, 'pullRequests'>,
  evaluation: Evaluation,
): Acceptance | null {
  const pullRequest = pullRequests.find(({ number }) => number === evaluation.pullRequestNumber);
  return pullRequest?.acceptedBy && pullRequest.acceptedTree === getJudgedTree(evaluation)
    ? { by: pullRequest.acceptedBy, evidence: pullRequest.acceptedEvidence ?? '' }
    : null;
}

/** The run whose escalation has not been answered by a new run, an acceptance or a merge. */
export function findEscalatedRun({ runs, pullRequests }: SubjectHistory): Run | undefined {
  const run = runs.findLast(
    ({ spec: { job }, progress }) =>
      job.kind === 'build' || (job.kind === 'revise' && (!job.failedCiCommit || progress.escalation)),
  );
  if (!run?.progress.escalation || run.progress.escalationResolved) return undefined;
  const merged = pullRequests.filter(({ state }) => state === 'merged');
  return merged.some((pullRequest) => isRunOnPullRequest(run, pullRequest)) ? undefined : run;
}

export function isRunOnPullRequest({ id, spec: { job } }: Run, pullRequest: PullRequest): boolean {
  return job.kind === 'build' ? pullRequest.runId === id : pullRequest.number === job.pullRequestNumber;
}

/** What a new run inherits from `history`. The feedback on an unpushed revision goes only to the next revision. */
export function collectPriorFeedback(
  history: SubjectHistory,
  job: RunSpec['job'],
): Pick<RunSpec, 'lessons' | 'feedback' | 'reproducedFindings'> {
  const isUnpushedRevision = ({ run, evaluation }: RunEvaluation): boolean =>
    run.spec.job.kind === 'revise' && isAttempt(evaluation) && !evaluation.pushed;
  const judged = listRunEvaluations(history).filter(({ evaluation }) => evaluation.verdict);
  const source =
    job.kind === 'revise'
      ? judged.slice(-1).find(isUnpushedRevision)
      : judged.findLast((candidate) => !isUnpushedRevision(candidate));
  return {
    lessons: history.runs.flatMap(({ progress }) => progress.lessons),
    feedback: source?.evaluation.feedback ?? null,
    reproducedFindings: judged.flatMap(({ evaluation }) => listReproducedBlockers(evaluation.verdict)),
  };
}

/** An attempt without commits never had a branch, so its number is reused. */
export function getNextAttemptNumber({ runs }: SubjectHistory): number {
  const attempts = runs.flatMap(({ progress }) => progress.attempts).filter(({ commits }) => commits.length > 0);
  return Math.max(0, ...attempts.map(({ number }) => number)) + 1;
}
