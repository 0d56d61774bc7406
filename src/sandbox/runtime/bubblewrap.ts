import { type ChildProcess, spawn } from 'node:child_process';
import type { Duplex, Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { CACHE_DIRECTORY } from '../../domain/sandbox-paths.ts';
import type { HostMounts } from '../toolchains/host-mounts.ts';
import type { SandboxLimits } from './limits.ts';

/** The sandbox capabilities and settings of this host. */
export interface SandboxHost {
  hostMounts: HostMounts;
  limits: SandboxLimits;
  /** Whether overlayfs works. If false, each workspace is a full copy of its snapshot. */
  overlay: boolean;
  /** The absolute path of the `bwrap` executable. */
  bwrap: string;
}

const ISOLATION_FLAGS = [
  ['--unshare-user', '--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts'],
  ['--unshare-cgroup-try', '--disable-userns', '--die-with-parent', '--new-session'],
  ['--cap-drop', 'ALL', '--uid', '1000', '--gid', '1000', '--hostname', 'sandbox'],
].flat();

/** How long `kill` waits for exit. The last process unmounts the overlay, which syncs the whole filesystem. */
const TEARDOWN_TIMEOUT_MS = 100;

/** A bubblewrap process and its descendants. */
export class Bubblewrap {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** File descriptor 4 in the sandbox. */
  readonly scriptChannel: Duplex;
  /** The host pid of the sandbox's init process, or null if it never started. */
  readonly pid: Promise<number | null>;
  /** Resolves with bubblewrap's stderr when the sandbox has exited. */
  readonly exited: Promise<string>;
  readonly #child: ChildProcess;

  constructor({ hostMounts, limits, bwrap }: SandboxHost, mounts: string[], command: string[]) {
    const tmpfsPaths = ['/tmp', '/var/tmp', '/dev/shm', ...(mounts.includes(CACHE_DIRECTORY) ? [] : [CACHE_DIRECTORY])];
    const args = [
      ISOLATION_FLAGS,
      ['--json-status-fd', '3', '--proc', '/proc', '--dev', '/dev'],
      tmpfsPaths.flatMap((directory) => ['--size', String(limits.temporaryBytes), '--tmpfs', directory]),
      hostMounts.mounts,
      mounts,
      ['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/', '--'],
      command,
    ].flat();
    // `--clearenv` is not enough: the sandbox can read bubblewrap's own environment in /proc/1/environ.
    const child = spawn(bwrap, args, { env: hostMounts.env, cwd: '/', detached: true, stdio: Array(5).fill('pipe') });
    const streams = child.stdio as unknown as [Duplex, Duplex, Duplex, Duplex, Duplex];
    const [stdin, stdout, stderr, statusStream, scriptChannel] = streams;
    for (const stream of streams) stream.on('error', () => {});
    this.#child = child;
    this.stdin = stdin;
    this.stdout = stdout;
    this.scriptChannel = scriptChannel;
    let errorOutput = '';
    stderr.on('data', (chunk: Buffer) => (errorOutput = (errorOutput + chunk.toString()).slice(-2000)));
    child.on('error', (error) => (errorOutput = error.message));
    // The init process holds stderr open, and its exit kills every other process in the PID namespace.
    this.exited = new Promise((resolve) => stderr.on('close', () => resolve(errorOutput.trim())));
    this.pid = new Promise((resolve) => {
      let statusJson = '';
      statusStream.on('close', () => resolve(null));
      statusStream.on('data', (chunk: Buffer) => {
        statusJson += chunk.toString();
        const pid = /"child-pid": (\d+)\D/.exec(statusJson)?.[1];
        if (pid !== undefined) resolve(Number(pid));
      });
    });
  }

  /** Kills the init process first: killing only bubblewrap just after startup can leave the command running. */
  async kill(): Promise<void> {
    const pid = await this.pid;
    const { exitCode, signalCode } = this.#child;
    if (pid !== null && exitCode === null && signalCode === null) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // The process has already exited.
      }
      this.#child.kill('SIGKILL');
    }
    await Promise.race([this.exited, sleep(TEARDOWN_TIMEOUT_MS)]);
    for (const stream of this.#child.stdio) stream?.destroy();
  }
}
