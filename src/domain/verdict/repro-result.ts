import type { Repro } from './verdict.ts';

interface ReproExecution {
  exitCode: number | null;
  timedOut: boolean;
  output: string;
}

export type ReproResult = { kind: 'proved' } | { kind: 'unproved'; reason: string };

const EXIT_CANNOT_EXECUTE = 126;
const EXIT_NOT_FOUND = 127;
const COMMAND_NOT_FOUND = /: (?:command )?not found$/m;
const SCRIPT_ERROR =
  /Cannot find (?:module|package)|No module named|ImportError|SyntaxError|syntax error|ReferenceError|NameError|No such file or directory/;
const ECHO_CONTEXT_LENGTH = 8;

/** Returns `proved` only if `execution` exited with a non-zero code and printed `repro.fails_with`. */
export function evaluateRepro(repro: Repro, execution: ReproExecution): ReproResult {
  const { exitCode, timedOut, output } = execution;
  const expectedText = repro.fails_with.trim();
  if (timedOut) return createUnprovedResult('timed out');
  if (exitCode === 0) return createUnprovedResult('passed');
  if (exitCode === null) return createUnprovedResult('was stopped before it ended');
  if (exitCode === EXIT_CANNOT_EXECUTE || exitCode === EXIT_NOT_FOUND || COMMAND_NOT_FOUND.test(output))
    return createUnprovedResult('needs a command that is missing');
  // Scripts often print `fails_with` on any failure, including an error in the script itself.
  if (SCRIPT_ERROR.test(output) && !SCRIPT_ERROR.test(expectedText))
    return createUnprovedResult('crashed before it could show anything');
  if (expectedText === '' || !removeSourceEchoes(output, repro.script, expectedText).includes(expectedText))
    return createUnprovedResult('failed for another reason than predicted');
  return { kind: 'proved' };
}

function createUnprovedResult(reason: string): ReproResult {
  return { kind: 'unproved', reason: `Its repro ${reason}.` };
}

/** Removes fragments of `script` from `output`: a stack trace prints source lines, which may contain `expectedText`. */
function removeSourceEchoes(output: string, script: string, expectedText: string): string {
  const echoes = new Set<string>();
  for (const line of script.split('\n').map((text) => text.trim())) {
    let offset = line.indexOf(expectedText);
    while (offset !== -1) {
      const endOffset = offset + expectedText.length;
      // The shell may have removed quotes or escapes, so match the context on each side of `expectedText` separately.
      echoes.add(line.slice(Math.max(0, offset - ECHO_CONTEXT_LENGTH), endOffset));
      echoes.add(line.slice(offset, endOffset + ECHO_CONTEXT_LENGTH));
      offset = line.indexOf(expectedText, endOffset);
    }
  }
  return [...echoes]
    .filter((echo) => echo.length > expectedText.length + 1)
    .reduce((remainingOutput, echo) => remainingOutput.replaceAll(echo, ''), output);
}
