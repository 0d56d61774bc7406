import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import PQueue from 'p-queue';
import { createDirectoryName, ignoreEnoent, listChildPaths, removeDirectory } from '../system/filesystem.ts';

const SUBDIRECTORIES = ['mirrors', 'caches', 'bases', 'runs', 'locks', 'trash'] as const;
export type DataSubdirectory = (typeof SUBDIRECTORIES)[number];

/** The layout of `DATA_DIR/cache`. Everything in it can be recreated. */
export class DataDirectory {
  readonly root: string;
  readonly #legacyRoot: string;
  readonly #removals = new PQueue({ concurrency: 1 });

  private constructor(root: string, legacyRoot: string) {
    this.root = root;
    this.#legacyRoot = legacyRoot;
  }

  static async open(dataDir: string): Promise<DataDirectory> {
    const root = path.resolve(dataDir, 'cache');
    try {
      await fs.mkdir(root, { recursive: true, mode: 0o700 });
      for (const name of SUBDIRECTORIES) await fs.mkdir(path.join(root, name), { recursive: true });
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      throw new Error(`Cannot write in ${dataDir} (${code}). Set DATA_DIR to a directory that this user can write.`, {
        cause,
      });
    }
    return new DataDirectory(await fs.realpath(root), path.resolve(dataDir, 'workshop'));
  }

  getPath(subdirectory: DataSubdirectory, label: string, ...keyParts: unknown[]): string {
    return path.join(this.root, subdirectory, createDirectoryName(label, ...keyParts));
  }

  list(subdirectory: DataSubdirectory): Promise<string[]> {
    return listChildPaths(path.join(this.root, subdirectory));
  }

  getLockPath(directory: string): string {
    return path.join(this.root, 'locks', createDirectoryName(path.relative(this.root, directory)));
  }

  /** Renames `directory` into `trash` and returns its new path, or null if it does not exist. */
  async moveToTrash(directory: string): Promise<string | null> {
    const trashPath = path.join(this.root, 'trash', randomUUID());
    return fs.rename(directory, trashPath).then(() => trashPath, ignoreEnoent);
  }

  /** Moves `directory` to `trash` and deletes it in the background. Garbage collection retries failed deletions. */
  async discard(directory: string): Promise<void> {
    const trashPath = await this.moveToTrash(directory);
    if (trashPath !== null) this.#removals.add(() => removeDirectory(trashPath)).catch(() => {});
  }

  /** Deletes `DATA_DIR/workshop`, the cache of version 0.1. An unrelated directory of that name is kept. */
  async removeLegacyCache(): Promise<void> {
    const names = await fs.readdir(this.#legacyRoot).catch((): string[] => []);
    if (SUBDIRECTORIES.every((name) => names.includes(name))) await removeDirectory(this.#legacyRoot);
  }

  async waitForRemovals(): Promise<void> {
    await this.#removals.onIdle();
  }
}
