import PQueue from 'p-queue';

/** Delivers runs to workers. The store is authoritative, so a lost or duplicate delivery is harmless. */
export interface RunQueue {
  /** Skips runs that are already queued or running, but raises the priority of a queued run whose rank is now 1. */
  add(runs: RankedRun[]): Promise<void>;
  /** Stops starting runs, and waits for the running ones. */
  close(): Promise<void>;
}

export interface RankedRun {
  id: string;
  /**
   * The run's 1-based position among its repository's active runs. Lower ranks start first and equal ranks start in
   * FIFO order, so that no repository is starved.
   */
  rank: number;
}

export interface QueueOptions {
  concurrency: number;
  /** Never throws. */
  handleRun: (runId: string) => Promise<void>;
  /** No run starts after this signal aborts. */
  signal: AbortSignal;
}

export function createInProcessQueue({ concurrency, handleRun, signal }: QueueOptions): RunQueue {
  const queue = new PQueue({ concurrency });
  const ranks = new Map<string, number | 'started'>();
  signal.addEventListener('abort', () => queue.pause());

  function addRun({ id, rank }: RankedRun): void {
    const previousRank = ranks.get(id);
    if (previousRank === undefined) {
      ranks.set(id, rank);
      const startRun = (): Promise<void> => {
        ranks.set(id, 'started');
        return handleRun(id).finally(() => ranks.delete(id));
      };
      void queue.add(startRun, { id, priority: -rank });
    } else if (previousRank !== 'started' && previousRank > 1 && rank === 1) {
      ranks.set(id, rank);
      queue.setPriority(id, -rank);
    }
  }

  return {
    add: (runs) => Promise.resolve(runs.forEach(addRun)),
    close() {
      queue.pause();
      return queue.onPendingZero();
    },
  };
}
