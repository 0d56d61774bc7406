import type { Diagnostic } from '../../reports/diagnostics.ts';
import { getErrorMessage } from '../../text/error-message.ts';

export type DiagnosticReporter = (state: Diagnostic['state'], subject: string, text: string) => void;

/** Returns the result of `check`. If it throws, reports the error as a failure of `subject` and returns null. */
export async function reportErrors<T>(
  report: DiagnosticReporter,
  subject: string,
  check: () => T | Promise<T>,
): Promise<T | null> {
  try {
    return await check();
  } catch (error) {
    report('FAIL', subject, getErrorMessage(error));
    return null;
  }
}
