import type { TreeReader } from '../../src/ecosystems/ecosystem.ts';

/** Maps paths to file contents. An object is serialized as JSON. */
export type Tree = Record<string, string | object>;

export function createMemoryTree(tree: Tree): TreeReader {
  return {
    async read(path) {
      const content = tree[path];
      return typeof content === 'object' ? JSON.stringify(content) : (content ?? null);
    },
    async list(directory) {
      const prefix = directory ? `${directory}/` : '';
      const children = Object.keys(tree).filter((path) => path.startsWith(prefix));
      return [...new Set(children.map((path) => path.slice(prefix.length).split('/')[0]))];
    },
  };
}
