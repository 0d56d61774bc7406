import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readAdminSettings } from '../../config/environment/admin.ts';
import { type Environment, readEnvironment } from '../../config/environment/environment.ts';
import { createLogger } from '../../config/environment/logger.ts';
import { readServerSettings } from '../../config/environment/server.ts';
import { FakeAnthropic } from '../../fakes/anthropic/fake-anthropic.ts';
import { FakeGitHub } from '../../fakes/github/fake-github.ts';
import { WEBHOOK_PATH } from '../../github/webhooks/listener.ts';
import { formatUsd } from '../../reports/markdown.ts';
import { startAdminServer } from '../../server/admin-server.ts';
import { startServer } from '../../server/server.ts';
import { queryMetrics } from '../../store/queries/aggregates.ts';
import { removeDirectory } from '../../system/filesystem.ts';
import { getExitCode, waitForSignal } from '../../system/signals.ts';
import { DEMO_SCRIPT } from './demo-script.ts';
import { DemoPrinter } from './printer.ts';
import { runDemoScenario } from './scenario.ts';

export interface DemoOptions {
  live?: boolean;
  dashboard?: boolean;
}

interface DemoResources {
  directory: string;
  signal: AbortSignal;
  register<Resource extends { close(): Promise<void> }>(resource: Resource): Resource;
}

const MODEL_SETTING_PATTERN = /^(?:ANTHROPIC_|(?:DEEP|GENERAL|FAST)_(?:MODEL|PRICE)$|MAX_(?:RUN|DAILY)_USD$)/;
const SHUTDOWN_TIMEOUT_MS = 8_000;

/** Runs the real App, sandbox and store against a fake GitHub and, unless `options.live`, a fake model. */
export async function runDemo(options: DemoOptions): Promise<number> {
  const abortController = new AbortController();
  void waitForSignal().then((signal) => abortController.abort(signal));
  // Under `npm run`, one Ctrl-C delivers SIGINT twice. The second signal must not interrupt the cleanup.
  const ignoreSignal = (): void => {};
  process.on('SIGINT', ignoreSignal);
  const directory = await mkdtemp(path.join(tmpdir(), 'mulligan-demo-'));
  const openResources: Array<{ close(): Promise<void> }> = [];
  try {
    return await startDemo(options, {
      directory,
      signal: abortController.signal,
      register(resource) {
        openResources.unshift(resource);
        return resource;
      },
    });
  } catch (error) {
    if (abortController.signal.aborted) return getExitCode(abortController.signal.reason as NodeJS.Signals);
    throw error;
  } finally {
    const allClosed = openResources.reduce(
      (previous, resource) => previous.finally(() => resource.close()),
      Promise.resolve(),
    );
    await Promise.race([allClosed, sleep(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]).finally(() =>
      removeDirectory(directory),
    );
    process.off('SIGINT', ignoreSignal);
  }
}

async function startDemo({ live = false, dashboard }: DemoOptions, resources: DemoResources): Promise<number> {
  const { directory, signal } = resources;
  const log = createLogger({}, 'error', process.stderr);
  // Ctrl-C also terminates git subprocesses. The resulting errors are expected and are not logged.
  signal.addEventListener('abort', () => (log.level = 'silent'));
  const github = resources.register(await FakeGitHub.start({ directory: path.join(directory, 'github') }));
  const model = live ? null : resources.register(await FakeAnthropic.start(DEMO_SCRIPT));
  const modelEnv = model ? { ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url } : readModelEnv();
  const settings = readServerSettings({
    ...modelEnv,
    ...github.env,
    DATA_DIR: path.join(directory, 'data'),
    PORT: '0',
  });
  const server = resources.register(await startServer(settings, log));
  github.webhooks.url = server.url + WEBHOOK_PATH;
  const adminSettings = dashboard && readAdminSettings({ ADMIN_PORT: '0', ...readEnvironment({ withFile: false }) });
  const adminServer = adminSettings && resources.register(await startAdminServer(adminSettings, server.store, log));

  const printer = new DemoPrinter(process.stdout);
  printer.printNote(
    live
      ? `The model is the real one, and so is its cost: three runs, each stopped at ${formatUsd(settings.spendLimit.usd)} or less. GitHub is a local stand-in.`
      : 'The model is scripted, so its words and costs are made up. GitHub is a local stand-in.',
  );
  printer.printNote('The App, the sandbox, git, the checks and the store are real.');
  if (adminServer) printer.printNote(`Follow it on the dashboard: ${adminServer.url}`);

  async function waitUntilIdle(): Promise<void> {
    await github.webhooks.waitUntilDelivered();
    while (!(await server.isIdle())) await sleep(50, undefined, { signal });
    signal.throwIfAborted();
  }
  const hasSucceeded = await runDemoScenario({ github, printer, waitUntilIdle, live });
  if (live) printer.printNote(`The model cost ${formatUsd((await queryMetrics(server.store.database)).usd)} in all.`);
  if (adminServer) {
    printer.printNote(`The dashboard stays open at ${adminServer.url} (its links to GitHub lead nowhere).`);
    printer.printNote("Ctrl-C closes it and deletes the demo's data.");
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
  } else {
    printer.printNote(
      '`--dashboard` shows these runs in a browser. `mulligan setup` puts Mulligan on your own repositories.',
    );
  }
  return hasSucceeded ? 0 : 1;
}

function readModelEnv(): Environment {
  return Object.fromEntries(
    Object.entries(readEnvironment({ withFile: true })).filter(([name]) => MODEL_SETTING_PATTERN.test(name)),
  );
}
