import fs from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { FailureExtractor } from './failure-extractor.ts';
import { MIB } from './limits.ts';

/** Output longer than `maxBytes` is reduced to its first `headBytes` and last `tailBytes`. */
export interface OutputLimits {
  maxBytes: number;
  headBytes: number;
  tailBytes: number;
}

type LogFile = { hostPath: string; sandboxPath: string };

export const SHELL_OUTPUT_LIMITS: OutputLimits = { maxBytes: 16 * 1024, headBytes: 1536, tailBytes: 3 * 1024 };
export const EXEC_OUTPUT_LIMITS: OutputLimits = { maxBytes: 64 * 1024, headBytes: 8 * 1024, tailBytes: 56 * 1024 };

const MAX_SAVED_BYTES = 8 * MIB;

/** Collects a command's output in bounded memory. */
export class OutputBuffer {
  readonly #limits: OutputLimits;
  readonly #logFile: LogFile | null;
  readonly #failureExtractor = new FailureExtractor();
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #totalBytes = 0;
  #savedBytes = 0;

  /** Output longer than `limits.maxBytes` is saved to `logFile`, which is read-only in the sandbox. */
  constructor(limits: OutputLimits, logFile: LogFile | null = null) {
    this.#limits = limits;
    this.#logFile = logFile;
  }

  readonly write = (bytes: Buffer): void => {
    const { maxBytes, headBytes } = this.#limits;
    const recentBytes = Buffer.concat([this.#tail, bytes]);
    this.#failureExtractor.write(bytes);
    const wasWithinLimit = this.#totalBytes <= maxBytes;
    this.#totalBytes += bytes.length;
    this.#tail = recentBytes.subarray(-maxBytes);
    if (wasWithinLimit) this.#head = recentBytes.subarray(0, headBytes);
    if (this.#totalBytes > maxBytes) this.#save(wasWithinLimit ? recentBytes : bytes);
  };

  getFirstFailure(): string {
    return decodeOutput(Buffer.from(this.#failureExtractor.text));
  }

  getText(): string {
    const { maxBytes, headBytes, tailBytes } = this.#limits;
    if (this.#totalBytes <= maxBytes) return decodeOutput(this.#tail);
    const part = this.#savedBytes < this.#totalBytes ? `its first ${this.#savedBytes} bytes are` : 'all of it is';
    const location = this.#savedBytes > 0 ? `; ${part} in ${this.#logFile?.sandboxPath}` : '';
    const omissionMarker = `[${this.#totalBytes - headBytes - tailBytes} bytes of output left out${location}]`;
    // Truncation can split a UTF-8 sequence, which decodes to U+FFFD.
    const headText = decodeOutput(this.#head).replace(/\uFFFD$/, '');
    return `${headText}\n${omissionMarker}\n${decodeOutput(this.#tail.subarray(-tailBytes)).replace(/^\uFFFD+/, '')}`;
  }

  #save(bytes: Buffer): void {
    const part = bytes.subarray(0, MAX_SAVED_BYTES - this.#savedBytes);
    if (this.#logFile === null || part.length === 0) return;
    try {
      fs.appendFileSync(this.#logFile.hostPath, part);
      this.#savedBytes += part.length;
    } catch {
      // The head and tail remain in memory, and `DiskQuotaMonitor` reports a full disk.
    }
  }
}

/** Strips terminal escape sequences, and NUL because PostgreSQL cannot store it in text. */
function decodeOutput(bytes: Buffer): string {
  return stripVTControlCharacters(bytes.toString()).replaceAll('\0', '');
}
