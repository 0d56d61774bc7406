import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { ENV_FILE } from '../config/environment/env-file.ts';
import { type Environment, readEnvironment } from '../config/environment/environment.ts';
import { SettingError } from '../config/environment/setting-error.ts';
import { parseConfig } from '../config/repository/parse.ts';
import type { Config } from '../config/repository/schema.ts';
import { CONFIG_PATHS } from '../domain/policy/protected-paths.ts';
import type { Repository } from '../domain/subject.ts';
import type { Mirror } from '../git/mirror.ts';
import { GitError } from '../git/run-git.ts';
import { containsPath } from '../sandbox/toolchains/toolchains.ts';
import { createShortId } from '../text/short-id.ts';
import type { WorkspaceManager } from '../workspace/workspace-manager.ts';

export interface LocalRepository {
  repository: Repository;
  mirror: Mirror;
  head: string;
  config: Config;
  configFile: { path: string; text: string } | null;
}

/** Returns the root of the git checkout that contains `directory`. */
export function findCheckout(directory: string): string {
  if (!existsSync(directory))
    throw new SettingError(`There is no directory ${directory}. Give a git repository with --repo.`);
  for (let candidate = realpathSync(directory); ; candidate = path.dirname(candidate)) {
    if (existsSync(path.join(candidate, '.git'))) return candidate;
    if (candidate === path.dirname(candidate))
      throw new SettingError(`${path.resolve(directory)} is not in a git repository. Give one with --repo.`);
  }
}

/** Ignores a `.env` inside `checkout`: it belongs to the repository and could redirect the API key. */
export function readLocalEnvironment(checkout: string): Environment {
  const isInsideCheckout = containsPath(checkout, realpathSync('.'));
  const env = readEnvironment({ withFile: !isInsideCheckout });
  if (isInsideCheckout && !env.ANTHROPIC_API_KEY && existsSync(ENV_FILE))
    console.error(`This directory's ${ENV_FILE} belongs to the repository, so Mulligan does not read it.`);
  return env;
}

/** Fetches HEAD into the mirror and reads its configuration. Uncommitted changes are ignored. */
export async function openLocalRepository(
  workspaceManager: WorkspaceManager,
  checkout: string,
): Promise<LocalRepository> {
  const repository: Repository = {
    id: `local-${createShortId(checkout)}`,
    owner: 'local',
    name: path.basename(checkout),
    installationId: 'local',
    cloneUrl: checkout,
    defaultBranch: 'HEAD',
  };
  const mirror = await workspaceManager.getMirror(repository.id);
  const head = await mirror.fetch({ url: checkout }, 'HEAD').catch((error: unknown) => {
    throw error instanceof GitError ? createUnreadableError(checkout, error) : error;
  });
  if (!head) throw new SettingError(`${checkout} has no commit yet. Commit something first.`);

  const fileContents = await Promise.all(CONFIG_PATHS.map((file) => mirror.readFile(head, file)));
  const files = CONFIG_PATHS.flatMap((file, index) =>
    typeof fileContents[index] === 'string' ? [{ path: file, text: fileContents[index] }] : [],
  );
  const parseResult = parseConfig(files);
  if (parseResult.kind === 'invalid') throw new SettingError(parseResult.problems.join('\n'));
  return { repository, mirror, head, config: parseResult.config, configFile: files[0] ?? null };
}

function createUnreadableError(checkout: string, cause: GitError): SettingError {
  const detail = /promisor/.test(cause.stderr)
    ? 'It is a partial clone. Fetch the rest: git fetch --refetch --no-filter'
    : cause.stderr.trim();
  return new SettingError(`Cannot read the history of ${checkout}. ${detail}`, { cause });
}
