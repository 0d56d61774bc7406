import type { Attempt } from '../domain/run/progress.ts';
import type { Run } from '../domain/run/run.ts';
import type { SubjectHistory } from '../domain/run/subject-history.ts';
import { listFindings, type Verdict } from '../domain/verdict/verdict.ts';
import { renderCodeBlock } from '../text/markdown/escape.ts';
import { joinParagraphs, renderBullets } from '../text/paragraphs.ts';
import { renderEscalationComment } from './escalation.ts';
import { renderFindingList } from './findings.ts';
import { formatLine, renderDetails } from './markdown.ts';
import { renderSummary } from './readiness.ts';
import { getStatusIssueNumber } from './status.ts';

/**
 * Editing the status comment notifies nobody, so an outcome that needs a maintainer's action and has no
 * review gets a new comment. Returns null for every other outcome.
 */
export function renderOutcomeComment(history: SubjectHistory, run: Run): { issueNumber: number; body: string } | null {
  const { escalation } = run.progress;
  if (escalation) return { issueNumber: run.subject.number, body: renderEscalationComment(history, run, escalation) };
  const body = renderNotice(run);
  return body === null ? null : { issueNumber: getStatusIssueNumber(run), body: `@${run.spec.startedBy} ${body}` };
}

function renderNotice({ spec, progress }: Run): string | null {
  const { note } = progress;
  const attempt = progress.attempts.at(-1);
  if (note?.kind === 'ci_unrelated') {
    return joinParagraphs(
      'CI is red, but not because of this change, so it was not revised.',
      renderBullets([`Cause: ${formatLine(note.cause)}`, `What to do: ${formatLine(note.fix)}`]),
    );
  }
  if (note?.kind === 'branch_moved') {
    return spec.job.kind === 'revise'
      ? 'Someone pushed to the branch while the revision was being built, so it was not pushed. Comment `/revise <what to change>` to build on their commit.'
      : `Someone pushed to #${attempt?.pullRequestNumber} while it was being judged, so it is still a draft. Comment \`/review\` there to have it judged as it stands.`;
  }
  if (note || spec.job.kind !== 'revise' || !attempt?.verdict || attempt.pushed) return null;
  return (
    (spec.job.failedCiCommit ? 'CI is red because of this change. ' : '') +
    renderUnpushedRevision(attempt, attempt.verdict)
  );
}

function renderUnpushedRevision({ diffPreview }: Attempt, verdict: Verdict): string {
  const isRejected = verdict.readiness === 'FAIL';
  return joinParagraphs(
    isRejected
      ? 'The revision was rejected, so this pull request is as it was.'
      : 'The revision is built but not pushed, because a person must confirm this first:',
    isRejected && renderSummary(verdict),
    renderFindingList(isRejected ? listFindings(verdict, 'blockers') : listFindings(verdict, 'manual')),
    renderDetails('The revision', diffPreview && renderCodeBlock(diffPreview, 'diff')),
    `${isRejected ? '' : '`/accept <evidence>` pushes it. '}\`/revise <what to change>\` tries again.`,
  );
}
