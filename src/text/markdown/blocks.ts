import { HTML_TAG } from './spans.ts';

/**
 * Consecutive lines that form one CommonMark block. `parseBlocks` and `parseSpans` replace a full parser because the
 * input is untrusted, and mdast takes quadratic time on brackets and emphasis.
 */
export interface MarkdownBlock {
  kind: 'text' | 'html' | 'fenced' | 'indented' | 'blank';
  /** The source lines. Joining the lines of all blocks reproduces the document. */
  lines: string[];
  /** `lines` without the markers and indentation of enclosing block quotes and lists. */
  content: string[];
  /** For a fenced block that was never closed, the line that would close it. */
  closingLine: string | null;
}

/** `>` for a block quote, or the indentation width of a list item's content. */
type Container = '>' | number;

const MAX_DEPTH = 24;
const QUOTE = /^ {0,3}> ?/;
const LIST_ITEM = /^ {0,3}(?:[-+*]|\d{1,9}[.)])(?: {1,4}(?! )| |$)/;
const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^ {0,3}#{1,6}(?:[ \t]|$)/;
const THEMATIC_BREAK = /^ {0,3}([-*_]) *(?:\1 *){2,}$/;
const SETEXT_UNDERLINE = /^ {0,3}(?:=+|-+) *$/;
/** List items that cannot interrupt a paragraph: empty ones, and ordered ones that do not start at 1. */
const NON_INTERRUPTING_ITEM = /^ {0,3}(?:(?:[-+*]|\d+[.)]) *$|(?!0*1[.)])\d+[.)])/;
const BLANK = /^[ \t]*$/;
const STANDALONE_TAG = new RegExp(`^ {0,3}${HTML_TAG.source} *$`, 'i');
const HTML_BLOCKS: Array<{ start: RegExp; end: RegExp }> = [
  { start: /^ {0,3}<!--/, end: /-->/ },
  { start: /^ {0,3}<\?/, end: /\?>/ },
  { start: /^ {0,3}<!\[CDATA\[/, end: /\]\]>/ },
  { start: /^ {0,3}<![a-z]/i, end: />/ },
  { start: /^ {0,3}<(?:pre|script|style|textarea)(?:[\s>]|$)/i, end: /<\/(?:pre|script|style|textarea)>/i },
  {
    start:
      /^ {0,3}<\/?(?:address|article|aside|blockquote|body|caption|center|col|colgroup|d[dlt]|details|dialog|dir|div|fieldset|figcaption|figure|footer|form|h[1-6r]|head|header|html|iframe|legend|li|link|main|menu|nav|[ou]l|option|p|section|summary|table|tbody|t[dhr]|tfoot|thead|title)(?:[\s>]|\/>|$)/i,
    end: BLANK,
  },
];

/** `markdown` must have LF line endings. */
export function parseBlocks(markdown: string): MarkdownBlock[] {
  const blocks: MarkdownBlock[] = [];
  let containers: Container[] = [];
  let endPattern: RegExp | null = null;
  let inParagraph = false;

  for (const line of markdown.split('\n')) {
    const lastBlock = blocks.at(-1);
    const expanded = expandTabs(line);
    const continuation = matchContainers(containers, expanded);
    // Code keeps its tabs, unless one of them was part of a container's indentation.
    const getContent = (rest: string): string => {
      const prefixLength = expanded.length - rest.length;
      return line.slice(0, prefixLength).includes('\t') ? rest : line.slice(prefixLength);
    };
    const continuesAllContainers = continuation.depth === containers.length;
    if (lastBlock && endPattern && continuesAllContainers) {
      appendLine(lastBlock, line, getContent(continuation.rest));
      if (endPattern.test(continuation.rest)) endPattern = lastBlock.closingLine = null;
      continue;
    }

    const interruptsParagraph: boolean = inParagraph && continuesAllContainers;
    const maxDepth =
      interruptsParagraph && NON_INTERRUPTING_ITEM.test(continuation.rest) ? 0 : MAX_DEPTH - continuation.depth;
    const { opened, rest } = openContainers(continuation.rest, maxDepth);
    const mayContinue: boolean = inParagraph && opened.length === 0;
    const leaf = parseLeaf(rest, mayContinue, continuesAllContainers);
    const isUnderline: boolean = interruptsParagraph && SETEXT_UNDERLINE.test(continuation.rest);
    const isProse: boolean = leaf.kind === 'text' && !isUnderline && !HEADING.test(rest) && !THEMATIC_BREAK.test(rest);
    const joinsParagraph = mayContinue && isProse;
    const joinsCode =
      leaf.kind === 'indented' && lastBlock?.kind === 'indented' && continuesAllContainers && !opened.length;
    if (!joinsParagraph) containers = [...containers.slice(0, continuation.depth), ...opened];
    if (lastBlock && (joinsParagraph || joinsCode)) {
      appendLine(lastBlock, line, getContent(rest));
    } else {
      const closingLine = leaf.fence ? containers.map(getContainerPrefix).join('') + leaf.fence : null;
      blocks.push({ kind: leaf.kind, lines: [line], content: [getContent(rest)], closingLine });
    }
    endPattern = leaf.end ?? null;
    inParagraph = isProse;
  }
  return blocks;
}

export function isCodeBlock(block: MarkdownBlock): boolean {
  return block.kind === 'fenced' || block.kind === 'indented';
}

function appendLine(block: MarkdownBlock, line: string, content: string): void {
  block.lines.push(line);
  block.content.push(content);
}

function getContainerPrefix(container: Container): string {
  return container === '>' ? '> ' : ' '.repeat(container);
}

function expandTabs(line: string): string {
  let addedWidth = 0;
  return line.replaceAll('\t', (_tab, offset: number) => {
    const width = 4 - ((offset + addedWidth) % 4);
    addedWidth += width - 1;
    return ' '.repeat(width);
  });
}

function matchContainers(containers: Container[], line: string): { depth: number; rest: string } {
  let rest = line;
  let depth = 0;
  for (const container of containers) {
    if (container === '>') {
      if (!QUOTE.test(rest)) break;
      rest = rest.replace(QUOTE, '');
    } else {
      if (!BLANK.test(rest.slice(0, container))) break;
      rest = rest.slice(container);
    }
    depth += 1;
  }
  return { depth, rest };
}

function openContainers(line: string, maxDepth: number): { opened: Container[]; rest: string } {
  const opened: Container[] = [];
  let rest = line;
  while (opened.length < maxDepth && !THEMATIC_BREAK.test(rest)) {
    const marker = (QUOTE.exec(rest) ?? LIST_ITEM.exec(rest))?.[0];
    if (marker === undefined) break;
    opened.push(marker.includes('>') ? '>' : Math.max(marker.length, marker.trimEnd().length + 1));
    rest = rest.slice(marker.length);
  }
  return { opened, rest };
}

function parseLeaf(
  line: string,
  inParagraph: boolean,
  isSameContainer: boolean,
): { kind: MarkdownBlock['kind']; end?: RegExp; fence?: string } {
  if (BLANK.test(line)) return { kind: 'blank' };
  if (line.startsWith('    ')) return { kind: inParagraph ? 'text' : 'indented' };
  const fence = FENCE.exec(line)?.[1];
  if (fence) return { kind: 'fenced', fence, end: new RegExp(`^ {0,3}${fence[0]}{${fence.length},}[ \\t]*$`) };
  const html = HTML_BLOCKS.find(({ start }) => start.test(line));
  if (html) return html.end.test(line) ? { kind: 'html' } : { kind: 'html', end: html.end };
  return !(inParagraph && isSameContainer) && STANDALONE_TAG.test(line)
    ? { kind: 'html', end: BLANK }
    : { kind: 'text' };
}
