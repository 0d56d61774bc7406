import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import type { DemoEvent } from './repository-watcher.ts';

type Style = Parameters<typeof styleText>[0];

const MAX_WIDTH = 100;
const MIN_WIDTH = 40;
const EVENT_STYLES = { user: 'cyan', success: 'green', failure: 'red', attention: 'yellow' } as const;

/** Prints the demo's output: colored and wrapped if `stream` is a TTY, otherwise as plain text. */
export class DemoPrinter {
  readonly #stream: WriteStream;
  /** True after a heading or an event with a body. */
  #needsBlankLine = false;

  constructor(stream: WriteStream) {
    this.#stream = stream;
  }

  printNote(note: string): void {
    this.#print(note);
  }

  printHeading(title: string): void {
    this.#stream.write('\n');
    this.#print(title, ['bold', 'underline']);
    this.#needsBlankLine = true;
  }

  printEvent({ heading, body, variant }: DemoEvent): void {
    if (this.#needsBlankLine || body) this.#stream.write('\n');
    this.#print(`● ${heading}`, variant ? ['bold', EVENT_STYLES[variant]] : 'bold');
    for (const line of body ? body.split('\n') : []) {
      this.#print(`  ${line}`, /^\s*[▸▾]/.test(line) ? 'dim' : undefined);
    }
    this.#needsBlankLine = Boolean(body);
  }

  #print(text: string, style?: Style): void {
    const stream = this.#stream;
    const lines = stream.isTTY
      ? wrapText(text, Math.max(MIN_WIDTH, Math.min(MAX_WIDTH, stream.columns || MAX_WIDTH)))
      : [text];
    const colored = style && stream.isTTY && stream.hasColors(process.env);
    for (const line of lines) stream.write(`${colored ? styleText(style, line, { validateStream: false }) : line}\n`);
  }
}

/** Wraps `text` at `width` columns. Continuation lines align with the first word, after any bullet. */
function wrapText(text: string, width: number): string[] {
  const indent = /^\s*(?:[-●>▸▾] )?/.exec(text)?.[0] ?? '';
  const [firstWord = '', ...otherWords] = text.slice(indent.length).split(' ');
  const lines = [];
  let line = indent + firstWord;
  for (const word of otherWords) {
    if (line.length + 1 + word.length <= width) {
      line += ` ${word}`;
    } else {
      lines.push(line);
      line = indent.replace(/[^>]/g, ' ') + word;
    }
  }
  return [...lines, line];
}
