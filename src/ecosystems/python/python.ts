import { CACHE_DIRECTORY } from '../../domain/sandbox-paths.ts';
import { createNameMatcher, type Ecosystem, type EcosystemProject, type RepositoryRoot } from '../ecosystem.ts';
import { hasEntries, parseToml, serializeToml } from '../manifest-table.ts';
import { detectPythonChecks } from './checks.ts';
import { declaresDependencies, readPythonLayout } from './layout.ts';
import { selectPythonManager, VENV, VENV_PATH_PREFIX } from './package-manager.ts';

// pip treats a name with an archive extension as a file path.
const PACKAGE_PATTERN =
  /^(?!.*\.(?:whl|zip|tgz|tar(?:\.\w+)?)$)[a-z\d][\w.-]*(?:\[[\w,.-]+\])?(?: ?[<>=!~][\w<>=!~.*+, ]+)?$/i;
const REQUIREMENTS_PATH =
  /(?:^|\/)(?:(?:[\w.-]*[-_])?(?:requirements|constraints)[\w.-]*|requirements\/[^/]+)\.(?:txt|in)$/;
const hasManifestName = createNameMatcher(
  /^(?:pyproject\.toml|setup\.(?:py|cfg)|(?:uv|poetry)\.lock|Pipfile(?:\.lock)?)$/,
);

export const python: Ecosystem = {
  displayName: 'Python',
  detect: detectPython,
  uninstallCommand: `rm -rf ${VENV}`,
  isManifest: (path) => hasManifestName(path) || REQUIREMENTS_PATH.test(path),
  installArtifactPattern: /^(?:venv|__pycache__|.+\.egg-info)$/,
  testFileGlobs: ['**/{test_*,*_test,tests}.py', 'test.py'],
  isToolConfig: createNameMatcher(
    /^\.(?:coverage|pylint)rc(?:\..+)?$|^pyrightconfig\.jsonc?$/,
    /^\.?(?:pytest|tox|mypy)\.ini$|^\.?(?:pytest|ruff)\.toml$/,
    /^(?:setup\.cfg|\.flake8|pylintrc|noxfile\.py|sitecustomize\.py)$/,
  ),
  isCheckScript: createNameMatcher('conftest.py'),
  manifestSettings: {
    fileName: 'pyproject.toml',
    keys: 'pytest coverage ruff black isort flake8 pylint mypy pyright ty tox poe pdm.scripts'
      .split(' ')
      .map((tool) => `tool.${tool}`),
    parse: parseToml,
    serialize: serializeToml,
  },
  missingProgramPatterns: [/^\S*python[\d.]*: No module named ([\w.]+)$/],
  missingProgramMessages: { 'ensurepip is not': 'python3-venv' },
  sandbox: {
    programs: ['python3'],
    versionPaths: ['version', 'versions'],
    env: {
      PIP_CACHE_DIR: `${CACHE_DIRECTORY}/pip`,
      PIP_DISABLE_PIP_VERSION_CHECK: '1',
      UV_CACHE_DIR: `${CACHE_DIRECTORY}/uv`,
      UV_LINK_MODE: 'copy',
    },
    homeBinDirectories: ['.local/bin'],
    toolchainMarkers: { PYENV_ROOT: 'libexec/pyenv' },
    versionDirectories: ['versions'],
    credentialFiles: ['etc/pip.conf', 'pip.conf', '.pypirc'],
    etcEntryPattern: /^python3/,
    registryHosts: ['pypi.org', 'files.pythonhosted.org'],
    caBundleVariables: ['REQUESTS_CA_BUNDLE', 'PIP_CERT'],
  },
};

async function detectPython(root: RepositoryRoot): Promise<EcosystemProject | null> {
  const layout = await readPythonLayout(root);
  if (layout === null) return null;
  const { commands, tools } = detectPythonChecks(layout);
  const { setup, planInstall } = selectPythonManager(layout, tools);
  // The virtual environment is on PATH even if `setup` is null, because the builder can install packages later.
  const prefix =
    !declaresDependencies(layout) && root.names.has('src') ? `${VENV_PATH_PREFIX} PYTHONPATH=src` : VENV_PATH_PREFIX;
  return {
    setup,
    installer: { packagePattern: PACKAGE_PATTERN, planInstall },
    // Next to another language, Python without checks usually only builds docs or runs utility scripts.
    isIncidental: !hasEntries(commands),
    // Bytecode files would become part of the change unless .gitignore lists them.
    env: { PYTHONDONTWRITEBYTECODE: '1' },
    checks: Object.fromEntries(Object.entries(commands).map(([name, run]) => [name, `${prefix} ${run}`])),
  };
}
