import type { CheckName } from '../ecosystem.ts';
import { hasSideEffects } from '../side-effects.ts';
import { expandScript, type Scripts } from './scripts.ts';

/** Script names for each check, in order of preference. */
const SCRIPT_CANDIDATES: Record<CheckName, string[]> = {
  format: [
    'format:check',
    'format-check',
    'check:format',
    'check-format',
    'fmt:check',
    'prettier:check',
    'format',
    'fmt',
    'prettier',
  ],
  lint: ['lint', 'lint:check', 'lint:ci', 'check:lint', 'eslint'],
  typecheck: ['typecheck', 'type-check', 'check-types', 'check:types', 'types:check', 'test:types', 'tsc'],
  build: ['build'],
  test: ['test', 'test:ci', 'test:run', 'test:unit', 'unit'],
  coverage: ['coverage', 'test:coverage', 'test:cov'],
};

const READ_ONLY_FORMATTER = /(?:\s|--)check\b|\s(?:-c|-l|--list-different)(?:\s|$)|\bbiome (?:format|ci)\b/;
const NO_OP = /^(?:echo\b|exit \d+$|true$|:$)/;
const STATIC_ANALYSIS =
  /^(?:xo|eslint|oxlint|standard|semistandard|snazzy|prettier|biome|tsd|tstyche|tsc\b.*--noEmit)(?:\s|$)/;

/** Maps a runner invocation to a command for selected files. Coverage is off: a partial run misses thresholds. */
const TEST_RUNNERS: Array<[RegExp, string]> = [
  [/^(?:c8 )?node --test$/, 'node --test {files}'],
  [/^(?:c8 |nyc )?mocha$/, 'mocha {files}'],
  [/^tap$/, 'tap --no-coverage --no-check-coverage {files}'],
  [/^ava(?: --verbose)?$/, 'ava {files}'],
  [/^jest(?: --(?:ci|coverage|verbose|silent))*$/, 'jest --coverage=false --runTestsByPath {files}'],
  [/^vitest(?: run)?(?: --(?:run|coverage|silent))*$/, 'vitest run --coverage.enabled=false {files}'],
];

/** Selects a script for each check, and omits a check whose commands another selected script already runs. */
export function selectScripts(scripts: Scripts): Map<CheckName, string> {
  const selected = new Map<CheckName, string>();
  const coveredSteps = new Set<string>();
  const selectScript = (check: CheckName): void => {
    const name = SCRIPT_CANDIDATES[check].find((candidate) => isUsableAsCheck(check, candidate, scripts));
    if (name === undefined) return;
    const steps = expandScript(name, scripts);
    if (steps.every((step) => coveredSteps.has(step))) return;
    selected.set(check, name);
    for (const step of steps) coveredSteps.add(step);
  };

  selectScript('test');
  // Next to a test script, a coverage script would run the suite a second time.
  if (!selected.has('test')) selectScript('coverage');
  const hasSuite = selected.size > 0;
  selectScript('lint');
  selectScript('typecheck');
  selectScript('format');
  if (!hasSuite && !selected.has('typecheck')) selectScript('build');
  return selected;
}

/** Returns the command for selected test files if `script` runs only one known runner and static analysis. */
export function findRunnerCommand(script: string, scripts: Scripts): string | null {
  const [step, ...otherSteps] = expandScript(script, scripts).filter((command) => !STATIC_ANALYSIS.test(command));
  if (step === undefined || otherSteps.length > 0) return null;
  return TEST_RUNNERS.find(([pattern]) => pattern.test(step))?.[1] ?? null;
}

function isUsableAsCheck(check: CheckName, name: string, scripts: Scripts): boolean {
  if (!scripts.has(name)) return false;
  const steps = expandScript(name, scripts).filter((step) => !NO_OP.test(step));
  if (steps.length === 0 || steps.some(hasSideEffects)) return false;
  // Many formatters rewrite files by default, so require a check-only name or flag.
  return check !== 'format' || name.includes('check') || steps.every((step) => READ_ONLY_FORMATTER.test(step));
}
