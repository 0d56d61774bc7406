import { readFileSync, statSync } from 'node:fs';
import { ENV_FILE, parseEnvFile } from './env-file.ts';
import { SettingError } from './setting-error.ts';

/** Settings by variable name. `readEnvironment` omits empty values. */
export type Environment = Record<string, string | undefined>;

/** Parses `.env` in the working directory. Returns `{}` if it is missing or a directory, such as a virtualenv. */
export function readEnvFile(): Record<string, string> {
  const isFile = statSync(ENV_FILE, { throwIfNoEntry: false })?.isFile();
  return isFile ? parseEnvFile(readFileSync(ENV_FILE, 'utf8')) : {};
}

/** Returns the trimmed, non-empty values of `process.env`, merged over those of `.env` if `withFile` is true. */
export function readEnvironment({ withFile }: { withFile: boolean }): Environment {
  const fileSettings = withFile ? readEnvFile() : {};
  const entries = [...Object.entries(fileSettings), ...Object.entries(process.env)];
  return Object.fromEntries(entries.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])));
}

export function readRequired(env: Environment, name: string, hint: string): string {
  const value = env[name];
  if (!value) throw new SettingError(`${name} is not set. ${hint}`);
  return value;
}

export function readNumber(env: Environment, name: string, defaultValue: number): number {
  const value = Number(env[name] ?? defaultValue);
  if (!(value > 0 && Number.isFinite(value))) {
    throw new SettingError(`${name} is "${env[name]}". Give a plain number above 0, such as ${defaultValue}.`);
  }
  return value;
}

export function readInteger(
  env: Environment,
  name: string,
  defaultValue: number,
  [min, max]: [number, number],
): number {
  const value = Number(env[name] ?? defaultValue);
  if (!Number.isInteger(value) || value < min || value > max) {
    throw new SettingError(`${name} is "${env[name]}". Give a whole number from ${min} to ${max}.`);
  }
  return value;
}

export function readUrl(env: Environment, name: string, defaultValue: string): string {
  const value = env[name] ?? defaultValue;
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) {
    throw new SettingError(`${name} is not an address. Give one such as ${defaultValue}.`);
  }
  return value.replace(/\/+$/, '');
}

export function readList(env: Environment, name: string, separator = /[\s,]+/): string[] {
  return (env[name] ?? '')
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
}
