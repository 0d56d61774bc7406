import { createBashReply, createWriteReply, deferReply, setUsage } from '../../../src/fakes/anthropic/script.ts';
import { startApp, type TestApp, waitUntil } from '../../support/app.ts';
import {
  CART_PROJECT,
  CORRECT_SOURCE,
  createBuilderReply,
  createPlannerReply,
  createReviewerReply,
  ISSUE,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';

/** At the deep tier's $20 a million output tokens. */
const setCost = (usd, reply) => setUsage({ output_tokens: usd * 50_000 }, reply);

const createEndlessScript = (turn) => ({
  builder: () => [createWriteReply('src/cart.js', CORRECT_SOURCE), ...Array(20).fill(turn)],
});
const listBuilderCalls = (app: TestApp) => app.model.requests.filter(({ role }) => role === 'builder');

const LIMIT_CASES = [
  { limit: 'limits.turns', limits: '{ turns: 4 }', turn: createBashReply('true'), callCount: 4 },
  {
    limit: 'limits.tokens',
    limits: '{ tokens: 50000 }',
    turn: setUsage({ input_tokens: 1_000, cache_read_input_tokens: 21_000 }, createBashReply('true')),
    callCount: 4,
  },
  { limit: 'limits.usd', limits: '{ usd: 1 }', turn: setCost(0.45, createBashReply('true')), callCount: 4 },
  {
    limit: 'MAX_RUN_USD',
    limits: '{ usd: 500 }',
    env: { MAX_RUN_USD: '1' },
    turn: setCost(0.45, createBashReply('true')),
    callCount: 4,
  },
];

test.each(LIMIT_CASES)(
  'warns the builder, then stops it and retains its work, at $limit',
  async ({ limit, limits, env, turn, callCount }) => {
    const app = await startApp({
      config: `${QUICK_CHECK_CONFIG}limits: ${limits}\n`,
      env,
      script: createEndlessScript(turn),
    });

    await app.buildIssue();

    const run = await app.getLastRun();
    expect(run).toMatchObject({ status: 'blocked', progress: { escalation: { reason: 'limit_reached' } } });
    expect(listBuilderCalls(app)).toHaveLength(callCount);
    expect(listBuilderCalls(app)[1].lastText).not.toContain('Wrap up');
    expect(listBuilderCalls(app).at(-1)!.lastText).toContain('Wrap up');
    const [comment] = app.getUnreadComments(1);
    expect(comment).toContain(limit);
    expect(comment).toContain(`$${run.costUsd.toFixed(2)}`);
    expect(app.repo.pullRequests).toMatchObject([{ draft: true, state: 'open' }]);
    expect(await app.repo.readFile(app.repo.getPullRequest(2).headSha, 'src/cart.js')).toBe(CORRECT_SOURCE);
  },
);

test('counts tool execution time towards limits.minutes', async () => {
  const script = { builder: () => [createBashReply('echo 1 > started.txt; sleep 1'), createBuilderReply()] };
  const app = await startApp({ config: `${QUICK_CHECK_CONFIG}limits: { minutes: 0.015 }\n`, script });

  await app.buildIssue({}, 'build-fast');

  expect(listBuilderCalls(app)).toHaveLength(1);
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('limits.minutes')]);
});

test('enforces limits.threads when two threads start concurrently', async () => {
  const app = await startApp({ config: `${QUICK_CHECK_CONFIG}limits: { threads: 3 }\n` });

  await app.buildIssue();

  expect(new Set(app.model.requests.map(({ threadId }) => threadId)).size).toBeLessThanOrEqual(3);
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('limits.threads')]);
  expect(app.repo.pullRequests).toMatchObject([{ draft: true, state: 'open' }]);
});

test('stops a thread when a concurrent thread exceeds limits.usd', async () => {
  const deferredVerification = deferReply(createBashReply('true'));
  const app = await startApp({
    config: `${QUICK_CHECK_CONFIG}limits: { usd: 1 }\n`,
    script: {
      reviewer: () => [() => deferredVerification.requested.then(() => setCost(1, createReviewerReply()))],
      verifier: () => [deferredVerification.turn],
    },
  });

  await app.requestBuild();
  await deferredVerification.requested;
  await waitUntil(async () => (await app.getLastRun()).costUsd > 1, 'the cost of the review to be recorded');
  deferredVerification.release();
  await app.waitUntilIdle();

  expect(app.model.requests.filter(({ role }) => role === 'verifier')).toHaveLength(1);
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('limits.usd')]);
});

test('counts costs from before a restart towards limits.usd', async () => {
  const deferredReply = deferReply(setCost(0.6, createBashReply('true')));
  const app = await startApp({
    config: `${QUICK_CHECK_CONFIG}limits: { usd: 1 }\n`,
    script: { planner: () => [setCost(0.6, createPlannerReply())], builder: () => [deferredReply.turn] },
  });

  await app.requestBuild();
  await deferredReply.requested;
  await app.restart();
  deferredReply.release();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).costUsd).toBeCloseTo(1.2);
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('limits.usd')]);
});

test("stops an installation's next run at MAX_DAILY_USD without affecting other installations", async () => {
  const app = await startApp({
    env: { MAX_DAILY_USD: '1' },
    script: { reviewer: () => [setCost(1, createReviewerReply())] },
  });
  await app.buildIssue({}, 'build-fast');
  const callCount = app.model.requests.length;
  await app.restart();

  const nextIssueNumber = await app.buildIssue({}, 'build-fast');
  expect(app.model.requests).toHaveLength(callCount);
  expect(app.getUnreadComments(nextIssueNumber)).toEqual([expect.stringContaining('MAX_DAILY_USD')]);

  const otherRepository = await app.github.createRepository({
    name: 'other',
    installationId: 77,
    files: { ...CART_PROJECT, '.github/mulligan.yml': QUICK_CHECK_CONFIG },
  });
  await otherRepository.maintainer.openIssue({ ...ISSUE, labels: ['build-fast'] });
  await app.waitUntilIdle();
  expect(otherRepository.pullRequests).toMatchObject([{ draft: false }]);
});
