import fc from 'fast-check';
import {
  escapeInlineMarkdown,
  escapeMarkdownProse,
  renderCodeBlock,
  renderCodeSpan,
  sanitizeCommitText,
} from '../../../src/text/markdown/escape.ts';
import { createMarkdownArbitrary, parseNodes, SEEDED_RUNS } from '../../support/markdown.ts';

const hostileText = createMarkdownArbitrary(
  '@maintainer',
  '&#64;maintainer',
  '\\@org/team',
  'fixes #1',
  'Closes',
  ' #2',
  '/retry',
  '\u200b',
  '![a](https://example.com/a.png)',
  '[a](https://example.com)',
  '[a]: https://example.com',
  '[a]',
  '<img src=x>',
  '<details>',
  '<!-- mulligan:status -->',
  'https://example.com/',
  '<https://example.com>',
);

function expectSafeMarkdown(markdown) {
  expect(markdown).not.toContain('<!-- mulligan:');
  let inCodeElement = false;
  for (const node of parseNodes(markdown)) {
    expect(node.type).not.toMatch(/image|heading|definition|Reference/i);
    if (node.type === 'html') {
      expect(node.value).toMatch(/^<\/?code>$/);
      inCodeElement = node.value === '<code>';
    }
    if (node.type === 'link') expect(node.url.endsWith(node.children[0].value)).toBe(true);
    if (node.type === 'text' && !inCodeElement) {
      expect(node.value).not.toMatch(/(?<![a-z\d])@\w|\b(?:fixes|closes):?\s+#\d/i);
    }
  }
}

describe('escapeMarkdownProse', () => {
  test.each([
    'One.\n\nTwo, with *emphasis*, `a < b && @c` and a < b.',
    '1. First\n   ```js\n   run(`@x`, "<b>");\n   ```\n2. Second\n   - nested',
    'Write to name@example.com about #12 and items[0].',
    '| a | b |\n|---|---|\n| 1 | 2 |',
    'Run `a || b`.',
    '**Note:** it is (*very*) **`slow`**, and *old*.',
    '```make\nall:\n\tcc\ta.c\n```',
  ])('keeps %j', (text) => expect(escapeMarkdownProse(text)).toBe(text));

  test.each([
    ['cc @maintainer', 'cc @\u200bmaintainer'],
    ['Fixes #1, closes: o/r#2, resolved GH-3', 'Fixes issue #1, closes issue: o/r#2, resolved issue GH-3'],
    ['fix https://github.com/o/r/issues/4', 'fix issue https://github.com/o/r/issues/4'],
    ['[docs](https://example.com)', '[docs] (https://example.com)'],
    ['## Verdict', '**Verdict**'],
    ['<details>', '&lt;details>'],
    ['Next:\n/accept', 'Next:\n\\/accept'],
    ['~~~js\nopen', '```js\nopen\n```'],
    ['```suggestion\nx\n```', '```\nx\n```'],
    ['[skip ci]', '(skip ci)'],
  ])('turns %j into %j', (text, expected) => expect(escapeMarkdownProse(text)).toBe(expected));

  test('produces no active Markdown and does not affect the following text', () => {
    const property = fc.property(hostileText, (text) => {
      const markdown = `${escapeMarkdownProse(text)}\n\nEND`;
      expectSafeMarkdown(markdown);
      expect(parseNodes(markdown).at(-1)).toMatchObject({ type: 'text', value: 'END' });
    });
    fc.assert(property, SEEDED_RUNS);
  });
});

describe.each([
  ['escapeInlineMarkdown', escapeInlineMarkdown],
  ['renderCodeSpan', renderCodeSpan],
])('%s', (_name, escapeText) => {
  test('produces no active Markdown and stays within its table cell or list item', () => {
    const property = fc.property(hostileText, (text) => {
      const markdown = `| a | b |\n|-|-|\n| ${escapeText(text)} | END |\n\n- ${escapeText(text)}`;
      const nodes = parseNodes(markdown);
      expectSafeMarkdown(markdown);
      expect(nodes.filter(({ type }) => type === 'tableCell')).toHaveLength(4);
      expect(nodes.filter(({ type }) => /^(?:listItem|code|blockquote)$/.test(type))).toHaveLength(1);
    });
    fc.assert(property, { ...SEEDED_RUNS, numRuns: 300 });
  });
});

test.each([
  String.raw`{"v":"a\b"} instead of {"v":"a\\b"}, and a\'b`,
  String.raw`/^\d+\.\*\(\[\]\)$/ in C:\Users\_me\ or a\|b`,
  '__init__.py calls _load() and self.__dict__ in snake_case',
  'HEAD~1, HEAD~2 and ~~old~~',
  'a*b*c, 2 * 3, *args and **kwargs',
  'src/**/*.ts, a/*.js and b/*.js',
  'See https://example.com/_a_/~b/*c*/d for more.',
])('renders code outside backticks verbatim: %s', (text) => {
  for (const markdown of [
    escapeMarkdownProse(text),
    escapeInlineMarkdown(text),
    `| ${escapeInlineMarkdown(text)} |\n|-|`,
  ]) {
    const textNodes = parseNodes(markdown).filter(({ type }) => type === 'text');
    expect(textNodes.map(({ value }) => value).join('')).toBe(text);
  }
});

test.each(['a', '`a`', ' a ', 'a || b', 'grep "a\\|b" <in', '*a*'])('renderCodeSpan renders %j verbatim', (text) => {
  for (const markdown of [renderCodeSpan(text), `| ${renderCodeSpan(text)} |\n|-|`]) {
    const textNodes = parseNodes(markdown).filter(({ type }) => type === 'text' || type === 'inlineCode');
    expect(textNodes.map(({ value }) => value)).toEqual([text]);
  }
});

test('renderCodeBlock contains nested fences, neutralizes markers and drops an invalid language', () => {
  const markdown = renderCodeBlock('```\n<!-- mulligan:status -->\n````\n', 'js\n# x');
  expect(markdown).not.toContain('<!-- mulligan:');
  expect(parseNodes(markdown).map(({ type }) => type)).toEqual(['root', 'code']);
  expect(renderCodeBlock('a\n', 'diff')).toBe('```diff\na\n```');
});

test.each([
  ['[skip ci] [CI SKIP] [no ci]', '(skip ci) (CI SKIP) (no ci)'],
  ['[skip actions] [actions skip] [skip\u200b ci]', '(skip actions) (actions skip) (skip ci)'],
  ['a\n\n\nskip-checks:true', 'a\n\n\nskip checks:true'],
  ['a\n\nCo-authored-by: stranger <s@example.com>', 'a\n\nCo-authored-by - stranger <s@example.com>'],
  ['`Fixes #1` for @maintainer\0', '`Fixes issue #1` for @\u200bmaintainer'],
  ['fix(parse-diff): keep <T> & *all*', 'fix(parse-diff): keep <T> & *all*'],
])('sanitizeCommitText turns %j into %j', (text, expected) => expect(sanitizeCommitText(text)).toBe(expected));
