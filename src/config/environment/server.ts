import type { SpendLimit } from '../../domain/run/budget.ts';
import { type AppCredentials, readAppCredentials } from './app.ts';
import { type Environment, readInteger, readList } from './environment.ts';
import { type HostSettings, readHostSettings, readRetention } from './host.ts';
import { type ModelSettings, readModelSettings, readSpendLimit } from './model.ts';
import { SettingError } from './setting-error.ts';

export interface ServerSettings {
  app: AppCredentials;
  model: ModelSettings;
  workspace: HostSettings;
  spendLimit: SpendLimit;
  databaseUrl: string | undefined;
  host: string;
  port: number;
  concurrency: number;
  /** If empty, only the App's owner is allowed. */
  allowedAccounts: string[];
  retention: { days: number; gigabytes: number };
}

export const PORT_RANGE: [number, number] = [0, 65_535];

export function readDatabaseUrl(env: Environment): string | undefined {
  const url = env.DATABASE_URL;
  if (url !== undefined && !/^postgres(?:ql)?:\/\//i.test(url)) {
    throw new SettingError('DATABASE_URL must start with postgres://. Leave it unset to use SQLite in DATA_DIR.');
  }
  return url;
}

export function readAllowedAccounts(env: Environment): string[] {
  return readList(env, 'ALLOWED_ACCOUNTS').map((login) => login.replace(/^@/, ''));
}

/** Returns the lower-case logins of `configuredAccounts`, or that of the App's `owner` if the list is empty. */
export function getServedAccounts(
  configuredAccounts: string[],
  { owner }: { owner: { login?: string } | null },
): Set<string> {
  return new Set(
    (configuredAccounts.length > 0 ? configuredAccounts : [owner?.login ?? '']).map((login) => login.toLowerCase()),
  );
}

export function readOptionalSettings(env: Environment): Omit<ServerSettings, 'app' | 'model'> {
  return {
    workspace: readHostSettings(env),
    spendLimit: readSpendLimit(env),
    databaseUrl: readDatabaseUrl(env),
    host: env.HOST ?? '127.0.0.1',
    port: readInteger(env, 'PORT', 3000, PORT_RANGE),
    concurrency: readInteger(env, 'CONCURRENCY', 2, [1, 1000]),
    allowedAccounts: readAllowedAccounts(env),
    retention: readRetention(env),
  };
}

export function readServerSettings(env: Environment): ServerSettings {
  return { app: readAppCredentials(env), model: readModelSettings(env), ...readOptionalSettings(env) };
}
