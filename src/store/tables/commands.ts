import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import { Command, CommandAction, CommandResponse, type PastCommand } from '../../domain/command/command.ts';
import { getSubjectKey } from '../../domain/subject.ts';
import type { CommandsTable, Database } from '../schema.ts';

const MAX_BATCH_SIZE = 100;
const HISTORY_LIMIT = 20;

/** A literal, because a bound parameter would not match the partial index `commands_unfinished`. */
export const UNFINISHED = sql<boolean>`state <> 'done'`;

export interface StoredCommand {
  command: Command;
  authorized: boolean;
  decision: CommandAction | null;
  response: CommandResponse | null;
}

export class CommandStore {
  readonly #database: Database;
  #batch: { commands: Command[]; stored: Promise<void>; open: boolean } | null = null;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Resolves once `command` is committed. Concurrent calls share one insert. A duplicate id is ignored. */
  add(command: Command): Promise<void> {
    if (!this.#batch?.open || this.#batch.commands.length >= MAX_BATCH_SIZE) {
      const commands: Command[] = [];
      // Batches are inserted serially, or PostgreSQL's pooled connections could commit them out of order.
      const stored = Promise.allSettled([this.#batch?.stored, setImmediate()]).then(() => {
        batch.open = false;
        return this.#insert(commands);
      });
      const batch = { commands, stored, open: true };
      this.#batch = batch;
    }
    this.#batch.commands.push(command);
    return this.#batch.stored;
  }

  async #insert(commands: Command[]): Promise<void> {
    const rows = commands.map((command) => ({
      id: command.id,
      subjectKey: getSubjectKey(command.subject),
      state: 'pending' as const,
      authorized: 0 as const,
      receivedAt: Date.now(),
      command: JSON.stringify(command),
    }));
    await this.#database
      .insertInto('commands')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Returns the oldest command of `subjectKey` that is in `state`. */
  async findNext(subjectKey: string, state: 'pending' | 'applied'): Promise<StoredCommand | null> {
    const row = await this.#database
      .selectFrom('commands')
      .select(['command', 'authorized', 'decision', 'response'])
      .where('subjectKey', '=', subjectKey)
      .where('state', '=', state)
      .where(UNFINISHED)
      .orderBy('seq')
      .limit(1)
      .executeTakeFirst();
    if (!row) return null;
    const response = row.response === null ? null : CommandResponse.parse(JSON.parse(row.response));
    const decision = row.decision === null ? null : CommandAction.parse(JSON.parse(row.decision));
    return { command: Command.parse(JSON.parse(row.command)), authorized: row.authorized === 1, decision, response };
  }

  async listHistory(subjectKey: string): Promise<PastCommand[]> {
    const rows = await this.#database
      .selectFrom('commands')
      .select(['command', 'authorized'])
      .where('subjectKey', '=', subjectKey)
      .where('state', 'in', ['applied', 'done'])
      .orderBy('seq', 'desc')
      .limit(HISTORY_LIMIT)
      .execute();
    return rows.toReversed().map((row) => {
      const { intent, issuedAt } = Command.parse(JSON.parse(row.command));
      return { intent, issuedAt, authorized: row.authorized === 1 };
    });
  }

  async saveDecision(id: string, action: CommandAction): Promise<void> {
    await this.#update(id, { decision: JSON.stringify(action) });
  }

  async saveResult(id: string, result: { authorized: boolean; response: CommandResponse }): Promise<void> {
    const { response } = result;
    const isResponseEmpty = response.reply === null && !response.react && response.sync.length === 0;
    await this.#update(id, {
      state: isResponseEmpty ? 'done' : 'applied',
      authorized: result.authorized ? 1 : 0,
      response: JSON.stringify(response),
    });
  }

  async setState(id: string, state: 'deferred' | 'done'): Promise<void> {
    await this.#update(id, { state });
  }

  async #update(id: string, values: Partial<Omit<CommandsTable, 'seq'>>): Promise<void> {
    await this.#database.updateTable('commands').set(values).where('id', '=', id).execute();
  }

  /** Requeues deferred commands whose run has ended, then lists the subjects with a pending or applied command. */
  async listWaitingSubjects(): Promise<string[]> {
    const activeSubjects = this.#database.selectFrom('runs').select('subjectKey').where('endedAt', 'is', null);
    await this.#database
      .updateTable('commands')
      .set({ state: 'pending' })
      .where('state', '=', 'deferred')
      .where(UNFINISHED)
      .where('subjectKey', 'not in', activeSubjects)
      .execute();
    const rows = await this.#database
      .selectFrom('commands')
      .select('subjectKey')
      .distinct()
      .where('state', 'in', ['pending', 'applied'])
      .where(UNFINISHED)
      .execute();
    return rows.map((row) => row.subjectKey);
  }
}
