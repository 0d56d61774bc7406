import { createBashReply, delayReply } from '../dist/fakes/anthropic/script.js';
import { withEnvironment } from './environment.js';
import { listProcessTree, readMemory, waitUntil } from './measure.js';
import { FINAL_REPLY, FIX_REPLY, ISSUE, PROJECT, SCRIPT } from './task.js';

const RUN_COUNT = 20;

/** Measures the resident memory of the server and its sandboxes while each builder waits for the model, shell open. */
export function runBenchmark() {
  let waitingCount = 0;
  function blockTurn() {
    waitingCount++;
    return delayReply(new Promise(() => {}), FINAL_REPLY);
  }
  const createBuilderTurns = () => [
    createBashReply('cat src/mean.js'),
    createBashReply('seq 300000'),
    FIX_REPLY,
    blockTurn,
  ];
  return withEnvironment({ script: { ...SCRIPT, builder: createBuilderTurns } }, async ({ github, startServer }) => {
    const repo = await github.createRepository({ files: PROJECT });
    const { child } = await startServer({ CONCURRENCY: String(RUN_COUNT) });

    async function measureResident(runCount) {
      for (let startedCount = waitingCount; startedCount < runCount; startedCount++) {
        await repo.maintainer.addLabel((await repo.maintainer.openIssue(ISSUE)).number, 'build');
      }
      await waitUntil(() => waitingCount === runCount, `${runCount} builders`);
      return listProcessTree(child.pid).reduce((sum, pid) => sum + readMemory(pid, 'VmRSS'), 0);
    }

    const withOneRun = await measureResident(1);
    const withAllRuns = await measureResident(RUN_COUNT);
    return [
      { measure: 'Server with one run', value: withOneRun, unit: 'MiB' },
      {
        measure: `Each further run, at ${RUN_COUNT}`,
        value: (withAllRuns - withOneRun) / (RUN_COUNT - 1),
        unit: 'MiB',
      },
    ];
  });
}
