import { readdir } from 'node:fs/promises';
import { deferReply } from '../../src/fakes/anthropic/script.ts';
import { openLocalRepository } from '../../src/local/repository.ts';
import { parseLocalRequest } from '../../src/local/request.ts';
import { runLocalTask } from '../../src/local/run-local-task.ts';
import { CART_PROJECT, createPlannerReply, QUICK_CHECK_CONFIG } from '../support/cart.ts';
import { createRepository, createTemporaryDirectory } from '../support/repository.ts';
import { AUTHOR, openServices, TASK } from '../workflow/fixture.ts';

/** The task's `baseCommit` is the parent of the checkout's HEAD. */
async function createLocalTask(script = {}) {
  const checkout = await createRepository({ ...CART_PROJECT, '.github/mulligan.yml': QUICK_CHECK_CONFIG });
  const laterCommit = await checkout.commit({ 'later.txt': 'Added after the base commit.\n' });
  const { services, model } = await openServices({ script });
  const task = {
    ...parseLocalRequest(TASK, {}),
    repository: await openLocalRepository(services.workspaceManager, checkout.path),
    baseCommit: checkout.head,
    author: AUTHOR,
    artifactsRoot: await createTemporaryDirectory(),
  };
  return {
    checkout,
    laterCommit,
    model,
    runTask: (signal = new AbortController().signal) => runLocalTask(services, { ...task, signal }),
  };
}

test('builds on `baseCommit` when it is not HEAD, and leaves the checkout unchanged', async () => {
  const { checkout, laterCommit, runTask } = await createLocalTask();

  const { run, result } = await runTask();

  expect(result).toMatchObject({ status: 'approved', attempts: 1 });
  expect(run.progress.base?.commit).toBe(checkout.head);
  expect(await checkout.git('rev-parse', `${result.branch}^`)).toBe(checkout.head);
  expect(await checkout.git('diff', '--name-only', checkout.head, result.branch!)).toBe('src/cart.js');
  expect(await checkout.git('rev-parse', 'HEAD')).toBe(laterCommit);
  expect(await checkout.git('status', '--porcelain')).toBe('');
  expect(await readdir(result.artifacts)).toContain('1.patch');
});

test('returns a cancelled result and aborts the model request when `signal` aborts', async () => {
  const plannerReply = deferReply(createPlannerReply());
  const { checkout, runTask } = await createLocalTask({ planner: () => [plannerReply.turn] });
  const controller = new AbortController();
  const execution = runTask(controller.signal);
  const request = await plannerReply.requested;

  controller.abort();

  expect((await execution).result).toMatchObject({ status: 'cancelled', attempts: 0, branch: null });
  expect(await request.ended).toBe('aborted');
  expect(await checkout.git('branch', '--list', 'mulligan/*')).toBe('');
});

test('calls no model when `signal` is already aborted', async () => {
  const { model, runTask } = await createLocalTask();

  expect((await runTask(AbortSignal.abort())).result.status).toBe('cancelled');
  expect(model.requests).toEqual([]);
});
