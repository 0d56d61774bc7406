import { createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import {
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createBuilderReply,
  createCartTurns,
  createReviewerReply,
  ISSUE,
} from '../../support/cart.ts';
import { killMachine, startCluster } from '../../support/cluster.ts';
import { runCrashScenario } from '../../support/crash/scenario.ts';
import { waitUntil } from '../../support/environment.ts';
import { createDatabase, startPostgres } from '../../support/postgres.js';

const MAX_TAKEOVER_MS = 30_000;

let postgres;

beforeAll(async () => {
  postgres = await startPostgres();
});

afterAll(() => postgres.remove());

const createSharedEnv = async (env = {}) => ({ DATABASE_URL: await createDatabase(postgres.url), ...env });

test("takes over a killed worker's run within MAX_TAKEOVER_MS, and restarts only the thread that lost its workspace", async () => {
  const builderReply = deferReply(createBuilderReply());
  const cluster = await startCluster({
    env: await createSharedEnv(),
    script: { builder: () => [createWriteReply('src/cart.js', CORRECT_SOURCE), builderReply.turn] },
  });
  const firstServer = await cluster.startServerOnDisk('first');
  await cluster.requestBuild();
  await builderReply.requested;
  const secondServer = await cluster.startServerOnDisk('second');

  await killMachine(firstServer);
  const killedAt = performance.now();
  builderReply.release();
  await secondServer.waitForOutput(/run claimed/);

  expect(performance.now() - killedAt).toBeLessThan(MAX_TAKEOVER_MS);
  await cluster.waitUntilIdle();
  expect((await cluster.getLastRun()).status).toBe('approved');
  expect(['planner', 'builder', 'reviewer'].map((role) => cluster.listPrompts(role).length)).toEqual([1, 2, 1]);
  expect(cluster.repo.pullRequests).toMatchObject([{ draft: false, reviews: [{}] }]);
  expect(cluster.listStatusComments(1)).toHaveLength(1);
}, 300_000);

test('fences a suspended worker that resumes after its run and its command were taken over', async () => {
  const cluster = await startCluster({ env: await createSharedEnv(), script: CORRECT_ON_RETRY_SCRIPT });
  const { github, repo, model, store } = cluster;
  const suspendedServer = await cluster.startServerOnDisk('first');
  await cluster.maintainer.openIssue({ title: 'Idle' });

  // Suspend the server just before it closes a pull request, while it also processes a /cancel that needs a reply.
  let blockedCallCount = 0;
  const suspension = waitUntil(() => blockedCallCount === 2, 'both GitHub calls to block').then(() =>
    suspendedServer.child.kill('SIGSTOP'),
  );
  const waitAtBarrier = () => (blockedCallCount++, suspension);
  github.injectFailure({
    when: ({ operation, path }) => operation === 'issues/get' && path.endsWith('/1'),
    after: waitAtBarrier,
  });
  github.injectFailure({ when: ({ operation }) => operation === 'pulls/get', after: waitAtBarrier });
  const issueNumber = await cluster.requestBuild({}, 'build-fast');
  await waitUntil(() => blockedCallCount === 1, 'the pulls/get call before scrapping');
  await cluster.maintainer.postComment(1, '/cancel');
  await suspension;
  await cluster.startServerOnDisk('second');
  await cluster.waitUntilIdle();
  const snapshotActivity = async () => ({
    writes: github.writes.length,
    calls: model.requests.length,
    run: await cluster.getLastRun(issueNumber),
    pullRequests: await store.database.selectFrom('pullRequests').selectAll().orderBy('number').execute(),
    commands: await store.database.selectFrom('commands').selectAll().orderBy('seq').execute(),
  });
  const stateBefore = await snapshotActivity();

  suspendedServer.child.kill('SIGCONT');
  await suspendedServer.waitForOutput(/run cancelled or taken over/);
  await suspendedServer.waitForOutput(/could not apply a command/);
  suspendedServer.child.kill('SIGTERM');
  await suspendedServer.ended;

  expect(await snapshotActivity()).toEqual(stateBefore);
  expect(repo.pullRequests).toMatchObject([{ state: 'closed' }, { state: 'open', draft: false }]);
  expect(cluster.getUnreadComments(1)).toHaveLength(1);
}, 300_000);

test.each([
  ['one machine', async () => ({}), ['data']],
  ['two machines', createSharedEnv, ['first', 'second']],
])(
  'on %s, enforces CONCURRENCY without letting a busy repository starve another',
  async (_, createEnv, dataDirectories) => {
    const reviewerReplies: Array<ReturnType<typeof deferReply>> = [];
    const cluster = await startCluster({
      env: { ...(await createEnv()), CONCURRENCY: '2' },
      script: {
        builder: ({ ordinal }) => createCartTurns(`${CORRECT_SOURCE}exports.ordinal = ${ordinal};\n`),
        reviewer: () => [reviewerReplies[reviewerReplies.push(deferReply(createReviewerReply())) - 1].turn],
      },
    });
    const { github, store, model } = cluster;
    const quietRepository = await github.createRepository({
      name: 'quiet',
      from: { path: cluster.repo.git.path, ref: 'main' },
    });
    const servers = await Promise.all(dataDirectories.map((dataDirectory) => cluster.startServerOnDisk(dataDirectory)));
    const countRuns = async () => {
      const runs = await store.runs.listOpen();
      return ['running', 'queued'].map((status) => runs.filter((run) => run.status === status).length).join();
    };

    for (let index = 0; index < 5; index++) {
      github.webhooks.url = servers[index % servers.length].url;
      await cluster.requestBuild({}, 'build-fast');
    }
    await waitUntil(() => reviewerReplies.length === 2, 'both slots to fill');
    await quietRepository.maintainer.openIssue({ ...ISSUE, title: 'From the quiet one', labels: ['build-fast'] });
    await waitUntil(async () => (await countRuns()) === '2,4', 'the other runs to be queued');
    for (let completedCount = 0; completedCount < 6; completedCount++) {
      await waitUntil(() => reviewerReplies.length >= Math.min(completedCount + 2, 6), 'the next review');
      expect(await countRuns()).toBe(`${Math.min(2, 6 - completedCount)},${Math.max(0, 4 - completedCount)}`);
      reviewerReplies[completedCount].release();
      await waitUntil(
        () => [...cluster.repo.checkRuns, ...quietRepository.checkRuns].length > completedCount,
        'the check run of the review',
      );
    }
    await cluster.waitUntilIdle();

    expect(cluster.listPrompts('builder').findIndex((prompt) => prompt.includes('From the quiet one'))).toBe(2);
    expect(model.requests.filter(({ role }) => role === 'reviewer')).toHaveLength(6);
  },
  300_000,
);

test('keeps serving, keeps the model reply and completes the run when PostgreSQL crashes', async () => {
  const builderReply = deferReply(createWriteReply('src/cart.js', CORRECT_SOURCE));
  const cluster = await startCluster({
    env: await createSharedEnv(),
    script: { builder: () => [builderReply.turn, createBuilderReply()] },
  });
  const server = await cluster.startServer();
  await cluster.requestBuild({}, 'build-fast');
  const request = await builderReply.requested;

  await postgres.crash();
  builderReply.release();
  await request.ended;
  await server.waitForOutput(/a chore failed/);
  expect((await fetch(new URL('/healthz', server.url))).status).toBe(503);
  await postgres.start();
  await cluster.waitUntilIdle();
  const nextIssueNumber = await cluster.requestBuild({}, 'build-fast');
  await cluster.waitUntilIdle();

  expect([await cluster.getLastRun(), await cluster.getLastRun(nextIssueNumber)]).toMatchObject([
    { status: 'approved' },
    { status: 'approved' },
  ]);
  expect(cluster.listPrompts('builder')).toHaveLength(2);
}, 300_000);

test('reaches the baseline state on PostgreSQL after SIGKILL around each kind of GitHub write', async () => {
  const baseline = await runCrashScenario({ env: await createSharedEnv() });
  const shards = [
    ['after RunStore.create', 'after pulls/create mulligan/1-attempt-1', 'after graphql'],
    ['after issues/create-comment 1', 'after pulls/create-review 2', 'before checkpoint push attempt 2'],
    ['before checkpoint plan', 'after pulls/update 2 closed', 'after checks/create success'],
  ];

  const results = await Promise.all(
    shards.map(async (killPoints) => runCrashScenario({ killPoints, env: await createSharedEnv() })),
  );

  expect(results.map(({ restartCount, finalState }) => ({ restartCount, finalState }))).toEqual(
    shards.map(() => ({ restartCount: 3, finalState: baseline.finalState })),
  );
}, 600_000);
