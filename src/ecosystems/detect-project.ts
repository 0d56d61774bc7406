import { type Check, DEFAULT_CHECK_TIMEOUT_MINUTES, type Project } from '../domain/project.ts';
import { chainCommands, CHECK_NAMES, type CheckCommands, type TreeReader } from './ecosystem.ts';
import { detectEcosystems, ECOSYSTEMS, openRoot } from './registry.ts';

const TEST_FILE_GLOBS = [
  '**/{test,tests,__tests__,__mocks__,__fixtures__,__snapshots__,tap-snapshots,testdata,test-d}/**',
  'spec/**',
  ...ECOSYSTEMS.flatMap(({ testFileGlobs }) => testFileGlobs ?? []),
];
const DOCS_GLOBS = ['**/*.{md,mdx,rst,adoc}', '{doc,docs}/**', '{README,CHANGELOG,CHANGES}{,.txt}'];

/** Detects a repository's setup command and checks from the manifests at its root. */
export async function detectProject(reader: TreeReader): Promise<Project> {
  const root = await openRoot(reader);
  const ecosystems = await detectEcosystems(root);
  const commands = ecosystems.map(({ checks }) => checks);
  const [testEcosystem, ...otherTestEcosystems] = ecosystems.filter(({ checks }) => checks.test ?? checks.coverage);
  if (testEcosystem === undefined) {
    for (const { checks } of await detectEcosystems(root, true)) {
      const missingChecks = Object.entries(checks).filter(([name]) => !commands.some((entry) => name in entry));
      commands.push(Object.fromEntries(missingChecks));
    }
  }

  return {
    setup: chainCommands(...ecosystems.map(({ setup }) => setup)) || null,
    env: Object.fromEntries(ecosystems.flatMap(({ env }) => Object.entries(env ?? {}))),
    checks: combineChecks(commands),
    tests: {
      files: [...TEST_FILE_GLOBS],
      run: otherTestEcosystems.length > 0 ? null : (testEcosystem?.testFilesCommand ?? null),
    },
    docs: [...DOCS_GLOBS],
  };
}

/** Detects the setup command for a tree whose manifests changed after its base was prepared with `baseSetup`. */
export async function detectUpdatedSetup(reader: TreeReader, baseSetup: string | null): Promise<string | null> {
  const { setup } = await detectProject(reader);
  if (setup !== null || baseSetup === null) return setup;
  // The last dependency was removed. Running any setup cleans the checkout, but not the home directory.
  return chainCommands(...ECOSYSTEMS.map(({ uninstallCommand }) => uninstallCommand));
}

/** Chains commands that share a name, so that `test` runs every suite of a multi-language repository. */
function combineChecks(commands: CheckCommands[]): Check[] {
  return CHECK_NAMES.map((name) => ({
    name,
    run: chainCommands(...commands.map((entry) => entry[name])),
    required: true,
    timeoutMinutes: DEFAULT_CHECK_TIMEOUT_MINUTES,
    paths: null,
  })).filter(({ run }) => run !== '');
}
