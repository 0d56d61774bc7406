import {
  createWindowIndex,
  forEachTokenRun,
  forEachWindow,
  tokenizeText,
  type TokenList,
} from '../../text/fingerprints.ts';
import type { Change } from '../change.ts';

const REMOVED_PLACEHOLDER = '[code removed]';

/** Also matches a fence that opens in the middle of a line or is never closed, as models write both. */
const FENCED_CODE =
  /(?<!`)(`{3,})[^`\n]+\1`*|((?<!`)`{3,}|(?<=^[ \t>]{0,12})~{3,})[\w+#.-]*(?:[ \t][^`\n]*)?\r?\n[^]*?(?:^[ \t>]*\2[`~]*|(?<![`~])\2[`~]*$|(?![^]))/gm;

/** A copied fragment with at least this many non-whitespace characters is removed even if it has no operators. */
const LONG_FRAGMENT_LENGTH = 80;

/** Inclusive token indexes. */
type TokenRange = [from: number, to: number];

/**
 * Returns a function that removes fenced blocks, and distinctive lines or long fragments that `rejectedChange` added,
 * from feedback. Lines and fragments that also occur in `publicTexts` or in the change's removed lines are kept.
 */
export function createScrubber(rejectedChange: Change, publicTexts: string[]): (text: string) => string {
  const isAdded = createWindowIndex(rejectedChange.files.map(({ added }) => added.map(({ text }) => text).join('\n')));
  const isPublic = createWindowIndex([
    ...publicTexts,
    ...rejectedChange.files.map(({ removed }) => removed.join('\n')),
  ]);
  const lineIndex = indexDistinctiveLines(rejectedChange, publicTexts);

  return (feedback) => {
    const text = feedback.replace(FENCED_CODE, REMOVED_PLACEHOLDER);
    const tokens = tokenizeText(text);
    const windows: TokenRange[] = [];
    forEachWindow(tokens, (fingerprint, startIndex, endIndex) => {
      if (isAdded(fingerprint) && !isPublic(fingerprint)) windows.push([startIndex, endIndex]);
    });
    const quotedRanges = mergeRanges(windows).filter((range) => revealsCode(text.slice(...toOffsets(tokens, range))));
    forEachIndexedLine(tokens, lineIndex, (_fingerprint, range) => quotedRanges.push(range));
    return removeRanges(
      text,
      mergeRanges(quotedRanges).map((range) => toOffsets(tokens, range)),
    );
  };
}

/** The fingerprints of whole lines. */
interface LineIndex {
  fingerprints: Set<number>;
  /** Maps the fingerprint of a token pair to the token count of the longest line that starts with that pair. */
  maxTokenCounts: Map<number, number>;
}

function indexDistinctiveLines({ files }: Change, publicTexts: string[]): LineIndex {
  const fingerprints = new Set<number>();
  const maxTokenCounts = new Map<number, number>();
  const lineIndex: LineIndex = { fingerprints, maxTokenCounts };
  for (const { text } of files.flatMap(({ added }) => added)) {
    const line = normalizeLine(text);
    if (!isDistinctive(line)) continue;
    const tokens = tokenizeText(line);
    const tokenCount = tokens.hashes.length;
    forEachTokenRun(tokens, 0, (fingerprint, endIndex) => {
      if (endIndex === 1) maxTokenCounts.set(fingerprint, Math.max(tokenCount, maxTokenCounts.get(fingerprint) ?? 0));
      if (endIndex === tokenCount - 1) fingerprints.add(fingerprint);
      return true;
    });
  }
  for (const text of [...publicTexts, ...files.flatMap(({ removed }) => removed)]) {
    forEachIndexedLine(tokenizeText(text), lineIndex, (fingerprint) => fingerprints.delete(fingerprint));
  }
  return lineIndex;
}

function forEachIndexedLine(
  tokens: TokenList,
  lineIndex: LineIndex,
  visit: (fingerprint: number, range: TokenRange) => void,
): void {
  for (let startIndex = 0; startIndex < tokens.hashes.length; startIndex++) {
    let maxTokenCount = 2;
    forEachTokenRun(tokens, startIndex, (fingerprint, endIndex) => {
      if (endIndex === startIndex + 1) maxTokenCount = lineIndex.maxTokenCounts.get(fingerprint) ?? 0;
      else if (lineIndex.fingerprints.has(fingerprint)) visit(fingerprint, [startIndex, endIndex]);
      return endIndex - startIndex + 1 < maxTokenCount;
    });
  }
}

/** Strips comment markers and punctuation that quotes omit. Lines over 300 characters are matched only by windows. */
function normalizeLine(line: string): string {
  return line.length > 300 ? '' : line.replace(/^[\s/#*}>-]+|(?<![\s,;:{(.])[\s,;:{(.]+$/g, '');
}

function isDistinctive(line: string): boolean {
  const isNameOrLiteral = /^(?:[\w$./@-]*|"[^"]*"|'[^']*'|`[^`$]*`)$/.test(line);
  if (isNameOrLiteral) return false;
  const wordCount = line.match(/[\p{L}\p{N}_$]+/gu)?.length ?? 0;
  if (!/[^\p{L}\p{N}_$\s'"`]/u.test(line)) return wordCount >= 5;
  return wordCount >= 3 || (wordCount === 2 && line.replace(/\s/g, '').length >= 16);
}

/** False for paths, messages and expected values, which have few operators and which the next builder needs. */
function revealsCode(fragment: string): boolean {
  const operatorCount = fragment.match(/[()[\]<>+*&|?!%]/g)?.length ?? 0;
  return operatorCount >= 3 || fragment.includes('=') || fragment.replace(/\s/g, '').length >= LONG_FRAGMENT_LENGTH;
}

function mergeRanges(ranges: TokenRange[]): TokenRange[] {
  const result: TokenRange[] = [];
  for (const [startIndex, endIndex] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const lastRange = result.at(-1);
    if (lastRange && startIndex <= lastRange[1] + 1) lastRange[1] = Math.max(lastRange[1], endIndex);
    else result.push([startIndex, endIndex]);
  }
  return result;
}

function toOffsets({ starts, ends }: TokenList, [startIndex, endIndex]: TokenRange): [number, number] {
  return [starts[startIndex] ?? 0, ends[endIndex] ?? 0];
}

function removeRanges(text: string, ranges: Array<[number, number]>): string {
  let result = '';
  let position = 0;
  for (const [start, end] of ranges) {
    result += text.slice(position, start) + REMOVED_PLACEHOLDER;
    position = end;
  }
  return (result + text.slice(position))
    .replace(/\[code removed\]['"]?;/g, REMOVED_PLACEHOLDER)
    .replace(/`[^`\w\n]{0,8}\[code removed\][^`\w\n]{0,8}`/g, REMOVED_PLACEHOLDER);
}
