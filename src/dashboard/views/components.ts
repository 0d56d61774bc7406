import { RunPhase } from '../../domain/run/progress.ts';
import { isActive, type Run } from '../../domain/run/run.ts';
import type { Repository } from '../../domain/subject.ts';
import { PHASE_LABELS } from '../../reports/status.ts';
import { stripControlCharacters } from '../../text/characters.ts';
import { type Content, html, type Html } from '../html.ts';
import { getForgeUrl } from '../links.ts';
import type { Page } from '../paging.ts';
import { formatLabel } from './format.ts';

type BadgeVariant = 'success' | 'warning' | 'danger' | 'info' | 'neutral';

/**
 * Statuses of runs, verdicts, checks, criteria, tasks and pull requests, and severities of findings.
 * Unlisted values are `neutral`.
 */
const BADGE_VARIANTS: Array<[BadgeVariant, string[]]> = [
  ['success', ['approved', 'PASS', 'passed', 'satisfied', 'done', 'released', 'merged']],
  [
    'warning',
    [
      'waiting',
      'blocked',
      'WARN',
      'WAITING',
      'flaky',
      'failed_on_base',
      'manual',
      'unanswered',
      'follow_up',
      'To confirm',
      'Warning',
    ],
  ],
  ['danger', ['rejected', 'error', 'FAIL', 'broken', 'Blocker']],
  ['info', ['running', 'building', 'reviewing']],
];

export function getBadgeVariant(status: string): BadgeVariant {
  return BADGE_VARIANTS.find(([, statuses]) => statuses.includes(status))?.[0] ?? 'neutral';
}

export function renderBadge(status: string, text = formatLabel(status), variant = getBadgeVariant(status)): Html {
  return html`<span class="badge ${variant}">${text}</span>`;
}

/** Shows `phase` while the run is executing, and `status` otherwise. */
export function renderRunBadge(status: Run['status'], phase: string): Html {
  const knownPhase = RunPhase.safeParse(phase).data;
  const isRunning = isActive({ status }) && status !== 'queued' && knownPhase && knownPhase !== 'queued';
  return renderBadge(status, isRunning ? PHASE_LABELS[knownPhase] : undefined);
}

/** Renders untrusted `text` verbatim, except that Markdown code spans become `<code>` elements. */
export function renderProse(text: string): Html {
  const segments = text.split(/(?<!`)`([^`\n]+)`(?!`)/);
  const content = segments.map((segment, index) => (index % 2 === 1 ? html`<code>${segment}</code>` : segment));
  return html`<span class="prose">${content}</span>`;
}

export function renderParagraph(text: string): Html {
  return html`<p>${renderProse(text)}</p>`;
}

/** `tabindex` lets keyboard users scroll the block. */
export function renderPreformatted(text: string): Html {
  return html`<pre tabindex="0">${text}</pre>`;
}

/** Renders command output with ANSI escape sequences removed. */
export function renderOutput(text: string): Html {
  return renderPreformatted(stripControlCharacters(text).trimEnd() || '(no output)');
}

export function renderDetails(summary: Content, body: Content, { open } = { open: false }): Html {
  return html`<details ${open && 'open'}>
    <summary>${summary}</summary>
    <div class="stack">${body}</div>
  </details>`;
}

export function renderCard(body: Content): Html {
  return html`<div class="card padded stack">${body}</div>`;
}

export function renderSection(id: string, heading: Content, body: Content): Html {
  return html`<section id="${id}" class="stack">
    <h2>${heading}</h2>
    ${body}
  </section>`;
}

/** Omits the `pairs` whose value is falsy. */
export function renderDefinitionList(className: 'metadata' | 'definitions', pairs: Array<[string, Content]>): Html {
  const nonEmptyPairs = pairs.filter(([, value]) => value);
  return html`<dl class="${className}">
    ${nonEmptyPairs.map(
      ([term, value]) =>
        html`<div>
          <dt>${term}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

/** The last `numericColumnCount` columns are right-aligned. */
export function renderTable(name: string, headings: string[], rows: Content[][], numericColumnCount = 0): Html {
  const getCellClass = (columnIndex: number): string =>
    columnIndex >= headings.length - numericColumnCount ? 'numeric' : 'text';
  return html`<div class="card scroll" role="group" aria-label="${name}" tabindex="0">
    <table>
      <thead>
        <tr>
          ${headings.map((title, columnIndex) => html`<th scope="col" class="${getCellClass(columnIndex)}">${title}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (cells) =>
            html`<tr>
              ${cells.map((cell, columnIndex) => html`<td class="${getCellClass(columnIndex)}">${cell}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

export function renderNumberLink(repository: Repository, number: number): Html {
  const url = getForgeUrl(repository, number);
  return url ? html`<a href="${url}">#${number}</a>` : html`#${number}`;
}

export function renderPager({ number, pageCount }: Page<unknown>, getPageUrl: (page: number) => string): Content {
  const renderPageLink = (page: number, text: string): Content =>
    page !== number && page >= 1 && page <= pageCount && html`<a class="button" href="${getPageUrl(page)}">${text}</a>`;
  return (
    pageCount > 1 &&
    html`<p class="pager">
      ${renderPageLink(1, 'First')}${renderPageLink(number - 1, 'Previous')}<span>Page ${number} of ${pageCount}</span
      >${renderPageLink(number + 1, 'Next')}${renderPageLink(pageCount, 'Last')}
    </p>`
  );
}

export function renderEmptyState(text: Content): Html {
  return html`<p class="card empty-state">${text}</p>`;
}
