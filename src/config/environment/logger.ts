import { type DestinationStream, levels, type Logger, pino } from 'pino';
import { redactSecrets } from '../../text/redact.ts';
import type { Environment } from './environment.ts';
import { SettingError } from './setting-error.ts';

/** Logs JSON lines with secrets redacted. Other error fields are dropped: HTTP errors carry the request and token. */
export function createLogger(env: Environment, defaultLevel: string, destination?: DestinationStream): Logger {
  const level = env.LOG_LEVEL?.toLowerCase() ?? defaultLevel;
  const knownLevels = [...Object.keys(levels.values), 'silent'];
  if (!knownLevels.includes(level))
    throw new SettingError(`LOG_LEVEL is "${level}". Use one of: ${knownLevels.join(', ')}.`);
  return pino({ level, serializers: { err: serializeError }, hooks: { streamWrite: redactSecrets } }, destination);
}

function serializeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const cause = error.cause instanceof Error ? error.cause.message : undefined;
  return { type: error.constructor.name, message: error.message, cause, stack: error.stack };
}
