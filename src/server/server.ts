import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { ModelClient } from '../agents/client/model-client.ts';
import { CommandProcessor } from '../commands/command-processor.ts';
import { getServedAccounts, type ServerSettings } from '../config/environment/server.ts';
import { SettingError } from '../config/environment/setting-error.ts';
import type { GitHubServices } from '../github/api/client.ts';
import { RateLimiter } from '../github/api/rate-limiter.ts';
import { createGitHubForgeFactory, type ForgeTimeouts } from '../github/publish/forge.ts';
import { createRepositoryClient } from '../github/repository-client.ts';
import { createWebhookListener } from '../github/webhooks/listener.ts';
import { createRedeliveryTask } from '../github/webhooks/redelivery.ts';
import { StoreOutageError } from '../store/outage.ts';
import { lockDataDirectory } from '../store/sqlite.ts';
import { openStore, type Store } from '../store/store.ts';
import type { Quota } from '../store/tables/writes.ts';
import { getHostId } from '../system/host-id.ts';
import { runPeriodically } from '../system/schedule.ts';
import { collectGarbage } from '../workflow/garbage-collection.ts';
import type { Services } from '../workflow/services.ts';
import { WorkspaceManager } from '../workspace/workspace-manager.ts';
import { connectApp } from './connect-app.ts';
import { startHttpServer } from './http-server.ts';
import { Dispatcher } from './queue/dispatcher.ts';

export interface Server {
  url: string;
  store: Store;
  /** Whether every stored command is done and every run has ended and been synced. */
  isIdle(): Promise<boolean>;
  /** Aborts the work in progress, which the next start resumes. */
  close(): Promise<void>;
}

/** Timing options. Tests and the demo override them with shorter values. */
export interface ServerIntervals {
  sweepMs: number;
  redeliverMs: number;
  collectMs: number;
  consistencyDelayMs: number;
  quotas?: Quota[];
  forge?: ForgeTimeouts;
}

const DEFAULT_INTERVALS: ServerIntervals = {
  sweepMs: 5_000,
  redeliverMs: 5 * 60_000,
  collectMs: 10 * 60_000,
  consistencyDelayMs: 5_000,
};

/** Starts all server components. If one fails to start, those already started are closed in reverse order. */
export async function startServer(
  settings: ServerSettings,
  log: Logger,
  intervals: Partial<ServerIntervals> = {},
): Promise<Server> {
  const abortController = new AbortController();
  setMaxListeners(0, abortController.signal);
  const cleanups: Array<() => unknown> = [];
  async function close(): Promise<void> {
    abortController.abort();
    for (const cleanup of cleanups.splice(0).toReversed()) {
      try {
        await cleanup();
      } catch (error) {
        log.warn({ err: error }, 'a part did not close cleanly');
      }
    }
  }
  try {
    const lifecycle: ServerLifecycle = { signal: abortController.signal, onClose: (cleanup) => cleanups.push(cleanup) };
    return { ...(await startComponents(settings, log, { ...DEFAULT_INTERVALS, ...intervals }, lifecycle)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

interface ServerLifecycle {
  signal: AbortSignal;
  onClose: (cleanup: () => unknown) => void;
}

async function startComponents(
  settings: ServerSettings,
  log: Logger,
  intervals: ServerIntervals,
  { signal, onClose }: ServerLifecycle,
): Promise<Omit<Server, 'close'>> {
  const { workspace: workspaceOptions, databaseUrl, concurrency, spendLimit } = settings;
  const { dataDir } = workspaceOptions;
  const { consistencyDelayMs } = intervals;
  const workspaceManager = await WorkspaceManager.open(workspaceOptions);
  onClose(lockDataDirectory(dataDir));
  const store = await openStore({ dataDir, databaseUrl }).catch((cause: unknown) => {
    if (!(cause instanceof StoreOutageError)) throw cause;
    throw new SettingError(`${cause.message}. Check ${databaseUrl ? 'DATABASE_URL' : 'DATA_DIR'}.`, { cause });
  });
  onClose(() => store.close());
  const app = await connectApp(settings.app, log);

  const limiter = new RateLimiter(store.writes, intervals.quotas);
  const github: GitHubServices = { app, limiter, store, workspaceManager, log, consistencyDelayMs };
  const services: Services = {
    store,
    workspaceManager,
    log,
    spendLimit,
    modelClient: new ModelClient({
      ...settings.model,
      onRetry: (reason, waitMs, thread) => log.warn({ thread, reason, waitMs }, 'waiting for the model'),
    }),
    createForge: createGitHubForgeFactory(github, intervals.forge),
  };
  const hostId = getHostId(dataDir);
  const dispatcher = await Dispatcher.start(services, { concurrency, databaseUrl, signal, hostId });
  onClose(() => dispatcher.close());
  const commandProcessor = new CommandProcessor(store, (fencedStore) => ({
    ...services,
    signal,
    store: fencedStore,
    createForge: createGitHubForgeFactory({ ...github, store: fencedStore }, intervals.forge),
    createRepositoryClient: (repository) =>
      createRepositoryClient({ ...github, store: fencedStore }, repository, signal),
    enqueueRun: (run) => dispatcher.enqueue(run),
  }));
  onClose(() => commandProcessor.waitUntilIdle());

  const webhookOptions = {
    allowedAccounts: getServedAccounts(settings.allowedAccounts, app.registration),
    onCommand: (key: string) => commandProcessor.scheduleSubject(key),
  };
  const httpServer = await startHttpServer(createWebhookListener(github, webhookOptions), {
    ...settings,
    setting: 'PORT',
  });
  onClose(() => httpServer.close());

  async function recoverWork(): Promise<void> {
    for (const key of await store.commands.listWaitingSubjects()) commandProcessor.scheduleSubject(key);
    await dispatcher.recoverRuns();
  }
  const options = { signal, log };
  const periodicTasks = [
    runPeriodically('sweep', intervals.sweepMs, recoverWork, options),
    runPeriodically('redeliver', intervals.redeliverMs, createRedeliveryTask(github, signal), options),
    runPeriodically('collect', intervals.collectMs, () => collectGarbage(services, settings.retention), options),
  ];
  onClose(() => Promise.all(periodicTasks));

  async function isIdle(): Promise<boolean> {
    const unfinished = [...(await store.commands.listWaitingSubjects()), ...(await store.runs.listOpen())];
    return unfinished.length === 0 && commandProcessor.isIdle && dispatcher.isIdle;
  }
  return { url: httpServer.url, store, isIdle };
}
