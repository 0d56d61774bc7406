import { styleText } from 'node:util';
import { stripControlCharacters } from '../text/characters.ts';
import { formatCount } from './markdown.ts';

/** The result of one `mulligan doctor` check. If it found a problem, `text` ends with the fix. */
export interface Diagnostic {
  subject: string;
  state: 'ok' | 'skip' | 'warn' | 'FAIL';
  text: string;
}

const COLORS = { ok: 'green', skip: 'gray', warn: 'yellow', FAIL: 'red' } as const;
const STATE_WIDTH = 6;
const SUBJECT_WIDTH = 14;

export function formatDiagnostic({ subject, state, text }: Diagnostic, { color }: { color: boolean }): string {
  const label = state.padEnd(STATE_WIDTH);
  const message =
    `${subject} `.padEnd(SUBJECT_WIDTH) + text.replaceAll('\n', `\n${' '.repeat(STATE_WIDTH + SUBJECT_WIDTH)}`);
  return (color ? styleText(COLORS[state], label) : label) + stripControlCharacters(message);
}

export function summarizeDiagnostics(diagnostics: Diagnostic[]): string {
  const counts = Object.entries({ FAIL: 'failure', warn: 'warning' }).flatMap(([countedState, noun]) => {
    const { length } = diagnostics.filter(({ state }) => state === countedState);
    return length > 0 ? [formatCount(length, noun)] : [];
  });
  return counts.length === 0 ? 'All is well.' : `${counts.join(' and ')}.`;
}
