import { WriteStream } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import { DemoPrinter } from '../../src/cli/demo/printer.ts';

const { env } = process;
afterEach(() => (process.env = env));

function printSample(streamProperties, variables = {}) {
  process.env = { TERM: 'xterm-256color', ...variables };
  let output = '';
  const stream = Object.assign(Object.create(WriteStream.prototype), streamProperties, {
    write: (text) => (output += text),
  });
  const body =
    '> What makes an order large: its value or its number of items?\n- Why: the repository names no threshold at all.';
  new DemoPrinter(stream).printEvent({ heading: 'Mulligan comments on #4', body, variant: 'attention' });
  return output;
}

test('wraps lines on a TTY, and colors them unless NO_COLOR is set', () => {
  const terminal = { isTTY: true, columns: 40 };
  const plainOutput = printSample(terminal, { NO_COLOR: '1' });
  expect(plainOutput).toBe(`
● Mulligan comments on #4
  > What makes an order large: its value
  > or its number of items?
  - Why: the repository names no
    threshold at all.
`);
  expect(printSample(terminal)).not.toBe(plainOutput);
  expect(stripVTControlCharacters(printSample(terminal))).toBe(plainOutput);
});

test('prints unwrapped plain text when the stream is not a TTY', () => {
  expect(printSample({ isTTY: false })).toBe(`
● Mulligan comments on #4
  > What makes an order large: its value or its number of items?
  - Why: the repository names no threshold at all.
`);
});
