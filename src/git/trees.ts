import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { reportsDiskFull } from '../system/disk-full.ts';
import { GitError, type GitOptions, runGit, runGitLine } from './run-git.ts';

export type TreeEdit =
  | { path: string; text: string }
  /** Copies `path` from the tree `from`, or removes it if that tree has no such entry. */
  | { path: string; from: string }
  | { path: string; remove: true };

export class PatchRejectedError extends Error {
  override readonly name = 'PatchRejectedError';
}

/** Limit on the decompressed size of a patch's binary hunks: a small patch can expand to very large files. */
export const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;

const REMOVED_ENTRY = `0 ${'0'.repeat(40)}`;

async function rewriteTree(
  mirrorPath: string,
  tree: string,
  modifyIndex: (options: GitOptions) => Promise<unknown>,
): Promise<string> {
  const indexFile = path.join(mirrorPath, 'tmp', randomUUID());
  const options = { cwd: mirrorPath, env: { GIT_DIR: '.', GIT_INDEX_FILE: indexFile } };
  try {
    await runGit(['read-tree', tree], options);
    await modifyIndex(options);
    return await runGitLine(['write-tree'], options);
  } finally {
    await fs.rm(indexFile, { force: true });
  }
}

export async function applyPatch(mirrorPath: string, tree: string, patch: Buffer): Promise<string> {
  const literals = [...patch.toString('latin1').matchAll(/^literal (\d+)$/gm)];
  if (literals.reduce((sum, match) => sum + Number(match[1]), 0) > MAX_UNPACKED_BYTES) {
    throw new PatchRejectedError(`Its binary files unpack to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MB.`);
  }
  return rewriteTree(mirrorPath, tree, async (options) => {
    try {
      await runGit(['apply', '--cached', '--whitespace=nowarn'], { ...options, input: patch });
    } catch (error) {
      const isRejected = error instanceof GitError && error.exitCode !== null;
      if (!isRejected || reportsDiskFull(error.stderr) || /unable to (write|create)/i.test(error.stderr)) throw error;
      throw new PatchRejectedError(error.stderr.trim());
    }
  });
}

export function editTree(mirrorPath: string, tree: string, edits: TreeEdit[]): Promise<string> {
  return rewriteTree(mirrorPath, tree, async (options) => {
    const listings = new Map<string, Map<string, string>>();
    const findEntry = async (sourceTree: string, file: string): Promise<string | undefined> => {
      const listing = listings.get(sourceTree) ?? (await listEntries(sourceTree, options));
      listings.set(sourceTree, listing);
      return listing.get(file);
    };
    const createEntry = async (edit: TreeEdit): Promise<string> => {
      if ('remove' in edit) return REMOVED_ENTRY;
      if ('from' in edit) return (await findEntry(edit.from, edit.path)) ?? REMOVED_ENTRY;
      const isExecutable = (await findEntry(tree, edit.path))?.startsWith('100755');
      const blob = await runGitLine(['hash-object', '-w', '--stdin'], { ...options, input: edit.text });
      return `${isExecutable ? '100755' : '100644'} ${blob}`;
    };
    let input = '';
    for (const edit of edits) input += `${await createEntry(edit)}\t${edit.path}\0`;
    await runGit(['update-index', '-z', '--index-info'], { ...options, input });
  });
}

async function listEntries(tree: string, options: GitOptions): Promise<Map<string, string>> {
  const listing = (await runGit(['ls-tree', '-r', '-z', '--end-of-options', tree], options)).toString();
  const rows = listing.matchAll(/([^\t]+)\t([^\0]+)\0/g);
  return new Map(Array.from(rows, ([, entry = '', file = '']) => [file, entry]));
}
