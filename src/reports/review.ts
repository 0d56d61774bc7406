import {
  findAcceptance,
  listSupersededRuns,
  type RunEvaluation,
  type SubjectHistory,
} from '../domain/run/subject-history.ts';
import { type Finding, listFindings, type Verdict } from '../domain/verdict/verdict.ts';
import { joinParagraphs } from '../text/paragraphs.ts';
import { listSeverityFindings, renderFindingDetail, renderFindingList, renderFindingSection } from './findings.ts';
import { renderAcceptedHeadline, renderConflictNote, renderHeadline, summarizeVerdict } from './headline.ts';
import { abbreviateCommit, formatCount, formatLine, renderDetails } from './markdown.ts';
import { renderPlanDetail } from './plan.ts';
import { renderLayerList, renderReadinessDetail, renderSummary } from './readiness.ts';

const MAX_INLINE_COMMENTS = 30;

export interface RenderedReview {
  body: string;
  comments: Array<{ path: string; line: number; body: string }>;
}

/** If `inline` is true, findings inside the diff become inline comments and `body` lists only their titles. */
export function renderReview(
  history: SubjectHistory,
  { run, evaluation }: RunEvaluation,
  verdict: Verdict,
  { inline }: { inline: boolean },
): RenderedReview {
  const acceptance = findAcceptance(history, evaluation);
  if (acceptance) {
    const body = joinParagraphs(
      renderAcceptedHeadline(acceptance, verdict),
      renderDetails("Mulligan's findings", renderReadinessDetail(verdict)),
    );
    return { body, comments: [] };
  }

  const notes = listFindings(verdict, 'notes');
  const inlineFindings = listSeverityFindings(verdict)
    .filter(({ finding }) => inline && finding.inDiff)
    .slice(0, MAX_INLINE_COMMENTS);
  const options = { omitsDetail: (finding: Finding) => inlineFindings.some((entry) => entry.finding === finding) };
  const isReviewJob = run.spec.job.kind === 'review';
  const isOwnPullRequest = history.pullRequests.some(({ number }) => number === evaluation.pullRequestNumber);
  // A rejected build or revision needs no mention: it is either rebuilt or reported in a separate comment.
  const mention = verdict.readiness === 'FAIL' && !isReviewJob ? '' : ` @${run.spec.startedBy}`;
  return {
    body: joinParagraphs(
      renderHeadline(verdict) + mention,
      listSupersededRuns(history, run).length > 0 &&
        'This replaces an earlier verdict on the same commit. Any inline comments here belong to that one.',
      renderSummary(verdict),
      renderFindingSection('Blockers', listFindings(verdict, 'blockers'), options),
      renderFindingSection('For a person to confirm', listFindings(verdict, 'manual'), options),
      verdict.readiness === 'WAITING' &&
        isOwnPullRequest &&
        'If all is well, comment `/accept <evidence>`. If not, `/revise <what>`.',
      renderFindingSection('Warnings', listFindings(verdict, 'warnings'), options),
      !isOwnPullRequest && renderConflictNote(evaluation.conflicts, run.progress.base?.branch ?? ''),
      renderDetails(formatCount(notes.length, 'note'), renderFindingList(notes, options)),
      renderDetails('What was checked', renderLayerList(verdict)),
    ),
    comments: inlineFindings.map(({ severity, finding }) => ({
      path: finding.path ?? '',
      line: finding.line ?? 0,
      body: joinParagraphs(`**${severity}:** ${formatLine(finding.what)}`, renderFindingDetail(finding)),
    })),
  };
}

/** Renders a review as an issue comment, for a `commit` that GitHub no longer accepts a review on. */
export function renderDisplacedReview(commit: string, { body }: RenderedReview): string {
  return joinParagraphs(
    `This review is of ${abbreviateCommit(commit)}, which GitHub no longer counts as part of this pull request.`,
    body,
  );
}

export interface RenderedCheckRun {
  conclusion: 'success' | 'failure' | 'action_required';
  title: string;
  summary: string;
  text: string;
  actions: Array<{ identifier: 'retry' | 'accept'; label: string; description: string }>;
}

const CONCLUSIONS_BY_READINESS = {
  PASS: 'success',
  WARN: 'success',
  FAIL: 'failure',
  WAITING: 'action_required',
} as const;
const CHECK_RUN_ACTIONS: RenderedCheckRun['actions'] = [
  { identifier: 'retry', label: 'Retry', description: "Build it afresh from today's base" },
  { identifier: 'accept', label: 'Accept', description: 'Vouch for this change and release it' },
];

export function renderCheckRun(history: SubjectHistory, { evaluation }: RunEvaluation): RenderedCheckRun | null {
  const { verdict, plan } = evaluation;
  const text = joinParagraphs(
    verdict && renderReadinessDetail(verdict),
    plan && `### Plan\n\n${renderPlanDetail(plan, evaluation.tasks)}`,
  );
  const acceptance = findAcceptance(history, evaluation);
  if (acceptance) {
    const summary = renderAcceptedHeadline(acceptance, verdict);
    return { conclusion: 'success', title: `Accepted by ${acceptance.by}`, summary, text, actions: [] };
  }
  if (!verdict) return null;
  const conclusion = CONCLUSIONS_BY_READINESS[verdict.readiness];
  const isOwnPullRequest = history.pullRequests.some(({ number }) => number === evaluation.pullRequestNumber);
  const actions = CHECK_RUN_ACTIONS.filter(({ identifier }) => identifier === 'retry' || isOwnPullRequest);
  return {
    conclusion,
    title: `${verdict.readiness}: ${summarizeVerdict(verdict)}`,
    summary: renderHeadline(verdict),
    text,
    actions: conclusion === 'success' ? [] : actions,
  };
}
