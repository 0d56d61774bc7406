import { normalizeLineEndings, stripControlCharacters } from '../characters.ts';
import { isCodeBlock, type MarkdownBlock, parseBlocks } from './blocks.ts';
import { type MarkdownSpan, parseSpans } from './spans.ts';

const POSSIBLE_HIDDEN_TEXT = /<|\]:|\]\(|&#|```|~~~/;
const DEFINITION =
  /[ \t]*\[((?:[^[\]\\]|\\.){1,999})\]:\s*(<[^<>\n]*>|\S+)(?:\s+(?:"[^"]*"|'[^']*'|\([^()]*\)))?[ \t]*(?:\n|$)/gy;
const FOOTNOTE = /^ {0,3}\[(\^[^\s[\]]+)\]:/;
const HIDDEN_IN_HTML = /<!--(?:-?>|[^]*?(?:--!?>|$))|<[!?][^>]*(?:>|$)|<\/?[a-z](?:"[^"<]*"|'[^'<]*'|[^<>"'])*>/gi;
const ATTRIBUTE = /\s+(?:([^\s"'=<>/]+)(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+))?)?/g;
const VISIBLE_ATTRIBUTE = /^(?:src|href|alt|width|height|open)$/i;

/**
 * Returns `markdown` without the parts that do not render: HTML comments, invisible characters, unused link
 * definitions and footnotes, titles, and the text after a fence's language.
 */
export function extractVisibleText(markdown: string): string {
  const source = normalizeLineEndings(markdown).replace(/^\ufeff/, '');
  if (!POSSIBLE_HIDDEN_TEXT.test(source)) return stripControlCharacters(source);

  const visibleBlocks = stripComments(parseBlocks(source));
  const usedLabels = findUsedLabels(visibleBlocks);
  const visibleLines = visibleBlocks.flatMap(({ definitions, text, footnote }) => {
    if (footnote !== undefined && !usedLabels.has(footnote)) return [];
    // CommonMark uses only the first definition of a label.
    const usedDefinitions = definitions.filter(({ label }) => usedLabels.delete(label)).map(({ line }) => line);
    return text === null ? usedDefinitions : [...usedDefinitions, text];
  });
  return stripControlCharacters(visibleLines.join('\n'));
}

/** CommonMark compares link labels case-insensitively, with whitespace collapsed. */
export function normalizeReferenceLabel(label: string): string {
  return label.trim().replace(/\s+/g, ' ').toLowerCase();
}

interface VisibleBlock {
  definitions: Array<{ label: string; line: string }>;
  /** Null if the block contains only link definitions. */
  text: string | null;
  footnote?: string;
  isCode?: boolean;
}

function stripComments(blocks: MarkdownBlock[]): VisibleBlock[] {
  const visibleBlocks: VisibleBlock[] = [];
  // An unclosed comment in an HTML block hides all following blocks until another HTML block closes it.
  let inComment = false;
  for (const block of blocks) {
    if (block.kind === 'html') {
      const html: string = (inComment ? '<!-- ' : '') + block.lines.join('\n');
      inComment = false;
      const text = html.replace(HIDDEN_IN_HTML, (source) => {
        inComment = source.startsWith('<!--') && !/--!?>$/.test(source);
        return /^<[!?]/.test(source) ? '' : stripHiddenAttributes(source);
      });
      visibleBlocks.push({ definitions: [], text: stripInvisibleEntities(text) });
    } else if (!inComment) {
      visibleBlocks.push(isCodeBlock(block) ? toVisibleCodeBlock(block) : toVisibleTextBlock(block));
    }
  }
  return visibleBlocks;
}

function toVisibleCodeBlock({ kind, lines: [firstLine = '', ...rest] }: MarkdownBlock): VisibleBlock {
  const openingLine = kind === 'fenced' ? firstLine.replace(/((?:`{3,}|~{3,})[ \t]*\S{0,40}).*/, '$1') : firstLine;
  return { definitions: [], text: [openingLine, ...rest].join('\n'), isCode: true };
}

function toVisibleTextBlock(block: MarkdownBlock): VisibleBlock {
  const content = block.content.join('\n');
  const footnote = FOOTNOTE.exec(content)?.[1]?.toLowerCase();
  const definitions: VisibleBlock['definitions'] = [];
  let consumedLineCount = 0;
  const matches = footnote === undefined ? content.matchAll(DEFINITION) : [];
  for (const [source, label = '', url] of matches) {
    definitions.push({ label: normalizeReferenceLabel(label), line: `[${label}]: ${url}` });
    consumedLineCount += source.trimEnd().split('\n').length;
  }
  const rest = block.lines.slice(consumedLineCount);
  const text = rest.length > 0 ? parseSpans(rest.join('\n')).map(stripHiddenSpan).join('') : null;
  return { definitions, text, footnote };
}

function findUsedLabels(visibleBlocks: VisibleBlock[]): Set<string> {
  const text = visibleBlocks.map((block) => (block.isCode ? '' : (block.text ?? ''))).join('\n');
  const references = text.matchAll(/\[(?!\^[^[\]]*\]:)([^[\]]+)\](?!\()/g);
  return new Set(Array.from(references, ([, label = '']) => normalizeReferenceLabel(label)));
}

function stripHiddenSpan({ kind, source }: MarkdownSpan): string {
  switch (kind) {
    case 'hidden':
      return '';
    case 'tag':
      return stripHiddenAttributes(source);
    case 'target':
      return source.replace(/^(\]\(\s*(?:<[^<>]*>|[^\s<]\S*))\s+["'(][^]*/, '$1)');
    case 'text':
      return stripInvisibleEntities(source);
    case 'code':
      return source;
  }
}

function stripHiddenAttributes(tag: string): string {
  return tag.replace(ATTRIBUTE, (attribute, name?: string) =>
    name === undefined || VISIBLE_ATTRIBUTE.test(name) ? attribute : '',
  );
}

function stripInvisibleEntities(text: string): string {
  return text.replace(/&#(x[\da-f]{1,6}|\d{1,7});/gi, (entity, digits: string) => {
    const codePoint = Number(`0${digits}`);
    return codePoint <= 0x10ffff && stripControlCharacters(String.fromCodePoint(codePoint)) === '' ? '' : entity;
  });
}
