import { mkdir } from 'node:fs/promises';
import { Kysely } from 'kysely';
import type { SubjectHistory } from '../domain/run/subject-history.ts';
import { getSubjectKey, type Subject } from '../domain/subject.ts';
import { migrateDatabase } from './migrations/migrate.ts';
import type { Database, Engine, Tables } from './schema.ts';
import { createSqliteDialect } from './sqlite.ts';
import { BlobStore } from './tables/blobs.ts';
import { CommandStore } from './tables/commands.ts';
import { type Fence, LeaseManager } from './tables/leases.ts';
import { PublicationStore } from './tables/publications.ts';
import { PullRequestStore } from './tables/pull-requests.ts';
import { RunStore } from './tables/runs.ts';
import { StepStore } from './tables/steps.ts';
import { ThreadStore } from './tables/threads.ts';
import { WriteQuotaStore } from './tables/writes.ts';

export interface Store {
  database: Database;
  blobs: BlobStore;
  commands: CommandStore;
  publications: PublicationStore;
  pullRequests: PullRequestStore;
  runs: RunStore;
  steps: StepStore;
  threads: ThreadStore;
  writes: WriteQuotaStore;
  /** Runs `operation` under the lease `name`. Queries on the store passed to it throw once the lease expires. */
  withLease<T>(name: string, signal: AbortSignal, operation: (store: Store) => Promise<T>): Promise<T>;
  /** Throws `LeaseLostError` if this store came from `withLease` and its lease has expired. */
  assertLease: Fence;
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** Opens and migrates PostgreSQL if `databaseUrl` is set, otherwise SQLite in `dataDir`. */
export async function openStore(location: { dataDir: string; databaseUrl?: string }): Promise<Store> {
  await mkdir(location.dataDir, { recursive: true, mode: 0o700 });
  const engine: Engine = location.databaseUrl ? 'postgres' : 'sqlite';
  const dialect = location.databaseUrl
    ? (await import('./postgres.ts')).createPostgresDialect(location.databaseUrl)
    : createSqliteDialect(location.dataDir);
  const database = new Kysely<Tables>({ dialect });
  try {
    await migrateDatabase(database, engine);
  } catch (error) {
    await database.destroy();
    throw error;
  }
  return createStore(database, new LeaseManager(engine === 'postgres' ? database : null), () => {});
}

function createStore(database: Database, leases: LeaseManager, assertLeaseHeld: Fence): Store {
  function createFencedStore(innerFence: Fence): Store {
    const fencedDatabase = database.withPlugin({
      transformQuery({ node }) {
        innerFence();
        return node;
      },
      transformResult: ({ result }) => Promise.resolve(result),
    });
    return createStore(fencedDatabase, leases, () => {
      assertLeaseHeld();
      innerFence();
    });
  }
  return {
    database,
    blobs: new BlobStore(database),
    commands: new CommandStore(database),
    publications: new PublicationStore(database),
    pullRequests: new PullRequestStore(database),
    runs: new RunStore(database),
    steps: new StepStore(database),
    threads: new ThreadStore(database),
    writes: new WriteQuotaStore(database),
    withLease: (name, signal, operation) =>
      leases.withLease(name, signal, (innerFence) => operation(createFencedStore(innerFence))),
    assertLease: assertLeaseHeld,
    async ping() {
      await database.selectFrom('version').select('version').execute();
    },
    close: () => database.destroy(),
  };
}

export async function readSubjectHistory(store: Store, subject: Subject): Promise<SubjectHistory> {
  // Pull requests are read first, so that the run which each one references is in the second result.
  const pullRequests = await store.pullRequests.listBySubject(subject);
  return { pullRequests, runs: await store.runs.listBySubject(getSubjectKey(subject)) };
}
