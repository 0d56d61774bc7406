import { createWriteReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import { CORRECT_SOURCE, createBuilderReply } from '../../support/cart.ts';

const isSecondBuilderTurn = ({ role, turn }) => role === 'builder' && turn === 1;

test('retries 429, 529, 500 and interrupted or stalled streams without a new attempt or thread', async () => {
  const app = await startApp({ modelTimeouts: { idleMs: 3_000, outageMs: 100_000 } });
  const { model } = app;
  const failuresByRole = {
    planner: ['rate_limit', 'overloaded'],
    builder: ['stream_cut', 'stream_overloaded'],
    reviewer: ['stream_stalled'],
    verifier: ['server_error', 'stream_ended'],
  } as const;
  for (const [role, kinds] of Object.entries(failuresByRole)) {
    for (const kind of kinds)
      model.injectFailure({
        kind,
        when: (request) => (role === 'builder' ? isSecondBuilderTurn(request) : request.role === role),
      });
  }

  await app.buildIssue();

  expect(model.requests.filter(({ outcome }) => outcome === 'faulted')).toHaveLength(7);
  const run = await app.getLastRun();
  expect(run).toMatchObject({ status: 'approved', progress: { attempts: [{ number: 1 }] } });
  const { threads } = app.server.store;
  const storedThreads = await threads.listByRun(run.id);
  expect(storedThreads.map(({ role }) => role).sort()).toEqual(['builder', 'planner', 'reviewer', 'verifier']);
  const turns = (await Promise.all(storedThreads.map(({ id }) => threads.listTurns(id)))).flat();
  expect(run.costUsd).toBeGreaterThan(turns.reduce((sum, { usd }) => sum + usd, 0) * 1.01);
});

test('resumes the same thread after an outage that spans a restart', async () => {
  const app = await startApp();
  const clearFailure = app.model.injectFailure({ kind: 'overloaded', when: isSecondBuilderTurn, times: Infinity });
  const countRetries = () => app.logged.filter((line) => line.includes('waiting for the model')).length;

  await app.requestBuild({}, 'build-fast');
  await waitUntil(() => countRetries() >= 3, '3 retries');
  await app.restart();
  await waitUntil(() => countRetries() >= 5, '5 retries');
  clearFailure();
  await app.waitUntilIdle();

  expect((await app.getLastRun()).status).toBe('approved');
  expect(app.listPrompts('builder')).toHaveLength(1);
});

test('ends the run as an error and pushes the partial work as a draft when an outage exceeds outageMs', async () => {
  const app = await startApp({ modelTimeouts: { idleMs: 60_000, outageMs: 500 } });
  app.model.injectFailure({ kind: 'overloaded', when: isSecondBuilderTurn, times: Infinity });

  await app.buildIssue({}, 'build-fast');

  expect(await app.getLastRun()).toMatchObject({ status: 'error', progress: { lessons: [] } });
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('The Anthropic API kept failing')]);
  expect(app.repo.pullRequests).toMatchObject([{ state: 'open', draft: true }]);
  expect(await app.repo.readFile('mulligan/1-attempt-1', 'src/cart.js')).toBe(CORRECT_SOURCE);
});

test.each(['spend_cap', 'own_spend_cap'] as const)('escalates on %s without retrying or scrapping', async (kind) => {
  const app = await startApp({
    script: { builder: () => [createWriteReply('src/cart.js', CORRECT_SOURCE), createBuilderReply()] },
  });
  app.model.injectFailure({ kind, when: ({ role }) => role === 'reviewer', times: Infinity });

  await app.buildIssue({}, 'build-fast');

  expect(app.listPrompts('reviewer')).toHaveLength(1);
  expect(await app.getLastRun()).toMatchObject({
    status: 'blocked',
    progress: { escalation: { reason: 'limit_reached' } },
  });
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('spend limit is reached')]);
  expect(app.repo.pullRequests).toMatchObject([{ state: 'open', draft: true }]);
});
