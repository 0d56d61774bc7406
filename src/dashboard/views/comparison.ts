import type { PullRequest } from '../../domain/pull-request.ts';
import { findAcceptance } from '../../domain/run/subject-history.ts';
import { listSeverityFindings } from '../../reports/findings.ts';
import type { DiffRow } from '../diff-rows.ts';
import { type Content, html, type Html } from '../html.ts';
import { links } from '../links.ts';
import {
  formatAttemptName,
  type IndexedAttempt,
  renderLessonList,
  renderVerdictBadge,
  renderVerdictSummary,
} from './attempt.ts';
import { getBadgeVariant, renderNumberLink, renderProse } from './components.ts';
import { EXPIRED_NOTICE, renderDiffRows } from './diff.ts';
import { formatInteger } from './format.ts';
import { renderCheckList, renderFindingList } from './verdict.ts';

export interface AttemptPreview extends IndexedAttempt {
  /** The first rows of the diff, or null if retention has deleted the patches. */
  preview: DiffRow[] | null;
}

const MAX_FINDINGS = 3;
const MAX_ROWS = 24;

/** Renders one column per attempt. Each must have four children, which `.attempts` aligns as grid rows. */
export function renderComparison(attempts: AttemptPreview[], pullRequests: PullRequest[]): Html {
  const columns = attempts.map(
    (attemptPreview) =>
      html`<article class="card attempt ${getBadgeVariant(attemptPreview.attempt.verdict?.readiness ?? '')}">
        <header>${renderHeader(attemptPreview, pullRequests)}</header>
        <div class="stack">${renderVerdict(attemptPreview, pullRequests)}</div>
        <div class="stack">
          ${attemptPreview.attempt.verdict && [html`<h4>Checks</h4>`, renderCheckList(attemptPreview.attempt.verdict)]}
        </div>
        <div class="stack">${renderChange(attemptPreview)}</div>
      </article>`,
  );
  return html`<div class="attempts" role="group" aria-label="Attempts" tabindex="0">${columns}</div>`;
}

function renderHeader(indexedAttempt: IndexedAttempt, pullRequests: PullRequest[]): Html {
  const { run, attempt, ordinal } = indexedAttempt;
  const state = pullRequests.find(({ number }) => number === attempt.pullRequestNumber)?.state;
  return html`<h3><a href="${links.attempt(run.id, ordinal)}">${formatAttemptName(indexedAttempt)}</a></h3>
    ${renderVerdictBadge(indexedAttempt)}
    ${attempt.pullRequestNumber !== null && html`<span class="muted">PR ${renderNumberLink(run.subject.repository, attempt.pullRequestNumber)} ${state}</span>`}`;
}

function renderVerdict({ run, attempt, ordinal }: IndexedAttempt, pullRequests: PullRequest[]): Content {
  const findings = attempt.verdict ? listSeverityFindings(attempt.verdict) : [];
  const acceptance = findAcceptance({ pullRequests }, attempt);
  const priorLesson = attempt.priorFeedback?.lessons.at(-1);
  return [
    acceptance && html`<p><strong>Accepted by ${acceptance.by}.</strong> ${renderProse(acceptance.evidence)}</p>`,
    renderVerdictSummary(attempt) ?? html`<p class="muted">No verdict.</p>`,
    findings.length > 0 && renderFindingList(findings.slice(0, MAX_FINDINGS)),
    findings.length > MAX_FINDINGS &&
      html`<p>
        <a href="${links.attempt(run.id, ordinal)}#findings">All ${formatInteger(findings.length)} findings</a>
      </p>`,
    attempt.lesson && [html`<h4>Lesson</h4>`, renderLessonList([attempt.lesson])],
    !attempt.lesson && priorLesson && [html`<h4>Built afresh, with the lesson</h4>`, renderLessonList([priorLesson])],
  ];
}

function renderChange({ run, attempt, ordinal, preview }: AttemptPreview): Content {
  if (!attempt.commits?.length) return null;
  if (!preview) return html`<p class="muted">${EXPIRED_NOTICE}</p>`;
  return [
    html`<h4>Change</h4>`,
    renderDiffRows(preview.slice(0, MAX_ROWS), { maxLineBytes: 300 }),
    html`<p class="links">
      <a href="${links.diff(run.id, ordinal)}">Whole diff</a>
      ${attempt.threadId && html`<a href="${links.thread(run.id, attempt.threadId)}">Builder's transcript</a>`}
    </p>`,
  ];
}
