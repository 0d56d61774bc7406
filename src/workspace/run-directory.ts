import { setMaxListeners } from 'node:events';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { SessionOptions } from '../sandbox/session.ts';
import { ignoreEnoent, pathExists, touchPath } from '../system/filesystem.ts';
import { acquireLock, type ReleaseLock } from '../system/lock.ts';
import type { DataDirectory } from './data-directory.ts';
import { Workspace } from './workspace.ts';

/** The directories recorded by `markUsed`, which garbage collection keeps while the run is active. */
export async function listUsedDirectories(dataDirectory: DataDirectory, runDirectory: string): Promise<string[]> {
  const contents = await fs.readFile(path.join(runDirectory, 'uses'), 'utf8').catch(ignoreEnoent);
  return contents?.split('\n').map((directory) => path.join(dataDirectory.root, directory)) ?? [];
}

/** Owns one run's files and sandboxes. Holds a shared lock so that other processes do not collect them. */
export class RunDirectory {
  readonly directory: string;
  readonly #dataDirectory: DataDirectory;
  readonly #closeController = new AbortController();
  readonly #lock: Promise<ReleaseLock>;
  readonly #workspaces = new Map<string, Workspace>();
  readonly #pending = new Set<Promise<unknown>>();
  #closed: Promise<void> | null = null;

  constructor(dataDirectory: DataDirectory, directory: string) {
    this.#dataDirectory = dataDirectory;
    this.directory = directory;
    this.#lock = acquireLock(dataDirectory.getLockPath(directory), 'shared');
    setMaxListeners(0, this.#closeController.signal);
  }

  /** Returns a signal that aborts when `signal` aborts or `close` is called. */
  bindSignal(signal: AbortSignal): AbortSignal {
    const combinedSignal = AbortSignal.any([signal, this.#closeController.signal]);
    setMaxListeners(0, combinedSignal);
    return combinedSignal;
  }

  async markUsed(directories: string[]): Promise<void> {
    await this.#lock;
    await fs.mkdir(this.directory, { recursive: true });
    const lines = directories.map((directory) => `${path.relative(this.#dataDirectory.root, directory)}\n`);
    await fs.appendFile(path.join(this.directory, 'uses'), lines.join(''));
    await Promise.all([this.directory, ...directories].map(touchPath));
  }

  /** Makes `close` wait for `operation`, so that it cannot write after the directory is removed. */
  trackWork<T>(operation: Promise<T>): Promise<T> {
    this.#pending.add(operation);
    return operation.finally(() => this.#pending.delete(operation));
  }

  async openWorkspace(sessionOptions: SessionOptions, tree: string): Promise<Workspace> {
    const { directory, signal } = sessionOptions;
    // Close any previous workspace first: overlayfs does not allow two mounts of one upper directory.
    await this.#workspaces.get(directory)?.close();
    signal.throwIfAborted();
    const isRestored = await pathExists(directory);
    await fs.mkdir(directory, { recursive: true });
    const discard = (): Promise<void> => {
      this.#workspaces.delete(directory);
      return this.#dataDirectory.discard(directory);
    };
    const workspace = new Workspace(sessionOptions, { tree, isRestored, discard });
    this.#workspaces.set(directory, workspace);
    return workspace;
  }

  /** Kills the run's sandboxes and releases its lock. Keeps its files. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#closeController.abort(new Error('The run has ended.'));
    await Promise.allSettled(this.#pending);
    await Promise.all([...this.#workspaces.values()].map((workspace) => workspace.close()));
    (await this.#lock.catch(() => null))?.();
  }
}
