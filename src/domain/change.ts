import { z } from 'zod';

/** The difference in one file between two trees. */
export interface FileChange {
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  path: string;
  /** Differs from `path` only for a rename. */
  oldPath: string;
  /** The entry's type in the new tree or, for a deletion, in the old tree. */
  kind: 'file' | 'symlink' | 'submodule';
  binary: boolean;
  /** `line` is a line number in the new file. */
  added: Array<{ line: number; text: string }>;
  removed: string[];
  /** Inclusive ranges of new lines that the diff shows, context included. */
  hunks: Array<{ from: number; to: number }>;
}

export interface Change {
  files: FileChange[];
  /** The unified diff, for display. A repository's `.gitattributes` cannot exclude content from it. */
  diff: string;
}

export const Author = z.object({ name: z.string(), email: z.string() });
export type Author = z.infer<typeof Author>;

/** The maximum size of a patch exported from a workspace. */
export const MAX_PATCH_BYTES = 5 * 1024 * 1024;
