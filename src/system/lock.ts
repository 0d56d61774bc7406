import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';

export type ReleaseLock = () => void;

const CONFLICT_EXIT_CODE = 75;

/**
 * Node has no flock(2), so flock(1) locks a descriptor that this process keeps open. The kernel releases the lock when
 * the process exits. Returns null on a conflict, or if `file` was unlinked.
 */
async function runFlock(file: string, flags: string[], signal?: AbortSignal): Promise<ReleaseLock | null> {
  const descriptor = fs.openSync(file, 'a');
  try {
    const child = spawn('flock', [...flags, '--conflict-exit-code', String(CONFLICT_EXIT_CODE), '3'], {
      stdio: ['ignore', 'ignore', 'ignore', descriptor],
      env: { PATH: process.env.PATH },
      signal,
    });
    const [code] = await once(child, 'exit');
    if (code !== 0 && code !== CONFLICT_EXIT_CODE)
      throw new Error(`Could not lock ${file}: flock exited with code ${code}.`);
    // Garbage collection unlinks lock files, and a lock on an unlinked file excludes no other process.
    if (code === 0 && fs.fstatSync(descriptor).nlink > 0) return () => fs.closeSync(descriptor);
  } catch (error) {
    fs.closeSync(descriptor);
    signal?.throwIfAborted();
    throw error;
  }
  fs.closeSync(descriptor);
  return null;
}

export async function acquireLock(
  file: string,
  mode: 'shared' | 'exclusive',
  signal?: AbortSignal,
): Promise<ReleaseLock> {
  return (await runFlock(file, [`--${mode}`], signal)) ?? acquireLock(file, mode, signal);
}

/** Acquires an exclusive lock without waiting. Returns null if `file` is already locked. */
export function tryAcquireLock(file: string): Promise<ReleaseLock | null> {
  return runFlock(file, ['--exclusive', '--nonblock']);
}
