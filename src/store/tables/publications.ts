import type { Database } from '../schema.ts';

export function getReplyKey(commandId: string): string {
  return `reply:${commandId}`;
}

/** `remoteId` is null while the outcome of the creating request is unknown. */
export interface PublicationRecord {
  remoteId: string | null;
  digest: string | null;
}

/** Records writes to the forge by idempotency key, so that none is repeated. */
export class PublicationStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async get(key: string): Promise<PublicationRecord | null> {
    const query = this.#database.selectFrom('publications').select(['remoteId', 'digest']).where('key', '=', key);
    return (await query.executeTakeFirst()) ?? null;
  }

  async put(key: string, record: PublicationRecord): Promise<void> {
    const values = { ...record, writtenAt: Date.now() };
    await this.#database
      .insertInto('publications')
      .values({ key, ...values })
      .onConflict((conflict) => conflict.column('key').doUpdateSet(values))
      .execute();
  }

  async remove(key: string): Promise<void> {
    await this.#database.deleteFrom('publications').where('key', '=', key).execute();
  }
}
