import { type Dialect, PostgresDialect, type PostgresPoolClient } from 'kysely';
import { DatabaseError, Pool, type PoolClient } from 'pg';
import { StoreOutageError } from './outage.ts';

/** Connection failure, read-only after failover, transaction rollback, insufficient resources, shutdown, I/O. */
const TRANSIENT_SQLSTATES = /^(?:08|25006|25P03|40|53|57|58)/;

export function createPostgresDialect(connectionString: string): Dialect {
  const pool = new Pool({
    connectionString,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    // Stops a worker that is suspended inside a transaction from holding row locks that its successor needs.
    idle_in_transaction_session_timeout: 10_000,
  });
  // The pool discards a broken connection, and the query that used it reports the error.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  const connect = (): Promise<PostgresPoolClient> =>
    pool.connect().then(wrapClient, (cause: unknown) => Promise.reject(new StoreOutageError(cause)));
  return new PostgresDialect({ pool: { connect, end: () => pool.end() } });
}

function wrapClient(client: PoolClient): PostgresPoolClient {
  let isBroken = false;
  async function query(text: string, parameters: unknown[]): Promise<unknown> {
    try {
      return await client.query(text, parameters.map(replaceNul));
    } catch (error) {
      if (error instanceof DatabaseError && !TRANSIENT_SQLSTATES.test(error.code ?? '')) throw error;
      isBroken = true;
      throw new StoreOutageError(error);
    }
  }
  return { query, release: () => client.release(isBroken) } as PostgresPoolClient;
}

/** PostgreSQL's `text` cannot contain NUL. JSON escapes it, so only plain columns such as `title` are affected. */
function replaceNul(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;
}
