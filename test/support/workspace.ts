import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { SnapshotResult } from '../../src/workspace/snapshot.ts';
import { WorkspaceManager, type WorkspaceManagerOptions } from '../../src/workspace/workspace-manager.ts';
import type { Workspace } from '../../src/workspace/workspace.ts';
import { createRepository, createTemporaryDirectory, type Files } from './repository.ts';

export const LONG_TIMEOUT = { timeoutMs: 60_000 };

const cleanups: Array<() => unknown> = [];

afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
});

export function assertReady(result: SnapshotResult) {
  if (result.kind === 'failed') throw new Error(`Setup failed: ${result.output}`);
  return result.snapshot;
}

/** Opens a `WorkspaceManager` whose mirror has one commit that contains `files`. */
export async function seedFixture(files: Files = { 'a.txt': 'a\n' }, overrides: Partial<WorkspaceManagerOptions> = {}) {
  const repository = await createRepository(files);
  const options = { dataDir: await createTemporaryDirectory(), sandboxPaths: [], sandboxHosts: [], ...overrides };
  const workspaceManager = await WorkspaceManager.open(options);
  const mirror = await workspaceManager.getMirror('project');
  await mirror.fetch({ url: repository.path }, 'HEAD');
  const commit = repository.head;
  const prepareBase = (
    request: Partial<Parameters<WorkspaceManager['prepareBase']>[0]> = {},
    manager = workspaceManager,
  ) => {
    const { signal } = new AbortController();
    const fullRequest = { repositoryKey: 'project', runId: 'run', commit, setup: null, env: {}, signal, ...request };
    cleanups.push(() => manager.clearRun(fullRequest.runId));
    return manager.prepareBase(fullRequest);
  };
  const openWorkspace = async (request: Parameters<typeof prepareBase>[0] = {}) =>
    assertReady(await prepareBase(request)).openWorkspace('thread');
  /** Applies the workspace's patch to `baseCommit` in the mirror, and returns the tree and the changed files. */
  const exportChange = async (workspace: Workspace, baseCommit = commit) => {
    const result = await workspace.exportPatch();
    if (result.kind !== 'patch') throw new Error(`exportPatch returned kind "${result.kind}", expected "patch".`);
    const tree = await mirror.applyPatch(baseCommit, result.patch);
    const { files: changedFiles } = await mirror.compare(baseCommit, tree);
    return { tree, changes: changedFiles.map((file) => `${file.status} ${file.path}`) };
  };
  return {
    repository,
    options,
    workspaceManager,
    mirror,
    commit,
    base: prepareBase,
    open: openWorkspace,
    exportChange,
  };
}

export async function runInShell(workspace: Workspace, command: string) {
  return (await workspace.runInShell(command, LONG_TIMEOUT)).output;
}

/** Listens on loopback until the test ends, and returns `host:port`. */
export async function startHttpServer(handler: http.RequestListener) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
