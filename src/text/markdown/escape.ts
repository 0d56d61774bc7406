/**
 * Makes untrusted text safe to post on GitHub. Code is re-serialized and all other text is escaped, so the result is
 * safe even where GitHub would parse the input differently than `parseBlocks` and `parseSpans` do.
 */
import { stripControlCharacters } from '../characters.ts';
import { isCodeBlock, type MarkdownBlock, parseBlocks } from './blocks.ts';
import { getCodeContent, parseSpans } from './spans.ts';
import { neutralizeClosingKeywords, neutralizeMarkers, neutralizeMentions, neutralizeSkipCi } from './triggers.ts';

/** Fence languages that GitHub renders or applies instead of showing as code. */
const ACTIVE_LANGUAGE = /^(?:suggestion|mermaid|math|geojson|topojson|stl)/i;
const LINE_PREFIX = /^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*/;
const TRAILER = /^([ \t]*(?:[\w-]+-by|on-behalf-of|change-id|release-as|mulligan-[\w-]+))[ \t]*:/gim;
const SPECIAL_SYNTAX = /\\(?![a-z\d])|<https?:\/\/[^\s<>`|\\]+>|<(?! )|`|~(?=~~)|&(?=#?\w+;)|\||\](?=[(:])/gi;
/** Emphasis markers in text such as `__init__`, `HEAD~1` and `a*b*c`. Asterisks around whole words do not match. */
const EMPHASIS_MARKERS = /(?<![\p{L}\p{N}_])_+|~+|(?<=[^(*])\*+(?!\*|[.,:;!?)]{0,3}$)/gu;
const URL_PATTERN = /:\/\/|www\./i;

/** Escapes `text` but keeps paragraphs, lists, emphasis and code. The result must be placed on its own lines. */
export function escapeMarkdownProse(text: string): string {
  const parts: string[] = [];
  let paragraphs: string[] = [];
  const flushParagraphs = (): void => {
    if (paragraphs.length > 0)
      parts.push(escapeParagraphs(paragraphs, false).split('\n').map(escapeLineStart).join('\n'));
    paragraphs = [];
  };
  for (const block of parseBlocks(
    stripControlCharacters(text)
      .replace(/^\s*\n/, '')
      .trimEnd(),
  )) {
    if (isCodeBlock(block)) {
      flushParagraphs();
      parts.push(rewriteCodeBlock(block, parts.length > 0));
    } else {
      paragraphs.push(block.lines.map(convertHeadingToBold).join('\n'));
    }
  }
  flushParagraphs();
  return parts.join('\n');
}

/** Escapes `text` as one line for a sentence, list item or table cell. Not safe in raw HTML such as `<summary>`. */
export function escapeInlineMarkdown(text: string): string {
  const line = escapeParagraphs([stripControlCharacters(text).replace(/\s+/g, ' ').trim()], true);
  // Escape block syntax at the start. That includes `[label]`, which a following colon turns into a link definition.
  return line
    .replace(/^(?:>|\[(?=.*\]$)|\/|#(?=#*(?: |$))|[-+*](?= |$)|[-=*_](?=[-=*_ ]*$))/, '\\$&')
    .replace(/^(\d{1,9})([.)](?: |$))/, '$1\\$2');
}

export function renderCodeSpan(text: string): string {
  const content = stripControlCharacters(text).replaceAll('\n', ' ');
  // Inside backticks, `|` ends a table cell and `\|` shows its backslash outside a table, so use `<code>`.
  return content.includes('|') ? renderCodeElement(content) : wrapInBackticks(content);
}

export function renderCodeBlock(text: string, language = ''): string {
  const body = neutralizeMarkers(stripControlCharacters(text)).replace(/\n$/, '');
  const fence = '`'.repeat(Math.max(3, getLongestBacktickRun(body) + 1));
  const infoString = /^[\w+#.-]{1,30}$/.test(language) && !ACTIVE_LANGUAGE.test(language) ? language : '';
  return `${fence}${infoString}\n${body}\n${fence}`;
}

/** Neutralizes GitHub triggers and trailers in plain text: a commit message or a pull request title. */
export function sanitizeCommitText(text: string): string {
  const sanitizedText = neutralizeSkipCi(stripControlCharacters(text)).replace(TRAILER, '$1 -');
  return neutralizeMarkers(neutralizeMentions(neutralizeClosingKeywords(sanitizedText)));
}

function wrapInBackticks(content: string): string {
  const text = neutralizeMarkers(content);
  const delimiter = '`'.repeat(getLongestBacktickRun(text) + 1);
  const padding = /^[` ]|[` ]$/.test(text) && text.trim() ? ' ' : '';
  return `${delimiter}${padding}${text || ' '}${padding}${delimiter}`;
}

function getLongestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((maxLength, backticks) => Math.max(maxLength, backticks.length), 0);
}

function toEntity(character: string): string {
  return { '<': '&lt;', '&': '&amp;' }[character] ?? `&#${character.charCodeAt(0)};`;
}

/** If `mayIndent`, keeps up to three spaces of indentation: enough for a list item, and still a fence outside one. */
function rewriteCodeBlock({ kind, lines, content, closingLine }: MarkdownBlock, mayIndent: boolean): string {
  const dedent = (body: string[], indentPattern: RegExp): string =>
    body.map((line) => `${line.replace(indentPattern, '')}\n`).join('');
  if (kind === 'indented') return renderCodeBlock(dedent(content, /^(?: {4}| {0,3}\t)/));
  const [openingLine = '', ...body] = content;
  if (closingLine === null) body.pop();
  const indentPattern = new RegExp(`^ {0,${openingLine.search(/[^ ]/)}}`);
  const language = /[`~]+\s*(\S*)/.exec(openingLine)?.[1];
  const block = renderCodeBlock(dedent(body, indentPattern), language);
  const indent = mayIndent && lines[0]?.match(/^ {0,3}/)?.[0];
  return indent ? block.replace(/^(?=.)/gm, indent) : block;
}

function convertHeadingToBold(line: string): string {
  const title = /^ {0,3}#{1,6}[ \t]+(\S.*)/.exec(line)?.[1];
  return title === undefined ? line : `**${title.trimEnd()}**`;
}

function escapeLineStart(line: string): string {
  const trimmedLine = line.trimEnd();
  const prefix = LINE_PREFIX.exec(trimmedLine)?.[0] ?? '';
  const rest = trimmedLine.slice(prefix.length);
  if (/^-{3,}$/.test(rest)) return `${prefix}***`;
  return /^(?:#+(?:\s|$)|=+$|-+$|\/)/.test(rest) ? `${prefix}\\${rest}` : trimmedLine;
}

function escapeParagraphs(paragraphs: string[], inCell: boolean): string {
  const mayBeTable = inCell || paragraphs.some((text) => /^[ \t>]*[|:-][ \t|:-]*$/m.test(text));
  const parts: string[] = [];
  let text = '';
  for (const [index, paragraph] of paragraphs.entries()) {
    if (index > 0) text += '\n';
    for (const span of parseSpans(paragraph)) {
      if (span.kind !== 'code') {
        text += span.source;
        continue;
      }
      const content = getCodeContent(span);
      // Without a space, a preceding bare URL would absorb the opening backtick, and adjacent spans would merge.
      const needsSpace = text === '' ? parts.length > 0 : URL_PATTERN.test(getLastWord(text));
      parts.push(escapeText(text, inCell), needsSpace ? ' ' : '');
      // Link definitions (`[label]: url`) are parsed before code spans, so a span must not contain `]:`.
      const needsHtml = (mayBeTable && content.includes('|')) || content.includes(']:');
      parts.push(needsHtml ? renderCodeElement(content) : wrapInBackticks(content));
      text = '';
    }
  }
  return parts.join('') + escapeText(text, inCell);
}

function renderCodeElement(text: string): string {
  return `<code>${text.replace(/[|&<>`*_~[\]\\$@#]|:(?=\/)|(?<=www)\./gi, toEntity)}</code>`;
}

function getLastWord(text: string): string {
  return text.slice(Math.max(text.lastIndexOf(' '), text.lastIndexOf('\n')) + 1);
}

/** Escapes `<` and backticks as entities, because a preceding bare URL would absorb a backslash. */
function escapeText(text: string, inCell: boolean): string {
  const escaped = neutralizeClosingKeywords(neutralizeSkipCi(text)).replace(
    SPECIAL_SYNTAX,
    (match, offset: number, source: string) => {
      if (match === '\\') return '\\\\';
      if (match === '|') return inCell ? '\\|' : match;
      if (match === ']') return /^\(https?:/.test(source.slice(offset + 1, offset + 8)) ? '] ' : ']\\';
      return match.length > 1 ? match.replaceAll('@', '%40').replaceAll(']', '%5D') : toEntity(match);
    },
  );
  return neutralizeMentions(escaped.replace(/\S+/g, escapeEmphasis));
}

function escapeEmphasis(word: string): string {
  return URL_PATTERN.test(word)
    ? word
    : word.replace(EMPHASIS_MARKERS, (delimiters) => delimiters.replace(/./g, '\\$&'));
}
