import { join } from 'node:path';
import type { Change } from '../../src/domain/change.ts';
import { Mirror } from '../../src/git/mirror.ts';
import { createRepository, type Files } from '../support/repository.ts';

/** Builds a `Change` that adds `text` at `path`, without running git. */
export function createNewFileChange(path: string, text: string): Change {
  const added = text.split('\n').map((line, index) => ({ line: index + 1, text: line }));
  const hunks = [{ from: 1, to: added.length }];
  return {
    files: [{ status: 'added', path, oldPath: path, kind: 'file', binary: false, added, removed: [], hunks }],
    diff: '',
  };
}

/** Commits `edits` over `base`, and returns the resulting `Change` and a file reader for each tree. */
export async function createChangeBetween(base: Files, edits: Files) {
  const repository = await createRepository(base);
  const head = await repository.commit(edits);
  const mirror = await Mirror.open(join(repository.path, '.git'));
  const createReader = (commit: string) => (path: string) => mirror.readFile(commit, path);
  return {
    change: await mirror.compare(repository.head, head),
    read: { readBase: createReader(repository.head), readHead: createReader(head) },
  };
}
