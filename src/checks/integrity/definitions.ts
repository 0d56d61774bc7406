import { posix } from 'node:path';
import type { TreeReader } from '../../ecosystems/ecosystem.ts';
import { ECOSYSTEMS } from '../../ecosystems/registry.ts';
import { splitCommands } from '../../text/shell.ts';
import { narrowsChecks, suppressesTests } from './suppression.ts';

const INTERPRETER = /^(?:node|tsx|ts-node|zx|bash|sh|python[\d.]*|ruby|perl|source|\.)$/;
const WRAPPER = /^(?:\w+=.*|env|cross-env|npx|exec|time|c8|nyc|-.*)$/;
const CONFIG_OPTION = /\s(?:--config|--rcfile|--project|-c|-p)[= ]([\w./-]+\.\w+)/g;
const PRELOAD_OPTION = /\s(?:--require|-r|--import|--loader)[= ]\S+/g;
const SOURCE_DIRECTORY = /^(?:src|lib|app|cmd|pkg|internal|dist)\//;

/** Whether the entire file at `path` controls a test runner, linter, type checker or coverage tool. */
export function isDefinitionFile(path: string): boolean {
  return isToolConfig(path) || ECOSYSTEMS.some((ecosystem) => ecosystem.isCheckScript?.(path));
}

/** Whether `addedLines` in the check definition at `path` evidently reduce what the checks verify. */
export function weakensChecks(path: string, addedLines: string[]): boolean {
  // Every line of an ignore file excludes something.
  if (path.endsWith('ignore')) return true;
  return suppressesTests(addedLines) || (isToolConfig(path) && addedLines.some(narrowsChecks));
}

/**
 * Finds the repository files that `checkCommands` execute or pass as configuration. Product source is excluded
 * even if a check executes it, because restoring its base version would revert the change itself.
 */
export async function findCheckScripts(checkCommands: string[], readFile: TreeReader['read']): Promise<Set<string>> {
  let commands = checkCommands.flatMap(splitCommands);
  const entryPoints = new Set<string>();
  for (const ecosystem of ECOSYSTEMS) {
    const expansion = await ecosystem.expandCheckCommands?.(commands, readFile);
    commands = expansion?.commands ?? commands;
    for (const path of expansion?.entryPoints ?? []) entryPoints.add(posix.normalize(path));
  }
  const paths = commands.flatMap(listReferencedFiles).map((path) => posix.normalize(path));
  return new Set(paths.filter((path) => !SOURCE_DIRECTORY.test(path) && !entryPoints.has(path)));
}

function isToolConfig(path: string): boolean {
  return ECOSYSTEMS.some((ecosystem) => ecosystem.isToolConfig?.(path));
}

function listReferencedFiles(step: string): string[] {
  const unquotedStep = step.replaceAll(/["']/g, '');
  const configPaths = [...unquotedStep.matchAll(CONFIG_OPTION)].map(([, path = '']) => path);
  const words = unquotedStep.replaceAll(PRELOAD_OPTION, '').split(/\s+/);
  const [program = '', script] = words.filter((word) => !WRAPPER.test(word));
  if (!INTERPRETER.test(program)) return program.includes('/') ? [program, ...configPaths] : configPaths;
  // `node script` also resolves `script.js`.
  return script === undefined ? configPaths : [script, `${script}.js`, ...configPaths];
}
