import { setImmediate } from 'node:timers/promises';
import { createInProcessQueue } from '../../../src/server/queue/queue.ts';

/** Each delivered run holds its slot until `finishRun`. The queue uses only microtasks, which `setImmediate` drains. */
function createQueue(concurrency = 1) {
  const controller = new AbortController();
  const startedIds: string[] = [];
  const resolvers = new Map<string, () => void>();
  const queue = createInProcessQueue({
    concurrency,
    signal: controller.signal,
    handleRun: (id) =>
      new Promise((resolve) => {
        startedIds.push(id);
        resolvers.set(id, resolve);
      }),
  });
  const finishRun = (id: string) => setImmediate(resolvers.get(id)!());
  return {
    queue,
    controller,
    startedIds,
    finishRun,
    addRuns: async (ranks: Record<string, number>) => {
      await queue.add(Object.entries(ranks).map(([id, rank]) => ({ id, rank })));
      await setImmediate();
    },
    finishAllRuns: async () => {
      for (const id of startedIds) await finishRun(id);
    },
  };
}

test('does not add a run that is waiting or executing, but delivers a finished one again', async () => {
  const { addRuns, finishAllRuns, startedIds } = createQueue();

  await addRuns({ executing: 1, waiting: 2 });
  await addRuns({ executing: 1, waiting: 2 });
  await finishAllRuns();
  expect(startedIds).toEqual(['executing', 'waiting']);

  await addRuns({ executing: 1 });
  expect(startedIds).toEqual(['executing', 'waiting', 'executing']);
});

test('delivers lower ranks first, and equal ranks in insertion order', async () => {
  const { addRuns, finishAllRuns, startedIds } = createQueue();

  await addRuns({ a1: 1, a3: 3, a2: 2, b2: 2, b1: 1, c1: 1 });
  await finishAllRuns();

  expect(startedIds).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3']);
});

test('moves a waiting run forward only when its rank becomes 1', async () => {
  const { addRuns, finishAllRuns, startedIds } = createQueue();

  await addRuns({ executing: 1, third: 3, fourth: 4, fifth: 5 });
  await addRuns({ fourth: 2, fifth: 1 });
  await finishAllRuns();

  expect(startedIds).toEqual(['executing', 'fifth', 'third', 'fourth']);
});

test('executes at most `concurrency` runs at a time', async () => {
  const { addRuns, finishRun, startedIds } = createQueue(2);

  await addRuns({ a: 1, b: 1, c: 1, d: 1 });
  expect(startedIds).toEqual(['a', 'b']);

  await finishRun('b');
  expect(startedIds).toEqual(['a', 'b', 'c']);
});

test('starts no run after `signal` aborts', async () => {
  const { controller, addRuns, finishAllRuns, startedIds } = createQueue();
  await addRuns({ executing: 1, waiting: 1 });

  controller.abort();
  await finishAllRuns();

  expect(startedIds).toEqual(['executing']);
});

test('closes after the executing run has finished, and starts no other', async () => {
  const { queue, addRuns, finishRun, startedIds } = createQueue();
  await addRuns({ executing: 1, waiting: 1 });

  const closed = queue.close().then(() => 'closed');
  expect(await Promise.race([closed, setImmediate('pending')])).toBe('pending');
  await finishRun('executing');

  expect(await closed).toBe('closed');
  expect(startedIds).toEqual(['executing']);
});
