import childProcess from 'node:child_process';
import { promisify } from 'node:util';
import { createBashReply, createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { CORRECT_SOURCE, createBuilderReply } from '../../support/cart.ts';
import { killMachine, startCluster } from '../../support/cluster.ts';
import { waitUntil } from '../../support/environment.ts';

const execFile = promisify(childProcess.execFile);
const SHUTDOWN_TIMEOUT_MS = 10_000;

async function terminateServer({ child, ended }) {
  const signalledAt = performance.now();
  child.kill('SIGTERM');
  const { status } = await ended;
  return { status, inTime: performance.now() - signalledAt < SHUTDOWN_TIMEOUT_MS };
}

test('exits within SHUTDOWN_TIMEOUT_MS on SIGTERM during a command, a model call and a hanging GitHub write', async () => {
  const finalReply = deferReply(createBuilderReply());
  const sleepOnceReply = createBashReply('test -e .git/slept || { touch .git/slept; sleep infinity; }');
  const cluster = await startCluster({
    script: { builder: () => [createWriteReply('src/cart.js', CORRECT_SOURCE), sleepOnceReply, finalReply.turn] },
  });
  const { github, model, store } = cluster;
  let isHanging = false;
  github.injectFailure({
    when: ({ operation }) => operation === 'pulls/create',
    after: () => new Promise(() => (isHanging = true)),
  });
  const isSleeping = async () =>
    (await execFile('sh', ['-c', 'find . -name slept || true'], { cwd: cluster.env.DATA_DIR })).stdout !== '';

  let server = await cluster.startServer();
  await cluster.requestBuild({}, 'build-fast');
  for (const waitForStopPoint of [
    () => waitUntil(isSleeping, 'the sleep command to start'),
    () => finalReply.requested,
    () => waitUntil(() => isHanging, 'the pulls/create call to hang'),
  ]) {
    await waitForStopPoint();
    expect(await terminateServer(server)).toEqual({ status: 0, inTime: true });
    if (model.requests.at(-1)!.turn === 2) finalReply.release();
    server = await cluster.startServer();
  }
  await cluster.waitUntilIdle();

  const run = await cluster.getLastRun();
  expect(run.status).toBe('approved');
  expect(cluster.repo.pullRequests).toMatchObject([{ draft: false, reviews: [{}] }]);
  expect(model.requests.map(({ role, turn }) => `${role} ${turn}`)).toEqual([
    'builder 0',
    'builder 1',
    'builder 2',
    'builder 2',
    'reviewer 0',
  ]);
  expect(await store.threads.listByRun(run.id)).toHaveLength(2);
});

test('rejects a second server on the same DATA_DIR until the first is killed', async () => {
  const cluster = await startCluster();
  const firstServer = await cluster.startServer();

  const secondResult = await cluster.start().ended;

  expect(secondResult.status).not.toBe(0);
  expect(secondResult.stderr).toContain(`Another Mulligan server is using ${cluster.env.DATA_DIR}`);
  expect((await fetch(new URL('/healthz', firstServer.url))).status).toBe(200);
  await killMachine(firstServer);
  expect((await fetch(new URL('/healthz', (await cluster.startServer()).url))).status).toBe(200);
});

test('ends a run as an error and reports it when the server crashes three times at the same point', async () => {
  let server;
  const cluster = await startCluster({
    script: { builder: () => [() => killMachine(server).then(() => createBuilderReply())] },
  });

  server = await cluster.startServer();
  await cluster.requestBuild({}, 'build-fast');
  for (let crashCount = 0; crashCount < 4 && (await cluster.getLastRun())?.status !== 'error'; crashCount++) {
    await server.ended;
    server = cluster.start();
    await waitUntil(
      async () => server.child.signalCode || (await cluster.isIdle()),
      'the server to crash or become idle',
    );
  }

  expect((await cluster.getLastRun()).status).toBe('error');
  expect(cluster.getUnreadComments(1)).toEqual([expect.stringContaining('went down 3 times')]);
});
