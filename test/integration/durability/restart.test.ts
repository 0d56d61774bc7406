import path from 'node:path';
import { createBashReply, createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { openStore } from '../../../src/store/store.ts';
import { removeDirectory } from '../../../src/system/filesystem.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import { CORRECT_SOURCE, createBuilderReply } from '../../support/cart.ts';

/** Stops the server and resets every run to `running`, as a crash leaves it. `columns` sets other columns. */
async function simulateCrash(app, columns = {}) {
  await app.server.close();
  const store = await openStore({ dataDir: app.env.DATA_DIR, databaseUrl: app.env.DATABASE_URL });
  await store.database
    .updateTable('runs')
    .set({ status: 'running', ...columns })
    .execute();
  await store.close();
}

async function startPausedRun() {
  const builderReply = deferReply(createBuilderReply());
  const app = await startApp({
    script: { builder: () => [createWriteReply('src/cart.js', CORRECT_SOURCE), builderReply.turn] },
  });
  await app.requestBuild({}, 'build-fast');
  await builderReply.requested;
  return { app, resume: builderReply.release };
}

test('restarts a thread in a new workspace when the run has a different hostId', async () => {
  const { app, resume } = await startPausedRun();
  // `hostId` differs after another machine has claimed the run, or after this machine has rebooted.
  await simulateCrash(app, { hostId: 'another-host' });
  app.model.script = {
    ...app.model.script,
    builder: () => [
      createBashReply('git status --short'),
      createWriteReply('src/cart.js', CORRECT_SOURCE),
      createBuilderReply(),
    ],
  };

  resume();
  await app.restart();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('approved');
  expect(
    app.model.requests.find(({ role, ordinal, turn }) => role === 'builder' && ordinal === 1 && turn === 1)!.lastText,
  ).toBe('(no output)');
});

test('replays completed steps and rebuilds commits from patches when only the database remains', async () => {
  const app = await startApp();
  const isPush = ({ operation }) => operation === 'git/push';
  const clearFailure = app.github.injectFailure({ when: isPush, fail: 'before', times: Infinity });
  await app.requestBuild();
  await waitUntil(() => app.github.calls.some(isPush), 'the push');
  await app.server.close();

  await removeDirectory(path.join(app.env.DATA_DIR, 'cache'));
  clearFailure();
  await app.restart();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('approved');
  expect(await app.repo.readFile('mulligan/1-attempt-1', 'src/cart.js')).toBe(CORRECT_SOURCE);
  expect([app.listPrompts('planner').length, app.listPrompts('builder').length]).toEqual([1, 1]);
});

test.each([
  ['has crashed 3 times', { crashes: 3 }, 'went down 3 times'],
  ['has an incompatible workflow version', { workflow: 0 }, 'was upgraded during this run'],
])('escalates a run that %s', async (_, columns, expectedText) => {
  const { app } = await startPausedRun();
  await simulateCrash(app, columns);
  const requestCount = app.model.requests.length;

  await app.restart();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('error');
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining(expectedText)]);
  expect(app.model.requests).toHaveLength(requestCount);
});

test.each([
  ['the next run scraps the pull request if it was created', 'after', [{ state: 'closed' }, { state: 'open' }]],
  ['the branch is deleted if no pull request was created', 'before', [{ state: 'open' }]],
] as const)(
  'when a run is cancelled while the result of pulls/create is unknown, %s',
  async (_, fail, pullRequests) => {
    const app = await startApp();
    const { github } = app;
    const clearFailureCallbacks = [
      github.injectFailure({ when: ({ operation }) => operation === 'pulls/create', fail }),
      github.injectFailure({ when: ({ operation }) => operation === 'pulls/list', fail: 'before', times: Infinity }),
    ];
    await app.requestBuild({}, 'build-fast');
    await waitUntil(() => github.calls.some(({ operation }) => operation === 'pulls/list'), 'the pull request lookup');

    await app.maintainer.postComment(1, '/retry');
    await waitUntil(async () => (await app.listRuns()).length === 2, 'the next run');
    for (const clearFailure of clearFailureCallbacks) clearFailure();
    await app.waitUntilIdle();

    expect(await app.listRuns()).toMatchObject([{ status: 'cancelled' }, { status: 'approved' }]);
    expect(app.repo.pullRequests).toMatchObject(pullRequests);
    expect(app.repo.branches).toEqual(['main', 'mulligan/1-attempt-2']);
  },
);
