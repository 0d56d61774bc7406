import { type RawBuilder, sql, type UpdateObject } from 'kysely';
import type { Database, Tables } from './schema.ts';

/** A worker's exclusive right to update a run. It becomes stale when the run is reclaimed or cancelled. */
export interface Claim {
  runId: string;
  epoch: number;
}

export class StaleClaimError extends Error {
  constructor() {
    super('The claim is stale: the run was cancelled or claimed by another worker.');
  }
}

/**
 * Updates the run, or throws `StaleClaimError` if `claim` is stale. As the first statement of a transaction it fences
 * the later ones, because the row stays locked against a new claim until the commit.
 */
export async function updateClaimedRun(
  database: Database,
  claim: Claim,
  values: UpdateObject<Tables, 'runs'>,
  { madeProgress } = { madeProgress: true },
): Promise<void> {
  const { numUpdatedRows } = await database
    .updateTable('runs')
    .set(madeProgress ? { ...values, crashes: 0 } : values)
    .where('id', '=', claim.runId)
    .where('epoch', '=', claim.epoch)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw new StaleClaimError();
}

/** Returns the `updateClaimedRun` values that add the size of `json` to `storedBytes`. */
export function incrementStoredBytes(json: string): { storedBytes: RawBuilder<number> } {
  return { storedBytes: sql`"storedBytes" + ${Buffer.byteLength(json)}` };
}
