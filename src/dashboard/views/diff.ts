import { truncateEnd } from '../../text/truncate.ts';
import type { DiffRow, FileRow } from '../diff-rows.ts';
import { type Content, html, type Html } from '../html.ts';
import { links } from '../links.ts';
import { selectPage } from '../paging.ts';
import { formatAttemptName, type IndexedAttempt } from './attempt.ts';
import { renderDetails, renderEmptyState, renderPager } from './components.ts';
import { formatInteger, formatQuantity } from './format.ts';
import { type Breadcrumb, getRunBreadcrumbs, renderLayout } from './layout.ts';

export const EXPIRED_NOTICE = 'The diff is older than RETENTION_DAYS, and is no longer kept.';

const ROWS_PER_PAGE = 1_500;
const MAX_LISTED_FILES = 500;
const MAX_LINE_BYTES = 2_000;

/** `rows` is null if retention has deleted the patches. */
export function renderDiffPage(
  indexedAttempt: IndexedAttempt,
  rows: DiffRow[] | null,
  requestedPage: string | undefined,
): Html {
  const { run, attempt, ordinal } = indexedAttempt;
  const breadcrumbs: Breadcrumb[] = [
    ...getRunBreadcrumbs(run),
    [formatAttemptName(indexedAttempt), links.attempt(run.id, ordinal)],
  ];
  const layoutOptions = { title: 'Diff', area: 'runs', breadcrumbs } as const;
  if (!rows) return renderLayout(layoutOptions, renderEmptyState(EXPIRED_NOTICE));
  if (rows.length === 0) return renderLayout(layoutOptions, renderEmptyState('Mulligan made no commit here.'));

  const page = selectPage(rows, ROWS_PER_PAGE, requestedPage);
  const getPageUrl = (pageNumber: number): string => links.diff(run.id, ordinal, pageNumber);
  const pager = renderPager(page, getPageUrl);
  const commitCount = attempt.commits?.length ?? 0;
  return renderLayout(
    { ...layoutOptions, aside: html`<a class="button" href="${links.patch(run.id, ordinal)}">Raw patch</a>` },
    [
      commitCount > 1 &&
        html`<p class="muted">${commitCount} commits, one after another, so a file may appear twice.</p>`,
      renderFileIndex(rows, getPageUrl, page.number),
      pager,
      renderDiffRows(page.items, { maxLineBytes: MAX_LINE_BYTES, offset: page.offset }),
      pager,
    ],
  );
}

function renderFileIndex(rows: DiffRow[], getPageUrl: (page: number) => string, pageNumber: number): Html {
  const files = rows.flatMap((row, index) => (row.kind === 'file' ? [{ ...row, index }] : []));
  const sumCounts = (field: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[field], 0);
  const entries = files.slice(0, MAX_LISTED_FILES).map(
    ({ index, ...file }) =>
      html`<li>
        <a href="${getPageUrl(Math.floor(index / ROWS_PER_PAGE) + 1)}#row-${index}">${file.path}</a>
        ${renderLineCounts(file)}
      </li>`,
  );
  const paths = new Set(files.map(({ path }) => path));
  return html`<div class="card padded">
    ${renderDetails(
      html`${formatQuantity(paths.size, 'file')}
      ${renderLineCounts({ added: sumCounts('added'), removed: sumCounts('removed') })}`,
      [
        html`<ol class="files">
          ${entries}
        </ol>`,
        files.length > MAX_LISTED_FILES &&
          html`<p class="muted">And ${formatInteger(files.length - MAX_LISTED_FILES)} more, on the later pages.</p>`,
      ],
      { open: pageNumber === 1 && files.length <= 20 },
    )}
  </div>`;
}

function renderLineCounts({ added, removed }: Pick<FileRow, 'added' | 'removed'>): Html {
  return html`<span class="line-counts"
    ><span class="success">+${formatInteger(added)}</span> <span class="danger">−${formatInteger(removed)}</span></span
  >`;
}

/** `offset` is the index of `rows[0]` in the full diff. If it is set, each file header gets a link anchor. */
export function renderDiffRows(
  rows: DiffRow[],
  { maxLineBytes, offset }: { maxLineBytes: number; offset?: number },
): Html {
  const [firstRow] = rows;
  const renderedRows = rows.map((row, index): Content => {
    if (row.kind === 'file') return renderFileHeader(row, row.notes, offset === undefined ? null : offset + index);
    // prettier-ignore
    return html`<div class="${row.kind}"><i>${row.line}</i><code>${truncateEnd(row.text, maxLineBytes)}</code></div>`;
  });
  return html`<div class="diff">
    ${firstRow && firstRow.kind !== 'file' && renderFileHeader(firstRow.file, ['continued'], null)}${renderedRows}
  </div>`;
}

function renderFileHeader({ path }: FileRow, notes: string[], index: number | null): Html {
  return html`<p ${index !== null && html`id="row-${index}"`}>
    <strong>${path}</strong> <span class="muted">${notes.join(', ')}</span>
  </p>`;
}
