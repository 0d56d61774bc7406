import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { readAdminSettings } from '../dist/config/environment/admin.js';
import { createLogger } from '../dist/config/environment/logger.js';
import { startAdminServer } from '../dist/server/admin-server.js';
import { openStore } from '../dist/store/store.js';
import { createFinding, createPatch, createTurns, createVerdict, storeRun } from '../test/support/records.js';
import { storeHistory } from './history.js';
import { computeMedian, measureMs, repeatRounds, withTemporaryDirectory } from './measure.js';

const ROUND_COUNT = 5;

/** Measures each page's response time over HTTP. `seedStore` writes the data and returns the pages' paths by name. */
function measurePages(group, seedStore) {
  return withTemporaryDirectory(async (dataDir) => {
    const store = await openStore({ dataDir });
    const adminServer = await startAdminServer(
      readAdminSettings({ ADMIN_PORT: '0' }),
      store,
      createLogger({}, 'error'),
    );
    try {
      const pages = await seedStore(store);
      const eventLoopDelay = monitorEventLoopDelay({ resolution: 1 });
      eventLoopDelay.enable();
      const measurements = [];
      for (const [name, path] of Object.entries(pages)) {
        const durations = await repeatRounds(ROUND_COUNT, () => measureMs(() => loadPage(adminServer.url + path)));
        measurements.push({ measure: `${group}: ${name}`, value: computeMedian(durations), unit: 'ms' });
      }
      await sleep(10);
      eventLoopDelay.disable();
      return [
        ...measurements,
        { measure: `${group}: maximum event loop delay`, value: eventLoopDelay.max / 1e6, unit: 'ms' },
      ];
    } finally {
      await adminServer.close();
      await store.close();
    }
  });
}

async function loadPage(url) {
  const response = await fetch(url);
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${url} returned HTTP status ${response.status}.`);
}

function measureManyRuns(runs) {
  return measurePages(`${runs.toLocaleString('en')} runs in a year`, async (store) => {
    await storeHistory(store, { runs, days: 360 });
    const { id } = await store.database
      .selectFrom('runs')
      .select('id')
      .orderBy('createdAt')
      .offset(100)
      .limit(1)
      .executeTakeFirst();
    return {
      'the list': '/',
      'the list, near its end': `/?before=${id}`,
      'a search that finds nothing': '/?text=nowhere&repository=cart',
      'a run': `/runs/${id}`,
      'all scorecards': '/repositories',
      'a scorecard of 30 days': '/repositories/cart',
      'a scorecard of 52 weeks': '/repositories/cart?period=year',
      metrics: '/metrics',
    };
  });
}

function measureLargeRun() {
  return measurePages('one large run', async (store) => {
    const lines = Array.from({ length: 400 }, (_, index) =>
      `+  const value${index} = compute(left, right) < limit;`.padEnd(49),
    );
    const patch = createPatch(
      Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`src/file-${index}.js`, lines])),
    );
    const verdict = createVerdict('FAIL', {
      blockers: Array.from({ length: 300 }, (_, line) => createFinding({ line })),
    });
    const turns = createTurns(200, undefined, 'a line of output from a test that passed\n'.repeat(400));
    const { id, threadId } = await storeRun(store, {
      status: 'rejected',
      verdicts: [verdict, verdict, verdict],
      patch,
      turns,
    });
    return {
      'three attempts side by side': `/runs/${id}`,
      'an attempt with 300 findings': `/runs/${id}/attempts/1`,
      'a page of a 4 MB diff': `/runs/${id}/attempts/1/diff?page=30`,
      'a page of a transcript of 200 turns': `/runs/${id}/threads/${threadId}`,
    };
  });
}

export async function runBenchmark() {
  return [...(await measureManyRuns(10_000)), ...(await measureManyRuns(100_000)), ...(await measureLargeRun())];
}
