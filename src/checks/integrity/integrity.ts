import type { Check } from '../../domain/project.ts';
import {
  type CheckReport,
  createEnvelope,
  hasCheckPassed,
  type ValidationEnvelope,
} from '../../domain/verdict/verdict.ts';
import { type CheckExecution, type CheckRunner, getOutputExcerpt } from '../check-runner.ts';
import { inspectTestChanges, type TestChanges } from './test-changes.ts';
import { TEST_CODE, type TestEdit } from './test-edit.ts';
import { runChecksUntilFailure, findOverlayFailure, selectTestChecks } from './test-overlay.ts';

/** The results of analyzing and running a change's tests before the review. */
export interface TestProbe {
  tree: string;
  testChanges: TestChanges;
  /** The checks that pass on `tree`. Only these are rerun, because a failing check gives no comparison. */
  passedChecks: Check[];
  /** The failed run of the base's tests and check definitions on the new code, or null if there was none. */
  baseTestsFailure: CheckExecution | null;
}

type Justification = { path: string; reason: string };

const COVERAGE_THRESHOLD_FAILURE = /^(?=.*coverage).*(?:not (?:met|meet|reached)|incomplete|less than|below)/im;
const MAX_LISTED_FILES = 10;

export async function probeTests(checkRunner: CheckRunner, tree: string, reports: CheckReport[]): Promise<TestProbe> {
  const { project, mirror, baseTree } = checkRunner;
  const testChanges = await inspectTestChanges(
    await checkRunner.getChange(baseTree, tree),
    project.tests.files,
    { readBase: (path) => mirror.readFile(baseTree, path), readHead: (path) => mirror.readFile(tree, path) },
    project.checks.map(({ run }) => run),
  );
  const passedChecks = project.checks.filter(({ name }) =>
    reports.some((report) => report.name === name && hasCheckPassed(report)),
  );
  const probe = { tree, testChanges, passedChecks };
  return { ...probe, baseTestsFailure: await runBaseTests(checkRunner, probe, []) };
}

/** Returns whether the new tests fail on the base code, or null without a code change, new test or passing suite. */
export async function runNewTestsOnBase(
  checkRunner: CheckRunner,
  { tree, testChanges, passedChecks }: TestProbe,
): Promise<boolean | null> {
  const { newTests, changesCode } = testChanges;
  const suites = selectTestChecks(checkRunner, passedChecks);
  if (!changesCode || newTests.length === 0 || suites.length === 0) return null;
  const overlayTree = await checkRunner.mirror.editTree(
    checkRunner.baseTree,
    newTests.map((path) => ({ path, from: tree })),
  );
  return (
    (await findOverlayFailure(checkRunner, suites, { tree: overlayTree, sourceTree: tree, files: newTests })) !== null
  );
}

/** Evaluates the new tests on the base code and the base tests on the new code. `justified` edits do not block. */
export async function evaluateTestIntegrity(
  checkRunner: CheckRunner,
  probe: TestProbe,
  { newTestsFailOnBase, justified }: { newTestsFailOnBase: boolean | null; justified: Justification[] },
): Promise<ValidationEnvelope> {
  const { testChanges, baseTestsFailure } = probe;
  const envelope = baseTestsFailure
    ? await evaluateBaseTestsFailure(checkRunner, probe, baseTestsFailure, justified)
    : createEnvelope('integrity');
  if (newTestsFailOnBase === true) envelope.evidence.push('The new tests fail without the change.');
  if (newTestsFailOnBase === false) {
    envelope.warnings.push({ what: 'The new tests pass without the change too, so they do not show that it works.' });
  }
  if (baseTestsFailure) return envelope;
  if (testChanges.edits.length > 0 && selectChecks(checkRunner, probe).length > 0) {
    envelope.evidence.push("The base's versions of the edited tests and check definitions pass on the new code.");
  } else if (newTestsFailOnBase === null) {
    const isUnchanged = testChanges.newTests.length + testChanges.edits.length === 0;
    envelope.skipped = isUnchanged ? 'No test file was added or changed.' : 'There was nothing to compare.';
  }
  return envelope;
}

async function evaluateBaseTestsFailure(
  checkRunner: CheckRunner,
  probe: TestProbe,
  failure: CheckExecution,
  justified: Justification[],
): Promise<ValidationEnvelope> {
  const envelope = createEnvelope('integrity');
  const reasons = new Map(justified.map(({ path, reason }) => [path, reason.trim()]));
  const justifiedEdits = probe.testChanges.edits.filter(({ path }) => reasons.get(path));
  const unjustifiedEdits = probe.testChanges.edits.filter(({ path }) => !reasons.get(path));
  for (const { path, edit } of justifiedEdits) {
    const what = 'An existing test or check definition was edited, and the reviewer ties that to the request.';
    (edit === 'changed' ? envelope.warnings : envelope.notes).push({ what, why: reasons.get(path), path });
  }
  const modifyingEdits = unjustifiedEdits.filter(({ edit }) => edit === 'changed');
  const additiveEdits = unjustifiedEdits.filter(({ edit }) => edit === 'added_only');

  // Reverting only `modifyingEdits` shows whether they cause the failure, and the rerun rules out a flaky test.
  const hiddenFailure = await runBaseTests(checkRunner, probe, [...justifiedEdits, ...additiveEdits], 2);
  if (hiddenFailure) {
    envelope.blockers.push({
      what: `The change passes only because it edits ${formatPaths(modifyingEdits)}.`,
      why: 'As they were on the base, those tests or check definitions fail on the new code, and the request does not call for the edit.',
      expected: 'The existing tests and checks pass as they are.',
      output: getOutputExcerpt(hiddenFailure),
    });
  }
  if (hiddenFailure || unjustifiedEdits.length === 0 || envelope.warnings.length > 0) return envelope;

  const onlyTestsExtended = additiveEdits.length > 0 && additiveEdits.every(({ kind }) => kind === 'test');
  if (onlyTestsExtended && COVERAGE_THRESHOLD_FAILURE.test(failure.output)) {
    envelope.notes.push({
      what: `Inconclusive: without the lines added to ${formatPaths(additiveEdits)}, the coverage gate is not met.`,
    });
  } else if (await runBaseTests(checkRunner, probe, justifiedEdits, 2)) {
    envelope.manual.push({
      what: `Without the lines added to ${formatPaths(additiveEdits)}, the checks fail on the new code.`,
      proof: 'Confirm that those lines do not switch off or sidestep an existing test.',
      output: getOutputExcerpt(failure),
    });
  } else if (justifiedEdits.length === 0) {
    const what = `The base's ${formatPaths(unjustifiedEdits)} failed once on the new code, then passed.`;
    envelope.warnings.push({ what, output: getOutputExcerpt(failure) });
  }
  return envelope;
}

function formatPaths(files: TestEdit[]): string {
  const names = files.slice(0, MAX_LISTED_FILES).map(({ path }) => `\`${path}\``);
  const omittedCount = files.length - names.length;
  return names.join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '');
}

type ProbeInput = Omit<TestProbe, 'baseTestsFailure'>;

function modifiesDefinitions({ testChanges }: ProbeInput): boolean {
  return testChanges.edits.some(({ kind }) => kind === 'definition');
}

function selectChecks(checkRunner: CheckRunner, probe: ProbeInput): Check[] {
  return modifiesDefinitions(probe) ? probe.passedChecks : selectTestChecks(checkRunner, probe.passedChecks);
}

/** Runs the checks on the new code with all test edits reverted except `excluded`. Returns the failure, if any. */
async function runBaseTests(
  checkRunner: CheckRunner,
  probe: ProbeInput,
  excluded: TestEdit[],
  repetition = 1,
): Promise<CheckExecution | null> {
  const { baseTree, mirror } = checkRunner;
  const excludedSet = new Set(excluded);
  const revertedEdits = probe.testChanges.edits.filter((file) => !excludedSet.has(file));
  const restoreOperations = revertedEdits.flatMap((file) => file.restores);
  if (restoreOperations.length === 0) return null;
  const tree = await mirror.editTree(
    probe.tree,
    restoreOperations.map((operation) => {
      const { path } = operation;
      if (operation.to === 'text') return { path, text: operation.text };
      return operation.to === 'base' ? { path, from: baseTree } : { path, remove: true };
    }),
  );
  const checks = selectChecks(checkRunner, probe);
  if (modifiesDefinitions(probe)) return runChecksUntilFailure(checkRunner, tree, checks, repetition);
  const needsFullSuite =
    probe.testChanges.suppressesOtherTests ||
    revertedEdits.some(({ path, edit }) => edit === 'changed' && !TEST_CODE.test(path));
  const files = needsFullSuite ? null : restoreOperations.filter(({ to }) => to === 'base').map(({ path }) => path);
  return findOverlayFailure(checkRunner, checks, { tree, sourceTree: baseTree, files }, repetition);
}
