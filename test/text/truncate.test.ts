import fc from 'fast-check';
import { truncateEnd, truncateMarkdown, truncateStart } from '../../src/text/truncate.ts';
import { parseNodes, SEEDED_RUNS } from '../support/markdown.ts';

test('truncateEnd and truncateStart add an ellipsis only when they truncate', () => {
  expect([truncateEnd('héllo wörld', 7), truncateStart('héllo wörld', 7), truncateEnd('héllo', 6)]).toEqual([
    'hél…',
    '…rld',
    'héllo',
  ]);
});

test('truncateEnd and truncateStart respect maxBytes and never split a character', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.nat(30), (text, maxBytes) => {
    for (const truncatedText of [truncateEnd(text, maxBytes), truncateStart(text, maxBytes)]) {
      expect(Buffer.byteLength(truncatedText)).toBeLessThanOrEqual(maxBytes);
      expect(truncatedText.isWellFormed()).toBe(true);
    }
    expect(text.startsWith(truncateEnd(text, maxBytes).replace(/…$/, ''))).toBe(true);
    expect(text.endsWith(truncateStart(text, maxBytes).replace(/^…/, ''))).toBe(true);
  });
  fc.assert(property, SEEDED_RUNS);
});

test('truncateMarkdown closes open blocks for any maxBytes', () => {
  const section = '<details><summary>é</summary>\n\n- item\n  ````\n  <details>\n  ```\n  ````\n\n</details>\n\n';
  const comment = `<!-- mulligan:status -->\n${section.repeat(5)}`;
  expect(truncateMarkdown(comment, 1000)).toBe(comment);
  for (let maxBytes = 120; maxBytes < 400; maxBytes += 3) {
    const truncated = truncateMarkdown(comment, maxBytes);
    const nodes = parseNodes(truncated);
    const html = nodes.flatMap(({ type, value }) => (type === 'html' ? [value] : [])).join('');
    expect(Buffer.byteLength(truncated)).toBeLessThanOrEqual(maxBytes);
    expect(truncated.startsWith('<!-- mulligan:status -->')).toBe(true);
    expect(html.split('<details>')).toHaveLength(html.split('</details>').length);
    expect(nodes.at(-1)).toMatchObject({ type: 'text', value: 'The rest was cut to fit.' });
  }
});

test('truncateMarkdown never leaves an unclosed code span', () => {
  expect(truncateMarkdown(`See \`@maintainer ${'x'.repeat(500)}\``, 100)).not.toContain('@maintainer');
});
