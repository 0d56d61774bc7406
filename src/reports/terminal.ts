import type { Attempt } from '../domain/run/progress.ts';
import type { RunResult } from '../domain/run/result.ts';
import type { Run } from '../domain/run/run.ts';
import { listFindings, type Verdict } from '../domain/verdict/verdict.ts';
import { stripControlCharacters } from '../text/characters.ts';
import { joinParagraphs } from '../text/paragraphs.ts';
import { truncateEnd } from '../text/truncate.ts';
import { describeStopReason } from './escalation.ts';
import { summarizeVerdict } from './headline.ts';
import { abbreviateCommit, formatUsd } from './markdown.ts';
import { PHASE_LABELS } from './status.ts';

const MAX_FINDINGS = 10;

export function formatStartLine(checkoutPath: string, headCommit: string): string {
  return stripControlCharacters(
    `Working on ${checkoutPath} at ${abbreviateCommit(headCommit)}. Uncommitted changes are not included.`,
  );
}

export function formatRetryLine(reason: string, waitMs: number): string {
  return stripControlCharacters(
    `The model did not answer; trying again in ${Math.ceil(waitMs / 1000)} s. ${truncateEnd(reason, 200)}`,
  );
}

/** Formats the changes between the `previous` and `current` states of a local run. */
export function formatProgressLines(previous: Run, current: Run): string[] {
  const { attempts, phase, tasks } = current.progress;
  const lines = attempts.flatMap((attempt, index) =>
    attempt.lesson && !previous.progress.attempts[index]?.lesson ? formatRejection(attempt) : [],
  );
  const getProgressKey = ({ progress }: Run): string =>
    [progress.phase, progress.attempts.length, ...progress.tasks.map(({ status }) => status)].join();
  if (phase !== 'publishing' && phase !== 'releasing' && getProgressKey(previous) !== getProgressKey(current)) {
    const activeTasks = tasks.filter(({ status }) => status === 'building' || status === 'reviewing');
    const detail = [
      attempts.length > 0 && `attempt ${attempts.length}`,
      ...activeTasks.map(({ id }) => id),
      current.costUsd > 0 && formatUsd(current.costUsd),
    ].filter(Boolean);
    lines.push(PHASE_LABELS[phase] + (detail.length > 0 ? ` (${detail.join(', ')})` : ''));
  }
  return lines.map(stripControlCharacters);
}

function formatRejection({ number, verdict, lesson }: Attempt): string[] {
  return [
    `Attempt ${number} was rejected:`,
    ...(verdict ? formatFindingLines(verdict) : []),
    `  Cause: ${lesson?.cause}`,
  ];
}

function formatFindingLines(verdict: Verdict): string[] {
  const blockers = listFindings(verdict, 'blockers');
  const findings =
    blockers.length > 0 ? blockers : [...listFindings(verdict, 'manual'), ...listFindings(verdict, 'warnings')];
  return findings
    .slice(0, MAX_FINDINGS)
    .map(({ what, path }) => `  - ${truncateEnd(what, 500)}${path ? ` (${path})` : ''}`);
}

export function formatRunSummary(run: Run, result: RunResult): string {
  const { escalation, attempts } = run.progress;
  const verdict = attempts.at(-1)?.verdict;
  const details = [
    result.branch && `Branch:    ${result.branch}`,
    `Artifacts: ${result.artifacts}`,
    `Cost:      ${formatUsd(run.costUsd)}`,
  ];
  const summary = joinParagraphs(
    run.status === 'cancelled' && 'Cancelled.',
    verdict && [`${verdict.readiness}: ${summarizeVerdict(verdict)}.`, ...formatFindingLines(verdict)].join('\n'),
    escalation &&
      joinParagraphs(`Stopped: ${describeStopReason(run, escalation)}.`, escalation.question, escalation.output),
    details.filter(Boolean).join('\n'),
  );
  return `${stripControlCharacters(summary)}\n`;
}
