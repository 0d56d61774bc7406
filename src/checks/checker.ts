import type { Check } from '../domain/project.ts';
import { isChecked } from '../domain/verdict/readiness.ts';
import { type CheckReport, createEnvelope, type Finding, type ValidationEnvelope } from '../domain/verdict/verdict.ts';
import { findMissingProgram } from '../ecosystems/missing-program.ts';
import { createGlobMatcher } from '../text/globs.ts';
import { type CheckExecution, type CheckRunner, getOutputExcerpt, hasPassed } from './check-runner.ts';

interface ChecksResult {
  envelope: ValidationEnvelope;
  reports: CheckReport[];
}

const MAX_LISTED_FILES = 5;
const NO_CHECK_FINDING: Finding = {
  what: 'No required check ran on this change.',
  proof: 'Try the change yourself. To have it checked next time, add `checks` to `.github/mulligan.yml`.',
};

/** Runs the project's checks on `tree`. A check that fails twice is run on the base to detect an existing failure. */
export async function runChecks(checkRunner: CheckRunner, tree: string): Promise<ChecksResult> {
  const setupFailure = await checkRunner.findSetupFailure(tree);
  if (setupFailure !== null) {
    const blocker = {
      what: 'Setup fails with this change.',
      why: 'It succeeds on the base.',
      expected: 'The dependencies install, with the lockfile matching the manifest, and the project builds.',
      output: setupFailure,
    };
    return { envelope: createEnvelope('checker', { blockers: [blocker] }), reports: [] };
  }
  const { files } = await checkRunner.getChange(checkRunner.baseTree, tree);
  const paths = files.flatMap(({ path, oldPath }) => [path, oldPath]);
  const envelope = createEnvelope('checker');
  const reports: CheckReport[] = [];
  for (const check of checkRunner.project.checks) {
    const { name, run, required } = check;
    if (check.paths !== null && !paths.some(createGlobMatcher(check.paths))) {
      reports.push({ name, run, required, outcome: 'skipped', seconds: 0, output: '' });
      continue;
    }
    const execution = await checkRunner.runCommand(tree, check);
    const { seconds, modifiedFiles } = execution;
    const report = { name, run, required, seconds, ...(await classifyExecution(checkRunner, tree, check, execution)) };
    reports.push(report);
    addCheckFinding(envelope, report);
    if (modifiedFiles.length > 0) {
      const what = `The \`${name}\` check rewrites tracked files: ${modifiedFiles.slice(0, MAX_LISTED_FILES).join(', ')}.`;
      envelope.warnings.push({ what, why: 'What it passed is not quite what is committed.' });
    }
  }
  const { blockers, manual } = envelope;
  if (!isChecked(reports) && blockers.length + manual.length === 0) manual.push(NO_CHECK_FINDING);
  return { envelope, reports };
}

/** Classifies `execution`, the first run of `check` on `tree`. A failed check is rerun, and then run on the base. */
async function classifyExecution(
  checkRunner: CheckRunner,
  tree: string,
  check: Check,
  execution: CheckExecution,
): Promise<Pick<CheckReport, 'outcome' | 'output' | 'baseOutput'>> {
  if (hasPassed(execution)) return { outcome: 'passed', output: '' };
  const output = getOutputExcerpt(execution);
  if (hasPassed(await checkRunner.runCommand(tree, check, 2))) return { outcome: 'flaky', output };
  const baseExecution = await checkRunner.runCommand(checkRunner.baseTree, check);
  if (hasPassed(baseExecution)) return { outcome: 'broken', output };
  return { outcome: 'failed_on_base', output, baseOutput: getOutputExcerpt(baseExecution) };
}

function addCheckFinding(envelope: ValidationEnvelope, report: CheckReport): void {
  const { name, run, required, outcome, output } = report;
  if (outcome === 'passed') envelope.evidence.push(`\`${name}\` passed.`);
  if (outcome === 'flaky')
    envelope.warnings.push({ what: `The \`${name}\` check is flaky: it failed, then passed.`, output });
  if (outcome === 'broken') {
    (required ? envelope.blockers : envelope.warnings).push({
      what: `The \`${name}\` check fails with this change and passes without it.`,
      expected: `\`${run}\` passes.`,
      output,
    });
  }
  if (outcome === 'failed_on_base')
    (required ? envelope.manual : envelope.warnings).push(createBaseFailureFinding(report));
}

function createBaseFailureFinding({ name, run, output, baseOutput }: CheckReport): Finding {
  const missingProgramName = findMissingProgram(output);
  if (missingProgramName) {
    return {
      what: `The \`${name}\` check could not run: \`${missingProgramName}\` is not in the sandbox.`,
      proof: `Run \`${run}\` yourself. The operator can install it, or name its directory in \`SANDBOX_PATHS\`.`,
      output,
    };
  }
  return {
    what: `The \`${name}\` check fails with this change, and on the base too.`,
    proof:
      output === baseOutput
        ? `It prints the same on both. Confirm that this hides no new failure of \`${run}\`.`
        : `Confirm that \`${run}\` has no new failure.`,
    output,
  };
}
