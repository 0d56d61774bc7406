import fs from 'node:fs/promises';
import type { HostSettings } from '../config/environment/host.ts';
import { Mirror } from '../git/mirror.ts';
import { parseHosts, type RegistryAccess, resolveRegistryAccess } from '../sandbox/network/registries.ts';
import type { SandboxHost } from '../sandbox/runtime/bubblewrap.ts';
import { DEFAULT_LIMITS, type SandboxLimits } from '../sandbox/runtime/limits.ts';
import { probeSandboxHost } from '../sandbox/runtime/probe.ts';
import { buildHostMounts } from '../sandbox/toolchains/host-mounts.ts';
import { readToolchainVersions } from '../sandbox/toolchains/toolchains.ts';
import { getBootId } from '../system/host-id.ts';
import { SingleFlight } from '../system/single-flight.ts';
import { buildSnapshot, findSnapshot, type SnapshotBuildResult } from './build-snapshot.ts';
import { DataDirectory } from './data-directory.ts';
import { collectWorkspaceGarbage, type RetentionPolicy } from './garbage-collection.ts';
import { RunDirectory } from './run-directory.ts';
import { createBaseSnapshot, type SnapshotResult } from './snapshot.ts';

export interface WorkspaceManagerOptions extends HostSettings {
  limits?: Partial<SandboxLimits>;
  /** If false, each workspace is a full copy even if the host supports overlays. */
  overlay?: boolean;
}

export interface BaseRequest {
  repositoryKey: string;
  runId: string;
  commit: string;
  setup: string | null;
  env: Record<string, string>;
  signal: AbortSignal;
}

/** Manages the mirrors, base snapshots and workspaces in DATA_DIR, which several processes may share. */
export class WorkspaceManager {
  readonly #dataDirectory: DataDirectory;
  readonly #host: SandboxHost;
  readonly #extraHosts: string[];
  readonly #runs = new Map<string, { runDirectory: RunDirectory; signals: Set<AbortSignal> }>();
  readonly #mirrors = new Map<string, Mirror>();
  readonly #builds = new SingleFlight<SnapshotBuildResult>();
  #registries: Promise<RegistryAccess> | undefined;

  private constructor(dataDirectory: DataDirectory, host: SandboxHost, extraHosts: string[]) {
    this.#dataDirectory = dataDirectory;
    this.#host = host;
    this.#extraHosts = extraHosts;
  }

  /** Throws an error that names the setting to fix if the sandbox does not work or could read a secret. */
  static async open(options: WorkspaceManagerOptions): Promise<WorkspaceManager> {
    const extraHosts = parseHosts(options.sandboxHosts);
    const dataDirectory = await DataDirectory.open(options.dataDir);
    const hostMounts = buildHostMounts(dataDirectory.root, options);
    const limits = { ...DEFAULT_LIMITS, ...options.limits };
    const host = await probeSandboxHost(dataDirectory.root, { hostMounts, limits, overlay: options.overlay ?? true });
    return new WorkspaceManager(dataDirectory, host, extraHosts);
  }

  /** False if each workspace must be a full copy, which is slow. */
  get supportsOverlay(): boolean {
    return this.#host.overlay;
  }

  /** Callers share one `Mirror` and its reader process. Each call records a use for garbage collection. */
  async getMirror(repositoryKey: string): Promise<Mirror> {
    const openedMirror = await Mirror.open(this.#dataDirectory.getPath('mirrors', repositoryKey));
    const mirror = this.#mirrors.get(repositoryKey) ?? openedMirror;
    this.#mirrors.set(repositoryKey, mirror);
    return mirror;
  }

  /** Cached by repository, commit, setup, env and toolchain version. The mirror must contain `request.commit`. */
  async prepareBase(request: BaseRequest): Promise<SnapshotResult> {
    request.signal.throwIfAborted();
    const runDirectory = this.#getRunDirectory(request.runId, request.signal);
    return runDirectory.trackWork(this.#prepareBase(request, runDirectory, runDirectory.bindSignal(request.signal)));
  }

  /** Terminates the processes of run `runId` and deletes its files. */
  async clearRun(runId: string): Promise<void> {
    const runDirectory = this.#runs.get(runId)?.runDirectory;
    this.#runs.delete(runId);
    await runDirectory?.close();
    await this.#dataDirectory.discard(this.#dataDirectory.getPath('runs', runId));
    await this.#dataDirectory.waitForRemovals();
  }

  /** Keeps everything that is used by `retention.activeRuns` or by a run in any live process. */
  async collectGarbage(retention: RetentionPolicy): Promise<void> {
    for (const [runId, { runDirectory, signals }] of this.#runs) {
      if ([...signals].some((signal) => !signal.aborted)) continue;
      this.#runs.delete(runId);
      await runDirectory.close();
    }
    await this.#dataDirectory.waitForRemovals();
    await collectWorkspaceGarbage(this.#dataDirectory, retention);
    this.#mirrors.clear();
  }

  #getRunDirectory(runId: string, signal: AbortSignal): RunDirectory {
    const dataDirectory = this.#dataDirectory;
    const entry = this.#runs.get(runId) ?? {
      runDirectory: new RunDirectory(dataDirectory, dataDirectory.getPath('runs', runId)),
      signals: new Set(),
    };
    this.#runs.set(runId, entry);
    entry.signals.add(signal);
    return entry.runDirectory;
  }

  async #prepareBase(request: BaseRequest, runDirectory: RunDirectory, signal: AbortSignal): Promise<SnapshotResult> {
    const { repositoryKey, commit, setup, env } = request;
    const dataDirectory = this.#dataDirectory;
    const { overlay, hostMounts } = this.#host;
    const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
    // Setup output, such as a native module, may work only with the toolchain version that built it.
    const toolchains = [hostMounts.env.PATH, readToolchainVersions(hostMounts.versionPaths)];
    // Bases are not fsynced, so one from an earlier boot may be corrupt after a power failure.
    const keyParts = [commit, setup, variables, overlay, toolchains, getBootId()];
    const directory = dataDirectory.getPath('bases', repositoryKey, ...keyParts);
    const cacheDirectory = dataDirectory.getPath('caches', repositoryKey);
    await runDirectory.markUsed([directory, cacheDirectory, dataDirectory.getPath('mirrors', repositoryKey)]);
    await fs.mkdir(cacheDirectory, { recursive: true });
    const getRegistries = (): Promise<RegistryAccess> => (this.#registries ??= resolveRegistryAccess(this.#extraHosts));
    const sessionContext = { host: this.#host, getRegistries, cacheDirectory, env };
    const spec = {
      dataDirectory,
      sessionContext,
      mirror: await this.getMirror(repositoryKey),
      directory,
      commit,
      setup,
      base: null,
    };
    const buildResult =
      (await findSnapshot(directory)) ??
      (await this.#builds.run(directory, signal, (sharedSignal) => buildSnapshot(spec, sharedSignal)));
    signal.throwIfAborted();
    if (buildResult.kind === 'failed') return buildResult;
    return { kind: 'ready', snapshot: createBaseSnapshot(spec, buildResult.tree, runDirectory, signal) };
  }
}
