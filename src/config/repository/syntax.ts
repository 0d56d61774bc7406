import { type Document, isAlias, Lexer, Parser, visit } from 'yaml';
import { truncateEnd } from '../../text/truncate.ts';

const MAX_DEPTH = 32;

/** An error at a character offset in the configuration file. */
export interface SourceError {
  offset: number;
  message: string;
}

/** Call this before `parseDocument`, which recurses: a stack overflow there can abort the process. */
export function findDepthError(text: string): SourceError | null {
  const parser = new Parser();
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    if (parser.stack.length > MAX_DEPTH) {
      return { offset: parser.offset, message: `this is nested more than ${MAX_DEPTH} levels deep.` };
    }
  }
  return null;
}

/** Finds U+00A0 where YAML requires a space. It is common in text copied from a web page, and looks identical. */
export function findNoBreakSpaceError(text: string): SourceError | null {
  const offset = text.search(/^ *(?:-|[\w"'-]+:)?\u00a0/m);
  return offset < 0 ? null : { offset, message: 'this line has a non-breaking space; type a plain one.' };
}

/** Returns only the first error, because one syntax error causes spurious errors on the following lines. */
export function findSyntaxError(document: Document.Parsed, text: string): SourceError | null {
  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (!error) return findUnknownAlias(document);
  const [offset] = error.pos;
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1)[0] ?? '';
  if (line.startsWith('```')) return { offset, message: 'this is a Markdown fence; remove both ``` lines.' };
  const excerpt = truncateEnd(/^[^\n:]*/.exec(text.slice(offset))?.[0].trim() ?? '', 60);
  const messages: Record<string, string> = {
    TAB_AS_INDENT: 'this line is indented with a tab; YAML takes only spaces.',
    DUPLICATE_KEY: `${excerpt} is set twice; keep one.`,
    MULTIPLE_DOCS: 'a second YAML document starts here; remove the --- line.',
    TAG_RESOLVE_FAILED: `${excerpt} starts with !, so it needs quotes.`,
    BLOCK_AS_IMPLICIT_KEY: 'check the indentation here, and put quotes around a value that holds ": ".',
  };
  return { offset, message: messages[error.code] ?? `this is not valid YAML (${truncateEnd(error.message, 200)}).` };
}

function findUnknownAlias(document: Document): SourceError | null {
  const anchors = new Set<string | undefined>();
  let sourceError: SourceError | null = null;
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) {
        const message = `*${truncateEnd(node.source, 60)} names no anchor; if it is a glob, put quotes around it.`;
        sourceError ??= { offset: node.range?.[0] ?? 0, message };
      }
    },
  });
  return sourceError;
}
