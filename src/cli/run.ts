import path from 'node:path';
import { ModelClient } from '../agents/client/model-client.ts';
import { readHostSettings, readRetention } from '../config/environment/host.ts';
import { createLogger } from '../config/environment/logger.ts';
import { readModelSettings, readSpendLimit } from '../config/environment/model.ts';
import type { Run } from '../domain/run/run.ts';
import { readUserIdentity } from '../git/identity.ts';
import { collectGarbageDaily } from '../local/garbage-collection.ts';
import { findCheckout, openLocalRepository, readLocalEnvironment } from '../local/repository.ts';
import { type DirectiveOptions, parseLocalRequest } from '../local/request.ts';
import { runLocalTask } from '../local/run-local-task.ts';
import { formatProgressLines, formatRetryLine, formatRunSummary, formatStartLine } from '../reports/terminal.ts';
import { openStore } from '../store/store.ts';
import { getExitCode, waitForSignal } from '../system/signals.ts';
import { WorkspaceManager } from '../workspace/workspace-manager.ts';

export interface RunOptions extends DirectiveOptions {
  repo: string;
  json?: boolean;
}

/** Builds `task` on the HEAD of a local repository and returns the exit code. */
export async function runTaskCommand(task: string, options: RunOptions): Promise<number> {
  const localRequest = parseLocalRequest(task, options);
  const checkout = findCheckout(options.repo);
  const env = readLocalEnvironment(checkout);
  const hostSettings = readHostSettings(env);
  const spendLimit = readSpendLimit(env);
  const retention = readRetention(env);
  const modelClient = new ModelClient({
    ...readModelSettings(env),
    onRetry: (reason, waitMs) => console.error(formatRetryLine(reason, waitMs)),
  });
  const log = createLogger(env, 'silent', process.stderr);
  const workspaceManager = await WorkspaceManager.open(hostSettings);
  // DATABASE_URL in a developer's shell belongs to their project, so a local run always uses SQLite.
  const [store, repository, author] = await Promise.all([
    openStore(hostSettings),
    openLocalRepository(workspaceManager, checkout),
    readUserIdentity(checkout),
  ]);
  const services = { store, workspaceManager, modelClient, log, spendLimit };
  const collection = collectGarbageDaily(services, hostSettings.dataDir, retention).catch((error: unknown) =>
    log.warn({ err: error }, 'could not tidy DATA_DIR'),
  );
  try {
    const controller = new AbortController();
    const { signal } = controller;
    void waitForSignal().then((name) => controller.abort(name));
    let previous: Run | null = null;
    const { run, result } = await runLocalTask(services, {
      ...localRequest,
      repository,
      baseCommit: repository.head,
      author,
      signal,
      artifactsRoot: path.join(hostSettings.dataDir, 'artifacts'),
      onProgress(current) {
        const lines = previous ? formatProgressLines(previous, current) : [formatStartLine(checkout, repository.head)];
        for (const line of lines) console.error(line);
        previous = current;
      },
    });
    (options.json ? process.stderr : process.stdout).write(formatRunSummary(run, result));
    if (options.json) console.log(JSON.stringify(result, null, 2));
    if (run.status === 'approved') return 0;
    return signal.aborted ? getExitCode(signal.reason as NodeJS.Signals) : 1;
  } finally {
    await collection;
    await store.close();
  }
}
