import { isActive, type Run } from '../../domain/run/run.ts';
import { executeRun } from '../../workflow/execute-run.ts';
import type { Services } from '../../workflow/services.ts';
import { syncRun } from '../../workflow/sync.ts';
import { createInProcessQueue, type RankedRun, type RunQueue } from './queue.ts';

interface DispatcherOptions {
  concurrency: number;
  databaseUrl?: string;
  /** Identifies the data directory and the host boot that hold this process's workspaces. */
  hostId: string;
  signal: AbortSignal;
}

/** Queues and executes stored runs, and syncs ended runs to the forge. */
export class Dispatcher {
  readonly #services: Services;
  readonly #hostId: string;
  readonly #signal: AbortSignal;
  readonly #executions = new Map<string, Promise<void>>();
  readonly #syncs = new Map<string, Promise<void>>();
  #queue: RunQueue | undefined;

  static async start(services: Services, options: DispatcherOptions): Promise<Dispatcher> {
    const dispatcher = new Dispatcher(services, options);
    const queueOptions = { ...options, handleRun: (runId: string) => dispatcher.#executeRun(runId) };
    dispatcher.#queue = options.databaseUrl
      ? await (await import('./bullmq.ts')).createPostgresQueue(options.databaseUrl, queueOptions, services.log)
      : createInProcessQueue(queueOptions);
    return dispatcher;
  }

  private constructor(services: Services, { hostId, signal }: DispatcherOptions) {
    this.#hostId = hostId;
    this.#services = services;
    this.#signal = signal;
  }

  get isIdle(): boolean {
    return this.#executions.size + this.#syncs.size === 0;
  }

  /** Logs errors without throwing: the run is stored, so the next `recoverRuns` queues it. */
  async enqueue(run: { id: string; repositoryId: string }): Promise<void> {
    const { store, log } = this.#services;
    try {
      const rank = Math.max(1, await store.runs.countActive(run.repositoryId));
      await this.#queue?.add([{ id: run.id, rank }]);
    } catch (error) {
      log.error({ run: run.id, err: error }, 'could not queue a run');
    }
  }

  /** Queues all active runs and syncs all unsynced ones, including those left by a crash or another host. */
  async recoverRuns(): Promise<void> {
    const { runs } = this.#services.store;
    const ranks = new Map<string, number>();
    const activeRuns: RankedRun[] = [];
    for (const run of [...(await runs.listOpen()), ...(await runs.listDueForResync())]) {
      // A `task` run is executed by the `mulligan run` process that created it.
      if (run.subject.kind === 'task') continue;
      if (isActive(run)) {
        const rank = (ranks.get(run.subject.repository.id) ?? 0) + 1;
        ranks.set(run.subject.repository.id, rank);
        activeRuns.push({ id: run.id, rank });
      } else {
        void this.#syncRun(run);
      }
    }
    await this.#queue?.add(activeRuns);
  }

  async close(): Promise<void> {
    await this.#queue?.close();
    await Promise.all(this.#syncs.values());
  }

  /** Does not await the final sync, so that GitHub's rate limits never occupy a concurrency slot. */
  #executeRun(runId: string): Promise<void> {
    return this.#runOnce(this.#executions, runId, async () => {
      if (this.#signal.aborted) return;
      await executeRun(this.#services, runId, this.#signal, this.#hostId);
      const run = await this.#services.store.runs.get(runId);
      if (!isActive(run)) void this.#syncRun(run);
    });
  }

  #syncRun(run: Pick<Run, 'id' | 'subject'>): Promise<void> {
    return this.#runOnce(this.#syncs, run.id, () => syncRun(this.#services, run, this.#signal));
  }

  #runOnce(inFlight: Map<string, Promise<void>>, runId: string, operation: () => Promise<void>): Promise<void> {
    const promise =
      inFlight.get(runId) ??
      operation()
        .catch((error: unknown) => {
          if (!this.#signal.aborted) this.#services.log.error({ run: runId, err: error }, 'will be tried again');
        })
        .finally(() => inFlight.delete(runId));
    inFlight.set(runId, promise);
    return promise;
  }
}
