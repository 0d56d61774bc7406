import { detectProject } from '../../src/ecosystems/detect-project.ts';
import { createGlobMatcher } from '../../src/text/globs.ts';
import { createMemoryTree, type Tree } from './memory-tree.ts';

const stripPathPrefix = (command) => command?.replaceAll(/PATH=\S+:\$PATH /g, '') ?? null;

async function detectTree(tree: Tree) {
  const project = await detectProject(createMemoryTree(tree));
  const checks = Object.fromEntries(project.checks.map(({ name, run }) => [name, stripPathPrefix(run)]));
  return { setup: stripPathPrefix(project.setup), checks, runTests: stripPathPrefix(project.tests.run) };
}

const detectScripts = (scripts) => detectTree({ 'package.json': { scripts } });
const devDependencies = { jest: '^30' };

describe('package.json scripts', () => {
  test.each([
    [
      'detects each kind of check',
      { test: 'jest', lint: 'eslint .', typecheck: 'tsc --noEmit', 'format:check': 'prettier --check .', build: 'tsc' },
      { format: 'npm run format:check', lint: 'npm run lint', typecheck: 'npm run typecheck', test: 'npm test' },
    ],
    ["ignores npm's placeholder test script", { test: 'echo "Error: no test specified" && exit 1' }, {}],
    ['ignores a no-op test script', { test: 'exit 0' }, {}],
    ['ignores a formatter with --write', { format: 'prettier --write .' }, {}],
    ['ignores a formatter that writes by default', { fmt: 'dprint fmt' }, {}],
    ['detects a read-only formatter', { format: 'prettier -c .' }, { format: 'npm run format' }],
    [
      'skips a lint script with --fix',
      { lint: 'eslint --fix .', 'lint:check': 'eslint .' },
      { lint: 'npm run lint:check' },
    ],
    ['ignores a script that passes --fix to another script', { lint: 'npm run base -- --fix', base: 'eslint .' }, {}],
    [
      'ignores a script whose second call passes --fix',
      { lint: 'npm run base && npm run base -- --fix', base: 'eslint' },
      {},
    ],
    ['skips a test script in watch mode', { test: 'jest --watch', 'test:ci': 'jest' }, { test: 'npm run test:ci' }],
    ['detects a test script that disables watch mode', { test: 'jest --watchAll=false' }, { test: 'npm test' }],
    ['ignores a script whose hook publishes', { build: 'tsc', postbuild: 'npm publish' }, {}],
    [
      'skips a test hook that only runs lint',
      { test: 'tap', posttest: 'npm run lint', lint: 'eslint .' },
      { lint: 'npm run lint', test: 'npm test --ignore-scripts' },
    ],
    [
      'keeps the test hooks when one of them builds',
      { pretest: 'tsc', test: 'tap', posttest: 'npm run lint', lint: 'eslint .' },
      { test: 'npm test' },
    ],
    [
      'skips a hook that needs the git remote',
      { lint: 'eslint .', postlint: 'template-oss-check' },
      { lint: 'npm run lint --ignore-scripts' },
    ],
    ['omits lint when the test script runs the same command', { test: 'xo && ava', lint: 'xo' }, { test: 'npm test' }],
    [
      'expands scripts that are selected by a pattern',
      { test: 'run-s test:*', 'test:unit': 'ava', 'test:types': 'tsd' },
      { test: 'npm test' },
    ],
    ['omits coverage when there is a test script', { test: 'mocha', coverage: 'c8 npm test' }, { test: 'npm test' }],
    ['detects coverage when there is no test script', { coverage: 'c8 mocha' }, { coverage: 'npm run coverage' }],
    ['detects build when there is no other check', { build: 'vite build' }, { build: 'npm run build' }],
    ['terminates on mutually recursive scripts', { test: 'npm run a', a: 'npm test && ava' }, { test: 'npm test' }],
    ['ignores a script that is not a string', { test: 5 }, {}],
    ['ignores a runner whose -u follows a quoted pipe', { test: 'jest -t "a|b" -u' }, {}],
    ['ignores a no-op that contains a quoted separator', { test: 'echo "none; see README"' }, {}],
    ['ignores a script that passes --fix inside sh -c', { lint: 'sh -c "eslint --fix; tsc"' }, {}],
  ])('%s', async (_, scripts, checks) => {
    expect((await detectScripts(scripts)).checks).toEqual(checks);
  });

  test.each([
    ['xo && ava && tsd', 'npx --no-install ava {files}'],
    ['jest --coverage', 'npx --no-install jest --coverage=false --runTestsByPath {files}'],
    ['tsc --noEmit && vitest run', 'npx --no-install vitest run --coverage.enabled=false {files}'],
    ['tsc && ava', null],
    ['TZ=UTC jest', null],
    ['jest --config other.js', null],
    ['jest && ava', null],
    ['c8 node --test', 'node --test {files}'],
    ['node --test test/', null],
  ])('derives the test files command of `%s` as %s', async (test, runTests) => {
    expect((await detectScripts({ test })).runTests).toBe(runTests);
  });

  test('has no test files command when the runner needs a hook or a variable', async () => {
    expect((await detectScripts({ pretest: 'node build.js', test: 'ava' })).runTests).toBeNull();
    expect((await detectScripts({ test: 'TZ=UTC npm run unit', unit: 'ava' })).runTests).toBeNull();
  });
});

describe('Node package managers', () => {
  const manifest = { scripts: { test: 'jest' }, devDependencies };

  test.each([
    [{ 'package-lock.json': '{}' }, /^npm ci /],
    [{}, /^npm install .*--no-package-lock$/],
    [{ 'pnpm-lock.yaml': "lockfileVersion: '9.0'" }, / pnpm@10 && touch \S+ && pnpm install --frozen-lockfile/],
    [{ 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, / pnpm@8 && /],
    [{ 'pnpm-lock.yaml': 'lockfileVersion: 5.4' }, / pnpm@7 && /],
    [
      { 'package.json': { ...manifest, packageManager: 'pnpm@9.1.0+sha512.ab' } },
      / pnpm@9\.1\.0 .*sha512sum.*'ab  -'.*--no-lockfile/,
    ],
    [{ 'package.json': { devEngines: { packageManager: { name: 'pnpm', version: '^9.2.0' } } } }, / pnpm@9\.2\.0 && /],
    [{ 'package.json': { packageManager: 'pnpm@https://example.com/$(x)' } }, / pnpm@10 && /],
    [{ 'yarn.lock': '# yarn lockfile v1' }, / yarn@1 && touch \S+ && yarn install .*--frozen-lockfile/],
    [{ 'yarn.lock': '__metadata:\r\n  version: 6' }, /cli-dist@3 && yarn install --immutable/],
    [{ 'yarn.lock': '', 'package.json': { packageManager: 'yarn@4.5.0' } }, /cli-dist@4\.5\.0 /],
  ])('detects the setup command of %j as %s', async (tree, setup) => {
    expect((await detectTree({ 'package.json': manifest, ...tree })).setup).toMatch(setup);
  });

  test('has no setup command when there are no dependencies', async () => {
    expect((await detectScripts({ test: 'node --test' })).setup).toBeNull();
  });

  test('parses a package.json that starts with a BOM', async () => {
    const { checks } = await detectTree({ 'package.json': `\uFEFF${JSON.stringify(manifest)}` });
    expect(checks).toEqual({ test: 'npm test' });
  });

  test('uses workspace scripts when the root has none, unless one of them rewrites files', async () => {
    const { setup, checks } = await detectTree({
      'package.json': { workspaces: ['packages/*', 'site'] },
      'packages/a/package.json': { scripts: { test: 'ava', lint: 'eslint .' } },
      'packages/b/package.json': { scripts: { test: 'echo none', lint: 'eslint --fix .' } },
      'site/package.json': { scripts: { typecheck: 'tsc --noEmit' } },
    });
    expect(setup).not.toBeNull();
    expect(checks).toEqual({
      typecheck: 'npm run typecheck --workspaces --if-present',
      test: 'npm run test --workspaces --if-present',
    });
  });

  test('runs the package manager on an invalid manifest so that it reports the error', async () => {
    expect((await detectTree({ 'package.json': '{"a":' })).setup).toMatch(/^npm install/);
    expect((await detectTree({ 'package.json': {}, 'pnpm-workspace.yaml': 'packages: [*]' })).setup).toMatch(
      /pnpm install/,
    );
    expect((await detectTree({ 'pyproject.toml': '[project' })).setup).toMatch(/pip install .*-e \.$/);
  });

  test('reads workspaces from pnpm-workspace.yaml', async () => {
    const { checks } = await detectTree({
      'package.json': {},
      'pnpm-workspace.yaml': "packages:\n  - './apps/**'\n  - '!apps/old'",
      'apps/web/package.json': manifest,
    });
    expect(checks).toEqual({ test: 'pnpm --recursive --if-present run test' });
  });
});

describe('Python', () => {
  const project = '[project]\nname = "sample"\n';
  const unittestSource = 'import unittest\nclass TestSum(unittest.TestCase): ...';

  test('has no setup command when there are no dependencies', async () => {
    expect(
      await detectTree({
        'pyproject.toml': `${project}[tool.ruff]`,
        'src/a.py': '',
        'tests/test_a.py': unittestSource,
      }),
    ).toMatchObject({ setup: null, checks: { test: 'PYTHONPATH=src python3 -m unittest discover -s tests' } });
  });

  test('uses pytest for tests that unittest would not discover', async () => {
    const { setup, checks } = await detectTree({ 'tests/test_a.py': 'def test_sum(): ...' });
    expect(checks).toEqual({ test: 'python3 -m pytest' });
    expect(setup).toMatch(/'import pytest' .*\|\| .*pip install .*pytest;/);
  });

  test('runs only the tools that are configured', async () => {
    const { checks } = await detectTree({
      'pyproject.toml': `${project}dependencies = ["six"]\n[tool.ruff.format]\n[tool.mypy]\nfiles = ["a"]`,
    });
    expect(checks).toEqual({
      format: 'python3 -m ruff format --check .',
      lint: 'python3 -m ruff check --no-fix .',
      typecheck: 'python3 -m mypy',
    });
  });

  test.each([
    [
      { 'requirements.txt': 'flask', 'requirements-dev.txt': 'mock' },
      /--clear .* -r requirements.txt -r requirements-dev.txt$/,
    ],
    [
      { 'pyproject.toml': `${project}[project.optional-dependencies]\ntest = ["mock"]\ngpu = ["torch"]` },
      /-e '\.\[test\]'$/,
    ],
    [{ 'setup.py': 'setup(install_requires=["six"])' }, /-e \.$/],
    [{ 'pyproject.toml': `${project}dependencies = ["six"]`, 'uv.lock': '' }, /uv sync --frozen$/],
    [{ 'pyproject.toml': '[tool.poetry.dependencies]\nsix = "*"', 'poetry.lock': '' }, /poetry .*install$/],
    [{ 'pyproject.toml': '[tool.poetry.dependencies]\nsix = "*"' }, /install && rm -f poetry.lock$/],
  ])('detects the setup command of %j as %s', async (tree, setup) => {
    expect((await detectTree(tree)).setup).toMatch(setup);
  });
});

describe('Go, Cargo and Make', () => {
  const cargoManifest = '[package]\nname = "sample"\n[dependencies]\n';

  test.each([
    [{ 'go.mod': 'module example.com/a\r\n\r\ngo 1.22\r\n' }, null],
    [{ 'go.mod': 'module example.com/a\nrequire example.com/b v1.0.0' }, 'go mod download'],
    [{ 'go.mod': 'require example.com/b v1.0.0', 'vendor/modules.txt': '' }, null],
    [{ 'Cargo.toml': cargoManifest }, null],
    [{ 'Cargo.toml': `${cargoManifest}log = "0.4"`, 'Cargo.lock': '' }, 'cargo fetch --locked'],
    [{ 'Cargo.toml': `${cargoManifest}log = "0.4"` }, 'cargo fetch && rm -f Cargo.lock'],
    [{ 'Cargo.toml': '[package' }, 'cargo fetch && rm -f Cargo.lock'],
  ])('detects the setup command of %j as %s', async (tree, setup) => {
    expect((await detectTree(tree)).setup).toBe(setup);
  });

  test('sets CARGO_TARGET_DIR unless .gitignore lists target', async () => {
    const detectEnv = async (gitignore) =>
      (await detectProject(createMemoryTree({ 'Cargo.toml': cargoManifest, '.gitignore': gitignore }))).env;
    expect(await detectEnv('/target')).toEqual({});
    expect(await detectEnv('*.log')).toHaveProperty('CARGO_TARGET_DIR');
  });

  test('runs rustfmt and clippy only when they are configured', async () => {
    expect(Object.keys((await detectTree({ 'Cargo.toml': cargoManifest })).checks)).toEqual(['test']);
    const configuredProject = await detectTree({ 'Cargo.toml': `${cargoManifest}[lints.clippy]`, '.rustfmt.toml': '' });
    expect(Object.keys(configuredProject.checks)).toEqual(['format', 'lint', 'test']);
  });

  test.each([
    ['all:\n\tcc a.c\ncheck: all\n\t./a.out\nlint:\n\tcpplint a.c', { lint: 'make lint', test: 'make check' }],
    ['test: lint\n\t./run\nlint:\n\tshellcheck run', { test: 'make test' }],
    ['test := x\nall:\n\tcc a.c\nlint: fix\nfix:\n\truff check --fix', { build: 'make all' }],
  ])('detects the checks of the Makefile %j', async (Makefile, checks) => {
    expect((await detectTree({ Makefile })).checks).toEqual(checks);
  });

  test('ignores the Makefile when another ecosystem has a test check', async () => {
    const { checks } = await detectTree({ 'Cargo.toml': cargoManifest, Makefile: 'test:\n\tcargo test' });
    expect(checks).toEqual({ test: 'cargo test --workspace --offline' });
  });
});

test('chains every suite into one test check in a multi-language repository', async () => {
  const commands = await detectTree({
    'package.json': { scripts: { test: 'jest' }, devDependencies },
    'go.mod': 'require example.com/b v1.0.0',
    'requirements.txt': 'mkdocs',
  });
  expect(commands.setup).toMatch(/^npm install [^&]* && go mod download$/);
  expect(commands.checks.test).toBe('npm test && go test ./...');
  expect(commands.runTests).toBeNull();
});

test('returns no checks and the default test and docs globs for an unrecognized repository', async () => {
  const { setup, checks, tests, docs } = await detectProject(createMemoryTree({ 'notes.txt': '' }));
  expect({ setup, checks }).toEqual({ setup: null, checks: [] });

  const testFiles = [
    'test/fixtures/.hidden/a.json',
    'packages/a/tests/b.py',
    'src/a.spec.tsx',
    'src/__snapshots__/a.js.snap',
    'tap-snapshots/a.cjs',
    'test.js',
    'index.test-d.ts',
    'pkg/a_test.go',
    'pkg/test_a.py',
    'src/tests.rs',
  ];
  const docFiles = ['readme.md', 'docs/logo.png', 'README'];
  const allPaths = [
    ...testFiles,
    ...docFiles,
    'src/latest.js',
    'src/contest/a.go',
    'src/spec/a.ts',
    'requirements.txt',
  ];
  expect(allPaths.filter(createGlobMatcher(tests.files))).toEqual(testFiles);
  expect(allPaths.filter(createGlobMatcher(docs))).toEqual(docFiles);
});
