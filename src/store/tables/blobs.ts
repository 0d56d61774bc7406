import { createHash } from 'node:crypto';
import type { Database } from '../schema.ts';

/** A subject's patches, images and commit objects. */
export class BlobStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Stores `bytes` and returns their SHA-256, which is the blob's id. */
  async put(subjectKey: string, bytes: Buffer): Promise<string> {
    const id = createHash('sha256').update(bytes).digest('hex');
    await this.#insert(subjectKey, id, bytes);
    return id;
  }

  /** Returns the blob `id`, after calling `create` if it does not exist. Of concurrent creators, the first wins. */
  async getOrCreate(subjectKey: string, id: string, create: () => Promise<Buffer>): Promise<Buffer> {
    const stored = await this.get(subjectKey, id);
    if (stored) return stored;
    await this.#insert(subjectKey, id, await create());
    return this.getOrCreate(subjectKey, id, create);
  }

  async #insert(subjectKey: string, id: string, bytes: Buffer): Promise<void> {
    await this.#database
      .insertInto('blobs')
      .values({ subjectKey, id, base64: bytes.toString('base64'), createdAt: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Returns null if the blob does not exist, for example after retention has deleted it. */
  async get(subjectKey: string, id: string): Promise<Buffer | null> {
    const row = await this.#database
      .selectFrom('blobs')
      .select('base64')
      .where('subjectKey', '=', subjectKey)
      .where('id', '=', id)
      .executeTakeFirst();
    return row ? Buffer.from(row.base64, 'base64') : null;
  }
}
