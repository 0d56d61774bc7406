import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';

export type SyntaxNode = TreeSitter.Node;

export type Grammar = 'javascript' | 'typescript' | 'tsx' | 'python' | 'go' | 'rust' | 'java' | 'cpp' | 'c-sharp';

export const COMMENT_TYPES = ['comment', 'line_comment', 'block_comment'];

const TREE_SITTER_PACKAGE = '@vscode/tree-sitter-wasm';
const require = createRequire(import.meta.url);
const parsers = new Map<Grammar, Promise<TreeSitter.Parser>>();
let runtimeReady: Promise<void> | undefined;

/**
 * Calls `callback` with the syntax tree of `text`, or returns null on a syntax error. The tree is freed from
 * WebAssembly memory on return, so `callback` must not retain nodes. Node offsets are string indexes.
 */
export async function withSyntaxTree<T>(
  grammar: Grammar,
  text: string,
  callback: (root: SyntaxNode) => T,
): Promise<T | null> {
  const parser = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, parser);
  // The Go grammar requires a final newline, although Go does not.
  const tree = (await parser).parse(`${text}\n`);
  try {
    return tree === null || tree.rootNode.hasError ? null : callback(tree.rootNode);
  } finally {
    tree?.delete();
  }
}

/** Hashes the syntax tree and tokens of `text`, excluding comments. Returns null on a syntax error. */
export function hashCode(grammar: Grammar, text: string): Promise<string | null> {
  return withSyntaxTree(grammar, text, (root) => {
    const digest = createHash('sha256');
    const cursor = root.walk();
    let hasNode = cursor.gotoFirstChild();
    while (hasNode) {
      if (!COMMENT_TYPES.includes(cursor.nodeType)) {
        digest.update(`(${cursor.nodeTypeId} `);
        if (cursor.gotoFirstChild()) continue;
        // The token for a macro's body includes the whitespace before a trailing comment.
        digest.update(`${text.slice(cursor.startIndex, cursor.endIndex).trimEnd()})`);
      }
      while (hasNode && !cursor.gotoNextSibling()) {
        hasNode = cursor.gotoParent();
        digest.update(')');
      }
    }
    cursor.delete();
    return digest.digest('hex');
  });
}

async function loadParser(grammar: Grammar): Promise<TreeSitter.Parser> {
  const { Language, Parser } = require(TREE_SITTER_PACKAGE) as typeof TreeSitter;
  runtimeReady ??= Parser.init();
  await runtimeReady;
  const wasm = await readFile(require.resolve(`${TREE_SITTER_PACKAGE}/wasm/tree-sitter-${grammar}.wasm`));
  return new Parser().setLanguage(await Language.load(new Uint8Array(wasm)));
}
