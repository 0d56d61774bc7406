import { createPostgresBackend, Queue, Worker } from 'bullmq';
import type { Logger } from 'pino';
import type { QueueOptions, RunQueue } from './queue.ts';

const QUEUE_NAME = 'runs';

/** A dead worker's run is redelivered within 25 seconds: `lockDuration` plus two `stalledInterval` checks. */
const TAKEOVER_OPTIONS = { lockDuration: 15_000, lockRenewTime: 4_000, stalledInterval: 4_000 };

/** `concurrency` is a global limit for all hosts that share the database. */
export async function createPostgresQueue(
  databaseUrl: string,
  { concurrency, handleRun, signal }: QueueOptions,
  log: Logger,
): Promise<RunQueue> {
  const connection = { connectionString: databaseUrl, migrate: true, max: 3, connectionTimeoutMillis: 10_000 };
  const onError = (error: Error): void => log.error({ err: error }, 'queue error');
  const queue = new Queue(QUEUE_NAME, { connection }, createPostgresBackend).on('error', onError);
  try {
    await queue.setGlobalConcurrency(concurrency);
  } catch (error) {
    await queue.close();
    throw error;
  }
  const worker = new Worker(
    QUEUE_NAME,
    (job) => handleRun(job.name),
    // The store counts a run's crashes and enforces the limit, so BullMQ's own limit is disabled.
    { connection, concurrency, ...TAKEOVER_OPTIONS, maxStalledCount: 1_000_000 },
    createPostgresBackend,
  ).on('error', onError);
  signal.addEventListener('abort', () => void worker.close().catch(onError));

  // BullMQ rejects a job id that contains only digits.
  const getJobId = (runId: string): string => `run-${runId}`;
  return {
    async add(runs) {
      if (runs.length === 0) return;
      await queue.addBulk(
        runs.map(({ id, rank }) => ({
          name: id,
          data: {},
          opts: { jobId: getJobId(id), priority: rank, removeOnComplete: true, removeOnFail: true },
        })),
      );
      for (const { id } of runs.filter(({ rank }) => rank === 1)) {
        const job = await queue.getJob(getJobId(id));
        if (job && job.priority > 1 && !job.processedOn) await job.changePriority({ priority: 1 });
      }
    },
    async close() {
      await worker.close();
      await queue.close();
    },
  };
}
