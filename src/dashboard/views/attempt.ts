import type { Attempt, Evaluation } from '../../domain/run/progress.ts';
import { isActive, type Run } from '../../domain/run/run.ts';
import type { Lesson } from '../../domain/verdict/feedback.ts';
import { listSeverityFindings } from '../../reports/findings.ts';
import { summarizeVerdict } from '../../reports/headline.ts';
import { type Content, html, type Html } from '../html.ts';
import { links } from '../links.ts';
import {
  renderBadge,
  renderCard,
  renderDefinitionList,
  renderNumberLink,
  renderParagraph,
  renderProse,
  renderRunBadge,
  renderSection,
} from './components.ts';
import { formatInteger, formatLabel } from './format.ts';
import { getRunBreadcrumbs, type LayoutOptions, renderLayout } from './layout.ts';
import { renderCheckList, renderCriteriaTable, renderFindingList, renderLayerTable } from './verdict.ts';

/** A review is shown under the same URLs and in the same layout as an attempt, without the builder's fields. */
export type DisplayedEvaluation = Evaluation & Partial<Attempt>;

export interface IndexedAttempt {
  run: Run;
  attempt: DisplayedEvaluation;
  /** The 1-based position of `attempt` in `run`. */
  ordinal: number;
}

export function formatAttemptName({ run, attempt }: IndexedAttempt): string {
  const { kind } = run.spec.job;
  return { build: `Attempt ${attempt.number}`, revise: 'The revision', review: 'The review' }[kind];
}

export function renderVerdictBadge({ run, attempt, ordinal }: IndexedAttempt): Html {
  if (attempt.verdict) return renderBadge(attempt.verdict.readiness);
  const isInProgress = isActive(run) && ordinal === run.progress.attempts.length;
  return isInProgress ? renderRunBadge(run.status, run.progress.phase) : renderBadge('not_judged');
}

export function renderVerdictSummary({ verdict }: Evaluation): Content {
  return (
    verdict && [
      html`<p><strong>${formatLabel(summarizeVerdict(verdict))}.</strong></p>`,
      verdict.summary && renderParagraph(verdict.summary),
    ]
  );
}

function renderLesson({ cause, fix }: Lesson): Html {
  return renderDefinitionList('definitions', [
    ['Cause', renderProse(cause)],
    ['Fix', renderProse(fix)],
  ]);
}

export function renderLessonList(lessons: Lesson[]): Html {
  return html`<ol class="stack">
    ${lessons.map((lesson) => html`<li class="finding info">${renderLesson(lesson)}</li>`)}
  </ol>`;
}

export function renderAttemptPage(indexedAttempt: IndexedAttempt): Html {
  const { run, attempt, ordinal } = indexedAttempt;
  const { verdict, lesson, summary, pullRequestNumber, threadId, conflicts } = attempt;
  const findings = verdict ? listSeverityFindings(verdict) : [];
  const priorFeedback = attempt.priorFeedback ? renderPriorFeedback(attempt.priorFeedback) : [];
  const layoutOptions: LayoutOptions = {
    title: formatAttemptName(indexedAttempt),
    area: 'runs',
    breadcrumbs: getRunBreadcrumbs(run),
    aside: renderVerdictBadge(indexedAttempt),
    live: isActive(run),
  };
  return renderLayout(layoutOptions, [
    renderDefinitionList('metadata', [
      ['Pull request', pullRequestNumber !== null && renderNumberLink(run.subject.repository, pullRequestNumber)],
      ['Branch', attempt.branch && html`<code>${attempt.branch}</code>`],
      ['Change', Boolean(attempt.commits?.length) && html`<a href="${links.diff(run.id, ordinal)}">Diff</a>`],
      ['Builder', threadId && html`<a href="${links.thread(run.id, threadId)}">Transcript</a>`],
      ['Conflicts with the base', conflicts.join(', ')],
    ]),
    verdict &&
      renderSection('verdict', 'Verdict', [renderCard(renderVerdictSummary(attempt)), renderLayerTable(verdict)]),
    lesson && renderSection('lesson', 'Lesson', renderCard(renderLessonList([lesson]))),
    verdict && renderSection('checks', 'Checks, run by the host', renderCard(renderCheckList(verdict))),
    verdict && verdict.criteria.length > 0 && renderSection('criteria', 'Criteria', renderCriteriaTable(verdict)),
    findings.length > 0 &&
      renderSection(
        'findings',
        `Findings (${formatInteger(findings.length)})`,
        renderCard(renderFindingList(findings)),
      ),
    priorFeedback.length > 0 &&
      renderSection('briefing', 'What the builder was told of earlier attempts', renderCard(priorFeedback)),
    summary && renderSection('account', "The builder's account", renderCard(renderParagraph(summary))),
  ]);
}

function renderPriorFeedback({ feedback, lessons }: Attempt['priorFeedback']): Content[] {
  return [
    feedback && renderParagraph(feedback.reasoning),
    feedback && renderFindingList(feedback.findings.map((finding) => ({ severity: 'Finding', finding }))),
    lessons.length > 0 && renderLessonList(lessons),
  ].filter(Boolean);
}
