/** Word and punctuation tokens. Whitespace, quotes, semicolons and backslashes are skipped: quoting alters them. */
export interface TokenList {
  hashes: number[];
  starts: number[];
  ends: number[];
}

const TOKEN = /[\p{L}\p{N}_$]+|[^\s'"`‘’“”;\\]/gu;
const WINDOW_TOKENS = 7;
const WINDOW_CHARACTERS = 24;

export function tokenizeText(text: string): TokenList {
  const tokens: TokenList = { hashes: [], starts: [], ends: [] };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    let hash = 0x811c9dc5;
    for (let offset = 0; offset < token.length; offset++) hash = Math.imul(hash ^ token.charCodeAt(offset), 0x01000193);
    tokens.hashes.push(hash);
    tokens.starts.push(index);
    tokens.ends.push(index + token.length);
  }
  return tokens;
}

/**
 * Calls `visit` with the 52-bit fingerprint of each token run that begins at `startIndex`, shortest first, until it
 * returns false. `endIndex` is inclusive, and `characterCount` is the total length of the run's tokens.
 */
export function forEachTokenRun(
  { hashes, starts, ends }: TokenList,
  startIndex: number,
  visit: (fingerprint: number, endIndex: number, characterCount: number) => boolean,
): void {
  let high = 1;
  let low = 2;
  let characterCount = 0;
  for (let endIndex = startIndex; endIndex < hashes.length; endIndex++) {
    const hash = hashes[endIndex] ?? 0;
    high = Math.imul(high ^ (high >>> 15) ^ hash, 0x85ebca6b);
    low = Math.imul((low ^ (low >>> 13)) + hash, 0xc2b2ae35);
    characterCount += (ends[endIndex] ?? 0) - (starts[endIndex] ?? 0);
    if (!visit((high >>> 12) * 2 ** 32 + (low >>> 0), endIndex, characterCount)) return;
  }
}

/** Calls `visit` for each window: the shortest run from a token that reaches `WINDOW_TOKENS` and `WINDOW_CHARACTERS`. */
export function forEachWindow(
  tokens: TokenList,
  visit: (fingerprint: number, startIndex: number, endIndex: number) => void,
): void {
  let startIndex = 0;
  const visitRun = (fingerprint: number, endIndex: number, characterCount: number): boolean => {
    if (endIndex - startIndex + 1 < WINDOW_TOKENS || characterCount < WINDOW_CHARACTERS) return true;
    visit(fingerprint, startIndex, endIndex);
    return false;
  };
  for (; startIndex < tokens.hashes.length; startIndex++) forEachTokenRun(tokens, startIndex, visitRun);
}

/** Returns a membership test for the window fingerprints of `texts`. A sorted array uses less memory than a Set. */
export function createWindowIndex(texts: string[]): (fingerprint: number) => boolean {
  const fingerprints: number[] = [];
  for (const text of texts) forEachWindow(tokenizeText(text), (fingerprint) => fingerprints.push(fingerprint));
  const sortedFingerprints = Float64Array.from(fingerprints).sort();
  fingerprints.length = 0;
  return (fingerprint) => {
    let low = 0;
    let high = sortedFingerprints.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sortedFingerprints[middle] ?? 0) < fingerprint) low = middle + 1;
      else high = middle;
    }
    return sortedFingerprints[low] === fingerprint;
  };
}
