import { accessSync, constants, lstatSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ENV_FILE, formatEnvLine } from '../../config/environment/env-file.ts';
import type { Environment } from '../../config/environment/environment.ts';
import { SettingError } from '../../config/environment/setting-error.ts';
import { getErrorMessage } from '../../text/error-message.ts';
import { readPackageFile } from '../package-files.ts';

const PRIVATE_WRITE_OPTIONS = { flag: 'wx', mode: 0o600, flush: true };

/** Call before registering the App, so that no private key is issued that cannot be saved. */
export function assertEnvFileWritable(): void {
  if (lstatSync(ENV_FILE, { throwIfNoEntry: false })) {
    throw new SettingError(
      `${path.resolve(ENV_FILE)} exists, and setup never writes over it. Move it away to register a new App, or check it with \`mulligan doctor\`.`,
    );
  }
  try {
    accessSync('.', constants.W_OK);
  } catch (cause) {
    throw new SettingError(`Cannot write ${ENV_FILE} in ${process.cwd()}. Run setup in a directory of your own.`, {
      cause,
    });
  }
}

/** Returns the text of `.env.example` with the values of `settings` filled in. */
export function renderEnvFile(settings: Environment): string {
  return readPackageFile('.env.example').replace(/^(?:# )?([A-Z_]+)=.*$/gm, (line, name: string) => {
    const value = settings[name];
    return value === undefined ? line : formatEnvLine(name, value);
  });
}

/**
 * Writes `text` to `.env` and returns null. On failure, returns a message that contains the credentials or
 * the path of a temporary file with them, because GitHub issues the private key only once.
 */
export function saveEnvFile(text: string): string | null {
  try {
    writeFileSync(ENV_FILE, text, PRIVATE_WRITE_OPTIONS);
    return null;
  } catch (error) {
    return `Could not write ${ENV_FILE} (${getErrorMessage(error)}).\n${saveToTemporaryFile(text)}`;
  }
}

function saveToTemporaryFile(text: string): string {
  try {
    const file = path.join(mkdtempSync(path.join(tmpdir(), 'mulligan-')), ENV_FILE);
    writeFileSync(file, text, PRIVATE_WRITE_OPTIONS);
    return `The App's credentials are in ${file}. Move them into ${ENV_FILE} now.`;
  } catch {
    return `These are the App's credentials. Save them as ${ENV_FILE} now, and keep them secret.\n\n${text.match(/^[A-Z_]+=.*$/gm)?.join('\n')}`;
  }
}
