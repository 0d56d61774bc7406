import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

/** Built by `npm test` before it starts jest. */
const CLI_ENTRY_POINT = fileURLToPath(new URL('../../dist/bin/mulligan.js', import.meta.url));

interface ProcessOptions {
  cwd: string;
  /** The child's environment. Only PATH is inherited, and HOME defaults to `cwd`. */
  env?: Record<string, string | undefined>;
}

const runningProcesses = new Set<ReturnType<typeof startProgram>>();

afterEach(async () => {
  for (const { child } of runningProcesses) child.kill('SIGKILL');
  await Promise.all([...runningProcesses].map(({ ended }) => ended));
});

/** Starts a program in a process group of its own, as a shell does. It is killed when the test ends. */
export function startProgram(executable: string, args: string[], { cwd, env }: ProcessOptions) {
  const child = spawn(executable, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const ended = once(child, 'close').then(([status]) => {
    runningProcesses.delete(handle);
    return { status, ...output };
  });
  const handle = {
    child,
    ended,
    pressCtrlC: () => void process.kill(-child.pid!, 'SIGINT'),

    /** Waits until stdout matches `pattern`. Throws with the program's output if it exits first. */
    async waitForOutput(pattern: RegExp) {
      for (let hasExited = false; !pattern.test(output.stdout);) {
        if (hasExited)
          throw new Error(`${executable} exited before stdout matched ${pattern}:\n${output.stdout}${output.stderr}`);
        hasExited = await Promise.race([once(child.stdout, 'data').then(() => false), ended.then(() => true)]);
      }
      return pattern.exec(output.stdout)!;
    },
  };
  runningProcesses.add(handle);
  return handle;
}

export const startMulligan = (args: string[], options: ProcessOptions, entryPoint = CLI_ENTRY_POINT) =>
  startProgram(process.execPath, [entryPoint, ...args], options);

export const runMulligan = (args: string[], options: ProcessOptions) => startMulligan(args, options).ended;
