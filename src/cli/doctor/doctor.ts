import { readEnvironment } from '../../config/environment/environment.ts';
import { findCheckout, readLocalEnvironment } from '../../local/repository.ts';
import { type Diagnostic, formatDiagnostic, summarizeDiagnostics } from '../../reports/diagnostics.ts';
import { getExitCode, waitForSignal } from '../../system/signals.ts';
import { stripControlCharacters } from '../../text/characters.ts';
import { checkApp } from './app.ts';
import { checkModels, checkSandbox, checkSettings, checkStore } from './environment.ts';
import { type DiagnosticReporter, reportErrors } from './reporter.ts';
import { checkRepository } from './repository.ts';

export interface DoctorOptions {
  repo?: string;
}

/** Runs every diagnostic, continuing after failures. Returns the exit code. */
export async function runDoctor({ repo }: DoctorOptions): Promise<number> {
  const checkout = repo === undefined ? null : findCheckout(repo);
  const env = checkout === null ? readEnvironment({ withFile: true }) : readLocalEnvironment(checkout);
  const color = process.stdout.isTTY && process.stdout.hasColors();
  const diagnostics: Diagnostic[] = [];
  const report: DiagnosticReporter = (state, subject, text) => {
    diagnostics.push({ state, subject, text });
    console.log(formatDiagnostic({ state, subject, text }, { color }));
  };

  // With `--repo`, the App and the API key are optional, so that a repository can be checked before they exist.
  if (checkout === null || env.APP_ID) {
    await checkSettings(report, env);
    await checkApp(report, env);
  } else report('skip', 'App', 'APP_ID is not set. Only `mulligan serve` needs an App.');
  if (checkout === null || env.ANTHROPIC_API_KEY) await checkModels(report, env);
  else report('skip', 'models', 'ANTHROPIC_API_KEY is not set. A run needs it.');
  await checkStore(report, env);
  const workspaceManager = await checkSandbox(report, env);
  let config: string | null = null;
  if (checkout !== null && workspaceManager !== null) {
    const abortController = new AbortController();
    const interruption = waitForSignal();
    void interruption.then(() => abortController.abort(new Error('Interrupted.')));
    config = await reportErrors(report, 'repository', () =>
      checkRepository(report, workspaceManager, checkout, abortController.signal),
    );
    if (abortController.signal.aborted) return getExitCode(await interruption);
  }

  console.log(`\n${summarizeDiagnostics(diagnostics)}`);
  if (config !== null) console.log(`\n${stripControlCharacters(config).trimEnd()}`);
  return diagnostics.some(({ state }) => state === 'FAIL') ? 1 : 0;
}
