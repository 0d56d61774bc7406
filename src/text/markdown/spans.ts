export interface MarkdownSpan {
  /** `hidden` is an HTML comment, declaration, CDATA or processing instruction; `target` is a link's `](url "title")`. */
  kind: 'text' | 'code' | 'hidden' | 'tag' | 'target';
  source: string;
}

export const HTML_TAG = /<\/?[a-z][a-z\d-]*(?:\s+[a-z_:][\w.:-]*(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>`]+))?)*\s*\/?>/i;
const AUTOLINK = /<[a-z][a-z\d+.-]{1,31}:[^\s<>]*>/;
const TAG = new RegExp(`${HTML_TAG.source}|${AUTOLINK.source}`, 'iy');
const LINK_TARGET = /\]\(\s*(?:<[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))+)(?:\s+(?:"[^"]*"|'[^']*'|\([^()]*\)))?\s*\)/y;
const CLOSING_DELIMITERS: Record<string, string> = { '<!--': '-->', '<?': '?>', '<![CDATA[': ']]>', '<!': '>' };
const CELL_BOUNDARY = /(\n|(?<!\\)\|)/;
const TABLE_DELIMITER_ROW = /^[ \t>|:]*-[ \t|:-]*$/m;

/** Splits one block's `text` into spans. Concatenating their sources reproduces `text`. */
export function parseSpans(text: string): MarkdownSpan[] {
  const spans = scanSpans(text);
  if (!text.includes('|') || !TABLE_DELIMITER_ROW.test(text)) return spans;

  // A span cannot cross table cells, so rescan each cell. `text` may not be a real table, so hidden spans are kept.
  const runs: MarkdownSpan[] = [];
  for (const { kind, source } of spans) {
    const lastSpan = runs.at(-1);
    if (kind !== 'hidden' && lastSpan?.kind === 'text') lastSpan.source += source;
    else runs.push({ kind: kind === 'hidden' ? kind : 'text', source });
  }
  return runs.flatMap((run) => (run.kind === 'hidden' ? run : run.source.split(CELL_BOUNDARY).flatMap(scanSpans)));
}

/** The rendered text of a code span, without its backticks and padding. */
export function getCodeContent(span: MarkdownSpan): string {
  const backtickCount = span.source.search(/[^`]/);
  const content = span.source.slice(backtickCount, -backtickCount).replaceAll('\n', ' ');
  return content.startsWith(' ') && content.endsWith(' ') && content.trim() ? content.slice(1, -1) : content;
}

function scanSpans(text: string): MarkdownSpan[] {
  const spans: MarkdownSpan[] = [];
  const openerPattern = /\\[^]|`+|<!--|<\?|<!\[CDATA\[|<!(?=[A-Za-z])|<|\[|\]/g;
  const findCodeEnd = createCodeEndFinder(text);
  const missingDelimiters = new Set<string>();
  let bracketDepth = 0;
  let position = 0;

  const findHiddenEnd = (delimiter: string, startOffset: number): number | null => {
    const offset = missingDelimiters.has(delimiter) ? -1 : text.indexOf(delimiter, startOffset);
    if (offset < 0) missingDelimiters.add(delimiter);
    return offset < 0 ? null : offset + delimiter.length;
  };
  const findMatchEnd = (pattern: RegExp, startOffset: number): number | null => {
    pattern.lastIndex = startOffset;
    return pattern.test(text) ? pattern.lastIndex : null;
  };
  const matchSpan = (token: string, offset: number): [MarkdownSpan['kind'], number | null] => {
    const delimiter = CLOSING_DELIMITERS[token];
    if (delimiter) return ['hidden', findHiddenEnd(delimiter, offset + 2)];
    if (token.startsWith('`')) return ['code', findCodeEnd(token.length, offset)];
    if (token === '<') return ['tag', findMatchEnd(TAG, offset)];
    if (token === '[') bracketDepth += 1;
    if (token !== ']' || bracketDepth === 0) return ['text', null];
    bracketDepth -= 1;
    return ['target', findMatchEnd(LINK_TARGET, offset)];
  };

  for (let match = openerPattern.exec(text); match; match = openerPattern.exec(text)) {
    const [kind, end] = matchSpan(match[0], match.index);
    if (end === null) continue;
    if (match.index > position) spans.push({ kind: 'text', source: text.slice(position, match.index) });
    spans.push({ kind, source: text.slice(match.index, end) });
    position = openerPattern.lastIndex = end;
  }
  if (position < text.length) spans.push({ kind: 'text', source: text.slice(position) });
  return spans;
}

/** Returns a function that finds the end of the next run of `length` backticks. `start` must increase between calls. */
function createCodeEndFinder(text: string): (length: number, start: number) => number | null {
  const offsetsByLength: Record<number, number[]> = {};
  for (const run of [...text.matchAll(/`+/g)].reverse()) (offsetsByLength[run[0].length] ??= []).push(run.index);
  return (length, start) => {
    const offsets = offsetsByLength[length] ?? [];
    while ((offsets.at(-1) ?? Infinity) <= start) offsets.pop();
    const nextOffset = offsets.at(-1);
    return nextOffset === undefined ? null : nextOffset + length;
  };
}
