import { sql } from 'kysely';
import type { RunUsage } from '../../domain/run/budget.ts';
import { ThreadSetup, Turn } from '../../domain/run/transcript.ts';
import { type Claim, incrementStoredBytes, StaleClaimError, updateClaimedRun } from '../claim.ts';
import type { Database } from '../schema.ts';

export interface StoredThread {
  id: string;
  step: string;
  role: string;
  setup: ThreadSetup;
}

/** Stores agent transcripts, one row per turn, and their cost. */
export class ThreadStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async create(claim: Claim, thread: StoredThread): Promise<void> {
    const setup = JSON.stringify(thread.setup);
    await this.#database.transaction().execute(async (transaction) => {
      const increments = { threads: sql<number>`threads + 1`, ...incrementStoredBytes(setup) };
      await updateClaimedRun(transaction, claim, increments, { madeProgress: false });
      await transaction
        .insertInto('threads')
        .values({ ...thread, runId: claim.runId, createdAt: Date.now(), workspaceLost: 0, setup })
        .execute();
    });
  }

  /** Oldest first. If `step` is given, returns only the resumable threads of that step. */
  async listByRun(runId: string, step?: string): Promise<StoredThread[]> {
    const query = this.#database
      .selectFrom('threads')
      .select(['id', 'step', 'role', 'setup'])
      .where('runId', '=', runId);
    const rows = await (step === undefined ? query : query.where('step', '=', step).where('workspaceLost', '=', 0))
      .orderBy('createdAt')
      .execute();
    return rows.map((row) => ({ ...row, setup: ThreadSetup.parse(JSON.parse(row.setup)) }));
  }

  /** Moves the run to `hostId`, and sets `workspaceLost` on each of its threads that has tool results. */
  async changeHost(claim: Claim, hostId: string): Promise<void> {
    await this.#database.transaction().execute(async (transaction) => {
      await updateClaimedRun(transaction, claim, { hostId }, { madeProgress: false });
      const toolResultTurns = transaction.selectFrom('turns').select('position').where('kind', '=', 'results');
      await transaction
        .updateTable('threads')
        .set({ workspaceLost: 1 })
        .where('runId', '=', claim.runId)
        .where((query) => query.exists(toolResultTurns.where('threadId', '=', sql.ref<string>('threads.id'))))
        .execute();
    });
  }

  async listTurns(threadId: string): Promise<Turn[]> {
    const query = this.#database.selectFrom('turns').select('turn').where('threadId', '=', threadId);
    return (await query.orderBy('position').execute()).map((row) => Turn.parse(JSON.parse(row.turn)));
  }

  /** Idempotently stores `turn` and its cost. If `claim` is stale, records only the cost and throws. */
  async appendTurn(
    claim: Claim,
    installationId: string,
    location: { threadId: string; position: number },
    turn: Turn,
  ): Promise<void> {
    const json = JSON.stringify(turn);
    try {
      await this.#database.transaction().execute(async (transaction) => {
        await updateClaimedRun(transaction, claim, incrementStoredBytes(json));
        const { numInsertedOrUpdatedRows } = await transaction
          .insertInto('turns')
          .values({ ...location, kind: turn.kind, turn: json })
          .onConflict((conflict) => conflict.doNothing())
          .executeTakeFirstOrThrow();
        if (numInsertedOrUpdatedRows) await recordCost(transaction, claim.runId, installationId, turn);
      });
    } catch (error) {
      if (error instanceof StaleClaimError) await this.addCost(claim.runId, installationId, turn.usd);
      throw error;
    }
  }

  /** Records the cost of a model call that produced no stored turn. */
  async addCost(runId: string, installationId: string, usd: number): Promise<void> {
    await this.#database
      .transaction()
      .execute((transaction) => recordCost(transaction, runId, installationId, { usd, ms: 0 }));
  }

  async getUsage(runId: string): Promise<RunUsage> {
    const row = await this.#database
      .selectFrom('runs')
      .leftJoin('spending', (join) =>
        join.onRef('spending.installationId', '=', 'runs.installationId').on('spending.day', '=', getUtcDate()),
      )
      .select(['costUsd', 'agentMs', 'threads', 'spending.usd'])
      .where('id', '=', runId)
      .executeTakeFirstOrThrow();
    return { usd: row.costUsd, minutes: row.agentMs / 60_000, threads: row.threads, dailyUsd: row.usd ?? 0 };
  }
}

function getUtcDate(): string {
  return new Date().toISOString().slice(0, 'YYYY-MM-DD'.length);
}

async function recordCost(
  database: Database,
  runId: string,
  installationId: string,
  { usd, ms }: { usd: number; ms: number },
): Promise<void> {
  await database
    .updateTable('runs')
    .set((expression) => ({ costUsd: expression('costUsd', '+', usd), agentMs: expression('agentMs', '+', ms) }))
    .where('id', '=', runId)
    .execute();
  if (usd === 0) return;
  await database
    .insertInto('spending')
    .values({ installationId, day: getUtcDate(), usd })
    .onConflict((conflict) =>
      conflict
        .columns(['installationId', 'day'])
        .doUpdateSet((expression) => ({ usd: expression('spending.usd', '+', usd) })),
    )
    .execute();
}
