import fs from 'node:fs/promises';
import path from 'node:path';
import { runGit, TRANSFER_TIMEOUT_MS } from '../git/run-git.ts';
import { getAgeMs, getDirectorySize, listChildPaths, removeDirectory } from '../system/filesystem.ts';
import { tryAcquireLock } from '../system/lock.ts';
import type { DataDirectory } from './data-directory.ts';
import { listUsedDirectories } from './run-directory.ts';

export interface RetentionPolicy {
  activeRuns: Set<string>;
  maxAgeMs: number;
  maxBytes: number;
}

/** Minimum age of a removable mirror: a run fetches before it records the mirror in its `uses` file. */
const MIRROR_GRACE_MS = 60 * 60_000;
const MAX_PACKS = 50;

/** Removes unused directories older than `maxAgeMs`, then the least recently used until `maxBytes` is met. */
export async function collectWorkspaceGarbage(
  dataDirectory: DataDirectory,
  { activeRuns, maxAgeMs, maxBytes }: RetentionPolicy,
): Promise<void> {
  await dataDirectory.removeLegacyCache();
  for (const directory of await dataDirectory.list('trash')) await removeDirectory(directory);
  const activeRunDirectories = new Set([...activeRuns].map((id) => dataDirectory.getPath('runs', id)));
  const entries = [];
  for (const subdirectory of ['runs', 'bases', 'caches', 'mirrors'] as const) {
    for (const directory of await dataDirectory.list(subdirectory)) {
      const ageMs = (await getAgeMs(directory)) ?? 0;
      entries.push({ subdirectory, directory, ageMs, bytes: await getDirectorySize(directory) });
    }
  }
  let totalBytes = entries.reduce((sum, entry) => sum + entry.bytes, 0);
  for (const { subdirectory, directory, ageMs, bytes } of entries.sort((a, b) => b.ageMs - a.ageMs)) {
    if (ageMs < maxAgeMs && totalBytes <= maxBytes) break;
    if (activeRunDirectories.has(directory) || (subdirectory === 'mirrors' && ageMs < MIRROR_GRACE_MS)) continue;
    if (await removeIfUnused(dataDirectory, directory, activeRunDirectories)) totalBytes -= bytes;
  }
  for (const mirrorPath of await dataDirectory.list('mirrors')) await compactMirror(mirrorPath);
  for (const file of await dataDirectory.list('locks')) {
    const releaseLock = await tryAcquireLock(file);
    if (releaseLock !== null) await fs.rm(file, { force: true }).finally(releaseLock);
  }
}

async function removeIfUnused(
  dataDirectory: DataDirectory,
  directory: string,
  activeRunDirectories: Set<string>,
): Promise<boolean> {
  const releaseLock = await tryAcquireLock(dataDirectory.getLockPath(directory));
  if (releaseLock === null) return false;
  let trashPath;
  try {
    if (await isInUse(dataDirectory, directory, activeRunDirectories)) return false;
    trashPath = await dataDirectory.moveToTrash(directory);
    // A run records its use before it opens the directory, so checking again after the rename closes the race.
    if (trashPath !== null && (await isInUse(dataDirectory, directory, activeRunDirectories))) {
      await fs.rename(trashPath, directory).catch(() => {});
      return false;
    }
  } finally {
    releaseLock();
  }
  if (trashPath !== null) await removeDirectory(trashPath);
  return true;
}

async function isInUse(
  dataDirectory: DataDirectory,
  directory: string,
  activeRunDirectories: Set<string>,
): Promise<boolean> {
  for (const runDirectory of await dataDirectory.list('runs')) {
    if (!(await listUsedDirectories(dataDirectory, runDirectory)).includes(directory)) continue;
    if (activeRunDirectories.has(runDirectory)) return true;
    const releaseLock = await tryAcquireLock(dataDirectory.getLockPath(runDirectory));
    if (releaseLock === null) return true;
    releaseLock();
  }
  return false;
}

/** Deletes temporary files of killed git processes, and repacks above `MAX_PACKS`. Keeps unreachable objects. */
async function compactMirror(mirrorPath: string): Promise<void> {
  const packs = await listChildPaths(path.join(mirrorPath, 'objects/pack'));
  const temporaryFiles = [
    ...(await listChildPaths(path.join(mirrorPath, 'tmp'))),
    ...(await listChildPaths(path.join(mirrorPath, 'refs/incoming'))),
    ...packs.filter((file) => path.basename(file).startsWith('tmp_') || file.endsWith('.keep')),
  ];
  for (const file of temporaryFiles) {
    if (((await getAgeMs(file)) ?? 0) > MIRROR_GRACE_MS) await fs.rm(file, { force: true });
  }
  if (packs.filter((file) => file.endsWith('.pack')).length <= MAX_PACKS) return;
  const args = ['repack', '-a', '-d', '--keep-unreachable', '--no-write-bitmap-index', '--quiet', '-n'];
  await runGit(args, { cwd: mirrorPath, env: { GIT_DIR: '.' }, timeoutMs: TRANSFER_TIMEOUT_MS });
}
