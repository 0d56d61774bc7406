import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../schema.ts';

const LEASE_DURATION_MS = 15_000;
const RENEWAL_INTERVAL_MS = 3_000;
const POLL_INTERVAL_MS = 100;

/** Throws `LeaseLostError` if the lease may have expired, for example while this process was suspended. */
export type Fence = () => void;

export class LeaseLostError extends Error {}

/** Mutual exclusion by name: an in-process queue and, with PostgreSQL, a lease shared by all hosts. */
export class LeaseManager {
  readonly #sharedDatabase: Database | null;
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(sharedDatabase: Database | null) {
    this.#sharedDatabase = sharedDatabase;
  }

  withLease<T>(name: string, signal: AbortSignal, operation: (assertLeaseHeld: Fence) => Promise<T>): Promise<T> {
    const sharedDatabase = this.#sharedDatabase;
    const previous = this.#queues.get(name) ?? Promise.resolve();
    const result = previous.then(() =>
      sharedDatabase ? withSharedLease(sharedDatabase, name, signal, operation) : operation(() => {}),
    );
    const newQueueTail: Promise<unknown> = Promise.allSettled([result]).then(
      () => this.#queues.get(name) === newQueueTail && this.#queues.delete(name),
    );
    this.#queues.set(name, newQueueTail);
    return result;
  }
}

/** Uses the database's clock, so that clock skew between hosts has no effect. */
function getDatabaseTime(offsetMs: number): RawBuilder<number> {
  return sql`extract(epoch from clock_timestamp()) * 1000 + ${offsetMs}`;
}

async function withSharedLease<T>(
  database: Database,
  name: string,
  signal: AbortSignal,
  operation: (assertLeaseHeld: Fence) => Promise<T>,
): Promise<T> {
  const holder = randomUUID();
  const lease = { holder, expiresAt: getDatabaseTime(LEASE_DURATION_MS) };
  const acquireQuery = database
    .insertInto('leases')
    .values({ name, ...lease })
    .onConflict((conflict) =>
      conflict.column('name').doUpdateSet(lease).where('leases.expiresAt', '<', getDatabaseTime(0)),
    )
    .returning('holder');
  const renewQuery = database
    .updateTable('leases')
    .set(lease)
    .where('name', '=', name)
    .where('holder', '=', holder)
    .returning('holder');
  let validUntil = 0;

  async function tryLease(query: typeof acquireQuery | typeof renewQuery): Promise<boolean> {
    const requestedAt = Date.now();
    const isHeld = (await query.execute()).length > 0;
    if (isHeld) validUntil = requestedAt + LEASE_DURATION_MS - RENEWAL_INTERVAL_MS;
    return isHeld;
  }

  while (!(await tryLease(acquireQuery))) await sleep(POLL_INTERVAL_MS, undefined, { signal });
  // If renewal keeps failing, `validUntil` passes and the fence throws.
  const renewalTimer = setInterval(() => void tryLease(renewQuery).catch(() => {}), RENEWAL_INTERVAL_MS);
  try {
    return await operation(() => {
      if (Date.now() > validUntil) throw new LeaseLostError(`Lease "${name}" expired.`);
    });
  } finally {
    clearInterval(renewalTimer);
    // If the release fails, the lease expires after `LEASE_DURATION_MS`.
    const releaseQuery = database.deleteFrom('leases').where('name', '=', name).where('holder', '=', holder);
    await releaseQuery.execute().catch(() => {});
  }
}
