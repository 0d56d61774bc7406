import type { Check } from '../../domain/project.ts';
import { quoteIfNeeded } from '../../text/shell.ts';
import { type CheckExecution, type CheckRunner, hasPassed } from '../check-runner.ts';

/** Tests from one tree applied on top of the code of another. */
export interface TestOverlay {
  /** The combined tree. */
  tree: string;
  /** The tree that the tests come from. */
  sourceTree: string;
  /** The test files to run. Null runs the full suite, for edits that can affect other test files. */
  files: string[] | null;
}

const TEST_CHECK_NAME = /test|coverage|spec/i;
const TEST_SOURCE = /\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|exs|sh|bats)$/;
const SUPPORT_DIRECTORY = String.raw`_*(?:fixtures?|mocks?|helpers?|snapshots?|support|testdata|tap-snapshots|test-d)_*`;
const NON_RUNNABLE_PATTERNS = [
  new RegExp(`(?:^|/)${SUPPORT_DIRECTORY}/`),
  /(?:^|\/)(?:_[^/]*|(?:test[-_.]?)?(?:helpers?|utils?|setup|common|fixtures?|conftest)\.\w+)$/,
  /\.(?:test-d|tst|d)\.[cm]?tsx?$/,
];
const MAX_FILE_ARGUMENTS = 200;

/** Selects the `passedChecks` that are named as tests, or all of them if the project has no such check. */
export function selectTestChecks({ project }: CheckRunner, passedChecks: Check[]): Check[] {
  const hasNamedTestCheck = project.checks.some(({ name }) => TEST_CHECK_NAME.test(name));
  return hasNamedTestCheck ? passedChecks.filter(({ name }) => TEST_CHECK_NAME.test(name)) : passedChecks;
}

/** Runs the overlay's `files` with `tests.run` if possible, or else `suites`. Returns the failed execution, if any. */
export async function findOverlayFailure(
  checkRunner: CheckRunner,
  suites: Check[],
  { tree, sourceTree, files }: TestOverlay,
  repetition = 1,
): Promise<CheckExecution | null> {
  const command = files && buildTestCommand(checkRunner, suites, files);
  if (command) {
    const execution = await checkRunner.runCommand(tree, command, repetition);
    if (hasPassed(execution)) return null;
    // If `command` also fails on `sourceTree`, the runner rejected `files`; run the full suite.
    if (hasPassed(await checkRunner.runCommand(sourceTree, command))) return execution;
  }
  return runChecksUntilFailure(checkRunner, tree, suites, repetition);
}

export async function runChecksUntilFailure(
  checkRunner: CheckRunner,
  tree: string,
  checks: Check[],
  repetition: number,
): Promise<CheckExecution | null> {
  for (const check of checks) {
    const execution = await checkRunner.runCommand(tree, check, repetition);
    if (!hasPassed(execution)) return execution;
  }
  return null;
}

function buildTestCommand({ project }: CheckRunner, [suite]: Check[], files: string[]): Check | null {
  const isWithinLimit = files.length > 0 && files.length <= MAX_FILE_ARGUMENTS;
  if (!suite || project.tests.run === null || !isWithinLimit || !files.every(isRunnable)) return null;
  const args = files.map((file) => quoteIfNeeded(file.startsWith('-') ? `./${file}` : file)).join(' ');
  return { ...suite, run: project.tests.run.replaceAll('{files}', () => args) };
}

function isRunnable(file: string): boolean {
  return TEST_SOURCE.test(file) && !NON_RUNNABLE_PATTERNS.some((pattern) => pattern.test(file));
}
