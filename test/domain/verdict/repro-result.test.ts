import fc from 'fast-check';
import { createQuoteLocator } from '../../../src/domain/verdict/quote-locator.ts';
import { evaluateRepro } from '../../../src/domain/verdict/repro-result.ts';

describe('evaluateRepro', () => {
  const script = `node -e 'if (total() !== 0) throw new Error("charged for nothing")'`;
  const evaluateExecution = (overrides, fails_with = 'charged for nothing') =>
    evaluateRepro(
      { script, fails_with },
      { exitCode: 1, timedOut: false, output: 'Error: charged for nothing\n', ...overrides },
    );
  const SCRIPT_ECHO = '[eval]:1\nif (total() !== 0) throw new Error("charged for nothing")\n^\n\n';

  test('returns proved when the script fails with fails_with, whether or not its source is echoed', () => {
    expect(evaluateExecution({}).kind).toBe('proved');
    expect(evaluateExecution({ output: `${SCRIPT_ECHO}Error: charged for nothing\n` }).kind).toBe('proved');
  });

  test('returns proved for a script error that fails_with predicts', () => {
    const output = 'ReferenceError: qty is not defined\n';
    expect(evaluateExecution({ output }, output).kind).toBe('proved');
  });

  test.each([
    [{ exitCode: 0 }, 'passed'],
    [{ exitCode: null, timedOut: true }, 'timed out'],
    [{ exitCode: null }, 'was stopped'],
    [{ exitCode: 127 }, 'missing'],
    [{ output: 'bash: line 1: jq: command not found\ncharged for nothing\n' }, 'missing'],
    [{ output: 'sh: 1: jq: not found\ncharged for nothing\n' }, 'missing'],
    [{ output: "Error: Cannot find module './kart'\ncharged for nothing\n" }, 'crashed'],
    [{ output: `${SCRIPT_ECHO}TypeError: total is not a function\n` }, 'another reason'],
    [{ output: 'Error: something else\n' }, 'another reason'],
  ])('returns unproved for the execution %j', (overrides, reason) => {
    expect(evaluateExecution(overrides)).toEqual({ kind: 'unproved', reason: expect.stringContaining(reason) });
  });

  test('returns unproved when fails_with is blank', () => {
    expect(evaluateExecution({}, ' ').kind).toBe('unproved');
  });
});

describe('createQuoteLocator', () => {
  const file = { removed: ['gone();'] } as Parameters<typeof createQuoteLocator>[1];
  const locateQuote = createQuoteLocator('if (a) {\r\n\r\n  b();\r\n}\r\n', file);

  test.each([
    ['if (a) { b(); }', 9, { quote: 'if (a) { b(); }', line: 1 }],
    ['b();', 0, { quote: 'b();', line: 3 }],
    ['gone();', 2, { quote: 'gone();' }],
    ['c();', 3, {}],
    ['', 3, { line: 3 }],
    ['', 1.5, {}],
    ['', 99, {}],
  ])('locates %j at line %d as %j', (quote, line, expected) => {
    expect(locateQuote({ quote, line })).toEqual(expected);
  });

  test('returns the nearest line when the quote occurs on several lines', () => {
    const linesArbitrary = fc.array(fc.constantFrom('x', ' x;', 'y x', 'y', ''), { maxLength: 12 });
    const property = fc.property(linesArbitrary, fc.integer({ min: -2, max: 15 }), (lines, line) => {
      const distances = lines.flatMap((text, index) => (text.includes('x') ? [Math.abs(index + 1 - line)] : []));
      const foundLine = createQuoteLocator(lines.join('\n'), undefined)({ quote: 'x', line }).line;
      expect(foundLine === undefined ? Infinity : Math.abs(foundLine - line)).toBe(Math.min(...distances));
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});
