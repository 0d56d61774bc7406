import { type Finding, listFindings, type Verdict } from '../domain/verdict/verdict.ts';
import { renderCodeBlock, renderCodeSpan } from '../text/markdown/escape.ts';
import { joinParagraphs, omitEmpty, renderBullets } from '../text/paragraphs.ts';
import { truncateEnd, truncateStart } from '../text/truncate.ts';
import { formatLine, renderDetails } from './markdown.ts';

const MAX_OUTPUT_BYTES = 3_000;
const MAX_SCRIPT_BYTES = 4_000;
/** Four lists of this size plus the evidence fit within GitHub's size limit for a body. */
const MAX_LIST_BYTES = 11_000;

export interface SeverityFinding {
  severity: string;
  finding: Finding;
}

const SEVERITY_LABELS = [
  ['blockers', 'Blocker'],
  ['manual', 'To confirm'],
  ['warnings', 'Warning'],
  ['notes', 'Note'],
] as const;

/** Sorted by descending severity. */
export function listSeverityFindings(verdict: Verdict): SeverityFinding[] {
  return SEVERITY_LABELS.flatMap(([kind, severity]) =>
    listFindings(verdict, kind).map((finding) => ({ severity, finding })),
  );
}

function renderFindingLine({ what, path, line }: Finding): string {
  const location = path && renderCodeSpan(truncateEnd(line ? `${path}:${line}` : path, 300));
  return formatLine(what) + (location ? ` (${location})` : '');
}

export function renderOutputBlock(output: string): string {
  return renderCodeBlock(truncateStart(output, MAX_OUTPUT_BYTES));
}

export function renderFindingDetail({ why, expected, proof, repro, output }: Finding): string {
  return joinParagraphs(
    renderBullets(
      omitEmpty([
        why && `Why: ${formatLine(why)}`,
        expected && `Expected: ${formatLine(expected)}`,
        proof && formatLine(proof, 2_000),
      ]),
    ),
    renderDetails(
      repro ? 'Repro and its output' : 'Output',
      joinParagraphs(
        repro && renderCodeBlock(truncateEnd(repro.script, MAX_SCRIPT_BYTES), 'bash'),
        output && renderOutputBlock(output),
      ),
    ),
  );
}

export interface FindingListOptions {
  /** Returns true to list `finding` without its detail, for example because an inline comment has it. */
  omitsDetail?: (finding: Finding) => boolean;
  maxBytes?: number;
}

/** Spends `maxBytes` on the findings' titles first, and the remainder on their details. */
export function renderFindingList(
  findings: Finding[],
  { omitsDetail, maxBytes = MAX_LIST_BYTES }: FindingListOptions = {},
): string {
  let remainingBytes = maxBytes;
  const reserveBytes = (text: string): boolean => (remainingBytes -= Buffer.byteLength(text)) >= 0;
  const listed: Array<[Finding, string]> = [];
  for (const finding of findings) {
    const title = renderFindingLine(finding);
    if (!reserveBytes(`- ${title}\n`) && listed.length > 0) break;
    listed.push([finding, title]);
  }
  const items = listed.map(([finding, title]) => {
    const detail = omitsDetail?.(finding) || remainingBytes < 0 ? '' : indentDetail(renderFindingDetail(finding));
    return reserveBytes(detail) ? title + detail : title;
  });
  const omittedCount = findings.length - listed.length;
  return renderBullets(omitEmpty([...items, omittedCount > 0 && `… and ${omittedCount} more.`])).trimEnd();
}

/** Indents `detail` under a list item. A `<details>` element needs a blank line before and after it. */
function indentDetail(detail: string): string {
  if (detail === '') return '';
  return (
    (detail.startsWith('- ') ? '\n' : '\n\n') + detail.replace(/^(?=.)/gm, '  ') + (detail.endsWith('>') ? '\n' : '')
  );
}

export function renderFindingSection(heading: string, findings: Finding[], options?: FindingListOptions): string {
  return findings.length > 0 ? joinParagraphs(`### ${heading}`, renderFindingList(findings, options)) : '';
}
