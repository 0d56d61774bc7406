import type { RunPhase } from '../domain/run/progress.ts';
import { isActive, type Run } from '../domain/run/run.ts';
import { findAcceptance, findEvaluationByCommit, type SubjectHistory } from '../domain/run/subject-history.ts';
import { renderCodeSpan } from '../text/markdown/escape.ts';
import { joinParagraphs, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';
import { describeStopReason } from './escalation.ts';
import { abbreviateCommit, formatLine, formatUsd } from './markdown.ts';
import { renderTaskList } from './plan.ts';

export const PHASE_LABELS: Record<RunPhase, string> = {
  queued: 'Queued',
  setting_up: 'Setting up',
  planning: 'Planning',
  building: 'Building',
  cleaning: 'Cleaning comments',
  publishing: 'Publishing',
  checking: 'Running checks',
  reviewing: 'Reviewing',
  diagnosing: 'Diagnosing',
  releasing: 'Releasing',
};

/** Returns the number of the issue or pull request that has the run's status comment. */
export function getStatusIssueNumber({ subject, spec }: Run): number {
  return spec.job.kind === 'build' ? subject.number : spec.job.pullRequestNumber;
}

/** Each run has one status comment, which is edited as the run progresses. */
export function renderStatusComment(history: SubjectHistory, run: Run): string {
  const { spec, progress } = run;
  const isRunActive = isActive(run);
  const taskList =
    isRunActive && progress.plan && progress.tasks.length > 1 && renderTaskList(progress.plan, progress.tasks);
  const refusedImages = progress.imagesRefused ? spec.request.images : [];
  const reason = 'The model refused one of these, without saying which.';
  const skippedImageItems = [...spec.request.skippedImages, ...refusedImages.map(({ link }) => ({ link, reason }))].map(
    ({ link, reason }) => `${renderCodeSpan(truncateEnd(link, 200))}: ${formatLine(reason)}`,
  );
  return joinParagraphs(
    isRunActive ? renderActiveStatus(run) : renderFinalStatus(history, run),
    isRunActive && renderStageList(run),
    taskList,
    // The escalation comment already lists the attempts.
    !progress.escalation && renderOpenedPullRequests(run),
    skippedImageItems.length > 0 &&
      joinParagraphs('Images that could not be read, and were left out:', renderBullets(skippedImageItems)),
    isRunActive ? `Cost so far: ${formatUsd(run.costUsd)}. \`/cancel\` stops it.` : `Cost: ${formatUsd(run.costUsd)}.`,
  );
}

function renderActiveStatus({ spec, progress }: Run): string {
  const phase = `**${PHASE_LABELS[progress.phase]}**`;
  const { job, directive } = spec;
  if (job.kind === 'review') return `${phase}: a review of this pull request.`;
  if (job.kind === 'revise') return `${phase}: ${job.failedCiCommit ? 'CI ended red' : 'a revision'}.`;
  const attemptCount = progress.attempts.length;
  return attemptCount === 0 ? `${phase}.` : `${phase}: attempt ${attemptCount} of ${directive.maxRetries + 1}.`;
}

function renderStageList({ spec, progress }: Run): string {
  const { kind } = spec.job;
  const hasPlanner = kind === 'build' && spec.directive.stages.includes('planner');
  const stages: Array<[string, RunPhase[]] | false> = [
    ['set up', ['setting_up']],
    hasPlanner && ['plan', ['planning']],
    kind !== 'review' && ['build', ['building', 'cleaning']],
    ['check', ['checking']],
    ['review', ['reviewing', 'diagnosing']],
    kind !== 'review' && ['release', ['releasing']],
  ];
  return stages
    .filter((stage) => stage !== false)
    .map(([name, phases]) => (phases.includes(progress.phase) ? `**${name}**` : name))
    .join(' → ');
}

function renderOpenedPullRequests(run: Run): string {
  if (run.spec.job.kind !== 'build') return '';
  const publishedAttempts = run.progress.attempts.filter(({ pullRequestNumber }) => pullRequestNumber !== null);
  const rejectedReferences = publishedAttempts
    .filter(({ verdict }) => verdict?.readiness === 'FAIL')
    .map(({ pullRequestNumber }) => `#${pullRequestNumber}`);
  const draftAttempt = publishedAttempts.find(({ verdict }) => !verdict);
  return [
    rejectedReferences.length > 0 && `Rejected: ${rejectedReferences.join(', ')}.`,
    draftAttempt && `Draft: #${draftAttempt.pullRequestNumber}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function renderFinalStatus(history: SubjectHistory, run: Run): string {
  const { spec, progress, status } = run;
  const { note, escalation } = progress;
  const attempt = progress.attempts.at(-1);
  const pullRequestReference = attempt?.pullRequestNumber ? `#${attempt.pullRequestNumber}` : 'The pull request';
  const acceptance = attempt && findAcceptance(history, attempt);
  if (acceptance) return `**Accepted** by ${acceptance.by}: ${pullRequestReference} is ready for review.`;
  const latestEvaluation = attempt?.judgedCommit && findEvaluationByCommit(history, attempt.judgedCommit);
  if (latestEvaluation && latestEvaluation.run.id !== run.id && !escalation)
    return `**Built** ${pullRequestReference}. A later \`/review\` there holds the verdict that stands.`;
  if (escalation) {
    const subjectLink = getStatusIssueNumber(run) === run.subject.number ? '' : ` See #${run.subject.number}.`;
    return `**Stopped**: ${describeStopReason(run, escalation)}.${subjectLink}`;
  }
  if (note?.kind === 'cancelled') return `**Cancelled** by ${formatLine(note.by)}.`;
  if (note?.kind === 'pull_request_closed')
    return `**Cancelled**: ${pullRequestReference} was closed before it was released.`;
  if (note?.kind === 'ci_passed') return '**Nothing to do**: CI is not red on the newest commit.';
  if (note?.kind === 'ci_unrelated') return '**Not revised**: this change did not turn CI red.';
  if (note?.kind === 'branch_moved') return `**Not released**: someone pushed to ${pullRequestReference} meanwhile.`;
  if (spec.job.kind === 'review')
    return `**Reviewed** ${abbreviateCommit(progress.review?.judgedCommit ?? '')}. Its review and check run hold the verdict.`;
  if (spec.job.kind === 'revise' && !attempt?.pushed)
    return `**Not revised**: the revision was judged ${attempt?.verdict?.readiness}.`;
  if (status === 'waiting')
    return `**Waiting**: the review on ${pullRequestReference} lists what a person must confirm.`;
  if (spec.job.kind === 'build') return `**Approved**: ${pullRequestReference} is ready for review.`;
  return `**Revised**${spec.job.failedCiCommit ? ', because CI ended red' : ''}: ${pullRequestReference} is ready for review.`;
}
