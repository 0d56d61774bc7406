import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { REPO_ROOT } from '../../domain/sandbox-paths.ts';
import { quoteShellWord } from '../../text/shell.ts';
import { Bubblewrap, type SandboxHost } from './bubblewrap.ts';
import type { DiskQuotaMonitor } from './disk-quota.ts';
import { FrameReader } from './frame-reader.ts';
import { formatMegabytes, MIB } from './limits.ts';
import { startWatchdog } from './watchdog.ts';

export interface SandboxOptions {
  host: SandboxHost;
  mounts: string[];
  /** Variables for the shell. `runScript` does not see them. */
  env: Record<string, string>;
  disk: DiskQuotaMonitor;
  signal: AbortSignal;
}

export type ExitStatus =
  | { kind: 'finished'; exitCode: number }
  | { kind: 'shell_exited'; exitCode: number }
  | { kind: 'timed_out' }
  | { kind: 'stopped'; reason: string };

export type ScriptResult = ExitStatus & { output: Buffer };

/**
 * Starts two interpreters. One reads Mulligan's scripts from descriptor 4, so shell state cannot affect them. The
 * other is the shell, whose output is piped through `cat` because /dev/stdout cannot be opened on a socket.
 * The ulimits apply between watchdog polls. The process ulimit exceeds the watchdog's, so that the watchdog
 * triggers first and reports the cause.
 */
const ENTRY_SCRIPT = `
read -r marker
{ ulimit -c 0; ulimit -u "$1"; ulimit -f "$2"; } 2>/dev/null; shift 2
{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
cd ${REPO_ROOT} 2>/dev/null || { rm -f ${REPO_ROOT}; mkdir -p ${REPO_ROOT}; cd ${REPO_ROOT}; }
{
  export LC_ALL=C
  printf '\\1%sF000' "$marker"
  while read -r size; do
    error_output=$(exec 2>&1 >&4; read -rN "$size" script; exec </dev/null 4>&-; eval "$script")
    code=$?
    [ $code = 0 ] || printf %s "$error_output"
    printf '\\1%sF%03d' "$marker" $code
  done
  kill -9 -1
} <&4 >&4 &
exec 4>&- > >(cat; kill -9 -1)
env -- "$@" "$BASH" --norc -s 2>&1
printf '\\1%sL%03d' "$marker" $?
wait`;

/** Tests `$__command` for syntax errors. They can corrupt bash's parser state, so such a command runs in a subshell. */
const SYNTAX_CHECK = `(\\builtin shopt -s extglob; \\builtin eval $'set -n\\n'"$__command") </dev/null &>/dev/null`;

/** Some kernels return EBUSY for an overlay directory until its previous mount has finished flushing. */
const MAX_BUSY_RETRIES = 300;

/** Extra disk quota for scripts, so that a patch can be exported from a workspace that has reached its quota. */
const SCRIPT_HEADROOM_BYTES = 2048 * MIB;
const MAX_SCRIPT_OUTPUT_BYTES = 16 * MIB;

/** A running sandbox. Calls must not overlap, and any exit status other than `finished` terminates it. */
export class Sandbox {
  readonly #process: Bubblewrap;
  readonly #options: SandboxOptions;
  readonly #marker = randomBytes(12).toString('hex');
  readonly #shellReader: FrameReader;
  readonly #scriptReader: FrameReader;
  #stopCause: ExitStatus | Error | null = null;
  #activeReader: FrameReader | null = null;

  private constructor(options: SandboxOptions) {
    const { host, mounts, env, signal } = options;
    const variables = { PATH: host.hostMounts.shellPath, ...env };
    const envAssignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    const ulimits = [host.limits.processes * 2, Math.ceil(host.limits.diskBytes / 1024)].map(String);
    this.#process = new Bubblewrap(host, mounts, [
      'bash',
      '--norc',
      '-c',
      ENTRY_SCRIPT,
      'sandbox',
      ...ulimits,
      ...envAssignments,
    ]);
    this.#options = options;
    this.#shellReader = new FrameReader(this.#process.stdout, `\x01${this.#marker}`);
    this.#scriptReader = new FrameReader(this.#process.scriptChannel, `\x01${this.#marker}`);
    this.#process.stdin.write(`${this.#marker}\nexec 87>&1; BASH_ARGV0=bash\n`);
    const onEnd = (): void => void this.close();
    signal.addEventListener('abort', onEnd);
    void this.#process.exited.then(() => {
      signal.removeEventListener('abort', onEnd);
      onEnd();
    });
  }

  static async start(options: SandboxOptions, remainingRetries = MAX_BUSY_RETRIES): Promise<Sandbox> {
    options.signal.throwIfAborted();
    const sandbox = new Sandbox(options);
    const readyFrame = await sandbox.#scriptReader.readFrame(() => {});
    const pid = await sandbox.#process.pid;
    if (readyFrame === null || pid === null) {
      await sandbox.close();
      options.signal.throwIfAborted();
      const errorOutput = await sandbox.#process.exited;
      if (remainingRetries === 0 || !/resource busy/i.test(errorOutput))
        throw new Error(`The sandbox did not start: ${errorOutput}`);
      await sleep(200);
      return Sandbox.start(options, remainingRetries - 1);
    }
    const stopWatchdog = startWatchdog(pid, options.host.limits, options.disk, {
      isBusy: () => sandbox.#activeReader !== null,
      getHeadroomBytes: () => (sandbox.#activeReader === sandbox.#scriptReader ? SCRIPT_HEADROOM_BYTES : 0),
      stop: (cause) => void sandbox.#stop(typeof cause === 'string' ? { kind: 'stopped', reason: cause } : cause),
    });
    void sandbox.#process.exited.then(stopWatchdog);
    return sandbox;
  }

  get isAlive(): boolean {
    return this.#stopCause === null;
  }

  /** Runs `command` in the shell. If `options.exitAfter` is true, the shell then exits, which runs its EXIT traps. */
  runCommand(
    command: string,
    options: { timeoutMs: number; stdin?: string; exitAfter?: boolean },
    onData: (bytes: Buffer) => void,
  ): Promise<ExitStatus> {
    const stdin = options.stdin === undefined ? '/dev/null' : ` <(printf %s ${quoteShellWord(options.stdin)})`;
    const evalCommand = `\\builtin eval -- "$__command" <${stdin} >&87 2>&87 87>&-`;
    const epilogue = options.exitAfter
      ? '\\builtin exit'
      : `{ \\builtin printf '\\1%sF%03d' ${this.#marker} $? >&87; } 2>/dev/null`;
    // Separate with blank lines: an expansion error discards the rest of its line, and after a trailing backslash
    // bash misparses its input until the next blank line.
    const lines = [
      `{ __command=${quoteShellWord(command)}; } 2>/dev/null`,
      `if ${SYNTAX_CHECK}; then ${evalCommand}; else (${evalCommand}); fi`,
      epilogue,
    ];
    this.#process.stdin.write(`${lines.join('\n\n')}\n`);
    return this.#waitForFrame(this.#shellReader, options.timeoutMs, this.#options.host.limits.outputBytes, onData);
  }

  /** Runs an internal `script` outside the shell. If it fails, its stderr is appended to `output`. */
  async runScript(script: string, timeoutMs: number): Promise<ScriptResult> {
    const chunks: Buffer[] = [];
    this.#process.scriptChannel.write(`${Buffer.byteLength(script)}\n${script}`);
    const exitStatus = await this.#waitForFrame(this.#scriptReader, timeoutMs, MAX_SCRIPT_OUTPUT_BYTES, (bytes) =>
      chunks.push(bytes),
    );
    return { ...exitStatus, output: Buffer.concat(chunks) };
  }

  close(): Promise<void> {
    return this.#stop({ kind: 'stopped', reason: 'its shell was killed' });
  }

  #stop(cause: ExitStatus | Error): Promise<void> {
    this.#stopCause ??= cause;
    return this.#process.kill();
  }

  async #waitForFrame(
    reader: FrameReader,
    timeoutMs: number,
    maxBytes: number,
    onData: (bytes: Buffer) => void,
  ): Promise<ExitStatus> {
    const timer = setTimeout(() => void this.#stop({ kind: 'timed_out' }), Math.min(timeoutMs, 2 ** 31 - 1));
    let byteCount = 0;
    this.#activeReader = reader;
    const trailer = await reader.readFrame((bytes) => {
      byteCount += bytes.length;
      if (byteCount <= maxBytes) onData(bytes);
      else void this.#stop({ kind: 'stopped', reason: `it printed more than ${formatMegabytes(maxBytes)}` });
    });
    this.#activeReader = null;
    clearTimeout(timer);
    if (trailer === null) await this.close();
    else if (trailer.isShellExit) await this.#stop({ kind: 'shell_exited', exitCode: trailer.exitCode });
    this.#options.signal.throwIfAborted();
    if (this.#stopCause instanceof Error) throw this.#stopCause;
    this.#options.disk.assertFreeSpace();
    return this.#stopCause ?? { kind: 'finished', exitCode: trailer?.exitCode ?? 1 };
  }
}
