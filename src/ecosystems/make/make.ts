import {
  CHECK_NAMES,
  type CheckCommands,
  type CheckName,
  createNameMatcher,
  type Ecosystem,
  type EcosystemProject,
  type RepositoryRoot,
} from '../ecosystem.ts';
import { hasSideEffects } from '../side-effects.ts';

type MakeRules = Map<string, { prerequisites: string[]; recipe: string[] }>;

/** In make's search order. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

const TARGET_CANDIDATES: Record<CheckName, string[]> = {
  format: ['format-check', 'check-format', 'fmt-check', 'check-fmt'],
  lint: ['lint'],
  typecheck: ['typecheck', 'type-check'],
  build: ['build', 'all'],
  test: ['test', 'tests', 'check'],
  coverage: ['coverage'],
};

export const make: Ecosystem = {
  displayName: 'Make',
  detect: detectMake,
  isFallback: true,
  isCheckScript: createNameMatcher(...MAKEFILES, /\.mk$/),
  missingProgramPatterns: [
    /^(?:\S*\/)?make(?:\[\d+\])?: ['‘]?([\w.+-]+)['’]?: (?:No such file or directory|Command not found)$/,
  ],
  sandbox: { programs: ['make'] },
};

async function detectMake(root: RepositoryRoot): Promise<EcosystemProject | null> {
  const makefile = MAKEFILES.find((name) => root.names.has(name));
  if (makefile === undefined) return null;
  const rules = parseRules((await root.files.read(makefile)) ?? '');
  const findTarget = (check: CheckName): string | undefined =>
    TARGET_CANDIDATES[check].find(
      (target) =>
        rules.has(target) &&
        ![...listReachableTargets(target, rules)].some((name) => rules.get(name)?.recipe.some(hasSideEffects)),
    );

  const suiteTarget = findTarget('test') ?? findTarget('coverage');
  const suiteTargets = suiteTarget === undefined ? new Set() : listReachableTargets(suiteTarget, rules);
  const checks: CheckCommands = {};
  for (const check of CHECK_NAMES) {
    const target = findTarget(check);
    if (target === undefined) continue;
    const isRedundant =
      check === 'coverage' || check === 'build' ? suiteTarget !== undefined : suiteTargets.has(target);
    if (target === suiteTarget || !isRedundant) checks[check] = `make ${target}`;
  }
  return { setup: null, checks };
}

function parseRules(makefile: string): MakeRules {
  const rules: MakeRules = new Map();
  let recipe: string[] = [];
  for (const line of makefile
    .replace(/^\uFEFF/, '')
    .replaceAll(/\\\r?\n/g, ' ')
    .split(/\r?\n/)) {
    if (line.startsWith('\t')) recipe.push(line);
    const [, targets, prerequisites = '', inlineRecipe] =
      /^(\w[\w ./-]*)::?(?![:=])([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (targets === undefined || prerequisites.includes('=')) continue;
    recipe = inlineRecipe === undefined ? [] : [inlineRecipe];
    for (const target of targets.trim().split(/ +/)) {
      rules.set(target, { prerequisites: prerequisites.trim().split(/\s+/), recipe });
    }
  }
  return rules;
}

/** Returns `target` and its transitive prerequisites. */
function listReachableTargets(target: string, rules: MakeRules): Set<string> {
  const reachableTargets = new Set([target]);
  for (const name of reachableTargets) {
    for (const prerequisite of rules.get(name)?.prerequisites ?? []) reachableTargets.add(prerequisite);
  }
  return reachableTargets;
}
