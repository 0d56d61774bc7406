import { type Document, isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { normalizeLabel } from '../../domain/command/label.ts';
import { normalizeLineEndings } from '../../text/characters.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { coerceDocument } from './coercion.ts';
import { findDirectiveIssues, getDeclaredDirectives } from './inheritance.ts';
import { type ConfigIssue, toConfigIssues } from './issues.ts';
import { Config } from './schema.ts';
import { findDepthError, findNoBreakSpaceError, findSyntaxError, type SourceError } from './syntax.ts';

export interface ConfigFile {
  path: string;
  text: string;
}

export type ParsedConfig = { kind: 'valid'; config: Config } | { kind: 'invalid'; problems: string[] };

const MAX_KILOBYTES = 64;
const MAX_PROBLEMS = 20;

/** Parses `files`, the entries of `CONFIG_PATHS` that exist. Each problem is a plain-text sentence. */
export function parseConfig(files: ConfigFile[]): ParsedConfig {
  const [file, duplicate] = files;
  if (!file) return { kind: 'valid', config: Config.parse({}) };
  if (duplicate) return createInvalidResult(`Both ${file.path} and ${duplicate.path} exist; keep one of them.`);
  if (Buffer.byteLength(file.text) > MAX_KILOBYTES * 1024) {
    return createInvalidResult(`${file.path} is larger than ${MAX_KILOBYTES} KB; shorten it.`);
  }
  if (/[\0\ufffd]/.test(file.text)) return createInvalidResult(`${file.path} is not UTF-8 text; save it as UTF-8.`);

  const text = normalizeLineEndings(file.text).replace(/^\ufeff/, '');
  const outcome = parseText(text);
  if (!Array.isArray(outcome)) return { kind: 'valid', config: outcome };
  const problems = outcome
    .toSorted((a, b) => a.offset - b.offset)
    .map(({ offset, message }) => `${file.path} line ${text.slice(0, offset).split('\n').length}: ${message}`);
  return createInvalidResult(...problems);
}

/** True if `label` is a built-in label or the value of a `label` key in `files`, which may be invalid YAML. */
export function mentionsLabel(files: ConfigFile[], label: string): boolean {
  const labels = [...getDeclaredDirectives(Config.parse({})).keys()];
  for (const file of files) {
    const text = file.text.replace(/\b(labels?:)\u00a0?/gi, '$1 ');
    // An unclosed quote hides the rest of the document from the parser, so lines are also parsed separately.
    const sources = [text, ...text.split(/[\r\n]/).filter((line) => /label/i.test(line))];
    for (const source of sources) {
      if (source.length > MAX_KILOBYTES * 1024 || findDepthError(source)) continue;
      visit(parseDocument(source, { schema: 'failsafe', prettyErrors: false, uniqueKeys: false }), {
        Pair(_key, { key, value }) {
          if (!isScalar(key) || !/\blabels?$/i.test(String(key.value))) return;
          const nodes = isSeq(value) ? value.items : [value];
          labels.push(...nodes.filter(isScalar).map((node) => String(node.value)));
        },
      });
    }
  }
  return labels.map(normalizeLabel).includes(normalizeLabel(label));
}

function createInvalidResult(...problems: string[]): ParsedConfig {
  return { kind: 'invalid', problems };
}

function parseText(text: string): Config | SourceError[] {
  const textError = findDepthError(text) ?? findNoBreakSpaceError(text);
  if (textError) return [textError];
  const document = parseDocument(text, { merge: true, prettyErrors: false, logLevel: 'error' });
  const syntaxError = findSyntaxError(document, text);
  if (syntaxError) return [syntaxError];
  let values: unknown;
  try {
    values = coerceDocument(document);
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    return [
      { offset: Math.max(0, text.search(/<<|[ [,]\*\w/)), message: `its anchors cannot be expanded (${cause}).` },
    ];
  }
  const parsed = Config.safeParse(values, { reportInput: true });
  const issues = parsed.success
    ? findDirectiveIssues(parsed.data)
    : parsed.error.issues.flatMap((issue) => toConfigIssues(issue));
  return parsed.success && issues.length === 0
    ? parsed.data
    : issues.slice(0, MAX_PROBLEMS).map((issue) => locateIssue(document, issue));
}

/** Returns the issue at the offset of its key, or of the nearest ancestor key that is present in `document`. */
function locateIssue(document: Document.Parsed, { path, message }: ConfigIssue): SourceError {
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;
  for (const segment of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === segment) : undefined;
    node = isSeq(node) ? node.items[Number(segment)] : pair?.value;
    const keyNode = pair?.key ?? node;
    if (isNode(keyNode)) offset = keyNode.range?.[0] ?? offset;
  }
  const key = path.filter((segment) => typeof segment === 'string').join('.') || 'the file';
  const keyDescription = typeof path.at(-1) === 'number' ? `an item of ${key}` : key;
  return { offset, message: `${truncateEnd(keyDescription.replace(/\s+/g, ' '), 160)} ${message}` };
}
