import fs from 'node:fs/promises';
import type { Snapshot } from '../../src/workspace/snapshot.ts';
import { WorkspaceManager } from '../../src/workspace/workspace-manager.ts';
import { startRegistry } from '../support/registry.ts';
import { createRepository } from '../support/repository.ts';
import { assertReady, LONG_TIMEOUT, runInShell, seedFixture } from '../support/workspace.ts';

const WRITE_UUID_COMMAND = 'cat /proc/sys/kernel/random/uuid >~/uuid';

async function readUuid(snapshot: Snapshot) {
  return (await (await snapshot.openWorkspace('uuid')).exec('cat ~/uuid', LONG_TIMEOUT)).output;
}

test('builds a base once for all runs and processes, and again for a different env', async () => {
  const { base, options } = await seedFixture();
  const otherManager = await WorkspaceManager.open(options);
  const controller = new AbortController();
  const setup = `sleep 0.3; ${WRITE_UUID_COMMAND}`;
  const cancelledResult = base({ setup, runId: 'cancelled', signal: controller.signal });
  const bases = Promise.all([base({ setup, runId: 'a' }), base({ setup, runId: 'b' }, otherManager)]);
  setTimeout(() => controller.abort('cancelled'), 100);
  await expect(cancelledResult).rejects.toBe('cancelled');
  const uuids = await Promise.all((await bases).map((result) => readUuid(assertReady(result))));
  expect(uuids[0]).toBe(uuids[1]);
  expect(await readUuid(assertReady(await base({ setup, env: { TZ: 'UTC' } })))).not.toBe(uuids[0]);
});

test.each(['bin/go', 'version', 'update-hashes/stable'])(
  'rebuilds a base when the toolchain file %s changes',
  async (file) => {
    const toolchain = await createRepository({ [file]: '1.9' });
    const { base } = await seedFixture(undefined, { sandboxPaths: [toolchain.path] });
    const readBaseUuid = async () => readUuid(assertReady(await base({ setup: WRITE_UUID_COMMAND })));
    const uuid = await readBaseUuid();
    expect(await readBaseUuid()).toBe(uuid);
    await fs.writeFile(`${toolchain.path}/${file}`, '1.10');
    expect(await readBaseUuid()).not.toBe(uuid);
  },
);

test('rebuilds a failed or incomplete base', async () => {
  const { base, options } = await seedFixture();
  const setup = 'test ! -e made && touch made; test -e /cache/again || { touch /cache/again; echo broken; exit 1; }';
  expect(await base({ setup })).toEqual({ kind: 'failed', output: 'broken\n', refusedHosts: [] });
  const firstUuid = await readUuid(assertReady(await base({ setup: `${setup}; ${WRITE_UUID_COMMAND}` })));
  const [directory] = await fs.readdir(`${options.dataDir}/cache/bases`);
  await fs.rm(`${options.dataDir}/cache/bases/${directory}/ready`);
  expect(await readUuid(assertReady(await base({ setup: `${setup}; ${WRITE_UUID_COMMAND}` })))).not.toBe(firstUuid);
});

test("clearRun aborts the run's setup", async () => {
  const { base, workspaceManager } = await seedFixture();
  const pendingMessage = base({ setup: 'sleep 600' }).catch((error) => error.message);
  await workspaceManager.clearRun('run');
  expect(await pendingMessage).toBe('The run has ended.');
});

test('a snapshot contains its own tree and history and no objects of another attempt', async () => {
  const { base, mirror, commit } = await seedFixture();
  const snapshot = assertReady(await base());
  const createAttemptTree = (text: string) =>
    mirror.editTree(commit, [
      { path: 'new.txt', text },
      { path: 'a.txt', remove: true },
    ]);
  await snapshot.deriveSnapshot(await createAttemptTree('rejected'));
  const tree = await createAttemptTree('second');
  const workspace = await assertReady(await snapshot.deriveSnapshot(tree)).openWorkspace('reviewer');
  expect(await runInShell(workspace, 'git rev-parse HEAD^{tree} HEAD^; git status --short; ls')).toBe(
    `${tree}\n${commit}\nnew.txt\n`,
  );
  const dumpObjectsCommand = 'git cat-file --batch-all-objects --batch';
  expect(await runInShell(workspace, dumpObjectsCommand)).not.toContain('rejected');
  expect(await runInShell(await snapshot.openWorkspace('builder'), dumpObjectsCommand)).not.toMatch(/rejected|second/);
});

test('reuses cached packages for the base of a later commit', async () => {
  const registry = await startRegistry();
  const files = { '.npmrc': registry.npmrc, 'package.json': '{ "dependencies": { "times": "1" } }' };
  const { base, mirror, repository } = await seedFixture(files, { sandboxHosts: [registry.host] });
  const setup = 'npm install --no-package-lock';
  try {
    assertReady(await base({ setup }));
    const commit = await repository.commit({ 'later.txt': 'later\n' });
    await mirror.fetch({ url: repository.path }, 'HEAD');
    const workspace = await assertReady(await base({ commit, setup })).openWorkspace('builder');
    expect(await runInShell(workspace, 'ls later.txt node_modules/times/index.js | wc -l')).toBe('2\n');
    expect(registry.requests.filter((url) => url.endsWith('.tgz'))).toHaveLength(1);
  } finally {
    registry.close();
  }
});

test('truncates a long history to a valid shallow clone', async () => {
  const { base, mirror, repository } = await seedFixture();
  for (let index = 0; index < 55; index++)
    await repository.git('commit', '--allow-empty', '--message', `Step ${index}`);
  const commit = (await mirror.fetch({ url: repository.path }, 'HEAD')) ?? '';
  const workspace = await assertReady(await base({ commit })).openWorkspace('builder');
  expect(await runInShell(workspace, 'git log --oneline | wc -l; git fsck --no-progress')).toBe('51\n');
});

test('restores workspaces and derived snapshots after a restart', async () => {
  const { base, options, commit } = await seedFixture();
  const controller = new AbortController();
  const snapshotBeforeRestart = assertReady(await base({ setup: WRITE_UUID_COMMAND, signal: controller.signal }));
  const firstWorkspace = await snapshotBeforeRestart.openWorkspace('builder');
  await runInShell(firstWorkspace, 'echo work >file');
  const uuid = await readUuid(assertReady(await snapshotBeforeRestart.deriveSnapshot(commit, WRITE_UUID_COMMAND)));
  expect(await readUuid(snapshotBeforeRestart)).not.toBe(uuid);
  controller.abort();

  const snapshotAfterRestart = assertReady(
    await base({ setup: WRITE_UUID_COMMAND }, await WorkspaceManager.open(options)),
  );
  const secondWorkspace = await snapshotAfterRestart.openWorkspace('builder');
  expect([
    firstWorkspace.isRestored,
    secondWorkspace.isRestored,
    await runInShell(secondWorkspace, 'cat file'),
  ]).toEqual([false, true, 'work\n']);
  expect(await readUuid(assertReady(await snapshotAfterRestart.deriveSnapshot(commit, WRITE_UUID_COMMAND)))).toBe(uuid);
  await secondWorkspace.dispose();
  const thirdWorkspace = await snapshotAfterRestart.openWorkspace('builder');
  expect([thirdWorkspace.isRestored, await runInShell(thirdWorkspace, 'ls')]).toEqual([false, 'a.txt\n']);
});

test('garbage collection keeps what active runs and other processes use, and deletes the rest oldest first', async () => {
  const { base, options, workspaceManager } = await seedFixture();
  const countEntries = async (subdirectory: string) =>
    (await fs.readdir(`${options.dataDir}/cache/${subdirectory}`)).length;
  const controller = new AbortController();
  const otherManager = await WorkspaceManager.open(options);
  await base({ runId: 'elsewhere', env: { K: '1' } }, otherManager);
  await base({ runId: 'queued', env: { K: '2' }, signal: controller.signal });
  await base({ runId: 'old', env: { K: '3' }, signal: controller.signal });
  controller.abort();

  await workspaceManager.collectGarbage({ activeRuns: new Set(), maxAgeMs: 60_000, maxBytes: Infinity });
  expect([await countEntries('runs'), await countEntries('bases')]).toEqual([3, 3]);
  await workspaceManager.collectGarbage({ activeRuns: new Set(['queued']), maxAgeMs: 60_000, maxBytes: 0 });
  expect([await countEntries('runs'), await countEntries('bases'), await countEntries('caches')]).toEqual([2, 2, 1]);

  await otherManager.clearRun('elsewhere');
  const [mirror] = await fs.readdir(`${options.dataDir}/cache/mirrors`);
  await fs.utimes(`${options.dataDir}/cache/mirrors/${mirror}`, 0, 0);
  await workspaceManager.collectGarbage({ activeRuns: new Set(), maxAgeMs: 0, maxBytes: Infinity });
  expect(await Promise.all(['runs', 'bases', 'caches', 'mirrors', 'locks', 'trash'].map(countEntries))).toEqual(
    Array(6).fill(0),
  );
});

test('reopens a garbage-collected mirror as empty and finds a commit that is fetched after a miss', async () => {
  const { options, workspaceManager, mirror, repository, commit } = await seedFixture();
  expect(await mirror.hasCommit(commit)).toBe(true);
  const [directory] = await fs.readdir(`${options.dataDir}/cache/mirrors`);
  await fs.utimes(`${options.dataDir}/cache/mirrors/${directory}`, 0, 0);
  await workspaceManager.collectGarbage({ activeRuns: new Set(), maxAgeMs: 0, maxBytes: Infinity });

  expect(await (await workspaceManager.getMirror('project')).hasCommit(commit)).toBe(false);
  await (await workspaceManager.getMirror('project')).fetch({ url: repository.path }, 'HEAD');
  expect(await (await workspaceManager.getMirror('project')).hasCommit(commit)).toBe(true);
});
