import { StringDecoder } from 'node:string_decoder';

/** The first line of a test failure in TAP, jest, vitest, ava, node:test, unittest, pytest, Go and Cargo. */
const FAILURE_PATTERN =
  /^[ \t]*(?:not ok\b(?!.*# TODO)|(?:--- )?FAIL(?:ED)?\b|[✖✘✕] |ERROR: test|---- .* stdout ----)/m;
const MAX_CHARACTERS = 1_500;

/** Captures the first test failure in a stream, because the tail of a runner's output often shows only passes. */
export class FailureExtractor {
  readonly #decoder = new StringDecoder();
  #partialLine = '';
  #text = '';

  /** Up to `MAX_CHARACTERS` of output, starting at the first failure. Empty if there was none. */
  get text(): string {
    return this.#text.slice(0, MAX_CHARACTERS);
  }

  write(bytes: Buffer): void {
    if (this.#text.length >= MAX_CHARACTERS) return;
    const chunk = this.#decoder.write(bytes);
    if (this.#text !== '') {
      this.#text += chunk;
      return;
    }
    const pendingText = this.#partialLine + chunk;
    const end = pendingText.lastIndexOf('\n') + 1;
    const start = pendingText.slice(0, end).search(FAILURE_PATTERN);
    if (start !== -1) this.#text = pendingText.slice(start);
    this.#partialLine = pendingText.slice(end, end + MAX_CHARACTERS);
  }
}
