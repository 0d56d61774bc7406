import type { FileChange } from '../change.ts';

type QuoteLocation = { quote: string; line: number };
export type QuoteLocator = (location: QuoteLocation) => Partial<QuoteLocation>;

function stripWhitespace(text: string): string {
  return text.replace(/\s+/g, '');
}

/**
 * Returns a function that finds a quote, ignoring whitespace. A match in `text` (the file's new content) gives the
 * quote and the nearest matching line; a match in `file.removed` gives only the quote; no match gives `{}`.
 */
export function createQuoteLocator(text: string | null, file: FileChange | undefined): QuoteLocator {
  const lines = text?.split('\n').map(stripWhitespace) ?? [];
  const content = lines.join('');
  const removedText = stripWhitespace(file?.removed.join('') ?? '');
  let length = 0;
  const lineEnds = lines.map((line) => (length += line.length));

  function getLineNumber(offset: number): number {
    let [low, high] = [0, lineEnds.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((lineEnds[middle] ?? 0) > offset) high = middle;
      else low = middle + 1;
    }
    return low + 1;
  }

  return ({ quote, line }) => {
    const needle = stripWhitespace(quote);
    if (needle === '') return Number.isInteger(line) && line >= 1 && line <= lines.length ? { line } : {};
    const startOffset = lineEnds[Math.min(Math.trunc(line), lines.length) - 2] ?? 0;
    const getDistance = (lineNumber: number): number => Math.abs(lineNumber - line);
    const [nearestLine] = [content.indexOf(needle, startOffset), content.lastIndexOf(needle, startOffset - 1)]
      .filter((offset) => offset !== -1)
      .map(getLineNumber)
      .sort((a, b) => getDistance(a) - getDistance(b));
    if (nearestLine !== undefined) return { quote, line: nearestLine };
    return removedText.includes(needle) ? { quote } : {};
  };
}

/** True if `line` is in a hunk of `file`. GitHub rejects a whole review if one inline comment is outside the diff. */
export function isInDiff(file: FileChange | undefined, line: number): boolean {
  return file?.hunks.some(({ from, to }) => line >= from && line <= to) ?? false;
}
