import path from 'node:path';
import { createDirectoryName } from '../system/filesystem.ts';
import { buildSnapshot, findSnapshot, type SetupFailure, type SnapshotSpec } from './build-snapshot.ts';
import type { RunDirectory } from './run-directory.ts';
import type { Workspace } from './workspace.ts';

export type SnapshotResult = { kind: 'ready'; snapshot: Snapshot } | SetupFailure;

/** An immutable filesystem: a git checkout with a clean status, plus the files that setup created. */
export interface Snapshot {
  readonly tree: string;
  /** Commits `tree` on top of the base and runs `setup`. The result is cached for this run only. */
  deriveSnapshot(tree: string, setup?: string | null): Promise<SnapshotResult>;
  /** Starts no process until first use. If the run already opened `name` on this snapshot, its files are restored. */
  openWorkspace(name: string): Promise<Workspace>;
}

const SNAPSHOT_AUTHOR = { name: 'Mulligan', email: 'mulligan@localhost' };

/** Wraps `base` for one run. Derived snapshots and workspaces live in `runDirectory` and stop when `signal` aborts. */
export function createBaseSnapshot(
  base: SnapshotSpec,
  baseTree: string,
  runDirectory: RunDirectory,
  signal: AbortSignal,
): Snapshot {
  const derivedSnapshots = new Map<string, Promise<SnapshotResult>>();

  const createSnapshot = (tree: string, layers: string[]): Snapshot => ({
    tree,
    deriveSnapshot,
    openWorkspace(name) {
      const layerNames = layers.map((layer) => path.basename(layer));
      const directory = path.join(runDirectory.directory, 'workspaces', createDirectoryName(name, layerNames));
      return runDirectory.trackWork(
        runDirectory.openWorkspace(
          { context: base.sessionContext, directory, lowerDirectories: layers, objectDirectories: layers, signal },
          tree,
        ),
      );
    },
  });

  async function loadOrBuildSnapshot(directory: string, tree: string, setup: string | null): Promise<SnapshotResult> {
    let buildResult = await findSnapshot(directory);
    if (buildResult === null) {
      const commitSpec = {
        tree,
        parent: base.commit,
        message: 'Apply changes',
        author: SNAPSHOT_AUTHOR,
        timestamp: Date.now(),
      };
      buildResult = await buildSnapshot(
        { ...base, directory, commit: await base.mirror.createCommit(commitSpec), setup, base },
        signal,
      );
    }
    return buildResult.kind === 'failed'
      ? buildResult
      : { kind: 'ready', snapshot: createSnapshot(tree, [base.directory, directory]) };
  }

  async function deriveSnapshot(treeOrCommit: string, setup: string | null = null): Promise<SnapshotResult> {
    const tree = await base.mirror.getTree(treeOrCommit);
    signal.throwIfAborted();
    const directory = path.join(
      runDirectory.directory,
      'snapshots',
      createDirectoryName(tree, path.basename(base.directory), setup),
    );
    const result =
      derivedSnapshots.get(directory) ?? runDirectory.trackWork(loadOrBuildSnapshot(directory, tree, setup));
    derivedSnapshots.set(directory, result);
    result.catch(() => derivedSnapshots.delete(directory));
    return result;
  }

  return createSnapshot(baseTree, [base.directory]);
}
