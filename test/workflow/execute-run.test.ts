import { INITIAL_PROGRESS } from '../../src/domain/run/progress.ts';
import { WORKFLOW_VERSION } from '../../src/workflow/engine/context.ts';
import { executeRun } from '../../src/workflow/execute-run.ts';
import { createSpec, createSubject, openServices } from './fixture.ts';

/** Creates a build whose first step calls `onFetch` and then finds no base branch, which ends the run. */
async function createRun(onFetch: (store) => unknown = () => {}) {
  let fetchCount = 0;
  const { services, store } = await openServices({
    forge: {
      async fetchRef() {
        fetchCount++;
        await onFetch(store);
        return null;
      },
    },
  });
  await store.runs.create('run', createSubject(), createSpec());
  return {
    store,
    getFetchCount: () => fetchCount,
    executeAndGetRun: async (shutdown = new AbortController().signal) => {
      await executeRun(services, 'run', shutdown);
      return store.runs.get('run');
    },
  };
}

test('ends a run with the escalation of its step, and ignores a second delivery', async () => {
  const { executeAndGetRun, getFetchCount } = await createRun();

  const run = await executeAndGetRun();

  expect(run).toMatchObject({ status: 'blocked', progress: { escalation: { reason: 'setup_failed' } } });
  expect(await executeAndGetRun()).toEqual(run);
  expect(getFetchCount()).toBe(1);
});

test.each([WORKFLOW_VERSION - 1, WORKFLOW_VERSION + 1])(
  'ends a run with checkpoints of workflow version %i, and keeps its stored progress',
  async (workflow) => {
    const { store, executeAndGetRun, getFetchCount } = await createRun();
    const claim = (await store.runs.claim('run'))!;
    const base = { branch: 'main', commit: 'abcd' };
    await store.steps.save(claim, { name: 'pin base', value: '{}', workflow });
    await store.runs.saveProgress(claim, { ...INITIAL_PROGRESS, base });

    expect(await executeAndGetRun()).toMatchObject({
      status: 'error',
      progress: { base, escalation: { question: expect.stringContaining('was upgraded') } },
    });
    expect(getFetchCount()).toBe(0);
  },
);

test.each([
  { crashCount: 2, status: 'blocked', question: 'There is no branch `main`' },
  { crashCount: 3, status: 'error', question: 'went down 3 times' },
])('ends as $status after $crashCount crashes', async ({ crashCount, status, question }) => {
  const { store, executeAndGetRun } = await createRun();
  for (let index = 0; index < crashCount; index++) await store.runs.claim('run');

  expect(await executeAndGetRun()).toMatchObject({
    status,
    progress: { escalation: { question: expect.stringContaining(question) } },
  });
});

test('releases the claim on shutdown, which never counts as a crash', async () => {
  let shutdown: AbortController | undefined;
  const { store, executeAndGetRun, getFetchCount } = await createRun(() => shutdown?.abort());

  for (let index = 0; index < 4; index++) {
    shutdown = new AbortController();
    expect(await executeAndGetRun(shutdown.signal)).toMatchObject({ status: 'queued', endedAt: null });
  }
  expect((await store.steps.getCheckpoints('run')).size).toBe(0);

  shutdown = undefined;
  expect((await executeAndGetRun()).status).toBe('blocked');
  expect(getFetchCount()).toBe(5);
});

test('runs no step if shutdown has already begun', async () => {
  const { executeAndGetRun, getFetchCount } = await createRun();

  expect((await executeAndGetRun(AbortSignal.abort())).status).toBe('queued');
  expect(getFetchCount()).toBe(0);
});

test.each([
  ['cancelled', (store) => store.runs.cancel('run', 'maintainer')],
  ['running', (store) => store.runs.claim('run')],
])('leaves the run %s when its claim is lost during a step', async (status, invalidateClaim) => {
  const { executeAndGetRun } = await createRun(invalidateClaim);

  expect(await executeAndGetRun()).toMatchObject({ status, progress: { escalation: null } });
});
