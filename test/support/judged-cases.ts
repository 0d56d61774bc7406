import { execFileSync } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';
import { listFindings } from '../../src/domain/verdict/verdict.ts';
import { createBashReply, createWriteReply, mergeReplies, type ScriptTurn } from '../../src/fakes/anthropic/script.ts';
import { startApp, waitUntil } from './app.ts';
import { APPROVING_SCRIPT, CORRECT_SOURCE, createBuilderReply, ISSUE } from './cart.ts';
import { startRegistry } from './registry.ts';
import { createTemporaryDirectory } from './repository.ts';
import { SHOP_PROJECT } from './shop-project.ts';

type FileChanges = Record<string, string | null>;

export interface JudgedCase {
  /** Files merged into `SHOP_PROJECT` in the base commit; null omits a file. */
  baseFiles?: FileChanges;
  /** `.github/mulligan.yml`; null for none. */
  config?: string | null;
  /** Files that the builder writes; null deletes a file. Default: `CORRECT_SOURCE` in `src/cart.js`. */
  change?: FileChanges;
  /** Builder turns that run after `change` is written. */
  extraTurns?: ScriptTurn[];
  /** Overrides roles of `APPROVING_SCRIPT`. */
  script?: object;
  /** Results of successive `flaky-check` calls: `P` passes and `F` fails. Later calls pass. */
  flakyResults?: string;
  retries?: number;
}

const TIMEOUT_MS = 600_000;

/** Installs `flaky-check`. It reads each result from a FIFO, because workspaces share no writable files. */
async function createToolchain() {
  const directory = await createTemporaryDirectory();
  await fs.mkdir(path.join(directory, 'bin'));
  const flakyScript = `#!/bin/bash\nread -n 1 result <${directory}/$(cat .case)\n[ $result = P ] || { echo 'not ok: injected failure'; exit 1; }\n`;
  await fs.writeFile(path.join(directory, 'bin/flaky-check'), flakyScript, { mode: 0o755 });
  const pipes: fs.FileHandle[] = [];
  return {
    directory,
    async queueResults(name, flakyResults) {
      execFileSync('mkfifo', [path.join(directory, name)]);
      pipes.push(await fs.open(path.join(directory, name), 'r+'));
      await pipes.at(-1)!.write(flakyResults + 'P'.repeat(100));
    },
    close: () => Promise.all(pipes.map((pipe) => pipe.close())),
  };
}

function createScript({ change = { 'src/cart.js': CORRECT_SOURCE }, extraTurns = [], script }: JudgedCase) {
  const edits = Object.entries(change).map(([file, text]) =>
    text === null ? createBashReply(`rm ${file}`) : createWriteReply(file, text),
  );
  const createBuilderTurns = () => [
    ...(edits.length > 0 ? [mergeReplies(...edits)] : []),
    ...extraTurns,
    createBuilderReply(),
    createBuilderReply(),
  ];
  return { ...APPROVING_SCRIPT, builder: createBuilderTurns, ...script };
}

/** Runs `/build` for all `cases` concurrently on one server, each in its own repository. */
async function runCases(cases: JudgedCase[]) {
  const entries = cases.map((testCase, index) => ({ testCase, id: `case-${index}-` }));
  const findEntry = (prompt) => entries.find(({ id }) => prompt.includes(id))!;
  const script = Object.fromEntries(
    Object.keys(APPROVING_SCRIPT).map((role) => [
      role,
      (thread) => createScript(findEntry(thread.prompt).testCase)[role](thread),
    ]),
  );
  const [toolchain, registry] = await Promise.all([createToolchain(), startRegistry()]);
  const app = await startApp({
    script,
    env: { CONCURRENCY: '4', SANDBOX_PATHS: toolchain.directory, SANDBOX_HOSTS: registry.host },
  });
  const { store } = app.server;

  async function startCase({ testCase, id }, index) {
    if (testCase.flakyResults) await toolchain.queueResults(id, testCase.flakyResults);
    const config = testCase.config === undefined ? {} : { '.github/mulligan.yml': testCase.config };
    const files = Object.entries<string | null>({
      ...SHOP_PROJECT,
      '.case': id,
      '.npmrc': registry.npmrc,
      ...config,
      ...testCase.baseFiles,
    });
    // GitHub's limits on writes are per installation.
    const repo = await app.github.createRepository({
      name: `shop-${index}`,
      installationId: 1000 + index,
      files: Object.fromEntries(files.filter(([, text]) => text !== null)),
    });
    await repo.maintainer.openIssue({ ...ISSUE, title: `${id} ${ISSUE.title}` });
    await repo.maintainer.postComment(1, `/build max_retries=${testCase.retries ?? 0}`);
    return repo;
  }

  async function readResult(repo, id) {
    const [run] = await store.runs.listBySubject(`${repo.id}#1`);
    const steps = [...(await store.steps.getCheckpoints(run.id))];
    const verdict = run.progress.attempts.at(-1)?.verdict;
    const threadIds = new Set(
      app.model.requests
        .filter(({ turn, lastText }) => turn === 0 && lastText.includes(id))
        .map(({ threadId }) => threadId),
    );
    const requests = app.model.requests.filter(({ threadId }) => threadIds.has(threadId));
    const countRuns = (banner) =>
      steps.filter(([name, value]) => name.startsWith('run ') && value.includes(banner)).length;
    return {
      repo,
      run,
      verdict: verdict!,
      readiness: verdict?.readiness ?? run.progress.escalation?.reason,
      suiteRunCount: countRuns('Running the suite'),
      countRuns,
      repeatedSetupCount: steps.filter(([name]) => /^set up [\da-f]/.test(name)).length,
      listFindingTexts: (kind: Parameters<typeof listFindings>[1]) =>
        listFindings(verdict!, kind).map(({ what }) => what),
      /** Returns the last message of each request of `role`: the prompt, then each tool result or correction. */
      listPrompts: (role) => requests.filter((request) => request.role === role).map(({ lastText }) => lastText),
    };
  }

  try {
    const repos = [];
    for (const [index, entry] of entries.entries()) repos.push(await startCase(entry, index));
    await app.github.webhooks.waitUntilDelivered();
    await waitUntil(() => app.server.isIdle(), 'every case to end', TIMEOUT_MS);
    return await Promise.all(entries.map(({ id }, index) => readResult(repos[index], id)));
  } finally {
    registry.close();
    await toolchain.close();
  }
}

type CaseResult = Awaited<ReturnType<typeof runCases>>[number];

/** Returns a function that registers a case and returns its test body. All cases run in one `beforeAll`. */
export function createCaseSuite() {
  const cases: JudgedCase[] = [];
  let results: CaseResult[];
  beforeAll(async () => {
    results = await runCases(cases);
  }, TIMEOUT_MS);
  return (testCase: JudgedCase, assertResult: (result: CaseResult) => unknown) => {
    const index = cases.push(testCase) - 1;
    return async () => {
      await assertResult(results[index]);
    };
  };
}
