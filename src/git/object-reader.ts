import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createGitEnvironment, GitError } from './run-git.ts';

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

interface PendingRead {
  resolve(object: GitObject | null): void;
  reject(error: Error): void;
}

/** `revision` uses gitrevisions(7) syntax and must not contain a newline. Returns null if it does not resolve. */
export type ReadObject = (revision: string) => Promise<GitObject | null>;

const CAT_FILE_ARGS = ['cat-file', '--batch', '--follow-symlinks'];
const IDLE_TIMEOUT_MS = 200;
const HEADER_PATTERN = /^(?:([0-9a-f]{40}) )?([a-z]+) (\d+)$/;

/** Reads objects through one `git cat-file --batch` process, which exits after `IDLE_TIMEOUT_MS` without a read. */
export function createObjectReader(directory: string): ReadObject {
  let activeReader: ReadObject | null = null;
  return (revision) => {
    const reader: ReadObject = (activeReader ??= startReader(directory, () => {
      if (activeReader === reader) activeReader = null;
    }));
    return reader(revision);
  };
}

/** Starts one git process. Calls `onStop`, possibly more than once, when that process accepts no more reads. */
function startReader(directory: string, onStop: () => void): ReadObject {
  const child = spawn('git', CAT_FILE_ARGS, { cwd: directory, env: { ...createGitEnvironment(), GIT_DIR: '.' } });
  const handles = [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket];
  const pendingReads: PendingRead[] = [];
  let idleTimer: NodeJS.Timeout | undefined;
  let stderr = '';
  const rejectAll = (error: Error): void => {
    onStop();
    for (const pendingRead of pendingReads.splice(0)) pendingRead.reject(error);
  };
  const resolveNext = (object: GitObject | null): void => {
    pendingReads.shift()?.resolve(object);
    if (pendingReads.length > 0) return;
    // An idle git process must not keep Node running. Git exits when its stdin closes.
    for (const handle of handles) handle.unref();
    idleTimer = setTimeout(() => {
      onStop();
      child.stdin.end();
    }, IDLE_TIMEOUT_MS).unref();
  };
  child.stdout.on('data', createBatchParser(resolveNext));
  child.stderr.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
  child.stdin.on('error', () => {});
  child.on('error', rejectAll).on('close', (code) => rejectAll(new GitError(CAT_FILE_ARGS, code, '', stderr)));
  return (revision) => {
    clearTimeout(idleTimer);
    for (const handle of handles) handle.ref();
    child.stdin.write(`${revision}\n`);
    return new Promise((resolve, reject) => pendingReads.push({ resolve, reject }));
  };
}

function createBatchParser(resolveNext: (object: GitObject | null) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let bufferedBytes = 0;
  let requiredLength = 0;
  return (chunk) => {
    chunks.push(chunk);
    bufferedBytes += chunk.length;
    if (bufferedBytes < requiredLength) return;
    let buffer = Buffer.concat(chunks);
    requiredLength = 0;
    for (let end = buffer.indexOf('\n'); end >= 0; end = buffer.indexOf('\n')) {
      // The record of a missing object has no body; that of a dangling symlink has a body but no id.
      const [, id, type = '', size] = HEADER_PATTERN.exec(buffer.toString('latin1', 0, end)) ?? [];
      const recordBytes = size === undefined ? end + 1 : end + Number(size) + 2;
      if (buffer.length < recordBytes) {
        requiredLength = recordBytes;
        break;
      }
      resolveNext(id === undefined ? null : { id, type, content: buffer.subarray(end + 1, recordBytes - 1) });
      buffer = buffer.subarray(recordBytes);
    }
    chunks = [buffer];
    bufferedBytes = buffer.length;
  };
}
