import { isCurrent } from '../domain/pull-request.ts';
import type { Escalation, EscalationReason } from '../domain/run/escalation.ts';
import type { Attempt } from '../domain/run/progress.ts';
import type { Run } from '../domain/run/run.ts';
import type { SubjectHistory } from '../domain/run/subject-history.ts';
import { listFindings } from '../domain/verdict/verdict.ts';
import { escapeMarkdownProse, renderCodeSpan } from '../text/markdown/escape.ts';
import { joinParagraphs, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd, truncateMarkdown } from '../text/truncate.ts';
import { renderOutputBlock } from './findings.ts';
import { renderHeadline } from './headline.ts';
import { formatLine, formatUsd, renderDetails } from './markdown.ts';

const REASON_TEXTS: Record<Exclude<EscalationReason, 'attempts_exhausted'>, string> = {
  ambiguous: 'the request can be read in more than one way',
  missing_information: 'something that the work needs is not in the request or the repository',
  missing_capability: 'the work needs something that it cannot do from its sandbox',
  repeated_failure: 'the same failure came back, so another attempt would not help',
  invalid_plan: 'it could not make a valid plan',
  no_change: 'there is no change to judge',
  policy_violation: 'the change is not allowed',
  limit_reached: 'it reached a limit',
  setup_failed: 'the repository could not be set up',
  model_refused: 'the model refused',
  service_error: 'an error interrupted it',
};

/** Reasons that a plain `/retry` resolves. All others need a written answer: `/retry <your answer>`. */
const OPERATIONAL_REASONS = new Set<EscalationReason>(['limit_reached', 'setup_failed', 'service_error']);

const MAX_INLINE_OUTPUT_LENGTH = 600;
const MAX_QUESTION_BYTES = 2_000;
const MAX_SENTENCE_BYTES = 400;
/** Keeps the comment under GitHub's size limit, so that the cost and the command at its end are not truncated. */
const MAX_ATTEMPT_SUMMARY_BYTES = 30_000;

export function describeStopReason({ progress }: Run, { reason }: Escalation): string {
  if (reason !== 'attempts_exhausted') return REASON_TEXTS[reason];
  const rejectedTaskIds = progress.tasks.filter(({ status }) => status === 'rejected').map(({ id }) => id);
  if (rejectedTaskIds.length > 0) return `the work on ${formatLine(rejectedTaskIds.join(', '))} was rejected twice`;
  const { length } = progress.attempts;
  return length === 1 ? 'its one attempt was rejected' : `all ${length} attempts were rejected`;
}

export function renderEscalationComment(history: SubjectHistory, run: Run, escalation: Escalation): string {
  return joinParagraphs(
    `@${run.spec.startedBy} Mulligan stopped: ${describeStopReason(run, escalation)}.`,
    `> [!IMPORTANT]\n${escapeMarkdownProse(truncateEnd(escalation.question, MAX_QUESTION_BYTES)).replace(/^/gm, '> ')}`,
    renderEscalationOutput(escalation),
    truncateMarkdown(renderAttemptSummaries(run), MAX_ATTEMPT_SUMMARY_BYTES),
    `Cost: ${formatUsd(run.costUsd)}.`,
    renderNextStep(history, run, escalation),
  );
}

function renderEscalationOutput({ reason, output }: Escalation): string {
  if (!output) return '';
  if (reason === 'no_change') return `The builder says: ${formatLine(output)}`;
  const block = renderOutputBlock(output);
  return output.length <= MAX_INLINE_OUTPUT_LENGTH ? block : renderDetails('Output', block);
}

/** Renders paragraphs, because a table with four columns of prose is unreadable on a phone. */
function renderAttemptSummaries({ progress: { attempts } }: Run): string {
  if (!attempts.some(({ verdict }) => verdict?.readiness === 'FAIL')) return '';
  return joinParagraphs(
    ...attempts.map((attempt, index) => {
      const name = `**Attempt ${index + 1}**${attempt.pullRequestNumber === null ? '' : ` (#${attempt.pullRequestNumber})`}`;
      return `${name}: ${renderAttemptOutcome(attempt, attempts[index - 1], index < attempts.length - 1)}`;
    }),
  );
}

function renderAttemptOutcome(
  { verdict, lesson }: Attempt,
  previousAttempt: Attempt | undefined,
  hasSuccessor: boolean,
): string {
  if (!verdict) return 'stopped before its verdict.';
  const [firstBlocker, ...otherBlockers] = listFindings(verdict, 'blockers');
  if (!firstBlocker) return renderHeadline(verdict);
  const formatSentence = (text: string): string => formatLine(text, MAX_SENTENCE_BYTES);
  const failure =
    formatSentence(firstBlocker.what) + (otherBlockers.length > 0 ? ` (and ${otherBlockers.length} more)` : '');
  if (!lesson) return failure;
  if (lesson.cause === previousAttempt?.lesson?.cause && lesson.fix === previousAttempt.lesson.fix)
    return joinParagraphs(failure, '- The same root cause and fix.');
  const fix = `${hasSuccessor ? 'Fix tried' : 'Fix not yet tried'}: ${formatSentence(lesson.fix)}`;
  return joinParagraphs(failure, renderBullets([`Root cause: ${formatSentence(lesson.cause)}`, fix]));
}

function renderNextStep({ pullRequests }: SubjectHistory, { id, spec, progress }: Run, { reason }: Escalation): string {
  const { job } = spec;
  if (job.kind === 'review') return 'To try again, comment `/review`.';
  if (job.kind === 'revise')
    return `#${job.pullRequestNumber} is as it was. To try again, comment \`/revise <what to change>\`.`;
  const retryInstruction = OPERATIONAL_REASONS.has(reason)
    ? 'Once that is settled, comment `/retry`.'
    : 'To go on, comment `/retry <your answer>`.';
  const draft = pullRequests.find((pullRequest) => pullRequest.runId === id && isCurrent(pullRequest));
  if (draft)
    return `${retryInstruction} Or read the draft, #${draft.number}, and take it as it is with \`/accept <why>\`.`;
  const lastAttempt = progress.attempts.at(-1);
  if (!lastAttempt || lastAttempt.commits.length === 0 || lastAttempt.pullRequestNumber !== null)
    return retryInstruction;
  const location = lastAttempt.pushed
    ? `is on ${renderCodeSpan(lastAttempt.branch)}`
    : `could not be pushed; the operator has it under run ${renderCodeSpan(id)}`;
  return `${retryInstruction} The work so far ${location}.`;
}
