import fs from 'node:fs/promises';
import path from 'node:path';
import type { Mirror } from '../git/mirror.ts';
import { RESTORE_HOME_CACHES_SCRIPT, SAVE_HOME_CACHES_SCRIPT } from '../sandbox/network/registries.ts';
import { SandboxSession, type SessionContext } from '../sandbox/session.ts';
import { ignoreEnoent } from '../system/filesystem.ts';
import { acquireLock } from '../system/lock.ts';
import { buildCheckoutScript, buildPostSetupScript, buildSwitchScript, UNDO_SETUP_SCRIPT } from './checkout-scripts.ts';
import type { DataDirectory } from './data-directory.ts';

export type SetupFailure = { kind: 'failed'; output: string; refusedHosts: string[] };
export type SnapshotBuildResult = { kind: 'built'; tree: string } | SetupFailure;

export interface SnapshotSpec {
  dataDirectory: DataDirectory;
  sessionContext: SessionContext;
  mirror: Mirror;
  directory: string;
  commit: string;
  setup: string | null;
  /** The base snapshot to derive from, or null to build a base. */
  base: { directory: string; commit: string } | null;
}

const SETUP_TIMEOUT_MS = 20 * 60_000;

/** Returns the completed snapshot in `directory`, or null if there is none. */
export async function findSnapshot(directory: string): Promise<SnapshotBuildResult | null> {
  const tree = await fs.readFile(path.join(directory, 'ready'), 'utf8').catch(ignoreEnoent);
  return tree?.length === 40 ? { kind: 'built', tree } : null;
}

/** Builds the snapshot in `spec.directory` under a lock, or returns the one that another process built first. */
export async function buildSnapshot(spec: SnapshotSpec, signal: AbortSignal): Promise<SnapshotBuildResult> {
  const { dataDirectory, directory } = spec;
  const releaseLock = await acquireLock(dataDirectory.getLockPath(directory), 'exclusive', signal);
  try {
    const existing = await findSnapshot(directory);
    if (existing !== null) return existing;
    await dataDirectory.discard(directory);
    const failure = await populateSnapshot(spec, signal);
    if (failure !== null) return failure;
    const tree = await spec.mirror.getTree(spec.commit);
    await fs.writeFile(path.join(directory, 'ready'), tree);
    return { kind: 'built', tree };
  } finally {
    try {
      if ((await findSnapshot(directory)) === null) await dataDirectory.discard(directory);
    } finally {
      releaseLock();
    }
  }
}

async function populateSnapshot(spec: SnapshotSpec, signal: AbortSignal): Promise<SetupFailure | null> {
  const { sessionContext, mirror, directory, commit, setup, base } = spec;
  await mirror.exportObjects(path.join(directory, 'objects'), commit, base?.commit ?? null, signal);
  const lowerDirectories = base === null ? [] : [base.directory];
  const session = new SandboxSession({
    context: sessionContext,
    directory,
    lowerDirectories,
    objectDirectories: [...lowerDirectories, directory],
    signal,
  });
  try {
    await session.runScriptOrThrow(
      base === null ? buildCheckoutScript(commit) : buildSwitchScript(base.commit, commit),
      'checkout',
    );
    if (setup === null) return null;
    const { exitCode, output, refusedHosts } = await session.exec(
      setup,
      { timeoutMs: SETUP_TIMEOUT_MS, network: true },
      base === null ? RESTORE_HOME_CACHES_SCRIPT : UNDO_SETUP_SCRIPT,
    );
    if (exitCode !== 0) return { kind: 'failed', output, refusedHosts };
    await session.runScriptOrThrow(buildPostSetupScript(commit), 'postSetup');
    if (base === null) await session.runScriptOrThrow(SAVE_HOME_CACHES_SCRIPT, 'saveHomeCaches');
    return null;
  } finally {
    await session.close();
  }
}
