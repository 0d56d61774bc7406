import { createDatabase } from './postgres.js';

/** Set by the jest project that runs the integration, store and dashboard tests on PostgreSQL. */
export const ON_POSTGRES = 'ON_POSTGRES' in globalThis;

/** Returns the URL of a new PostgreSQL database if `ON_POSTGRES`, or undefined to select SQLite. */
export async function createDatabaseUrl(): Promise<string | undefined> {
  return ON_POSTGRES ? createDatabase(process.env.TEST_POSTGRES_URL) : undefined;
}
