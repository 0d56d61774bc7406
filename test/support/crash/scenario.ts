import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { CORRECT_ON_RETRY_SCRIPT } from '../cart.ts';
import { killMachine, startCluster, type TestCluster } from '../cluster.ts';
import { waitUntil } from '../environment.ts';
import { getWriteName, snapshotRepository } from './repository-snapshot.ts';

const FINAL_CRASH_POINT = 'after RunStore.markSynced';
const CRASH_INJECTOR = new URL('crash-injector.js', import.meta.url).href;
/** crash-injector.js patches the store classes, which the bundle does not export. */
const UNBUNDLED_MAIN = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

/** Returns a deterministic generator of numbers in [0, 1). */
export function createSeededRandom(seed: number) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Fails 10% of GitHub calls with a 502, after applying any write, and about 10% of model calls. */
function injectFailures({ github, model }: TestCluster, seed: number) {
  const random = createSeededRandom(seed);
  const exemptOperations = [
    'apps/get-authenticated',
    'apps/list-webhook-deliveries',
    'apps/redeliver-webhook-delivery',
  ];
  github.injectFailure({
    when: ({ operation }) => !exemptOperations.includes(operation) && random() < 0.1,
    times: Infinity,
    fail: 'after',
  });
  for (const kind of ['stream_cut', 'overloaded'] as const)
    model.injectFailure({ kind, when: () => random() < 0.05, times: Infinity });
}

/** Returns `<threadId> <turn>` for each model call whose reply is stored. */
async function listStoredReplies({ store, getLastRun }: TestCluster) {
  const run = await getLastRun();
  const calls: string[] = [];
  for (const { id } of run ? await store.threads.listByRun(run.id) : []) {
    const replies = (await store.threads.listTurns(id)).filter(({ kind }) => kind === 'reply');
    calls.push(...replies.map((_, turn) => `${id} ${turn}`));
  }
  return calls;
}

/**
 * Runs a build that is rejected once and then approved. The server is killed with SIGKILL and restarted the first
 * time it reaches each of `killPoints`. Returns the crash points reached, the restart count and the final state.
 */
export async function runCrashScenario({
  killPoints = [],
  failureSeed,
  env,
}: { killPoints?: string[]; failureSeed?: number; env?: Record<string, string> } = {}) {
  const cluster = await startCluster({ script: CORRECT_ON_RETRY_SCRIPT, env });
  const { github, model, repo } = cluster;
  const logFile = path.join(cluster.directory, 'points');
  writeFileSync(logFile, '');
  const readPoints = () => readFileSync(logFile, 'utf8').split('\n').slice(0, -1);
  const settings = {
    NODE_OPTIONS: `--import=${CRASH_INJECTOR}`,
    CRASH_LOG: logFile,
    CRASH_POINTS: JSON.stringify(killPoints),
  };
  let server = cluster.start(settings, UNBUNDLED_MAIN);

  for (const timing of ['before', 'after'] as const) {
    github.injectFailure({
      when(call) {
        const point = `${timing} ${getWriteName(call)}`;
        if (getWriteName(call) === null || readPoints().includes(point)) return false;
        appendFileSync(logFile, `${point}\n`);
        return killPoints.includes(point);
      },
      times: Infinity,
      [timing]: () => killMachine(server),
      fail: timing,
    });
  }
  if (failureSeed !== undefined) injectFailures(cluster, failureSeed);

  await server.listening;
  await cluster.requestBuild();
  const repeatedCalls: string[] = [];
  const crashSnapshots: Array<{ storedCalls: string[]; requestCount: number }> = [];
  const wasKilled = () => server.child.signalCode !== null;
  // The server reaches FINAL_CRASH_POINT just after the store reports idle, so `isIdle` is not sufficient.
  const hasPassedFinalPoint = () =>
    readPoints().includes(FINAL_CRASH_POINT) && (!killPoints.includes(FINAL_CRASH_POINT) || killedAtFinalPoint);
  let killedAtFinalPoint = false;
  const isFinished = async () => (await cluster.getLastRun()) && (await cluster.isIdle()) && hasPassedFinalPoint();
  for (;;) {
    await waitUntil(
      async () => wasKilled() || server.child.exitCode !== null || (await isFinished()),
      'the server to exit or the run to finish',
    );
    if (server.child.exitCode !== null)
      throw new Error(`Server exited unexpectedly: ${JSON.stringify(await server.ended)}`);
    if (!wasKilled()) break;
    crashSnapshots.push({ storedCalls: await listStoredReplies(cluster), requestCount: model.requests.length });
    killedAtFinalPoint = readPoints().includes(FINAL_CRASH_POINT);
    server = cluster.start(settings, UNBUNDLED_MAIN);
  }

  const calls = model.requests.map(({ threadId, turn }) => `${threadId} ${turn}`);
  for (const { storedCalls, requestCount } of crashSnapshots)
    repeatedCalls.push(...calls.slice(requestCount).filter((call) => storedCalls.includes(call)));
  await killMachine(server);
  const finalState = {
    status: (await cluster.getLastRun()).status,
    repository: await snapshotRepository(repo),
    distinctModelCalls: new Set(calls).size,
    repeatedCalls,
  };
  return { points: readPoints(), restartCount: crashSnapshots.length, finalState };
}
