import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';

async function runShell(script: string, args: string[], signal?: AbortSignal): Promise<string> {
  const options = { env: { PATH: process.env.PATH, LC_ALL: 'C' }, signal };
  return (await promisify(execFile)('sh', ['-c', script, 'sh', ...args], options)).stdout;
}

/** Runs `rm -rf`, with chmod on failure: overlayfs work directories and Go's module cache are not writable. */
export async function removeDirectory(directory: string): Promise<void> {
  const script = 'rm -rf -- "$1" || { chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }';
  await runShell(`{ ${script}; } 2>/dev/null || rm -rf -- "$1"`, [directory]);
}

/** Copies atomically: `destination` exists only once the copy is complete. */
export async function copyDirectory(source: string, destination: string, signal: AbortSignal): Promise<void> {
  const temporaryPath = `${destination}.${randomUUID()}`;
  await runShell('exec cp -a --reflink=auto -- "$1" "$2"', [source, temporaryPath], signal).catch((error) => {
    signal.throwIfAborted();
    throw error;
  });
  await fs.rename(temporaryPath, destination);
}

/** Disk usage in bytes. Tolerates files that are created or deleted during the scan. */
export async function getDirectorySize(directory: string): Promise<number> {
  return (Number.parseInt(await runShell('du -sk -- "$1" 2>/dev/null || true', [directory])) || 0) * 1024;
}

/** A `.catch` handler that returns null for ENOENT and rethrows any other error. */
export function ignoreEnoent(error: NodeJS.ErrnoException): null {
  if (error.code === 'ENOENT') return null;
  throw error;
}

export async function pathExists(file: string): Promise<boolean> {
  return (await fs.lstat(file).catch(ignoreEnoent)) !== null;
}

export async function listChildPaths(directory: string): Promise<string[]> {
  const names = await fs.readdir(directory).catch(ignoreEnoent);
  return (names ?? []).map((name) => path.join(directory, name));
}

/** Milliseconds since the mtime of `file`, or null if it does not exist. */
export async function getAgeMs(file: string): Promise<number | null> {
  const stats = await fs.stat(file).catch(ignoreEnoent);
  return stats && Math.max(0, Date.now() - stats.mtimeMs);
}

/** Updates the mtime, which garbage collection reads as the time of last use. */
export async function touchPath(file: string): Promise<void> {
  const now = new Date();
  await fs.utimes(file, now, now).catch(ignoreEnoent);
}

/** Returns a filesystem-safe name: a sanitized prefix of `label`, then a hash of all arguments. */
export function createDirectoryName(label: string, ...keyParts: unknown[]): string {
  const hash = createHash('sha256').update(JSON.stringify([label, ...keyParts]));
  return `${label.replace(/[^A-Za-z0-9]+/g, '_').slice(0, 40)}-${hash.digest('hex').slice(0, 20)}`;
}
