import { type Kysely, sql } from 'kysely';
import type { Database, Engine } from '../schema.ts';
import { createInitialSchema } from './001-initial-schema.ts';
import { renameStoredFields } from './002-standard-names.ts';
import type { Migration } from './migration.ts';

/** The migration at index `n` upgrades version `n` to version `n + 1`. */
const MIGRATIONS: Migration[] = [createInitialSchema, renameStoredFields];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** An arbitrary PostgreSQL advisory lock id that every instance shares. */
const MIGRATION_LOCK_ID = 7_001;

/** Upgrades the schema to `SCHEMA_VERSION` in one transaction. Safe when several processes start concurrently. */
export async function migrateDatabase(database: Database, engine: Engine): Promise<void> {
  await database.connection().execute(async (connection) => {
    await sql.raw(engine === 'sqlite' ? 'begin immediate' : 'begin').execute(connection);
    try {
      if (engine === 'postgres') await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK_ID})`.execute(connection);
      await applyMigrations(connection, engine);
      await sql`commit`.execute(connection);
    } catch (error) {
      await sql`rollback`.execute(connection);
      throw error;
    }
  });
}

async function applyMigrations(database: Database, engine: Engine): Promise<void> {
  await sql`create table if not exists version (version integer not null)`.execute(database);
  const storedVersion = (await database.selectFrom('version').select('version').executeTakeFirst())?.version ?? 0;
  if (storedVersion === SCHEMA_VERSION) return;
  if (storedVersion > SCHEMA_VERSION) {
    throw new Error(
      `The database has schema version ${storedVersion} and this Mulligan knows only ${SCHEMA_VERSION}. ` +
        'Upgrade Mulligan, or point DATA_DIR or DATABASE_URL at another database.',
    );
  }
  for (const migration of MIGRATIONS.slice(storedVersion)) await migration(database as Kysely<unknown>, engine);
  await database.deleteFrom('version').execute();
  await database.insertInto('version').values({ version: SCHEMA_VERSION }).execute();
}
