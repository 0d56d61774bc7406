import { z } from 'zod';
import type { Change } from '../domain/change.ts';
import type { Check, Project } from '../domain/project.ts';
import type { Mirror } from '../git/mirror.ts';
import { truncateEnd, truncateStart } from '../text/truncate.ts';

export const CheckExecution = z.object({
  exitCode: z.number().nullable(),
  timedOut: z.boolean(),
  output: z.string(),
  /** The output from the first failed test onward. */
  firstFailure: z.string(),
  seconds: z.number(),
  /** Tracked files that the command changed. */
  modifiedFiles: z.array(z.string()),
  /** One entry for each of `CheckCommand.reportPaths`: the file's text, or why it could not be read. */
  reportFiles: z.array(z.object({ path: z.string(), text: z.string().optional(), error: z.string().optional() })),
});
export type CheckExecution = z.infer<typeof CheckExecution>;

export interface CheckCommand extends Pick<Check, 'run' | 'timeoutMinutes'> {
  /** Files to read after the command has run and before its workspace is deleted. */
  reportPaths?: string[];
}

/** Runs commands on trees, each in a new workspace. */
export interface CheckRunner {
  project: Project;
  mirror: Mirror;
  baseTree: string;
  getChange(this: void, from: string, to: string): Promise<Change>;
  /** The setup command and its output, if `tree` needs setup again and that fails. */
  findSetupFailure(tree: string): Promise<string | null>;
  /** The result is cached by `tree`, `command` and `repetition`, so a rerun needs a higher `repetition`. */
  runCommand(tree: string, command: CheckCommand, repetition?: number): Promise<CheckExecution>;
}

const EXCERPT_BYTES = 3_000;
const OMISSION_MARKER = '\n[...]\n';

export function hasPassed({ exitCode, timedOut }: CheckExecution): boolean {
  return exitCode === 0 && !timedOut;
}

/** The end of `output`, preceded by `firstFailure` if truncation would remove that. */
export function getOutputExcerpt({ output, firstFailure }: CheckExecution): string {
  const outputTail = truncateStart(output.trim(), EXCERPT_BYTES);
  const failure = firstFailure.trim();
  if (outputTail.includes(failure)) return outputTail;
  const failurePrefix = truncateEnd(failure, EXCERPT_BYTES / 2) + OMISSION_MARKER;
  return failurePrefix + truncateStart(outputTail, EXCERPT_BYTES - Buffer.byteLength(failurePrefix));
}
