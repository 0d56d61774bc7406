import { COMMENT_TYPES, type SyntaxNode, withSyntaxTree } from '../../text/syntax/tree-sitter.ts';
import type { InlineTests } from '../ecosystem.ts';

/** A module or function. Its range includes the attributes that precede it. */
interface RustItem {
  /** Qualified name, as in `parser::tests`. */
  name: string;
  isTest: boolean;
  start: number;
  end: number;
}

const TEST_MODULE = /#\[cfg\((?:all\()?test\b/;
const TEST_FUNCTION = /#\[(?:\w+::)?test\b/;

export const RUST_INLINE_TESTS: InlineTests = {
  extension: '.rs',
  containsTests: (source) => TEST_MODULE.test(source) || TEST_FUNCTION.test(source),
  restoreTests,
};

async function restoreTests(
  base: string,
  head: string,
  isChanged: (baseTest: string, headTest: string) => boolean,
): Promise<string | null> {
  let [baseItems, headItems] = await Promise.all([parseItems(base), parseItems(head)]);
  // If either version cannot be parsed, assume that the test module is the last item in the file.
  if (baseItems === null || headItems === null)
    [baseItems, headItems] = [[findTrailingTests(base)], [findTrailingTests(head)]];
  const itemsByName = new Map(headItems.map((item) => [item.name, item]));
  const findRange = (name: string): { start: number; end: number } => {
    const parent = itemsByName.get(name.split('::').slice(0, -1).join('::'));
    const end = parent === undefined ? head.length : parent.end - 1;
    return itemsByName.get(name) ?? { start: end, end };
  };
  const edits = baseItems
    .filter(({ isTest }) => isTest)
    .map(({ name, start, end }) => ({ ...findRange(name), original: base.slice(start, end) }))
    .filter(({ start, end, original }) => isChanged(original, head.slice(start, end)));
  if (edits.length === 0) return null;

  let text = head;
  for (const { start, end, original } of edits.toSorted((a, b) => b.start - a.start)) {
    text = text.slice(0, start) + (start === end ? `\n${original}\n` : original) + text.slice(end);
  }
  return text;
}

function findTrailingTests(text: string): RustItem {
  const start = text.search(TEST_MODULE);
  return { name: 'tests', isTest: true, start: start === -1 ? text.length : start, end: text.length };
}

function parseItems(text: string): Promise<RustItem[] | null> {
  return withSyntaxTree('rust', text, (root) => listItems(root, '', text));
}

function listItems(parent: SyntaxNode, prefix: string, text: string): RustItem[] {
  const items: RustItem[] = [];
  let attributesStart: number | null = null;
  for (const item of parent.namedChildren) {
    if (item === null || COMMENT_TYPES.includes(item.type)) continue;
    const start: number = attributesStart ?? item.startIndex;
    attributesStart = item.type === 'attribute_item' ? start : null;
    const isModule = item.type === 'mod_item';
    if (!isModule && item.type !== 'function_item') continue;

    const name = `${prefix}${item.childForFieldName('name')?.text}${isModule ? '' : '()'}`;
    const isTest = (isModule ? TEST_MODULE : TEST_FUNCTION).test(text.slice(start, item.startIndex));
    const body = item.childForFieldName('body');
    items.push({ name, isTest, start, end: item.endIndex });
    if (isModule && body !== null && !isTest) items.push(...listItems(body, `${name}::`, text));
  }
  return items;
}
