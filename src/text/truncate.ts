import { normalizeLineEndings } from './characters.ts';
import { isCodeBlock, parseBlocks } from './markdown/blocks.ts';
import { parseSpans } from './markdown/spans.ts';

const ELLIPSIS = '…';
const ELLIPSIS_BYTES = Buffer.byteLength(ELLIPSIS);
const TRUNCATION_NOTICE = '_The rest was cut to fit._';
const LONG_LINE_LENGTH = 1000;

/** Keeps the start of `text`, in at most `maxBytes` of UTF-8 including the ellipsis. */
export function truncateEnd(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return maxBytes < ELLIPSIS_BYTES ? '' : sliceBytes(text, maxBytes - ELLIPSIS_BYTES) + ELLIPSIS;
}

/** Keeps the end of `text`, in at most `maxBytes` of UTF-8 including the ellipsis. */
export function truncateStart(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  if (maxBytes < ELLIPSIS_BYTES) return '';
  const bytes = Buffer.from(text.slice(-maxBytes));
  let start = bytes.length - (maxBytes - ELLIPSIS_BYTES);
  while (((bytes[start] ?? 0) & 0xc0) === 0x80) start += 1;
  return ELLIPSIS + bytes.toString('utf8', start);
}

/** Truncates `text` to `maxBytes`, closes any open fence, comment or `<details>`, and appends a notice. */
export function truncateMarkdown(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const source = normalizeLineEndings(text);
  let byteBudget = maxBytes - TRUNCATION_NOTICE.length - 2;
  while (byteBudget > 0) {
    const prefix = dropPartialLine(sliceBytes(source, byteBudget));
    const truncated = `${closeOpenBlocks(prefix)}\n\n${TRUNCATION_NOTICE}`;
    const byteCount = Buffer.byteLength(truncated);
    if (byteCount <= maxBytes) return truncated;
    byteBudget = Math.floor((Buffer.byteLength(prefix) * maxBytes) / byteCount);
  }
  return truncateEnd(TRUNCATION_NOTICE, maxBytes);
}

function sliceBytes(text: string, maxBytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** Drops the partial last line, or if it is long or the only one, any unclosed code span or tag, which would render. */
function dropPartialLine(text: string): string {
  const start = text.lastIndexOf('\n') + 1;
  if (start > 0 && text.length - start < LONG_LINE_LENGTH) return text.slice(0, start - 1);
  let end = start;
  for (const { kind, source } of parseSpans(text.slice(start))) {
    const openerOffset = kind === 'text' ? source.search(/`|<[!a-z/]/i) : -1;
    if (openerOffset >= 0) return text.slice(0, end + openerOffset);
    end += source.length;
  }
  return text;
}

function closeOpenBlocks(text: string): string {
  const blocks = parseBlocks(text);
  const tags = blocks
    .filter((block) => !isCodeBlock(block))
    .flatMap((block) => parseSpans(block.lines.join('\n')))
    .filter((span) => span.kind === 'tag');
  let depth = 0;
  for (const { source } of tags) {
    if (/^<details\b/i.test(source)) depth += 1;
    if (/^<\/details\b/i.test(source)) depth = Math.max(0, depth - 1);
  }
  const lastBlock = blocks.at(-1);
  const inComment = lastBlock?.kind === 'html' && text.lastIndexOf('<!--') > text.lastIndexOf('-->');
  const closingLine = inComment ? '-->' : lastBlock?.closingLine;
  return text + (closingLine ? `\n${closingLine}` : '') + '\n\n</details>'.repeat(depth);
}
