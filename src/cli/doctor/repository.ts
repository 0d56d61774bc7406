import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { toProjectOverrides } from '../../config/repository/project.ts';
import type { Check } from '../../domain/project.ts';
import { findMissingProgram } from '../../ecosystems/missing-program.ts';
import { openLocalRepository } from '../../local/repository.ts';
import { renderEscalation } from '../../reports/escalation-questions.ts';
import { truncateStart } from '../../text/truncate.ts';
import { inspectRepository } from '../../workflow/repository-profile.ts';
import { classifySetupFailure } from '../../workflow/snapshots.ts';
import type { Snapshot } from '../../workspace/snapshot.ts';
import type { WorkspaceManager } from '../../workspace/workspace-manager.ts';
import { renderWorkingConfig } from './config-file.ts';
import type { DiagnosticReporter } from './reporter.ts';

const MAX_OUTPUT_BYTES = 1_500;
const NETWORK_ERROR_PATTERN =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|could not resolve host|name resolution|network is unreachable/i;

/** Runs the setup and checks on HEAD. Returns the text of a working configuration, or null if setup fails. */
export async function checkRepository(
  report: DiagnosticReporter,
  workspaceManager: WorkspaceManager,
  checkout: string,
  signal: AbortSignal,
): Promise<string | null> {
  const {
    repository,
    mirror,
    head: commit,
    config,
    configFile,
  } = await openLocalRepository(workspaceManager, checkout);

  const { project } = await inspectRepository(mirror, commit, toProjectOverrides(config));
  const { setup, env, checks } = project;
  report(
    'ok',
    'repository',
    `${checkout} at ${commit.slice(0, 7)}, with ${configFile?.path ?? 'no configuration'}. Uncommitted changes are not included.`,
  );

  const repositoryKey = repository.id;
  const runId = `doctor-${randomUUID()}`;
  try {
    const baseResult = await workspaceManager.prepareBase({ repositoryKey, runId, commit, setup, env, signal });
    if (baseResult.kind === 'failed') {
      const advice =
        findToolchainAdvice(baseResult.output) ?? renderEscalation(classifySetupFailure(baseResult, setup)).question;
      report('FAIL', 'setup', formatFailure(setup ?? '', baseResult.output, advice));
      return null;
    }
    report('ok', 'setup', setup ?? 'None is needed.');
    if (checks.length === 0)
      report(
        'FAIL',
        'checks',
        'None was found, so no run could be approved. Put the command that runs the tests under `checks`.',
      );
    const failedChecks = new Set<Check>();
    for (const check of checks) if (!(await runCheck(report, baseResult.snapshot, check))) failedChecks.add(check);
    return renderWorkingConfig(configFile, project, failedChecks);
  } finally {
    await workspaceManager.clearRun(runId);
  }
}

async function runCheck(report: DiagnosticReporter, snapshot: Snapshot, check: Check): Promise<boolean> {
  const workspace = await snapshot.openWorkspace(randomUUID());
  const { exitCode, timedOut, output, ms } = await workspace.exec(check.run, {
    timeoutMs: check.timeoutMinutes * 60_000,
  });
  await workspace.dispose();
  if (exitCode === 0) report('ok', check.name, `${check.run} (${(ms / 1000).toFixed(1)} s)`);
  else
    report(
      check.required ? 'FAIL' : 'warn',
      check.name,
      formatFailure(check.run, output, getCheckAdvice(output, timedOut)),
    );
  return exitCode === 0;
}

function formatFailure(command: string, output: string, advice: string): string {
  const quotedOutput = truncateStart(output.trim(), MAX_OUTPUT_BYTES).replace(/^/gm, '| ');
  return [command, ...(output.trim() ? [quotedOutput] : []), advice].join('\n');
}

function getCheckAdvice(output: string, timedOut: boolean): string {
  if (timedOut)
    return 'It ran out of time. If it is not waiting for input or watching files, raise its `timeout_minutes`.';
  const fallback = NETWORK_ERROR_PATTERN.test(output)
    ? 'Checks have no network. Download what it needs in `setup`, or leave those tests out.'
    : 'It fails before any change. Fix it, give it another command, or make it optional.';
  return findToolchainAdvice(output) ?? fallback;
}

/** If `output` reports a missing program, explains how to install it or add it to SANDBOX_PATHS. */
function findToolchainAdvice(output: string): string | null {
  const program = findMissingProgram(output);
  if (program === null) return null;
  const directories = (process.env.PATH ?? '').split(':').filter((directory) => path.isAbsolute(directory));
  const programDirectory = directories.find((directory) => existsSync(path.join(directory, program)));
  if (programDirectory === undefined)
    return `The sandbox has no \`${program}\`. Install it in \`setup\` or under /usr, or elsewhere with its directory in SANDBOX_PATHS.`;
  const root = programDirectory.replace(/\/shims$/, '');
  const rustupSuffix = root.endsWith('/.cargo/bin') ? `,${path.resolve(root, '../../.rustup')}` : '';
  return `The sandbox cannot see \`${program}\`, which is in ${programDirectory}. Add ${root}${rustupSuffix} to SANDBOX_PATHS.`;
}
