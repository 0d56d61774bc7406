import type { Readable } from 'node:stream';

export interface FrameTrailer {
  /** True if the shell exited, false if only its command did. */
  isShellExit: boolean;
  exitCode: number;
}

/** The trailer follows the marker: one letter (`L` if the shell exited) and a three-digit exit code. */
const TRAILER_BYTES = 4;

/** Splits `stream` into frames that end with `marker`. Pauses it between reads to bound memory use. */
export class FrameReader {
  readonly #stream: Readable;
  readonly #marker: Buffer;
  #buffer: Buffer = Buffer.alloc(0);
  #closed = false;
  #pendingRead: { onData(bytes: Buffer): void; resolve(trailer: FrameTrailer | null): void } | null = null;

  constructor(stream: Readable, marker: string) {
    this.#stream = stream;
    this.#marker = Buffer.from(marker);
    stream.pause().on('data', (chunk: Buffer) => {
      this.#buffer = Buffer.concat([this.#buffer, chunk]);
      this.#deliver();
    });
    stream.on('close', () => {
      this.#closed = true;
      this.#deliver();
    });
  }

  /** Passes the next frame's bytes to `onData` and returns its trailer, or null if the stream closes first. */
  readFrame(onData: (bytes: Buffer) => void): Promise<FrameTrailer | null> {
    return new Promise((resolve) => {
      this.#pendingRead = { onData, resolve };
      this.#stream.resume();
      this.#deliver();
    });
  }

  #deliver(): void {
    const pendingRead = this.#pendingRead;
    if (pendingRead === null) return;
    const buffer = this.#buffer;
    const markerOffset = buffer.indexOf(this.#marker);
    const frameEnd = markerOffset + this.#marker.length + TRAILER_BYTES;
    const isComplete = markerOffset >= 0 && frameEnd <= buffer.length;
    const dataLength =
      markerOffset >= 0 ? markerOffset : Math.max(0, buffer.length - (this.#closed ? 0 : this.#marker.length));
    this.#buffer = buffer.subarray(isComplete ? frameEnd : dataLength);
    pendingRead.onData(buffer.subarray(0, dataLength));
    if (!isComplete && !this.#closed) return;
    this.#pendingRead = null;
    this.#stream.pause();
    const trailer = buffer.toString('latin1', frameEnd - TRAILER_BYTES, frameEnd);
    pendingRead.resolve(
      isComplete ? { isShellExit: trailer.startsWith('L'), exitCode: Number(trailer.slice(1)) } : null,
    );
  }
}
