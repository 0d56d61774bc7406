import { posix } from 'node:path';
import { readRootFile, type RepositoryRoot } from '../ecosystem.ts';
import { getStrings, getTable, hasEntries, type ManifestTable, parseToml } from '../manifest-table.ts';

/** The contents of a Python project's files, read once to detect both setup and checks. */
export interface PythonLayout {
  names: ReadonlySet<string>;
  /** Empty if pyproject.toml is missing, null if it is invalid. */
  pyproject: ManifestTable | null;

  /** The extras and dependency groups that checks need, such as `test`, without those that enable product features. */
  checkExtras: string[];
  checkGroups: string[];
  /** The concatenated text of setup.cfg and tox.ini. */
  ini: string;
  setupScript: string;
  /** The non-empty requirements files, with requirements.txt first. */
  requirements: Array<{ path: string; text: string }>;
  tests: { directory: string; names: string[]; sample: string } | null;
}

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', 'pytest.ini'];
const REQUIREMENTS_FILE = /^(?:requirements[-_](?:dev|tests?|lint)|(?:dev|tests?)[-_]requirements)\.txt$/;
const NESTED_REQUIREMENTS_FILE = /^(?:base|dev|tests?|testing)\.txt$/;
const TEST_FILE = /^test.*\.py$|_test\.py$/;
const TEST_SAMPLE_SIZE = 3;
const CHECK_GROUP_NAME = /^(?:dev|develop|tests?|testing|lint|typing)$/;

export async function readPythonLayout(root: RepositoryRoot): Promise<PythonLayout | null> {
  const tests = await findTests(root);
  if (tests === null && !MANIFESTS.some((name) => root.names.has(name))) return null;
  const [pyprojectText, setupCfg, tox, setupScript, requirements] = await Promise.all([
    readRootFile(root, 'pyproject.toml'),
    readRootFile(root, 'setup.cfg'),
    readRootFile(root, 'tox.ini'),
    readRootFile(root, 'setup.py'),
    readRequirements(root),
  ]);
  const pyproject = parseToml(pyprojectText ?? '');
  const listCheckNames = (...keys: string[]): string[] =>
    Object.keys(getTable(pyproject, ...keys)).filter((name) => CHECK_GROUP_NAME.test(name));
  return {
    names: root.names,
    pyproject,
    checkExtras: listCheckNames('project', 'optional-dependencies'),
    checkGroups: listCheckNames('dependency-groups'),
    ini: [setupCfg, tox].join('\n'),
    setupScript: setupScript ?? '',
    requirements,
    tests,
  };
}

async function readRequirements(root: RepositoryRoot): Promise<PythonLayout['requirements']> {
  const nested = (await listDirectory(root, 'requirements')).filter((name) => NESTED_REQUIREMENTS_FILE.test(name));
  const paths = [
    ...(root.names.has('requirements.txt') ? ['requirements.txt'] : []),
    ...[...root.names].filter((name) => REQUIREMENTS_FILE.test(name)),
    ...nested.map((name) => `requirements/${name}`),
  ];
  const files = await Promise.all(paths.map(async (path) => ({ path, text: (await root.files.read(path)) ?? '' })));
  return files.filter(({ text }) => /^\s*[^#\s]/m.test(text));
}

async function findTests(root: RepositoryRoot): Promise<PythonLayout['tests']> {
  const directories = await Promise.all(
    ['tests', 'test'].map(async (directory) => ({ directory, names: await listDirectory(root, directory) })),
  );
  const testDirectory = [...directories, { directory: '.', names: [...root.names] }].find(({ names }) =>
    names.some((name) => TEST_FILE.test(name)),
  );
  if (testDirectory === undefined) {
    const nested = directories.find(({ names }) => names.includes('__init__.py') || names.includes('conftest.py'));
    return nested === undefined ? null : { ...nested, sample: '' };
  }
  const sampleNames = testDirectory.names.filter((name) => TEST_FILE.test(name)).slice(0, TEST_SAMPLE_SIZE);
  const texts = await Promise.all(
    sampleNames.map((name) => root.files.read(posix.join(testDirectory.directory, name))),
  );
  return { ...testDirectory, sample: texts.join('\n') };
}

async function listDirectory(root: RepositoryRoot, directory: string): Promise<string[]> {
  return root.names.has(directory) ? root.files.list(directory) : [];
}

export function declaresDependencies(layout: PythonLayout): boolean {
  const { pyproject, checkExtras, checkGroups, requirements, setupScript, ini } = layout;
  const projectSettings = getTable(pyproject, 'project');
  const poetrySettings = getTable(pyproject, 'tool', 'poetry');
  return (
    requirements.length > 0 ||
    hasEntries(projectSettings.dependencies) ||
    getStrings(projectSettings.dynamic).includes('dependencies') ||
    checkExtras.length + checkGroups.length > 0 ||
    hasEntries(getTable(pyproject, 'tool', 'uv')['dev-dependencies']) ||
    Object.keys(getTable(poetrySettings, 'dependencies')).some((name) => name !== 'python') ||
    hasEntries(poetrySettings.group ?? poetrySettings['dev-dependencies']) ||
    /\b(?:install_requires|ext_modules)\b(?!\s*=\s*\[\s*\])/.test(setupScript + ini)
  );
}
