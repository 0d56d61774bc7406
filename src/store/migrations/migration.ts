import { type Kysely, sql } from 'kysely';
import type { Engine } from '../schema.ts';

/**
 * Upgrades the database by one version, inside the caller's transaction. A released migration is never edited.
 * It imports no schema or rule from the rest of `src`, because those change in later releases.
 */
export type Migration = (database: Kysely<unknown>, engine: Engine) => Promise<void>;

export type JsonObject = Record<string, unknown>;

const BATCH_SIZE = 100;

export async function runStatements(database: Kysely<unknown>, statements: string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(database);
}

/** Replaces the JSON `columns` of every row of `table` with what `rewrite` returns. `table` must have a text `id`. */
export async function rewriteJsonColumns<Row extends JsonObject>(
  database: Kysely<unknown>,
  { table, columns }: { table: string; columns: Array<keyof Row & string> },
  rewrite: (row: Row) => Record<keyof Row, unknown>,
): Promise<void> {
  const selection = sql.join(columns.map((column) => sql.id(column)));
  for (let lastId: string | undefined = ''; lastId !== undefined;) {
    const { rows }: { rows: Array<Record<string, string>> } = await sql<Record<string, string>>`
      select id, ${selection} from ${sql.id(table)} where id > ${lastId} order by id limit ${sql.lit(BATCH_SIZE)}`.execute(
      database,
    );
    for (const { id, ...texts } of rows) {
      const parsed = Object.entries(texts).map(([column, text]) => [column, JSON.parse(text)]);
      const rewritten = rewrite(Object.fromEntries(parsed) as Row);
      const assignments = columns.map((column) => sql`${sql.id(column)} = ${JSON.stringify(rewritten[column])}`);
      await sql`update ${sql.id(table)} set ${sql.join(assignments)} where id = ${id}`.execute(database);
    }
    lastId = rows.at(-1)?.id;
  }
}
