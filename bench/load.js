import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAnswerReply } from '../dist/fakes/anthropic/script.js';
import { openStore } from '../dist/store/store.js';
import { startPostgres } from '../test/support/postgres.js';
import { withEnvironment } from './environment.js';
import { readMemory, waitUntil } from './measure.js';
import { ISSUE, PROJECT, SCRIPT } from './task.js';

const ISSUE_COUNT = Number(process.env.ISSUES ?? 200);
const REPOSITORY_COUNT = 20;
/** GitHub's real rate limits apply per installation. A single one would need four hours for this many writes. */
const INSTALLATION_COUNT = 10;
const WORKER_COUNT = 3;
const CONCURRENCY = 6;

/** Counts the comments, reactions, branches, pull requests, reviews and check runs for `issue`. Each should be 1. */
function countPublications({ repo, issue }) {
  const isOwnBranch = (branch) => branch.startsWith(`mulligan/${issue.number}-`);
  const pullRequests = repo.pullRequests.filter(({ head }) => isOwnBranch(head));
  return [
    issue.comments,
    issue.reactions,
    repo.branches.filter(isOwnBranch),
    pullRequests,
    pullRequests.flatMap(({ reviews }) => reviews),
    repo.checkRuns.filter(({ sha }) => pullRequests.some(({ headSha }) => headSha === sha)),
  ].map(({ length }) => length);
}

async function openIssues(github) {
  const repos = [];
  for (let index = 0; index < REPOSITORY_COUNT; index++) {
    const installationId = 9000 + (index % INSTALLATION_COUNT);
    repos.push(await github.createRepository({ name: `project-${index}`, files: PROJECT, installationId }));
  }
  const requests = [];
  for (let index = 0; index < ISSUE_COUNT; index++) {
    const repo = repos[index % REPOSITORY_COUNT];
    requests.push({ repo, issue: await repo.maintainer.openIssue(ISSUE) });
  }
  return requests;
}

async function measureLoad({ directory, github, model, startServer }, databaseUrl) {
  const workers = [];
  for (let index = 0; index < WORKER_COUNT; index++) {
    const settings = { DATABASE_URL: databaseUrl, CONCURRENCY, DATA_DIR: path.join(directory, `worker-${index}`) };
    workers.push(await startServer({ ...settings, ADMIN_PORT: '0' }));
  }
  const requests = await openIssues(github);
  const store = await openStore({ dataDir: directory, databaseUrl });
  try {
    const startedAt = performance.now();
    await Promise.all(
      requests.map(({ repo, issue }, index) => {
        github.webhooks.url = workers[index % WORKER_COUNT].url;
        return repo.maintainer.addLabel(issue.number, 'build');
      }),
    );

    const countLogLines = ({ lines }, text) => lines.filter((line) => line.includes(text)).length;
    const countActiveRuns = (worker) => countLogLines(worker, 'run claimed') - countLogLines(worker, 'run ended');
    const countEndedRuns = () => workers.reduce((sum, worker) => sum + countLogLines(worker, 'run ended'), 0);
    await waitUntil(() => sleep(100, countEndedRuns() >= ISSUE_COUNT / 4), 'a quarter of the runs to end', 3_600_000);
    const [killedWorker, ...remainingWorkers] = workers.toSorted((a, b) => countActiveRuns(b) - countActiveRuns(a));
    const [interruptedRunCount, killedWorkerPeak] = [
      countActiveRuns(killedWorker),
      readMemory(killedWorker.child.pid, 'VmHWM'),
    ];
    github.webhooks.url = remainingWorkers[0].url;
    killedWorker.child.kill('SIGKILL');

    const listPendingWork = async () => [
      ...(await store.commands.listWaitingSubjects()),
      ...(await store.runs.listOpen()),
    ];
    await waitUntil(async () => sleep(500, (await listPendingWork()).length === 0), 'every run to end', 3_600_000);

    const isComplete = (request) =>
      !countPublications(request).includes(0) && request.issue.comments[0].body.startsWith('**Approved');
    const duplicated = requests.flatMap(countPublications).reduce((sum, count) => sum + Math.max(0, count - 1), 0);
    const callsPerRun = new Set(model.requests.map(({ role, turn }) => `${role} ${turn}`)).size;
    const peakMib = Math.max(killedWorkerPeak, ...remainingWorkers.map(({ child }) => readMemory(child.pid, 'VmHWM')));
    return [
      {
        measure: `runs lost, of ${ISSUE_COUNT}`,
        value: requests.filter((request) => !isComplete(request)).length,
        unit: '',
      },
      { measure: 'duplicate objects', value: duplicated, unit: '' },
      {
        measure: `model calls repeated, in addition to the ${ISSUE_COUNT * callsPerRun} required`,
        value: model.requests.length - ISSUE_COUNT * callsPerRun,
        unit: '',
      },
      { measure: `writes over GitHub's limits, of ${github.writes.length}`, value: github.writesOverLimit, unit: '' },
      { measure: 'peak memory of a worker, without its sandboxes', value: peakMib, unit: 'MiB' },
      { measure: 'runs that the killed worker held', value: interruptedRunCount, unit: '' },
      { measure: 'from the labels to the last verdict', value: (performance.now() - startedAt) / 1000, unit: 's' },
    ];
  } finally {
    await store.close();
  }
}

/** Labels issues in many repositories concurrently. Three workers share PostgreSQL, and the busiest is killed. */
export async function runBenchmark() {
  const postgres = await startPostgres({ fsync: true });
  // Commit SHAs must be unique, or one issue's check run would be counted for another issue.
  const createBuilderTurns = (thread) =>
    SCRIPT.builder(thread).with(
      -1,
      createAnswerReply({ title: 'Fix mean()', summary: `By ${thread.id}.`, escalation: null }),
    );
  try {
    return await withEnvironment({ script: { ...SCRIPT, builder: createBuilderTurns } }, (environment) =>
      measureLoad(environment, postgres.url),
    );
  } finally {
    await postgres.remove();
  }
}
