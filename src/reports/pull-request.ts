import { getHeadCommit, isCurrent, type PullRequest } from '../domain/pull-request.ts';
import type { Attempt } from '../domain/run/progress.ts';
import { isActive } from '../domain/run/run.ts';
import {
  findAcceptance,
  findEvaluationByCommit,
  type RunEvaluation,
  type SubjectHistory,
} from '../domain/run/subject-history.ts';
import type { Readiness } from '../domain/verdict/verdict.ts';
import { escapeMarkdownProse, renderCodeBlock, sanitizeCommitText } from '../text/markdown/escape.ts';
import { neutralizeClosingKeywords, neutralizeSkipCi } from '../text/markdown/triggers.ts';
import { joinParagraphs, type OptionalText, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';
import { renderFindingList } from './findings.ts';
import { renderAcceptedHeadline, renderConflictNote, renderHeadline } from './headline.ts';
import { abbreviateCommit, formatLine, renderDetails } from './markdown.ts';
import { renderPlanDetail, renderPlanJson } from './plan.ts';
import { renderReadinessDetail, renderSummary } from './readiness.ts';

const DRAFT_NEXT_STEPS: Record<Readiness, string> = {
  PASS: '`/accept` releases it.',
  WARN: '`/accept` releases it.',
  WAITING: 'See the review below, then comment `/accept <evidence>`.',
  FAIL: '`/retry <guidance>` rebuilds it; `/accept <why>` overrules the rejection.',
};

export function formatPullRequestTitle({ title, branch }: Attempt): string {
  return truncateEnd(sanitizeCommitText(title.replace(/\s+/g, ' ')).trim(), 200) || branch;
}

export function renderPullRequestBody(
  history: SubjectHistory,
  pullRequest: PullRequest,
  runEvaluation: RunEvaluation<Attempt>,
): string {
  const { run, evaluation: attempt } = runEvaluation;
  const { subject } = run;
  const headEvaluation = findEvaluationByCommit(history, getHeadCommit(pullRequest));
  const verdict = headEvaluation?.evaluation.verdict ?? (isActive(run) ? null : attempt.verdict);
  const { plan } = attempt;
  return joinParagraphs(
    joinNeutralized(
      renderHeadStatus(history, pullRequest, runEvaluation, headEvaluation),
      isCurrent(pullRequest) &&
        headEvaluation &&
        renderConflictNote(headEvaluation.evaluation.conflicts, pullRequest.base),
    ),
    // `Closes #N` also closes pull requests, and the pull request that was rebuilt must stay open.
    subject.kind === 'issue' ? `Closes #${subject.number}` : `A rebuild of #${subject.number}, which stays as it is.`,
    joinNeutralized(
      escapeMarkdownProse(truncateEnd(attempt.summary, 6_000)),
      renderAttemptHistory(history, pullRequest, runEvaluation),
      verdict && renderDetails('Evidence (build-readiness.md)', renderReadinessDetail(verdict)),
      plan &&
        renderDetails(
          'Plan (tasks.md)',
          joinParagraphs(
            renderPlanDetail(plan, attempt.tasks),
            renderDetails('tasks.json', renderCodeBlock(renderPlanJson(plan, attempt.tasks), 'json')),
          ),
        ),
    ),
  );
}

/**
 * Neutralizes closing keywords and `[skip ci]` even inside code spans and fences, because a squash merge
 * can use the description as a commit message, which is not parsed as Markdown.
 */
function joinNeutralized(...texts: OptionalText[]): string {
  return neutralizeClosingKeywords(neutralizeSkipCi(joinParagraphs(...texts)));
}

function renderHeadStatus(
  history: SubjectHistory,
  pullRequest: PullRequest,
  { run, evaluation: attempt }: RunEvaluation<Attempt>,
  headEvaluation: RunEvaluation | undefined,
): string {
  const successorNote = pullRequest.replacedBy === null ? '' : ` The work goes on in #${pullRequest.replacedBy}.`;
  const verdict = headEvaluation?.evaluation.verdict ?? null;
  const rejection = attempt.verdict?.readiness === 'FAIL' ? `${renderHeadline(attempt.verdict)} ` : '';
  if (pullRequest.state === 'scrapped') return `${rejection}**Scrapped.**${successorNote}`;
  if (pullRequest.state === 'retained')
    return `${rejection}**Left open**, because its branch has someone else's commit.${successorNote}`;
  const reviewHint = isCurrent(pullRequest) ? ' Comment `/review` to have it judged as it stands.' : successorNote;
  if (pullRequest.foreignHead && !headEvaluation && attempt.judgedCommit) {
    const reason = `the last verdict is on an earlier commit than ${abbreviateCommit(pullRequest.foreignHead)}`;
    return `**Stale**: ${reason}.${reviewHint}`;
  }
  const acceptance = headEvaluation && findAcceptance(history, headEvaluation.evaluation);
  if (acceptance) return renderAcceptedHeadline(acceptance, verdict) + successorNote;
  if (verdict)
    return (
      renderHeadline(verdict) +
      (pullRequest.state === 'draft' ? ` ${DRAFT_NEXT_STEPS[verdict.readiness]}` : successorNote)
    );
  if (isActive(run)) return '**Not judged yet.** The checks and the review are under way.';
  return `**Not judged**: the run stopped before its verdict, so this may be unfinished.${reviewHint}`;
}

/** Renders the guidance, feedback and lessons that the attempt's builder received. */
function renderAttemptHistory(
  { pullRequests, runs }: SubjectHistory,
  pullRequest: PullRequest,
  { run, evaluation: attempt }: RunEvaluation<Attempt>,
): string {
  // After a revision, `run` is the revise run. The guidance is in the run that opened `pullRequest`.
  const { job } = (
    runs.find(({ progress }) =>
      progress.attempts.some((candidate) => candidate.pullRequestNumber === pullRequest.number),
    ) ?? run
  ).spec;
  const { feedback, lessons } = attempt.priorFeedback;
  const previousPullRequest = pullRequests.findLast(({ number }) => number < pullRequest.number);
  const guidance = job.kind === 'build' && job.guidance;
  const priorFeedbackText = joinParagraphs(
    guidance && `Guidance: ${formatLine(guidance, 4_000)}`,
    feedback &&
      joinParagraphs(
        'Why the last attempt was rejected:',
        renderSummary({ summary: feedback.reasoning }),
        renderFindingList(feedback.findings),
      ),
    lessons.length > 0 &&
      joinParagraphs(
        'Lessons:',
        renderBullets(lessons.map(({ cause, fix }) => `${formatLine(cause)} Fix: ${formatLine(fix)}`)),
      ),
  );
  const replacementNote =
    previousPullRequest &&
    previousPullRequest.state !== 'merged' &&
    `Built afresh in place of #${previousPullRequest.number}.`;
  return joinParagraphs(replacementNote, renderDetails('Feedback that the builder was given', priorFeedbackText));
}
