import { redactSecrets } from './redact.ts';

/** The message with secrets redacted. A failed connection can throw an `AggregateError` with an empty message. */
export function getErrorMessage(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return getErrorMessage(error.errors[0]);
  return redactSecrets(error instanceof Error ? error.message : String(error));
}
