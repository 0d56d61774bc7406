import { type Kysely, sql } from 'kysely';
import type { FakeRepository } from '../../../src/fakes/github/fake-repository.ts';

/** Replaces the fake GitHub's origin in a recording, because its port differs in every test. */
export const RECORDED_ORIGIN = 'http://github.invalid';

const GITHUB_LISTS = ['subjects', 'labels', 'checkSuites', 'checkRuns', 'statuses'] as const;

const toSqlLiteral = (value) => (typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value));

/** Returns SQL that recreates the SQLite `database`. `githubUrl` is replaced with `RECORDED_ORIGIN`. */
export async function dumpDatabase(database: Kysely<any>, githubUrl: string) {
  const { rows: definitions } = await sql<{ sql: string }>`
    select sql from sqlite_master where sql is not null and name not like 'sqlite%'`.execute(database);
  const statements = definitions.map((row) => row.sql.replace(/\s+/g, ' '));
  for (const { name } of await database.introspection.getTables()) {
    for (const { seq: _, ...row } of await database.selectFrom(name).selectAll().execute()) {
      // The real value contains the boot id of the recording machine.
      if (row.hostId) row.hostId = 'recorded-host';
      const columns = Object.keys(row).map((column) => `"${column}"`);
      statements.push(
        `insert into "${name}" (${columns.join(', ')}) values (${Object.values(row).map(toSqlLiteral).join(', ')})`,
      );
    }
  }
  return statements.map((statement) => `${statement.replaceAll(githubUrl, RECORDED_ORIGIN)};\n`).join('');
}

/** Returns the git history, issues, pull requests and check runs of `repo` as JSON Lines. */
export async function dumpRepository(repo: FakeRepository) {
  const header = {
    lastId: repo.state.allocateId(),
    heads: Object.fromEntries(repo.heads),
    fastExport: (await repo.git.runGit(['fast-export', '--all'])).toString(),
  };
  const entries = GITHUB_LISTS.flatMap((listName) => repo[listName].map((record) => [listName, record]));
  const omitEditHistory = (key, value) => (key === 'history' ? [] : value);
  return [header, ...entries]
    .map((line) => `${JSON.stringify(line, omitEditHistory).replaceAll(repo.state.url, RECORDED_ORIGIN)}\n`)
    .join('');
}

/** Loads the output of `dumpRepository` into `repo`, which must have no issues. Record and commit ids are kept. */
export async function restoreRepository(repo: FakeRepository, jsonLines: string) {
  const lines = jsonLines.replaceAll(RECORDED_ORIGIN, repo.state.url).trimEnd().split('\n');
  const [{ lastId, heads, fastExport }, ...entries] = lines.map((line) => JSON.parse(line));
  await repo.git.runGit(['fast-import', '--quiet', '--force'], fastExport);
  for (const [branch, commit] of Object.entries<string>(heads)) repo.heads.set(branch, commit);
  for (const [listName, record] of entries) repo[listName].push(record);
  for (const checkRun of repo.checkRuns) checkRun.suite = repo.checkSuites.find(({ id }) => id === checkRun.suite.id)!;
  while (repo.state.allocateId() < lastId);
}
