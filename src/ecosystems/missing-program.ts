import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { ECOSYSTEMS } from './registry.ts';

/** The first three patterns match the messages of bash, dash, and env or xargs. */
const NOT_FOUND_PATTERNS = [
  /^\S+: (?:\w+: )?(?:line \d+: )?([\w.+/-]+): command not found$/,
  /^(?:\S*\bsh:|\S+: (?:line )?\d+:) (?:(?:eval|exec): )?([\w.+/-]+): not found$/,
  /^(?:\S*\/)?(?:env|xargs): ['‘]?([\w.+-]+)['’]?: (?:No such file or directory|Command not found)$/,
  ...ECOSYSTEMS.flatMap(({ missingProgramPatterns }) => missingProgramPatterns ?? []),
];
const MAX_MESSAGE_LENGTH = 400;
const NOT_FOUND_MESSAGES = ECOSYSTEMS.flatMap(({ missingProgramMessages }) =>
  Object.entries(missingProgramMessages ?? {}),
);

/** Returns the name of the program that `output` reports as not installed, or null. */
export function findMissingProgram(output: string): string | null {
  for (const [message, program] of NOT_FOUND_MESSAGES) if (output.includes(message)) return program;
  for (const line of stripVTControlCharacters(output).split('\n')) {
    if (line.length > MAX_MESSAGE_LENGTH) continue;
    const program = NOT_FOUND_PATTERNS.map((pattern) => pattern.exec(line.trim())?.[1]).find(Boolean);
    if (program !== undefined) return posix.basename(program);
  }
  return null;
}
