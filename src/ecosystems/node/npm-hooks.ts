import { isDeepStrictEqual } from 'node:util';
import { expandScript, type Scripts } from './scripts.ts';

const LINT_INVOCATION = /^npm run (?:-s |--silent )?lint(?: -s| --silent)?$/;
// This command needs the repository's remote and branches, which a workspace does not have.
const REMOTE_DEPENDENT_COMMAND = /^template-oss-check$/;

const REDUNDANT_HOOKS = new Map([
  ['pretest', LINT_INVOCATION],
  ['posttest', LINT_INVOCATION],
  ['postlint', REMOTE_DEPENDENT_COMMAND],
]);

/**
 * Returns `scripts` without redundant hooks, and the scripts that need `--ignore-scripts` to skip them. Lint is a
 * separate check: as a hook of `test`, a lint error would fail the test check and hide the test results.
 */
export function removeRedundantHooks(scripts: Scripts): { scripts: Scripts; ignoreScriptsFor: Set<string> } {
  const isHook = (name: string): boolean =>
    /^(?:pre|post)/.test(name) && scripts.has(name.replace(/^(?:pre|post)/, ''));
  const required = new Map([...scripts].filter(([name, text]) => !REDUNDANT_HOOKS.get(name)?.test(text.trim())));
  const withoutHooks = new Map([...scripts].filter(([name]) => !isHook(name)));
  const hasSameCommands = (name: string, a: Scripts, b: Scripts): boolean =>
    isDeepStrictEqual(expandScript(name, a), expandScript(name, b));

  const affectedNames = ['test', 'lint'].filter((name) => !hasSameCommands(name, scripts, required));
  // `--ignore-scripts` skips every hook, so use it only if the affected scripts have no required hook.
  return affectedNames.every((name) => hasSameCommands(name, required, withoutHooks))
    ? { scripts: required, ignoreScriptsFor: new Set(affectedNames) }
    : { scripts, ignoreScriptsFor: new Set() };
}
