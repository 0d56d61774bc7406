import { spawn } from 'node:child_process';

export interface GitOptions {
  cwd: string;
  input?: Buffer | string;
  env?: Record<string, string>;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** The limit on stdout and stderr together. */
  maxBytes?: number;
}

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
/** For commands that copy a whole repository. `http.lowSpeedTime` ends a stalled transfer much sooner. */
export const TRANSFER_TIMEOUT_MS = 12 * 60 * 60_000;
/** Just below V8's maximum string length, because callers decode the output. */
const MAX_OUTPUT_BYTES = 500 * 2 ** 20;

export class GitError extends Error {
  override readonly name = 'GitError';
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;

  constructor(args: string[], exitCode: number | null, stdout: string, stderr: string) {
    super(`git ${args.join(' ').slice(0, 200)} failed: ${stderr.trim() || `exit code ${exitCode}`}`);
    this.exitCode = exitCode;
    this.stdout = stdout;
    this.stderr = stderr;
  }
}

const INHERITED_VARIABLES =
  /^(PATH|TMPDIR|(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|CURL_CA_BUNDLE)$/i;

export function createGitEnvironment(): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name))),
    LC_ALL: 'C',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
  };
}

/**
 * Runs git on the host without user or system configuration, and returns its stdout.
 * This uses `spawn` because execa takes about 90 ms to import, which every CLI command would pay.
 */
export function runGit(args: string[], options: GitOptions): Promise<Buffer> {
  const { cwd, input, env, signal, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = MAX_OUTPUT_BYTES } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn('git', args, { cwd, env: { ...createGitEnvironment(), ...env }, detached: true });
    // Signal the process group, or a transport helper keeps the pipes open. SIGTERM lets git remove its locks.
    const killGroup = (error: unknown): void => {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
        process.kill(-child.pid, 'SIGTERM');
      }
      reject(error);
    };
    const onAbort = (): void => killGroup(signal?.reason);
    const onLimit = (reason: string): void => killGroup(new GitError(args, null, '', reason));
    const timer = setTimeout(onLimit, timeoutMs, `timed out after ${timeoutMs} ms`).unref();
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let outputBytes = 0;
    const appendChunk = (chunks: Buffer[], chunk: Buffer): void => {
      if (outputBytes > maxBytes) return;
      outputBytes += chunk.length;
      if (outputBytes > maxBytes) onLimit(`output exceeded ${maxBytes} bytes`);
      else chunks.push(chunk);
    };
    signal?.addEventListener('abort', onAbort, { once: true });
    child.on('error', reject);
    child.stdout.on('data', (chunk: Buffer) => appendChunk(stdout, chunk));
    child.stderr.on('data', (chunk: Buffer) => appendChunk(stderr, chunk));
    // Ignore EPIPE: if git exits without reading `input`, its exit code gives the reason.
    child.stdin.on('error', () => {}).end(input);
    child.on('close', (code) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
      const output = Buffer.concat(stdout);
      if (code === 0) resolve(output);
      else reject(new GitError(args, code, output.toString(), Buffer.concat(stderr).toString()));
    });
  });
}

/** Like `runGit`, but returns stdout as trimmed text. */
export async function runGitLine(args: string[], options: GitOptions): Promise<string> {
  return (await runGit(args, options)).toString().trim();
}
