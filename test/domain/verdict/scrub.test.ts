import fc from 'fast-check';
import { createScrubber } from '../../../src/domain/verdict/scrub.ts';
import { createChange, createFileChange } from '../../support/changes.ts';

const addedLines = [
  "import { round } from '../money/rounding/half-even.js';",
  'export function total(items, rate) {',
  "  if (rate < 0) throw new RangeError('the tax rate must not be negative for any item');",
  '  const cents = items.reduce((sum, item) => sum + item.price * item.count, 0) * (1 + rate);',
  '  // Truncating is close enough for most prices',
  '  return a - b;',
  '  return null;',
  '  const limit = settings.limit ?? 100;',
  '}',
  'expect(split(90)).toEqual({ hours: 1, minutes: 30, seconds: 0 });',
];
const scrubText = createScrubber(
  createChange(createFileChange('src/total.js', addedLines, { removed: ['const limit = settings.limit ?? 100;'] })),
  ['Add `export function total(items, rate)`.'],
);

test.each([
  ['It does `return a - b;` instead.', 'It does [code removed] instead.'],
  ['It does return a-b instead.', 'It does [code removed] instead.'],
  ['See `items.reduce( (sum,item)=>sum+item.price*item.count, 0 )`.', 'See [code removed].'],
  ['`if (rate<0) throw new RangeError("the tax rate must not be negative for any item")`', '[code removed]'],
  ['It says "Truncating is close enough for most prices".', 'It says "[code removed]".'],
  ['Try:\n```js\nanything\n```\nThen test.', 'Try:\n[code removed]\nThen test.'],
  ['Try: ```js\nanything\n``` or ```this``` too.', 'Try: [code removed] or [code removed] too.'],
  ['Try:\r\n  ~~~\r\n  never closed', 'Try:\r\n  [code removed]'],
])('scrubs %j', (text, expected) => expect(scrubText(text)).toBe(expected));

test.each([
  'In src/total.js, `total` uses `item.price` and ../money/rounding/half-even.js wrongly.',
  'It fails with "the tax rate must not be negative for any item" for a rate of 0.',
  'Expected { hours: 1, minutes: 30, seconds: 0 } from split(90).',
  'It should not `return null;`.',
  'Keep `export function total(items, rate) {` and `const limit = settings.limit ?? 100;`.',
])('keeps %j', (text) => expect(scrubText(text)).toBe(text));

test('removes every distinctive line regardless of whitespace and quote style, and keeps the prose', () => {
  const nameArbitrary = fc.stringMatching(/^[a-z]{2,9}$/);
  const statementArbitrary = fc
    .tuple(nameArbitrary, nameArbitrary, nameArbitrary, nameArbitrary, fc.constantFrom('+', '*', '??', '&&'))
    .map(([a, b, c, d, operator]) => [`v_${a}`, '=', `f_${b}`, '(', `'${c}'`, ')', operator, `w_${d}`]);
  const property = fc.property(
    fc.array(statementArbitrary, { minLength: 1 }),
    fc.constantFrom('', ' ', '\n  ', '\t'),
    fc.constantFrom("'", '"', '’'),
    fc.constantFrom('', '`'),
    (statements, separator, quote, backtick) => {
      const lines = statements.map((tokens) => `  ${tokens.join(' ')};`);
      const reformatted = statements.map(
        (tokens) => backtick + tokens.join(separator).replaceAll("'", quote) + backtick,
      );
      const scrubbedText = createScrubber(
        createChange(createFileChange('a.js', lines)),
        [],
      )(`Wrong: ${reformatted.join(' and ')} here.`);
      expect(scrubbedText).toBe(`Wrong: ${reformatted.map(() => '[code removed]').join(' and ')} here.`);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 200 });
});
