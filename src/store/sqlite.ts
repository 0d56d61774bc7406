import path from 'node:path';
import { type Dialect, SqliteDialect, type SqliteStatement } from 'kysely';
import Libsql from 'libsql';
import { StoreOutageError } from './outage.ts';

/** SQLite's busy wait blocks the process, so this must be shorter than the shutdown timeout. */
const BUSY_TIMEOUT_MS = 5_000;
const MAX_CACHED_STATEMENTS = 500;
const TRANSIENT_CODES = /^SQLITE_(?:BUSY|LOCKED|FULL|IOERR|NOMEM|CANTOPEN|PROTOCOL)/;

export function createSqliteDialect(dataDir: string): Dialect {
  const connection = new Libsql(path.join(dataDir, 'mulligan.db'));
  // Enabling WAL ignores `busy_timeout` and fails if another process is initializing the same file.
  const releaseLock = acquireLock(path.join(dataDir, 'open.lock'), BUSY_TIMEOUT_MS);
  try {
    // `auto_vacuum` returns the pages of deleted rows to the filesystem.
    connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}; pragma auto_vacuum = full; pragma journal_mode = wal;
      pragma synchronous = full; pragma journal_size_limit = 67108864`);
  } finally {
    releaseLock();
  }
  const statementCache = new Map<string, SqliteStatement>();

  function translateErrors<T>(operation: () => T): T {
    try {
      return operation();
    } catch (error) {
      const { code = '' } = error as { code?: string };
      throw TRANSIENT_CODES.test(code) ? new StoreOutageError(error) : error;
    }
  }

  function prepareStatement(text: string): SqliteStatement {
    // On a full disk SQLite rolls back automatically, and a second rollback's error would mask the first.
    if (text === 'rollback' && !connection.inTransaction) return prepareStatement('select 1');
    let statement = statementCache.get(text);
    if (!statement) {
      const nativeStatement = translateErrors(() => connection.prepare(text));
      statement = {
        reader: nativeStatement.columns().length > 0,
        all: (parameters) => translateErrors(() => nativeStatement.all(parameters)),
        run: (parameters) => translateErrors(() => nativeStatement.run(parameters)),
        iterate: (parameters) => nativeStatement.iterate(parameters),
      };
      if (statementCache.size >= MAX_CACHED_STATEMENTS) statementCache.clear();
      statementCache.set(text, statement);
    }
    return statement;
  }

  return new SqliteDialect({ database: { prepare: prepareStatement, close: () => void connection.close() } });
}

/** Takes an exclusive file lock, which the kernel releases on process exit. Returns the release function. */
function acquireLock(lockPath: string, timeoutMs: number): () => void {
  const connection = new Libsql(lockPath);
  try {
    connection.exec(`pragma busy_timeout = ${timeoutMs}; begin exclusive`);
  } catch (error) {
    connection.close();
    throw error;
  }
  return () => {
    connection.exec('rollback');
    connection.close();
  };
}

/** Prevents a second server from using `dataDir`. Returns the function that releases the lock. */
export function lockDataDirectory(dataDir: string): () => void {
  try {
    return acquireLock(path.join(dataDir, 'server.lock'), 0);
  } catch (cause) {
    if ((cause as { code?: string }).code !== 'SQLITE_BUSY') throw cause;
    throw new Error(`Another Mulligan server is using ${dataDir}. Stop it, or give this one its own DATA_DIR.`, {
      cause,
    });
  }
}
