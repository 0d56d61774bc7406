import type { CheckCommands } from '../ecosystem.ts';
import { getTable } from '../manifest-table.ts';
import { declaresDependencies, type PythonLayout } from './layout.ts';

export interface PythonChecks {
  commands: CheckCommands;
  /** Packages that `commands` need. A project can configure a tool without declaring it as a dependency. */
  tools: string[];
}

export function detectPythonChecks(layout: PythonLayout): PythonChecks {
  const toolTable = getTable(layout.pyproject, 'tool');
  const isConfigured = (name: string, ...files: string[]): boolean =>
    name in toolTable ||
    new RegExp(`^\\[(?:tool:)?${name}\\]`, 'm').test(layout.ini) ||
    files.some((file) => layout.names.has(file));

  const commands: CheckCommands = {};
  const tools = new Set<string>();
  const addCheck = (check: keyof CheckCommands, name: string, options = ''): void => {
    commands[check] = `python3 -m ${name} ${options}`.trim();
    tools.add(name);
  };

  // A project without dependencies must work offline, so no linter is installed for it.
  if (declaresDependencies(layout)) {
    if (isConfigured('black')) addCheck('format', 'black', '--check .');
    else if ('format' in getTable(toolTable, 'ruff')) addCheck('format', 'ruff', 'format --check .');

    if (isConfigured('ruff', 'ruff.toml', '.ruff.toml')) addCheck('lint', 'ruff', 'check --no-fix .');
    else if (isConfigured('flake8', '.flake8')) addCheck('lint', 'flake8');

    if (isConfigured('mypy', 'mypy.ini', '.mypy.ini')) addCheck('typecheck', 'mypy', getMypyTarget(layout));
  }

  if (isConfigured('pytest', 'pytest.ini', '.pytest.ini', 'conftest.py') || usesPytest(layout))
    addCheck('test', 'pytest');
  else if (layout.tests !== null) commands.test = buildUnittestCommand(layout.tests);

  return { commands, tools: [...tools] };
}

/** unittest discovers no pytest-style tests, and before Python 3.12 it exits with 0 when it finds none. */
function usesPytest({ tests, pyproject, requirements, setupScript, ini }: PythonLayout): boolean {
  const declarations = [...requirements.map(({ text }) => text), setupScript, ini, ...listKeysAndValues(pyproject)];
  if (declarations.some((text) => /(?:^|["'\s])pytest(?![\w-])/m.test(text))) return true;
  if (tests === null) return false;
  return (
    tests.names.includes('conftest.py') ||
    /^(?:import pytest|from pytest|(?:async )?def test|class Test\w*(?:\(\))?:)/m.test(tests.sample)
  );
}

function listKeysAndValues(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [key, ...listKeysAndValues(child)]);
}

function getMypyTarget({ pyproject, names }: PythonLayout): string {
  const settings = getTable(pyproject, 'tool', 'mypy');
  if (['files', 'packages', 'modules'].some((key) => key in settings)) return '';
  return names.has('src') ? 'src' : '.';
}

function buildUnittestCommand({ directory, names }: NonNullable<PythonLayout['tests']>): string {
  const startOption = directory === '.' ? '' : ` -s ${directory}${names.includes('__init__.py') ? ' -t .' : ''}`;
  const patternOption = names.some((name) => name.endsWith('_test.py')) ? " -p '*test*.py'" : '';
  return `python3 -m unittest discover${startOption}${patternOption}`;
}
