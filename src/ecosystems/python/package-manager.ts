import { quoteIfNeeded } from '../../text/shell.ts';
import { chainCommands, createInstallPlan, createRefusal, type PackageInstaller } from '../ecosystem.ts';
import { getTable } from '../manifest-table.ts';
import { declaresDependencies, type PythonLayout } from './layout.ts';

type PythonPackageManager = Pick<PackageInstaller, 'planInstall'> & { setup: string | null };

// Outside the checkout, so that linters and test runners do not scan it.
export const VENV = '~/.venv';
const TOOLS_VENV = '~/.python-tools';
export const VENV_PATH_PREFIX = `PATH=${VENV}/bin:$PATH`;
// `--clear` removes dependencies that the manifest no longer declares.
const CREATE_VENV = `python3 -m venv --clear ${VENV}`;
const PIP_INSTALL_COMMAND = `${VENV}/bin/python -m pip install --disable-pip-version-check`;

export function selectPythonManager(layout: PythonLayout, tools: string[]): PythonPackageManager {
  const manager = createManager(layout, tools);
  if (declaresDependencies(layout) || layout.pyproject === null) return manager;
  if (tools.length === 0) return { ...manager, setup: null };
  return { ...manager, setup: `{ python3 -c 'import ${tools.join(', ')}' 2>/dev/null || { ${manager.setup}; }; }` };
}

function createManager(layout: PythonLayout, tools: string[]): PythonPackageManager {
  if (layout.names.has('uv.lock')) return createUv(layout, tools);
  if (layout.names.has('poetry.lock') || 'poetry' in getTable(layout.pyproject, 'tool'))
    return createPoetry(layout, tools);
  return createPip(layout, tools);
}

function createUv(layout: PythonLayout, tools: string[]): PythonPackageManager {
  const program = `UV_PROJECT_ENVIRONMENT=${VENV} ${TOOLS_VENV}/bin/uv`;
  const dependencyFlags = [
    ...layout.checkExtras.map((name) => ` --extra ${name}`),
    ...layout.checkGroups.map((name) => ` --group ${name}`),
  ].join('');
  const buildCommand = (addCommand: string | false, syncCommand: string): string =>
    chainCommands(
      buildToolInstallCommand('uv'),
      addCommand,
      `${program} ${syncCommand}${dependencyFlags}`,
      tools.length > 0 && `${program} pip install --python ${VENV} ${tools.join(' ')}`,
    );
  return {
    setup: buildCommand(false, 'sync --frozen'),
    planInstall(packages, isDev) {
      const addCommand =
        packages.length > 0 && `${program} add --no-sync${isDev ? ' --dev' : ''} ${packages.join(' ')}`;
      return createInstallPlan(buildCommand(addCommand, 'sync'));
    },
  };
}

function createPoetry(layout: PythonLayout, tools: string[]): PythonPackageManager {
  const program = `VIRTUAL_ENV=${VENV} ${VENV_PATH_PREFIX} ${TOOLS_VENV}/bin/poetry --no-interaction`;
  const dependencyFlags = layout.checkExtras.map((name) => ` --extras ${name}`);
  const buildCommand = (updateCommand: string | null): string =>
    chainCommands(
      buildToolInstallCommand('poetry'),
      CREATE_VENV,
      updateCommand,
      `${program} install${dependencyFlags.join('')}`,
      !layout.names.has('poetry.lock') && 'rm -f poetry.lock',
      tools.length > 0 && `${PIP_INSTALL_COMMAND} ${tools.join(' ')}`,
    );
  return {
    setup: buildCommand(null),
    planInstall(packages, isDev) {
      const addCommand = `add --lock${isDev ? ' --group dev' : ''} ${packages.join(' ')}`;
      return createInstallPlan(buildCommand(`${program} ${packages.length > 0 ? addCommand : 'lock'}`));
    },
  };
}

function createPip(layout: PythonLayout, tools: string[]): PythonPackageManager {
  const { pyproject, names, requirements, checkExtras, checkGroups } = layout;
  const isPackage =
    pyproject === null || 'project' in pyproject || 'build-system' in pyproject || names.has('setup.py');
  const project = checkExtras.length > 0 ? `.[${checkExtras.join(',')}]` : '.';
  const targets = [
    ...requirements.map(({ path }) => `-r ${path}`),
    ...(isPackage ? [`-e ${quoteIfNeeded(project)}`] : []),
    ...checkGroups.map((name) => `--group ${name}`),
    ...tools,
  ];
  const setup = chainCommands(
    CREATE_VENV,
    checkGroups.length > 0 && `${PIP_INSTALL_COMMAND} 'pip>=25.1'`,
    targets.length > 0 && `${PIP_INSTALL_COMMAND} ${targets.join(' ')}`,
  );
  return {
    setup,
    planInstall(packages) {
      if (packages.length === 0) return createInstallPlan(setup);
      const manifest = requirements[0]?.path ?? "the project's dependencies";
      return createRefusal(
        `pip does not record what it installs. Add the packages to ${manifest}, then install with no packages.`,
      );
    },
  };
}

function buildToolInstallCommand(name: string): string {
  return `python3 -m venv ${TOOLS_VENV} && ${TOOLS_VENV}/bin/python -m pip install --disable-pip-version-check ${name}`;
}
