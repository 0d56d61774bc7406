import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { ENV_FILE } from './env-file.ts';
import { type Environment, readList, readNumber } from './environment.ts';

export function expandPath(file: string): string {
  return path.resolve(file.replace(/^~(?=\/|$)/, homedir()));
}

export interface HostSettings {
  dataDir: string;
  sandboxPaths: string[];
  sandboxHosts: string[];
  /** Files that must not be readable from any sandbox. */
  secretPaths?: string[];
}

export function readHostSettings(env: Environment): HostSettings {
  const dataHome = env.XDG_DATA_HOME ?? path.join(homedir(), '.local', 'share');
  return {
    dataDir: expandPath(env.DATA_DIR ?? path.join(dataHome, 'mulligan')),
    sandboxPaths: readList(env, 'SANDBOX_PATHS', /[:,]/).map(expandPath),
    sandboxHosts: readList(env, 'SANDBOX_HOSTS'),
    secretPaths: [ENV_FILE, env.PRIVATE_KEY_PATH].flatMap((file) =>
      file && existsSync(expandPath(file)) ? [expandPath(file)] : [],
    ),
  };
}

export function readRetention(env: Environment): { days: number; gigabytes: number } {
  return { days: readNumber(env, 'RETENTION_DAYS', 30), gigabytes: readNumber(env, 'MAX_DISK_GB', 20) };
}
