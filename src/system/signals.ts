import { constants } from 'node:os';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Resolves on the first of `STOP_SIGNALS`, or with SIGPIPE when stdout or stderr emits an error, which is how Node
 * reports a closed pipe. A second signal gets the default handler and terminates the process.
 */
export function waitForSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals): void => {
      for (const stopSignal of STOP_SIGNALS) process.off(stopSignal, onSignal);
      resolve(signal);
    };
    for (const stopSignal of STOP_SIGNALS) process.on(stopSignal, onSignal);
    for (const stream of [process.stdout, process.stderr]) stream.once('error', () => onSignal('SIGPIPE'));
  });
}

/** The exit code that a shell reports for a process killed by `signal`. */
export function getExitCode(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
