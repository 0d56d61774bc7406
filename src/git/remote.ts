import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { reportsDiskFull } from '../system/disk-full.ts';
import { createDirectoryName, getAgeMs, ignoreEnoent, listChildPaths } from '../system/filesystem.ts';
import { acquireLock } from '../system/lock.ts';
import { GitError, runGit, runGitLine, TRANSFER_TIMEOUT_MS } from './run-git.ts';

export interface Remote {
  /** An HTTP(S) URL, or the path of a local repository. */
  url: string;
  token?: string;
}

export interface PushRequest {
  branch: string;
  /** Null deletes the branch. */
  commit: string | null;
  /** The commit that the remote branch must be at, or null if the branch must not exist. */
  lease: string | null;
}

export type PushResult = { kind: 'done' } | { kind: 'moved' } | { kind: 'refused'; reason: string };

// Git does not pass its configuration to upload-pack or receive-pack in a local transfer, so it is set here.
const LOCAL_GIT_COMMAND = [
  'git',
  "safe.directory='*'",
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.alternateRefsCommand=true',
  'receive.autogc=false',
  'receive.updateServerInfo=false',
  'receive.denyCurrentBranch=refuse',
  'receive.unpackLimit=1',
].join(' -c ');

const STALE_LOCK_MS = 5000;
const SERVER_ERROR = /internal (server )?error|timed? ?out|unavailable|try again/i;

/** Runs `git ...command <url> refspec`. `command` is `fetch`, `push` or `ls-remote`, followed by its flags. */
function runRemoteCommand(
  mirrorPath: string,
  remote: Remote,
  command: string[],
  refspec: string,
  signal?: AbortSignal,
): Promise<Buffer> {
  const env: Record<string, string> = { GIT_DIR: '.' };
  const options = { cwd: mirrorPath, env, signal, timeoutMs: TRANSFER_TIMEOUT_MS };
  if (!/^https?:\/\//i.test(remote.url)) {
    const service = command[0] === 'push' ? 'receive-pack' : 'upload-pack';
    const url = remote.url.startsWith('file://') ? remote.url : path.resolve(remote.url);
    return runGit([...command, `--${service}=${LOCAL_GIT_COMMAND} ${service}`, '--', url, refspec], options);
  }
  const credentials = Buffer.from(`x-access-token:${remote.token}`).toString('base64');
  env.GIT_CONFIG_COUNT = remote.token === undefined ? '0' : '1';
  env.GIT_CONFIG_KEY_0 = `http.${new URL(remote.url).origin}/.extraHeader`;
  env.GIT_CONFIG_VALUE_0 = `Authorization: Basic ${credentials}`;
  return runGit([...command, '--', remote.url, refspec], options);
}

/** Fetches into a unique ref and then renames it, so a crashed fetch leaves no ref lock that blocks another. */
export async function fetchRef(
  mirrorPath: string,
  remote: Remote,
  ref: string,
  signal?: AbortSignal,
): Promise<string | null> {
  if (!/^(HEAD|[0-9a-f]{40}|refs\/[^\s:*\0]+)$/.test(ref)) return null;
  const refsDirectory = path.join(mirrorPath, 'refs/fetched');
  const incomingRef = `refs/incoming/${randomUUID()}`;
  const flags = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--update-shallow'];
  // Serialize fetches into an empty mirror, or concurrent runs would each download the whole repository.
  const isEmpty = (await listChildPaths(refsDirectory)).length === 0;
  const releaseLock = isEmpty ? await acquireLock(path.join(mirrorPath, 'first-fetch'), 'exclusive', signal) : null;
  try {
    await runRemoteCommand(mirrorPath, remote, ['fetch', '--quiet', ...flags], `${ref}:${incomingRef}`, signal);
    const commit = await fs.readFile(path.join(mirrorPath, incomingRef), 'utf8');
    await fs.rename(path.join(mirrorPath, incomingRef), path.join(refsDirectory, createDirectoryName(ref)));
    return commit.trim();
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (/couldn't find remote ref|invalid refspec/.test(error.stderr)) return null;
    if (!/shallow\.lock': File exists|shallow file has changed/.test(error.stderr)) throw error;
  } finally {
    releaseLock?.();
  }
  // Another fetch holds the lock on the `shallow` file, or crashed while holding it.
  const lockFile = path.join(mirrorPath, 'shallow.lock');
  if (((await getAgeMs(lockFile)) ?? 0) > STALE_LOCK_MS) await fs.rm(lockFile, { force: true });
  else await sleep(100);
  return fetchRef(mirrorPath, remote, ref, signal);
}

export async function pushBranch(mirrorPath: string, remote: Remote, push: PushRequest): Promise<PushResult> {
  const ref = `refs/heads/${push.branch}`;
  const leaseFlag = `--force-with-lease=${ref}:${push.lease ?? ''}`;
  try {
    await runRemoteCommand(mirrorPath, remote, ['push', '--porcelain', leaseFlag], `${push.commit ?? ''}:${ref}`);
    await restoreOwnership(remote, ref);
    return { kind: 'done' };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (/returned error: 403/.test(error.stderr)) return { kind: 'refused', reason: extractRemoteMessage(error) };
    // The push may have succeeded although its response was lost, so read the branch before trusting `error`.
    const remoteCommit = await findRemoteCommit(mirrorPath, remote, ref);
    if (remoteCommit === push.commit) return { kind: 'done' };
    if (remoteCommit !== push.lease) return { kind: 'moved' };
    const rejection = /\[remote rejected\].*/.exec(error.stdout)?.[0];
    if (rejection === undefined || SERVER_ERROR.test(rejection) || reportsDiskFull(rejection)) throw error;
    return { kind: 'refused', reason: `${extractRemoteMessage(error)}\n${rejection}`.trim() };
  }
}

/**
 * When running as root, gives `ref` and its reflog to the local repository's owner, who could not update them
 * otherwise.
 */
async function restoreOwnership(remote: Remote, ref: string): Promise<void> {
  const owner = process.getuid?.() === 0 ? await fs.stat(remote.url).catch(() => null) : null;
  if (owner === null || owner.uid === 0) return;
  const gitDirectory = await runGitLine(['-c', 'safe.directory=*', 'rev-parse', '--git-common-dir'], {
    cwd: remote.url,
  });
  for (let name = ref; name !== 'refs/heads'; name = path.dirname(name)) {
    for (const file of [name, path.join('logs', name)]) {
      await fs.lchown(path.resolve(remote.url, gitDirectory, file), owner.uid, owner.gid).catch(ignoreEnoent);
    }
  }
}

function extractRemoteMessage(error: GitError): string {
  const messages = [...error.stderr.matchAll(/^remote: *(\S.*?) *$/gm)].map((match) => match[1]);
  return messages.join('\n') || error.stderr.trim();
}

async function findRemoteCommit(mirrorPath: string, remote: Remote, ref: string): Promise<string | null> {
  const lines = (await runRemoteCommand(mirrorPath, remote, ['ls-remote'], ref)).toString().split('\n');
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0] ?? null;
}
