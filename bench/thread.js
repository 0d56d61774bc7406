import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { createBashReply, createEditorReply } from '../dist/fakes/anthropic/script.js';
import { withEnvironment } from './environment.js';
import { computeMedian, measureMs, repeatRounds } from './measure.js';
import { createRepository } from './repository.js';
import { FINAL_REPLY, FIX_REPLY, ISSUE, PROJECT, SCRIPT } from './task.js';

const TEST_COMMAND = 'node test/mean.js';
const LARGE_OUTPUT_COMMAND = `node -e 'process.stdout.write(("x".repeat(99) + "\\n").repeat(20000))'`;
const createViewStep = (file) => ({ turn: createEditorReply({ command: 'view', path: file }), command: `cat ${file}` });
const createShellStep = (command) => ({ turn: createBashReply(command), command });

/** Nine typical tool calls, one with 2 MB of output. `command` is the shell equivalent of `turn`. */
const STEPS = [
  createShellStep('git ls-files'),
  createShellStep('git grep -n mean'),
  createViewStep('src/mean.js'),
  createViewStep('test/mean.js'),
  createShellStep(TEST_COMMAND),
  { turn: FIX_REPLY, command: 'sed -i "s|/ 2|/ xs.length|" src/mean.js' },
  createShellStep(TEST_COMMAND),
  createShellStep(LARGE_OUTPUT_COMMAND),
  createShellStep('git diff'),
];

/** Compares a builder thread's duration under `mulligan run` with that of the same commands in plain bash. */
export function runBenchmark() {
  let requestTimes;
  const recordTime = (turn) => () => {
    requestTimes.push(performance.now());
    return turn;
  };
  const createBuilderTurns = () => [...STEPS.map(({ turn }) => turn), FINAL_REPLY].map(recordTime);
  return withEnvironment(
    { script: { ...SCRIPT, builder: createBuilderTurns } },
    async ({ directory, launchProgram }) => {
      const project = createRepository(path.join(directory, 'project'), PROJECT);
      const results = await repeatRounds(7, async () => {
        requestTimes = [];
        const run = launchProgram(['run', ISSUE.title, '--repo', project]);
        const processMs = await measureMs(() => run.exited);
        if (run.child.exitCode !== 0) throw new Error(run.lines.join('\n'));
        const commands = STEPS.map(({ command }) => command).join('\n');
        const commandsMs = await measureMs(() =>
          execFileSync('bash', ['--norc', '-c', commands], {
            cwd: project,
            env: { PATH: process.env.PATH },
            maxBuffer: 1e7,
          }),
        );
        execFileSync('git', ['checkout', '--quiet', '.'], { cwd: project });
        return { processMs, commandsMs, threadMs: requestTimes.at(-1) - requestTimes[0] };
      });
      const getMedian = (key) => computeMedian(results.map((result) => result[key]));
      return [
        { measure: 'Builder thread, first to last request', value: getMedian('threadMs'), unit: 'ms' },
        { measure: 'Its commands alone, in one bash', value: getMedian('commandsMs'), unit: 'ms' },
        { measure: '`mulligan run`, start to exit', value: getMedian('processMs'), unit: 'ms' },
      ];
    },
  );
}
