import { Dispatcher } from '../../../src/server/queue/dispatcher.ts';
import { waitUntil } from '../../support/environment.ts';
import { createDeferred, createSpec, createSubject, openServices } from '../../workflow/fixture.ts';

/** Each run blocks in its first step until `unblockRuns`, then finds no base branch and ends. */
async function startDispatcher({ concurrency = 1, onSync = async () => {} } = {}) {
  const startedIds: string[] = [];
  const syncedIds: string[] = [];
  const unblocked = createDeferred<null>();
  const { services, store } = await openServices();
  const createForge = (run, access) => ({
    ...services.createForge(run, access),
    fetchRef() {
      startedIds.push(run.id);
      return unblocked.promise;
    },
    sync() {
      syncedIds.push(run.id);
      return onSync();
    },
  });
  const controller = new AbortController();
  const options = { concurrency, hostId: 'host', signal: controller.signal };
  const dispatcher = await Dispatcher.start({ ...services, createForge }, options);
  let issueNumber = 0;
  /** The first character of `id` is the id of the run's repository. */
  const createRun = (id: string, kind = 'issue') =>
    store.runs.create(id, { ...createSubject({ repositoryId: id[0], number: ++issueNumber }), kind }, createSpec());
  return {
    store,
    dispatcher,
    controller,
    startedIds,
    syncedIds,
    createRun,
    unblockRuns: () => unblocked.resolve(null),
    enqueueRuns: async (...ids: string[]) => {
      for (const id of ids) {
        await createRun(id);
        await dispatcher.enqueue({ id, repositoryId: id[0] });
      }
    },
    waitForSyncs: (count: number) =>
      waitUntil(() => syncedIds.length >= count && dispatcher.isIdle, `${count} synced runs`),
    listStatuses: (...ids: string[]) => Promise.all(ids.map(async (id) => (await store.runs.get(id)).status)),
  };
}

test('executes and syncs a run once when it is enqueued and recovered repeatedly', async () => {
  const { store, dispatcher, enqueueRuns, unblockRuns, waitForSyncs, startedIds, syncedIds } = await startDispatcher({
    concurrency: 2,
  });
  await enqueueRuns('a1');
  await waitUntil(() => startedIds.length > 0, 'the run to start');

  await dispatcher.enqueue({ id: 'a1', repositoryId: 'a' });
  await dispatcher.recoverRuns();
  unblockRuns();
  await waitForSyncs(1);

  expect({ startedIds, syncedIds }).toEqual({ startedIds: ['a1'], syncedIds: ['a1'] });
  expect(await store.runs.listOpen()).toEqual([]);
});

test('alternates between repositories when one has several queued runs', async () => {
  const { enqueueRuns, unblockRuns, waitForSyncs, startedIds } = await startDispatcher();

  await enqueueRuns('a1', 'a2', 'a3', 'b1', 'b2');
  unblockRuns();
  await waitForSyncs(5);

  expect(startedIds).toEqual(['a1', 'b1', 'a2', 'b2', 'a3']);
});

test('claims at most `concurrency` runs, and releases them on shutdown', async () => {
  const { dispatcher, controller, enqueueRuns, unblockRuns, listStatuses, startedIds, syncedIds } =
    await startDispatcher({ concurrency: 2 });
  await enqueueRuns('a1', 'b1', 'c1');
  await waitUntil(() => startedIds.length >= 2, 'two runs to start');
  expect(await listStatuses('a1', 'b1', 'c1')).toEqual(['running', 'running', 'queued']);

  controller.abort();
  unblockRuns();
  await dispatcher.close();

  expect(await listStatuses('a1', 'b1', 'c1')).toEqual(['queued', 'queued', 'queued']);
  expect(syncedIds).toEqual([]);
});

test('starts the next run while the sync of an ended run is blocked', async () => {
  const sync = createDeferred<void>();
  const { dispatcher, enqueueRuns, unblockRuns, waitForSyncs, syncedIds } = await startDispatcher({
    onSync: () => sync.promise,
  });

  await enqueueRuns('a1', 'a2');
  unblockRuns();
  await waitUntil(() => syncedIds.length === 2, 'both runs to end');

  expect(dispatcher.isIdle).toBe(false);
  sync.resolve();
  await waitForSyncs(2);
});

test('recovers queued, crashed and unsynced runs, and skips local tasks', async () => {
  const { store, dispatcher, createRun, unblockRuns, waitForSyncs, startedIds, syncedIds } = await startDispatcher();
  for (const id of ['a-queued', 'b-crashed', 'c-unsynced', 'd-resync-due', 'e-synced']) await createRun(id);
  await createRun('f-local', 'task');
  await store.runs.claim('b-crashed');
  for (const id of ['c-unsynced', 'd-resync-due', 'e-synced']) await store.runs.cancel(id, 'maintainer');
  await store.runs.markSynced('d-resync-due', Date.now() - 1);
  await store.runs.markSynced('e-synced');

  await dispatcher.recoverRuns();
  unblockRuns();
  await waitForSyncs(4);

  expect(startedIds.toSorted()).toEqual(['a-queued', 'b-crashed']);
  expect(syncedIds.toSorted()).toEqual(['a-queued', 'b-crashed', 'c-unsynced', 'd-resync-due']);
  expect(await store.runs.listOpen()).toMatchObject([{ id: 'f-local', status: 'queued' }]);
  expect(await store.runs.listDueForResync()).toEqual([]);
});
