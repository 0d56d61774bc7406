import PQueue from 'p-queue';
import { REPO_ROOT } from '../domain/sandbox-paths.ts';
import { formatMegabytes, MIB } from '../sandbox/runtime/limits.ts';
import {
  assertSuccess,
  describeFailure,
  type ExecOptions,
  type ExecOutcome,
  SandboxSession,
  type SessionOptions,
} from '../sandbox/session.ts';
import { quoteShellWord } from '../text/shell.ts';
import {
  buildExportPatchScript,
  MODIFIED_FILES_SCRIPT,
  POST_INSTALL_SCRIPT,
  PRE_INSTALL_SCRIPT,
  TOO_LARGE_EXIT_CODE,
} from './checkout-scripts.ts';

export type { ExecOutcome };

type FileErrorResult = { kind: 'error'; message: string };
export type FileReadResult =
  { kind: 'file'; bytes: Buffer } | { kind: 'folder'; entries: string[] } | FileErrorResult;
export type FileWriteResult = { kind: 'written' } | FileErrorResult;
export type ExportResult = { kind: 'patch'; patch: Buffer } | { kind: 'too_large' };

/** A writable checkout. Calls run in the order made. A command's failure is an Outcome; the sandbox's throws. */
export interface Workspace {
  /** True if it was opened before, and still holds what was written then. */
  readonly isRestored: boolean;
  /** A one-off bash at the repository root. Ends the shell first. */
  exec(command: string, options: ExecOptions): Promise<ExecOutcome>;
  /** The one persistent bash. If the command ends it, the output says so and the next call gets a new one. */
  runInShell(command: string, options: { timeoutMs: number }): Promise<ExecOutcome>;
  /** Starts the shell in the background. */
  startShell(): void;
  restartShell(): Promise<void>;
  /** Relative paths count from the repository root, wherever the shell is. */
  readFile(path: string): Promise<FileReadResult>;
  writeFile(path: string, bytes: Buffer): Promise<FileWriteResult>;
  /** From the snapshot's tree to the files, without what is ignored or what set-up or an install generated. */
  exportPatch(): Promise<ExportResult>;
  /** Tracked files that differ from the snapshot. */
  listModifiedFiles(): Promise<string[]>;
  dispose(): Promise<void>;
}

const FILE_TIMEOUT_MS = 30_000;
const MAX_FILE_BYTES = 4 * MIB;

export class SandboxedWorkspace implements Workspace {
  readonly isRestored: boolean;
  readonly #tree: string;
  readonly #session: SandboxSession;
  readonly #discard: () => Promise<void>;
  readonly #closeController = new AbortController();
  readonly #queue = new PQueue({ concurrency: 1 });

  constructor(
    sessionOptions: SessionOptions,
    options: { tree: string; isRestored: boolean; discard(this: void): Promise<void> },
  ) {
    this.isRestored = options.isRestored;
    this.#tree = options.tree;
    this.#discard = options.discard;
    this.#session = new SandboxSession({
      ...sessionOptions,
      signal: AbortSignal.any([sessionOptions.signal, this.#closeController.signal]),
    });
  }

  exec(command: string, options: ExecOptions): Promise<ExecOutcome> {
    return this.#queue.add(async () => {
      if (!options.network) return this.#session.exec(command, options);
      const outcome = await this.#session.exec(command, options, PRE_INSTALL_SCRIPT);
      await this.#session.runScriptOrThrow(POST_INSTALL_SCRIPT);
      return outcome;
    });
  }

  runInShell(command: string, options: { timeoutMs: number }): Promise<ExecOutcome> {
    return this.#queue.add(() => this.#session.runInShell(command, options.timeoutMs));
  }

  startShell(): void {
    // The first real call meets the same failure and reports it.
    this.#queue.add(() => this.#session.ensureStarted()).catch(() => {});
  }

  restartShell(): Promise<void> {
    return this.#queue.add(() => this.#session.close());
  }

  async readFile(path: string): Promise<FileReadResult> {
    const result = await this.#queue.add(() =>
      this.#session.runScript(buildReadFileScript(path), FILE_TIMEOUT_MS),
    );
    if (result.kind !== 'finished' || result.exitCode !== 0)
      return { kind: 'error', message: describeFailure(result) };
    const bytes = result.output.subarray(1);
    if (result.output.toString('latin1', 0, 1) === 'd') return { kind: 'folder', entries: splitNames(bytes) };
    if (bytes.length <= MAX_FILE_BYTES) return { kind: 'file', bytes };
    const message = `${path} is larger than ${formatMegabytes(MAX_FILE_BYTES)}. Use the shell to work on part of it.`;
    return { kind: 'error', message };
  }

  async writeFile(path: string, bytes: Buffer): Promise<FileWriteResult> {
    const result = await this.#queue.add(() =>
      this.#session.runScript(buildWriteFileScript(path, bytes), FILE_TIMEOUT_MS),
    );
    if (result.kind === 'finished' && result.exitCode === 0) return { kind: 'written' };
    return { kind: 'error', message: describeFailure(result).replace(/^sandbox: line \d+: /, '') };
  }

  async exportPatch(): Promise<ExportResult> {
    const result = await this.#queue.add(() => this.#session.runScript(buildExportPatchScript(this.#tree)));
    if (result.kind === 'finished' && result.exitCode === TOO_LARGE_EXIT_CODE) return { kind: 'too_large' };
    return { kind: 'patch', patch: assertSuccess(result) };
  }

  async listModifiedFiles(): Promise<string[]> {
    return splitNames(await this.#queue.add(() => this.#session.runScriptOrThrow(MODIFIED_FILES_SCRIPT)));
  }

  async dispose(): Promise<void> {
    if (this.#closeController.signal.aborted) return;
    await this.close();
    await this.#discard();
  }

  /** Ends its processes and keeps its files. */
  async close(): Promise<void> {
    this.#closeController.abort(new Error('The workspace is closed.'));
    await this.#queue.add(() => this.#session.close());
  }
}

function splitNames(buffer: Buffer): string[] {
  return buffer.toString().split('\0').slice(0, -1);
}

const buildFilePrelude = (file: string): string => `
file=${quoteShellWord(file.startsWith('/') ? file : `${REPO_ROOT}/${file}`)}
exit_with_error() { printf '%s %s' "$file" "$1" >&2; exit 1; }`;

/** Prints `f` and the bytes, one more than the limit at most, or `d` and the entries. */
const buildReadFileScript = (file: string): string => `${buildFilePrelude(file)}
[ -e "$file" ] || exit_with_error 'does not exist.'
[ -r "$file" ] || exit_with_error 'cannot be read: permission denied.'
if [ -d "$file" ]; then
  printf d
  shopt -s dotglob nullglob
  cd "$file" && for entry in *; do printf '%s\\0' "$entry"; done
else
  [ -f "$file" ] || exit_with_error 'is not a regular file.'
  printf f
  exec head -c ${MAX_FILE_BYTES + 1} "$file"
fi`;

const buildWriteFileScript = (file: string, bytes: Buffer): string => `${buildFilePrelude(file)}
[ -f "$file" ] || [ ! -e "$file" ] || exit_with_error 'is not a regular file.'
[ -d "\${file%/*}/" ] || mkdir -p "\${file%/*}" || exit
printf %s '${bytes.toString('base64')}' | base64 -d >"$file"`;
