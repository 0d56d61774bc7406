import type { Acceptance } from '../domain/run/subject-history.ts';
import { listFindings, type Readiness, type Verdict } from '../domain/verdict/verdict.ts';
import { renderCodeSpan } from '../text/markdown/escape.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatCount, formatLine } from './markdown.ts';

const MAX_LISTED_CONFLICTS = 20;

const ACCEPTANCE_TEXTS: Record<Readiness, string> = {
  PASS: 'released it',
  WARN: 'released it',
  WAITING: 'vouched for what Mulligan could not confirm',
  FAIL: 'overruled the rejection',
};

/** The result contains no untrusted text, so it needs no escaping. */
export function summarizeVerdict(verdict: Verdict): string {
  switch (verdict.readiness) {
    case 'PASS':
      return 'the checks pass and the review found nothing to change';
    case 'WARN':
      return `approved, with ${formatCount(listFindings(verdict, 'warnings').length, 'warning')}`;
    case 'WAITING':
      return `a person must confirm ${formatCount(listFindings(verdict, 'manual').length, 'item')}`;
    case 'FAIL':
      return `rejected, with ${formatCount(listFindings(verdict, 'blockers').length, 'blocker')}`;
  }
}

export function renderHeadline(verdict: Verdict): string {
  return `**${verdict.readiness}**: ${summarizeVerdict(verdict)}.`;
}

export function renderAcceptedHeadline({ by, evidence }: Acceptance, verdict: Verdict | null): string {
  const action = verdict ? ACCEPTANCE_TEXTS[verdict.readiness] : 'released it unjudged';
  return `**Accepted**: @${by} ${action}.${evidence ? ` Evidence: ${formatLine(evidence)}` : ''}`;
}

export function renderConflictNote(conflicts: string[], baseBranch: string): string {
  if (conflicts.length === 0) return '';
  const listed = conflicts.slice(0, MAX_LISTED_CONFLICTS).map((path) => renderCodeSpan(truncateEnd(path, 200)));
  const omittedCount = conflicts.length - listed.length;
  const suffix = omittedCount > 0 ? ` and ${formatCount(omittedCount, 'other file')}` : '';
  return `**Conflicts** with ${renderCodeSpan(baseBranch)} in ${listed.join(', ')}${suffix}. \`/retry\` rebuilds it on today's base.`;
}
