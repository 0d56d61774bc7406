import { evaluateRepro, type ReproResult } from '../domain/verdict/repro-result.ts';
import type { Repro } from '../domain/verdict/verdict.ts';
import { type CheckRunner, getOutputExcerpt } from './check-runner.ts';

const MAX_TIMEOUT_MINUTES = 5;
const MAX_SCRIPT_BYTES = 64_000;

/** Runs `repro` in a new workspace of `tree`, with the longest check timeout, capped at `MAX_TIMEOUT_MINUTES`. */
export async function runRepro(
  checkRunner: CheckRunner,
  tree: string,
  repro: Repro,
): Promise<ReproResult & { output: string }> {
  if (repro.script.includes('\0') || Buffer.byteLength(repro.script) > MAX_SCRIPT_BYTES) {
    return { kind: 'unproved', reason: 'Its repro is not a script that can be run.', output: '' };
  }
  const checkTimeouts = checkRunner.project.checks.map(({ timeoutMinutes }) => timeoutMinutes);
  const longestTimeout = checkTimeouts.length > 0 ? Math.max(...checkTimeouts) : Infinity;
  const timeoutMinutes = Math.min(MAX_TIMEOUT_MINUTES, longestTimeout);
  const execution = await checkRunner.runCommand(tree, { run: repro.script, timeoutMinutes });
  return { ...evaluateRepro(repro, execution), output: getOutputExcerpt(execution) };
}
