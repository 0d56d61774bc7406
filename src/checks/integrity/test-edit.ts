import { suppressesTests } from './suppression.ts';

/** An edit to the head tree that restores the base state of `path`. */
export type RestoreEdit = { path: string; to: 'base' | 'absent' } | { path: string; to: 'text'; text: string };

/** `added_only` means that the edit cannot have weakened an existing test or check. */
export type EditKind = 'changed' | 'added_only';

/** One file's edit to existing tests or check definitions, and the operations that revert it. */
export interface TestEdit {
  path: string;
  kind: 'test' | 'definition';
  edit: EditKind;
  restores: RestoreEdit[];
}

export interface FileVersionReader {
  readBase(path: string): Promise<string | null>;
  readHead(path: string): Promise<string | null>;
}

const SNAPSHOT_PATH = /snap|golden|expect|baseline|\.(?:out|stdout|stderr|approved\.\w+)$/i;
const SNAPSHOT_ENTRY = /^(?=exports\[)/m;
/** Matches files that are named as tests, which other tests do not use as helpers or data. */
export const TEST_CODE = /(?:[._](?:test|spec)\.\w+|(?:^|\/)test_\w+\.py)$/;
const IMPORT_LINE = /^(?:import\b|from \S+ import\b|\s*use\b|(?:const|let|var) .*\brequire\()/;
/** Captures a Python test or Make target name. In both, a second definition silently replaces the first. */
const DEFINITION_LINE = /^\s*(?:def|class) (test\w*)|^([\w-]+)\s*(?::(?![:+?])|=)/i;

/** Returns `added_only` if `head` keeps every line of `base` and adds none that suppresses a test. */
export function classifyEdit(path: string, base: string, head: string): EditKind {
  const isAdditive = isSnapshot(path, base) ? preservesEntries(base, head) : onlyAddsLines(base, head);
  return isAdditive ? 'added_only' : 'changed';
}

function isSnapshot(path: string, text: string): boolean {
  return SNAPSHOT_ENTRY.test(text) || (SNAPSHOT_PATH.test(path) && !TEST_CODE.test(path));
}

/** A line added inside a snapshot entry changes the expected value, so only new entries count as additions. */
function preservesEntries(base: string, head: string): boolean {
  const splitEntries = (text: string): string[] => text.split(SNAPSHOT_ENTRY).map((entry) => entry.trim());
  const headEntries = new Set(splitEntries(head));
  return splitEntries(base).every((entry) => headEntries.has(entry));
}

function onlyAddsLines(base: string, head: string): boolean {
  const baseLines = splitNonBlankLines(base);
  const insertions: string[][] = [[]];
  let matchedCount = 0;
  for (const line of splitNonBlankLines(head)) {
    const expected = baseLines[matchedCount];
    if (expected !== undefined && preservesLine(expected, line)) {
      matchedCount += 1;
      insertions.push([]);
    } else {
      insertions.at(-1)?.push(line);
    }
  }
  if (matchedCount < baseLines.length) return false;
  const definedNames = new Set(baseLines.map(findDefinedName));
  const isRedefinition = (line: string): boolean =>
    findDefinedName(line) !== null && definedNames.has(findDefinedName(line));
  return !insertions.some(
    (insertedLines) =>
      insertedLines.length > 0 && (suppressesTests(insertedLines) || insertedLines.some(isRedefinition)),
  );
}

function splitNonBlankLines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean);
}

/** Allows a trailing comma or extra imported names in `headLine`, which adding a test case often requires. */
function preservesLine(baseLine: string, headLine: string): boolean {
  if (headLine === baseLine || headLine === `${baseLine},`) return true;
  if (!IMPORT_LINE.test(baseLine) || !IMPORT_LINE.test(headLine)) return false;
  const splitWords = (line: string): string[] => line.split(/[\s,;{}()]+/).filter(Boolean);
  const headWords = new Set(splitWords(headLine));
  return splitWords(baseLine).every((token) => headWords.has(token)) && !/\bas\b|;\s*\S/.test(headLine);
}

function findDefinedName(line: string): string | null {
  const [, testName, target] = DEFINITION_LINE.exec(line) ?? [];
  return testName ?? target ?? null;
}
