import { readFileSync } from 'node:fs';
import path from 'node:path';
import Libsql from 'libsql';
import pg from 'pg';
import { openStore } from '../../src/store/store.ts';
import { createDatabaseUrl } from '../support/database.ts';
import { createTemporaryDirectory } from '../support/repository.ts';

/** A schema version, or `1-jobs`: a second dump of version 1 that has every job kind and every renamed field. */
export type DumpName = number | '1-jobs';

export const getDumpUrl = (name: DumpName) => new URL(`versions/${name}.sql`, import.meta.url);

/** The fake GitHub's repository at the time of the dump. Dump 1 has no such file. */
export const getRepositoryDumpUrl = (name: DumpName) => new URL(`versions/${name}.github.jsonl`, import.meta.url);

const openStores: Array<{ close(): Promise<void> }> = [];

afterEach(() => Promise.all(openStores.splice(0).map((store) => store.close())));

/** Returns the location of an empty database: PostgreSQL in the `postgres` jest project, otherwise SQLite. */
export const createStoreLocation = async () => ({
  dataDir: await createTemporaryDirectory(),
  databaseUrl: await createDatabaseUrl(),
});

export async function openTestStore(location?) {
  const store = await openStore(location ?? (await createStoreLocation()));
  openStores.push(store);
  return store;
}

/** Executes `transformSql(dump)` in a new database and returns its location. No migration is applied. */
export async function restoreDump(name: DumpName, transformSql = (dump: string) => dump) {
  const location = await createStoreLocation();
  const dump = transformSql(readFileSync(getDumpUrl(name), 'utf8'));
  if (location.databaseUrl) {
    const client = new pg.Client(location.databaseUrl);
    await client.connect();
    await client
      .query(dump.replace(/integer primary key autoincrement/i, 'bigserial primary key'))
      .finally(() => client.end());
  } else {
    const connection = new Libsql(path.join(location.dataDir, 'mulligan.db'));
    connection.exec(`begin; ${dump} commit`);
    connection.close();
  }
  return location;
}

/** Returns an empty store, with a subject, spec, thread, reply and command from dump 1 for tests to insert. */
export async function seedFixture() {
  const sourceStore = await openTestStore(await restoreDump(1));
  const [{ id, subject }] = await sourceStore.runs.listOpen();
  const { spec } = await sourceStore.runs.get(id);
  const [thread] = await sourceStore.threads.listByRun(id);
  const [reply] = await sourceStore.threads.listTurns(thread.id);
  const { command } = await sourceStore.database.selectFrom('commands').select('command').executeTakeFirstOrThrow();
  const location = await createStoreLocation();
  const store = await openTestStore(location);
  return {
    location,
    store,
    subject,
    spec,
    thread,
    reply,
    command: JSON.parse(command),
    /** Creates and claims run `runId` on issue `number`. */
    start: async (runId, number = 1) => {
      await store.runs.create(runId, { ...subject, number }, spec);
      return (await store.runs.claim(runId))!;
    },
  };
}
