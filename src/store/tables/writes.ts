import { randomUUID } from 'node:crypto';
import type { Database } from '../schema.ts';

export interface Quota {
  writes: number;
  windowMs: number;
}

/** Counts each installation's recent writes to the forge, across all hosts. */
export class WriteQuotaStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Reserves one write and returns 0. If a quota is exhausted, returns the milliseconds to wait instead. */
  async reserve(installationId: string, quotas: Quota[]): Promise<number> {
    const id = randomUUID();
    const now = Date.now();
    // Insert before counting, so that when two hosts race for the last write, at least one sees the other.
    await this.#database.insertInto('writes').values({ id, installationId, at: now }).execute();
    let waitMs = 0;
    for (const { writes, windowMs } of quotas) {
      const excessWrite = await this.#database
        .selectFrom('writes')
        .select('at')
        .where('installationId', '=', installationId)
        .where('at', '>', now - windowMs)
        .orderBy('at', 'desc')
        .limit(1)
        .offset(writes)
        .executeTakeFirst();
      if (excessWrite) waitMs = Math.max(waitMs, excessWrite.at + windowMs - now);
    }
    if (waitMs > 0) await this.#database.deleteFrom('writes').where('id', '=', id).execute();
    return waitMs;
  }
}
