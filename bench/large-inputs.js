import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { createBashReply } from '../dist/fakes/anthropic/script.js';
import { openStore } from '../dist/store/store.js';
import { waitForVerdict, withEnvironment } from './environment.js';
import { storeHistory } from './history.js';
import { measureMs, readMemory, waitUntil } from './measure.js';
import { createRepository } from './repository.js';
import { createReviewReply, FINAL_REPLY, FIX_REPLY, ISSUE, PROJECT, SCRIPT } from './task.js';

const createGenerateReply = (lineCount) =>
  createBashReply(`seq -f 'exports.row%.0f = "a line of fifty bytes";' ${lineCount} > src/table.js`);

const createNote = (_, index) => ({
  severity: 'note',
  path: 'src/table.js',
  line: index + 1,
  what: `Row ${index + 1} repeats its neighbour.`,
  why: 'A loop would say it once.',
  expected: 'One loop.',
  quote: `exports.row${index + 1} =`,
  repro: null,
});

/** Each case runs at a typical size and at ten times that size. */
const CASES = [
  {
    sizes: [5_000, 50_000],
    formatName: (size) => `${size} files, ${size / 5} commits`,
    getRepositoryOptions: (size) => ({ extraFiles: size, commits: size / 5 }),
  },
  {
    sizes: [400, 4_000],
    formatName: (size) => `${size} KB diff`,
    createScript: (size) => ({ builder: () => [FIX_REPLY, createGenerateReply(size * 23), FINAL_REPLY] }),
  },
  {
    sizes: [30, 300],
    formatName: (size) => `${size} findings`,
    createScript: (size) => ({
      builder: () => [FIX_REPLY, createGenerateReply(size), FINAL_REPLY],
      reviewer: () => [createReviewReply(Array.from({ length: size }, createNote))],
    }),
  },
  { sizes: [50, 500], formatName: (size) => `${size} comments`, hasComments: true },
  {
    sizes: [20, 200],
    formatName: (size) => `${size} turns`,
    config: 'limits: { turns: 250 }\n',
    createScript: (size) => ({
      builder: () => [...Array.from({ length: size - 2 }, () => createBashReply('seq 400')), FIX_REPLY, FINAL_REPLY],
    }),
    measuresStorage: true,
  },
  { sizes: [10_000, 100_000], formatName: (size) => `${size} stored runs`, hasHistory: true },
];

/** Measures complete runs as each input grows: by webhook on a new and a prepared base, and with `mulligan run`. */
export async function runBenchmark() {
  const rows = [];
  for (const benchmarkCase of CASES)
    for (const size of benchmarkCase.sizes) rows.push(...(await measureCase(benchmarkCase, size)));
  return rows;
}

function measureCase(
  { formatName, getRepositoryOptions, createScript, hasComments, config = '', measuresStorage, hasHistory },
  size,
) {
  return withEnvironment(
    { script: { ...SCRIPT, ...createScript?.(size) } },
    async ({ directory, github, model, launchProgram, startServer }) => {
      const files = { ...PROJECT, '.github/mulligan.yml': PROJECT['.github/mulligan.yml'] + config };
      const project = createRepository(path.join(directory, 'project'), files, getRepositoryOptions?.(size));
      const repo = await github.createRepository({ from: { path: project, ref: 'main' } });
      if (hasHistory) for (const dataDir of ['data', 'local']) await seedStore(path.join(directory, dataDir), size);
      const server = await startServer();
      const rows = [];
      const addRow = (label, value, unit) => rows.push({ measure: `${formatName(size)}: ${label}`, value, unit });

      for (const base of ['new', 'prepared']) {
        const issue = await repo.maintainer.openIssue(ISSUE);
        for (let index = 0; index < (hasComments ? size : 0); index++) {
          await repo.maintainer.postComment(issue.number, `Seen again on input ${index}.`);
        }
        const durationMs = await measureMs(async () => {
          await repo.maintainer.addLabel(issue.number, 'build');
          await waitForVerdict(repo, issue);
        });
        addRow(`label to verdict, ${base} base`, durationMs, 'ms');
      }
      addRow('peak server memory', readMemory(server.child.pid, 'VmHWM'), 'MiB');
      if (measuresStorage) {
        server.child.kill();
        await waitUntil(() => server.child.exitCode !== null, 'the server to stop');
        const uncachedTokens = model.requests.reduce(
          (sum, { usage }) => sum + usage.cache_creation_input_tokens + usage.input_tokens,
          0,
        );
        addRow('database, for two runs', getDatabaseBytes(path.join(directory, 'data')) / 1024, 'KiB');
        addRow('input tokens not read from the cache, a run', uncachedTokens / 2, '');
      }
      if (!hasComments) {
        const run = launchProgram(['run', ISSUE.title, '--repo', project], { DATA_DIR: path.join(directory, 'local') });
        addRow('`mulligan run`, new base', await measureMs(() => run.exited), 'ms');
        if (run.child.exitCode !== 0) throw new Error(run.lines.join('\n'));
      }
      return rows;
    },
  );
}

async function seedStore(dataDir, runs) {
  const store = await openStore({ dataDir });
  await storeHistory(store, { runs, days: 360 }).finally(() => store.close());
}

function getDatabaseBytes(dataDir) {
  return readdirSync(dataDir)
    .filter((file) => file.startsWith('mulligan.db'))
    .reduce((sum, file) => sum + statSync(path.join(dataDir, file)).size, 0);
}
