import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { visit } from 'unist-util-visit';

export const SEEDED_RUNS = { seed: 7, numRuns: 400 };

/** Returns every node that the reference parser, mdast with GFM, finds in `markdown`. */
export function parseNodes(markdown) {
  const nodes = [];
  visit(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }), (node) => {
    nodes.push(node);
  });
  return nodes;
}

const SYNTAX_FRAGMENTS = [
  ...'` ` `` ``` ~~~ \\ [ ] ( ) ]: ! < > | * _ # - = & :'.split(' '),
  '\n',
  '\n',
  '\n',
  '\n\n',
  '\r\n',
  ' ',
  ' ',
  '  ',
  '    ',
  '\t',
  '> ',
  '- ',
  '1. ',
  '# ',
  'word',
  '\n```\n',
  '\n---\n',
  '\n|-|-|\n',
];

/** Generates random concatenations of `SYNTAX_FRAGMENTS` and `fragments`. */
export function createMarkdownArbitrary(...fragments) {
  const fragmentArbitrary = fc.oneof(
    { arbitrary: fc.constantFrom(...SYNTAX_FRAGMENTS), weight: 2 },
    fc.constantFrom(...fragments),
  );
  return fc.array(fragmentArbitrary, { maxLength: 24, size: 'max' }).map((parts) => parts.join(''));
}
