// Loaded into `mulligan serve` with --import. Defines a crash point before and after each store write. The first
// time a point is reached, it is appended to CRASH_LOG, and the process is killed if CRASH_POINTS lists it.
import { appendFileSync, readFileSync } from 'node:fs';
import { CommandStore } from '../../../dist/store/tables/commands.js';
import { PullRequestStore } from '../../../dist/store/tables/pull-requests.js';
import { RunStore } from '../../../dist/store/tables/runs.js';
import { StepStore } from '../../../dist/store/tables/steps.js';
import { ThreadStore } from '../../../dist/store/tables/threads.js';

const { CRASH_LOG, CRASH_POINTS } = process.env;
const crashPoints = JSON.parse(CRASH_POINTS);

function reachCrashPoint(point) {
  if (readFileSync(CRASH_LOG, 'utf8').split('\n').includes(point)) return;
  appendFileSync(CRASH_LOG, `${point}\n`);
  if (crashPoints.includes(point)) process.kill(process.pid, 'SIGKILL');
}

function instrumentMethod({ prototype }, method, getPointName) {
  const original = prototype[method];
  prototype[method] = async function (...args) {
    const name = await getPointName.apply(this, args);
    reachCrashPoint(`before ${name}`);
    const result = await original.apply(this, args);
    reachCrashPoint(`after ${name}`);
    return result;
  };
}

// The hash covers commit times, so it differs between runs of the same scenario.
const stripInputHash = (stepKey) => stepKey.replace(/ #\w+$/, '');

instrumentMethod(CommandStore, 'add', () => 'CommandStore.add');
instrumentMethod(CommandStore, 'saveDecision', () => 'CommandStore.saveDecision');
instrumentMethod(CommandStore, 'saveResult', () => 'CommandStore.saveResult');
instrumentMethod(RunStore, 'create', () => 'RunStore.create');
instrumentMethod(RunStore, 'end', () => 'RunStore.end');
instrumentMethod(RunStore, 'markSynced', () => 'RunStore.markSynced');
instrumentMethod(PullRequestStore, 'add', ({ branch }) => `PullRequestStore.add ${branch}`);
instrumentMethod(StepStore, 'save', (_claim, { name }) => `checkpoint ${stripInputHash(name)}`);
instrumentMethod(ThreadStore, 'appendTurn', async function ({ runId }, _installation, { threadId, position }) {
  const { step } = (await this.listByRun(runId)).find(({ id }) => id === threadId);
  return `turn ${position} of ${stripInputHash(step)}`;
});
