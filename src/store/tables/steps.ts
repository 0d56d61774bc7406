import { type Claim, incrementStoredBytes, updateClaimedRun } from '../claim.ts';
import type { Database } from '../schema.ts';

export class StepStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns the JSON value of each completed step, by step name. */
  async getCheckpoints(runId: string): Promise<Map<string, string>> {
    const query = this.#database.selectFrom('steps').select(['name', 'value']).where('runId', '=', runId);
    return new Map((await query.execute()).map(({ name, value }) => [name, value]));
  }

  /** Idempotent: the first value saved for `step.name` is kept. */
  async save(claim: Claim, step: { name: string; value: string; workflow: number }): Promise<void> {
    await this.#database.transaction().execute(async (transaction) => {
      await updateClaimedRun(transaction, claim, { workflow: step.workflow, ...incrementStoredBytes(step.value) });
      await transaction
        .insertInto('steps')
        .values({ runId: claim.runId, name: step.name, value: step.value })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    });
  }
}
