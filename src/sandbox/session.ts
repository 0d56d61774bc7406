import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import {
  CACHE_DIRECTORY,
  OBJECTS_DIRECTORY,
  OUTPUT_DIRECTORY,
  PROXY_SOCKET,
  SANDBOX_ROOT,
} from '../domain/sandbox-paths.ts';
import { type RegistryProxy, startProxy } from './network/proxy.ts';
import type { RegistryAccess } from './network/registries.ts';
import type { SandboxHost } from './runtime/bubblewrap.ts';
import { DiskQuotaMonitor } from './runtime/disk-quota.ts';
import { prepareLayerMounts } from './runtime/layers.ts';
import { EXEC_OUTPUT_LIMITS, OutputBuffer, SHELL_OUTPUT_LIMITS } from './runtime/output-buffer.ts';
import { type ExitStatus, Sandbox, type ScriptResult } from './runtime/sandbox.ts';

export interface ExecOutcome {
  /** Null if the command timed out or exceeded a resource limit, which `output` then names. */
  exitCode: number | null;
  timedOut: boolean;
  /** Interleaved stdout and stderr, truncated and without terminal control sequences. */
  output: string;
  /** The output from the first failed test onward, which truncation may have removed from `output`. */
  firstFailure: string;
  ms: number;
  refusedHosts: string[];
}

export interface ExecOptions {
  timeoutMs: number;
  /** Allows access to the package registries through the proxy. */
  network?: boolean;
  stdin?: string;
}

/** Settings shared by all sandboxes that derive from one base snapshot. */
export interface SessionContext {
  host: SandboxHost;
  getRegistries(): Promise<RegistryAccess>;
  /** The repository's package download cache. */
  cacheDirectory: string;
  env: Record<string, string>;
}

export interface SessionOptions {
  context: SessionContext;
  /** The session's host directory. The sandbox writes to its `files` subdirectory. */
  directory: string;
  /** The underlying snapshots, base first. Empty when building a base, the only session that writes the cache. */
  lowerDirectories: string[];
  /** Directories whose `objects` subdirectory is mounted read-only. */
  objectDirectories: string[];
  signal: AbortSignal;
}

const SCRIPT_TIMEOUT_MS = 10 * 60_000;
const NEW_SHELL_NOTICE = 'A new shell starts at the repository root, with an empty /tmp';

/** A writable filesystem layer, mounted by at most one sandbox at a time. Calls must not overlap. */
export class SandboxSession {
  readonly #options: SessionOptions;
  #sandbox: Sandbox | null = null;
  #disk: DiskQuotaMonitor | null = null;
  #shellUsed = false;

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  async ensureStarted(): Promise<Sandbox> {
    this.#options.signal.throwIfAborted();
    return this.#sandbox?.isAlive ? this.#sandbox : this.#start([], {});
  }

  async close(): Promise<void> {
    this.#shellUsed = false;
    await this.#sandbox?.close();
    this.#sandbox = null;
  }

  async runInShell(command: string, timeoutMs: number): Promise<ExecOutcome> {
    const wasShellLost = this.#shellUsed && !this.#sandbox?.isAlive;
    const sandbox = await this.ensureStarted();
    const fileName = `${randomBytes(3).toString('hex')}.log`;
    const logFile = {
      hostPath: path.join(this.#options.directory, 'output', fileName),
      sandboxPath: `${OUTPUT_DIRECTORY}/${fileName}`,
    };
    const output = new OutputBuffer(SHELL_OUTPUT_LIMITS, logFile);
    if (wasShellLost)
      output.write(Buffer.from(`[The shell was stopped after the last command. ${NEW_SHELL_NOTICE}.]\n`));
    const startedAt = performance.now();
    const exitStatus = await sandbox.runCommand(command, { timeoutMs }, output.write);
    this.#shellUsed = exitStatus.kind === 'finished';
    const stopReason = exitStatus.kind === 'shell_exited' ? 'The shell exited' : describeStop(exitStatus, timeoutMs);
    return createOutcome(exitStatus, output, stopReason && `${stopReason}. ${NEW_SHELL_NOTICE}`, startedAt);
  }

  /** Runs `preScript` and then `command` in a new sandbox, and terminates all of its processes afterward. */
  async exec(command: string, options: ExecOptions, preScript?: string): Promise<ExecOutcome> {
    const { context, directory } = this.#options;
    const registries = options.network ? await context.getRegistries() : null;
    const proxy = registries && (await startProxy(directory, registries.hosts));
    try {
      const env = registries ? { ...context.host.hostMounts.networkEnv, ...registries.env } : {};
      const sandbox = await this.#start(proxy ? await this.#buildNetworkMounts(proxy) : [], env);
      if (registries) await this.runScriptOrThrow(registries.connectScript, 'connectProxy');
      if (preScript !== undefined) await this.runScriptOrThrow(preScript, 'preScript');
      const output = new OutputBuffer(EXEC_OUTPUT_LIMITS);
      const startedAt = performance.now();
      const exitStatus = await sandbox.runCommand(command, { ...options, exitAfter: true }, output.write);
      const result = createOutcome(exitStatus, output, describeStop(exitStatus, options.timeoutMs), startedAt);
      return { ...result, refusedHosts: [...(proxy?.refusedHosts ?? [])] };
    } finally {
      await this.close();
      await proxy?.close();
    }
  }

  async runScript(script: string, timeoutMs = SCRIPT_TIMEOUT_MS): Promise<ScriptResult> {
    return (await this.ensureStarted()).runScript(script, timeoutMs);
  }

  /** Returns the output of `script`. If it fails, throws an error that names `scriptName`. */
  async runScriptOrThrow(script: string, scriptName: string): Promise<Buffer> {
    return assertSuccess(await this.runScript(script), scriptName);
  }

  async #start(extraMounts: string[], env: Record<string, string>): Promise<Sandbox> {
    await this.close();
    const { context, directory, lowerDirectories, objectDirectories, signal } = this.#options;
    const { host } = context;
    const lowers = lowerDirectories.map((snapshot) => path.join(snapshot, 'files'));
    const layers = { lowers, upper: path.join(directory, 'files') };
    const isBase = lowerDirectories.length === 0;
    await fs.mkdir(path.join(directory, 'output'), { recursive: true });
    const mounts = [
      await prepareLayerMounts(layers, SANDBOX_ROOT, { overlay: host.overlay, signal }),
      objectDirectories.flatMap((objectDirectory, index) => [
        '--ro-bind',
        path.join(objectDirectory, 'objects'),
        `${OBJECTS_DIRECTORY}/${index}`,
      ]),
      ['--ro-bind', path.join(directory, 'output'), OUTPUT_DIRECTORY],
      isBase ? ['--bind', context.cacheDirectory, CACHE_DIRECTORY] : [],
      extraMounts,
    ].flat();
    const disk = (this.#disk ??= new DiskQuotaMonitor(directory, host.limits));
    this.#sandbox = await Sandbox.start({ host, mounts, env: { ...env, ...context.env }, disk, signal });
    return this.#sandbox;
  }

  async #buildNetworkMounts(proxy: RegistryProxy): Promise<string[]> {
    const { context, directory, lowerDirectories, signal } = this.#options;
    const socketMount = ['--ro-bind', proxy.socket, PROXY_SOCKET];
    if (lowerDirectories.length === 0) {
      await this.#disk?.includeDirectory(context.cacheDirectory);
      return socketMount;
    }
    const layers = { lowers: [context.cacheDirectory], upper: path.join(directory, 'cache') };
    return [
      ...socketMount,
      ...(await prepareLayerMounts(layers, CACHE_DIRECTORY, { overlay: context.host.overlay, signal })),
    ];
  }
}

export function assertSuccess(result: ScriptResult, scriptName: string): Buffer {
  if (result.kind === 'finished' && result.exitCode === 0) return result.output;
  const subject = `Sandbox script \`${scriptName}\``;
  if (result.kind === 'timed_out') throw new Error(`${subject} timed out after ${SCRIPT_TIMEOUT_MS} ms.`);
  if (result.kind === 'stopped') throw new Error(`${subject} was stopped because ${result.reason}.`);
  throw new Error(`${subject} exited with code ${result.exitCode}: ${describeScriptFailure(result)}`);
}

export function describeScriptFailure(result: ScriptResult): string {
  if (result.kind === 'timed_out') return 'It timed out.';
  if (result.kind === 'stopped') return `It was stopped because ${result.reason}.`;
  return result.output.subarray(-2000).toString().trim();
}

function describeStop(exitStatus: ExitStatus, timeoutMs: number): string | null {
  if (exitStatus.kind === 'timed_out') return `Timed out after ${timeoutMs / 1000} s`;
  return exitStatus.kind === 'stopped' ? `Stopped because ${exitStatus.reason}` : null;
}

function createOutcome(
  exitStatus: ExitStatus,
  output: OutputBuffer,
  notice: string | null,
  startedAt: number,
): ExecOutcome {
  const text = output.getText();
  return {
    exitCode: 'exitCode' in exitStatus ? exitStatus.exitCode : null,
    timedOut: exitStatus.kind === 'timed_out',
    output: notice === null ? text : `${text}${text === '' || text.endsWith('\n') ? '' : '\n'}[${notice}.]\n`,
    firstFailure: output.getFirstFailure(),
    ms: Math.round(performance.now() - startedAt),
    refusedHosts: [],
  };
}
