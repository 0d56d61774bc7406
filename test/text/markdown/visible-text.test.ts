import fc from 'fast-check';
import { findImageLinks } from '../../../src/text/markdown/image-links.ts';
import { extractVisibleText } from '../../../src/text/markdown/visible-text.ts';
import { createMarkdownArbitrary, parseNodes, SEEDED_RUNS } from '../../support/markdown.ts';

test.each([
  ['\ufeffa\r\nb', 'a\nb'],
  ['a <!-- x\ny --> b', 'a  b'],
  ['<!-- x\n\n```\ny\n```\n-->\nb', '\nb'],
  ['a\n\n<!-- never closed\n\nb', 'a\n\n'],
  ['<div><!-- x\n\ny\n\n<div>--> b', '<div>\n b'],
  ['a <?x?> <!X y> b', 'a   b'],
  ['a\u200b\u202e\u{e0041}\u2060&#x200b;b', 'ab'],
  ['a\n\n[//]: # (x)\n[y]:\n  <> "z"', 'a\n'],
  ['[a]\n\n[A]: /one "x"\n[a]: /two', '[a]\n\n[A]: /one'],
  ['a\n\n[^1]: x', 'a\n'],
  ['[a](/b "x") <a href="/c" title="y">d</a>', '[a](/b) <a href="/c">d</a>'],
  ['```js x y\nb\n```', '```js\nb\n```'],
  ['a <!-- x\n2. y\n*\n|-|-|\nz --> b', 'a  b'],
  ['===\n    <!-- x -->', '===\n    '],
  ['> \t<!-- x -->', '> \t'],
  ['`a\n\nb <!-- x --> `', '`a\n\nb  `'],
  ['| ` | <!-- x --> ` |\n|-|-|', '| ` |  ` |\n|-|-|'],
])('reduces %j to %j', (markdown, expected) => expect(extractVisibleText(markdown)).toBe(expected));

test.each([
  '# Title\n\n*  odd   __source__ 1 < 2\n',
  '```html\n<!-- shown -->\n```',
  '- a\n\n  > ~~~\n  > <!-- shown -->\n  > ~~~',
  'a\n\n    <!-- shown -->',
  'Use `<!-- shown -->` or \\<!-- this -->, or leave <!-- open',
  '[error]: could not open the file',
  'a[^1]\n\n[^1]: shown',
  '👩‍💻 ❤️ 1️⃣ می‌خواهم',
])('keeps %j', (markdown) => expect(extractVisibleText(markdown)).toBe(markdown));

test('removes every comment that mdast parses as HTML', () => {
  const property = fc.property(createMarkdownArbitrary('<!-- x -->', '<div>', '<b>', '](', '"'), (template) => {
    let commentCount = 0;
    const markdown = template.replaceAll('<!-- x', () => `<!-- note${commentCount++}x`);
    const htmlNodes = parseNodes(markdown).filter(({ type }) => type === 'html');
    for (const commentId of htmlNodes.flatMap(({ value }) => value.match(/note\d+x/g) ?? [])) {
      expect(extractVisibleText(markdown)).not.toContain(commentId);
    }
  });
  fc.assert(property, SEEDED_RUNS);
});

test('findImageLinks lists each visible image once, in order', () => {
  const markdown = [
    '![a](https://example.com/1.png "title") [link](https://example.com/no)',
    '<img width="9" alt="b" src="https://example.com/2?a=1&amp;b=2" />',
    '[![c][three]](https://example.com/no) ![d](<https://example.com/4 (1).png>)',
    '<!-- ![e](https://example.com/no) --> ![a](https://example.com/1.png)',
    '`![f](https://example.com/no)` \\![g](https://example.com/no)',
    '```\n<img src="https://example.com/no">\n```',
    '[Three]: https://example.com/3.png',
  ].join('\r\n\r\n');
  expect(findImageLinks(markdown)).toEqual(
    ['1.png', '2?a=1&b=2', '3.png', '4 (1).png'].map((path) => `https://example.com/${path}`),
  );
});
