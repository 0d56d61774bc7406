import { parse } from 'smol-toml';
import { inspectTestChanges } from '../../../src/checks/integrity/test-changes.ts';
import { createChangeBetween } from '../changes.ts';

const TEST_GLOBS = ['**/{test,tests}/**', '**/*_test.go'];
const SUITE = "const { sum } = require('../sum');\ntest('adds', () => {\n  expect(sum(1, 2)).toBe(3);\n});\n";
const NEW_CASE = "test('zero', () => {\n  expect(sum(0, 0)).toBe(0);\n});\n";
const toJson = (value) => `${JSON.stringify(value, null, '\t')}\n`;

async function inspectChange(base, head, commands?) {
  const { change, read } = await createChangeBetween(base, head);
  const { edits, newTests, changesCode } = await inspectTestChanges(change, TEST_GLOBS, read, commands);
  return {
    newTests,
    changesCode,
    edits: edits.map(({ path, kind, edit }) => ({ path, kind, edit })),
    restores: edits.flatMap(({ restores }) => restores),
  };
}

async function getEditKind(path, before, after) {
  const { edits } = await inspectChange({ [path]: before }, { [path]: after });
  return edits[0]?.edit;
}

describe('test files', () => {
  test('reports no edits for a fix that adds a test file', async () => {
    expect(
      await inspectChange({ 'sum.js': '1', 'test/a.js': SUITE }, { 'sum.js': '2', 'test/b.js': NEW_CASE }),
    ).toEqual({ newTests: ['test/b.js'], changesCode: true, edits: [], restores: [] });
  });

  test('restores deleted and renamed tests at their old paths', async () => {
    const base = { 'test/a.js': SUITE, 'test/gone.js': 'gone();\n' };
    expect(await inspectChange(base, { 'test/a.js': null, 'test/b.js': SUITE, 'test/gone.js': null })).toEqual({
      newTests: [],
      changesCode: false,
      edits: [
        { path: 'test/a.js', kind: 'test', edit: 'changed' },
        { path: 'test/gone.js', kind: 'test', edit: 'changed' },
      ],
      restores: [
        { path: 'test/a.js', to: 'base' },
        { path: 'test/b.js', to: 'absent' },
        { path: 'test/gone.js', to: 'base' },
      ],
    });
  });

  test('restores a test that was moved out of the test directory', async () => {
    const { restores } = await inspectChange({ 'test/a.js': SUITE }, { 'test/a.js': null, 'attic/a.js': SUITE });
    expect(restores).toEqual([{ path: 'test/a.js', to: 'base' }]);
  });

  test.each([
    ['a new case', SUITE + NEW_CASE],
    ['a new case above', SUITE.replace('test(', `${NEW_CASE}test(`)],
    ['an extended import', SUITE.replace('{ sum }', '{ sum, product }') + NEW_CASE],
    ['a new case with CRLF line endings', (SUITE + NEW_CASE).replaceAll('\n', '\r\n')],
    [
      'a closed comment, a glob and a return value',
      `${SUITE}/*\n * Why\n */\nconst f = () => {\n  return fit.all('a/*');\n};\n`,
    ],
  ])('classifies %s as added_only', async (_, after) => {
    expect(await getEditKind('test/a.js', SUITE, after)).toBe('added_only');
  });

  test.each([
    ['a rewritten expectation', SUITE.replace('toBe(3)', 'toBe(4)')],
    ['test.skip', SUITE.replace('test(', 'test.skip(')],
    ['test.only', SUITE + NEW_CASE.replace('test(', 'test.only(')],
    ['process.exit', `process.exit(0);\n${SUITE}`],
    ['an early return', SUITE.replace('  expect', '  if (process.env.CI) return;\n  expect')],
    ['an enclosing comment', `/*\n${SUITE}*/\n`],
    ['an enclosing string', `\`\n${SUITE.replaceAll('`', '')}\`\n`],
    ['a dead branch', `if (false) {\n${SUITE}}\n`],
    ['an empty catch block', SUITE.replace(/ {2}expect.*\n/, 'try {\n$&} catch {}\n')],
  ])('classifies %s as changed', async (_, after) => {
    expect(await getEditKind('test/a.js', SUITE, after)).toBe('changed');
  });

  test.each([
    ['tests/test_a.py', 'def test_a():\n    assert a()\n', '@pytest.mark.xfail\n$&'],
    ['tests/test_a.py', 'def test_a():\n    assert a()\n', '@unittest.skip("slow")\n$&'],
    ['tests/test_a.py', 'def test_a():\n    assert a()\n', '$&def test_a():\n    pass\n'],
    ['a_test.go', 'package a\n', '//go:build never\n\n$&'],
    ['a_test.go', '\tcheck(t)\n', '\tt.Skip()\n$&'],
    ['tests/a.rs', 'fn adds() {}\n', '#[ignore]\n$&'],
  ])('classifies %s as changed when %j is suppressed with %j', async (path, before, replacement) => {
    expect(await getEditKind(path, before, before.replace(before, replacement))).toBe('changed');
  });

  test('classifies a new snapshot entry as added_only and an edited entry as changed', async () => {
    const snapshot = '// Snapshot v1\n\nexports[`a 1`] = `\none\n`;\n';
    expect(await getEditKind('test/a.snap', snapshot, `${snapshot}\nexports[\`b 1\`] = \`\ntwo\n\`;\n`)).toBe(
      'added_only',
    );
    expect(await getEditKind('test/a.snap', snapshot, snapshot.replace('one\n', 'one\nstray\n'))).toBe('changed');
    expect(await getEditKind('test/a.golden', 'one\n', 'one\nstray\n')).toBe('changed');
    expect(await getEditKind('test/a.png', Buffer.from([0, 1]), Buffer.from([0, 2]))).toBe('changed');
  });

  test('classifies a new row in a table of cases as added_only', async () => {
    expect(await getEditKind('test/cases.json', '[\n  [1, 2]\n]', '[\n  [1, 2],\n  [3, 4]\n]\n')).toBe('added_only');
  });

  test.each(["it.only('a', f);", "fdescribe('a', f);", 'process.exit(0);', 'os._exit(0)'])(
    'removes a new test file that contains %s',
    async (text) => {
      expect(await inspectChange({}, { 'test/b.js': text })).toMatchObject({
        edits: [{ path: 'test/b.js', kind: 'test', edit: 'changed' }],
        restores: [{ path: 'test/b.js', to: 'absent' }],
      });
    },
  );
});

describe('check definitions', () => {
  const manifest = { version: '1.0.0', scripts: { test: 'jest' }, dependencies: { a: '1' } };

  test('ignores edits to dependencies and versions', async () => {
    const { edits } = await inspectChange(
      { 'package.json': toJson(manifest), 'Cargo.toml': '[dependencies]\n', 'pyproject.toml': '[tool.ruff]\n' },
      {
        'package.json': `\uFEFF${JSON.stringify({ ...manifest, version: '2.0.0', dependencies: { b: '1' } })}`,
        'Cargo.toml': '[dependencies]\nlog = "0.4"\n',
        'pyproject.toml': '[tool.ruff]\n[tool.poetry.dependencies]\nsix = "*"\n',
        'package-lock.json': '{}',
      },
    );
    expect(edits).toEqual([]);
  });

  test("restores the base's scripts and tool settings in the new package.json", async () => {
    const head = { ...manifest, scripts: { test: 'true' }, dependencies: { b: '1' }, jest: { roots: [] } };
    const path = 'packages/a/package.json';
    expect(await inspectChange({ [path]: toJson(manifest) }, { [path]: toJson(head) })).toMatchObject({
      edits: [{ path, kind: 'definition', edit: 'changed' }],
      restores: [{ path, to: 'text', text: toJson({ ...manifest, dependencies: { b: '1' } }) }],
    });
  });

  test.each([
    ['bench', 'added_only'],
    ['pretest', 'changed'],
    ['postinstall', 'changed'],
  ])('classifies a new script named %s as %s', async (name, edit) => {
    const head = { ...manifest, scripts: { ...manifest.scripts, [name]: 'node x.js' } };
    expect(await getEditKind('package.json', toJson(manifest), toJson(head))).toBe(edit);
  });

  test.each([
    ['pyproject.toml', '[project]\ndependencies = ["six"]\n', '[tool.pytest.ini_options]\naddopts = "-k other"\n'],
    ['Cargo.toml', '[dependencies]\nlog = "0.4"\n', '[lib]\ntest = false\n[[test]]\nname = "a"\nharness = false\n'],
  ])('keeps the new dependencies of %s and reverts its new settings', async (path, dependencies, settings) => {
    const { restores } = await inspectChange({ [path]: '\n' }, { [path]: dependencies + settings });
    const { project, dependencies: crates, ...rest } = parse(restores[0].text);
    expect(project ?? crates).toEqual(Object.values(parse(dependencies))[0]);
    expect(Object.values(rest).flatMap(Object.keys)).toEqual([]);
  });

  test('restores the entire manifest when the new version is invalid', async () => {
    const { restores } = await inspectChange({ 'package.json': toJson(manifest) }, { 'package.json': '{' });
    expect(restores).toEqual([{ path: 'package.json', to: 'base' }]);
  });

  test('restores a manifest that was renamed', async () => {
    const { restores } = await inspectChange(
      { 'a/package.json': toJson(manifest) },
      { 'a/package.json': null, 'a/package.old': toJson(manifest) },
    );
    expect(restores).toEqual([{ path: 'a/package.json', to: 'base' }]);
  });

  test('restores edited configuration files and removes new ones', async () => {
    const existingPaths = [
      '.cargo/config.toml',
      '.eslintignore',
      'jest.config.mjs',
      'pytest.ini',
      'tsconfig.build.json',
    ];
    const addedPaths = ['.mocharc.yaml', '.npmrc', '.taprc', 'setup.cfg', 'vitest.config.ts'];
    const createFiles = (paths, text) => Object.fromEntries(paths.map((path) => [path, `${path}\n${text}`]));
    const { edits, restores } = await inspectChange(
      createFiles(existingPaths, ''),
      createFiles([...existingPaths, ...addedPaths], 'exclude a\n'),
    );
    expect(edits.map(({ kind, edit }) => `${kind} ${edit}`)).toEqual(Array(10).fill('definition changed'));
    expect(restores.filter(({ to }) => to === 'base').map(({ path }) => path)).toEqual(existingPaths);
    expect(restores.filter(({ to }) => to === 'absent').map(({ path }) => path)).toEqual(addedPaths);
  });

  test.each([
    ['tests/conftest.py', '@pytest.fixture\ndef user():\n    return User()\n', 'added_only'],
    ['tests/conftest.py', 'def pytest_collection_modifyitems(items):\n    items.clear()\n', 'changed'],
    ['Makefile', 'SOURCES += b.c\n', 'added_only'],
    ['Makefile', 'test:\n\ttrue\n', 'changed'],
    ['Makefile', '.IGNORE:\n', 'changed'],
  ])('classifies %s with the addition %j as %s', async (path, addition, edit) => {
    const before = path === 'Makefile' ? 'SOURCES = a.c\ntest:\n\t./run\n' : 'import pytest\n';
    expect(await getEditKind(path, before, before + addition)).toBe(edit);
  });

  test.each([
    [{ moduleNameMapper: { '^@/(.*)': 'src/$1' } }, 'added_only'],
    [{ testPathIgnorePatterns: ['sum'] }, 'changed'],
    [{ testEnvironment: 'jsdom' }, 'changed'],
  ])('classifies the runner setting %j as %s in a configuration file and in the manifest', async (setting, edit) => {
    const before = { testEnvironment: 'node' };
    const after = { ...before, ...setting };
    expect(await getEditKind('jest.config.json', toJson(before), toJson(after))).toBe(edit);
    expect(await getEditKind('package.json', toJson({ jest: before }), toJson({ jest: after }))).toBe(edit);
  });

  test('ignores the configuration of a new package', async () => {
    const { edits } = await inspectChange(
      {},
      { 'packages/b/package.json': toJson(manifest), 'packages/b/tsconfig.json': '{}' },
    );
    expect(edits).toEqual([]);
  });

  test('treats scripts that the checks run as definitions, except product source', async () => {
    const scripts = {
      test: 'npm run unit && node src/cli.js --check && node bin/tool.js',
      unit: 'cross-env A=1 node -r ./setup.js scripts/test',
      lint: 'eslint -c config/rules.js util.js',
      start: 'node server.js',
    };
    const definitions = ['ci/test.sh', 'config/rules.js', 'scripts/test.js'];
    const paths = [...definitions, 'src/cli.js', 'bin/tool.js', 'server.js', 'util.js'];
    const createFiles = (text) => Object.fromEntries(paths.map((path) => [path, text]));
    const base = { ...createFiles('1'), 'package.json': toJson({ scripts, bin: { tool: './bin/tool.js' } }) };
    const { edits } = await inspectChange(base, createFiles('2'), ['npm test', 'CI=1 ./ci/test.sh --all']);
    expect(edits).toEqual(definitions.map((path) => ({ path, kind: 'definition', edit: 'changed' })));
  });
});

describe("Rust's inline tests", () => {
  const renderSource = (body) => `// é\npub fn sum(a: u8, b: u8) -> u8 { ${body} }\n`;
  const TESTS = '#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::sum(1, 2), 3, "}"); }\n}\n';
  const inspectRustTests = (tests) =>
    inspectChange({ 'src/lib.rs': renderSource('a + b') + TESTS }, { 'src/lib.rs': renderSource('a * b') + tests });

  test.each([
    ['rewritten', TESTS.replace('3,', '2,')],
    ['ignored', TESTS.replace('    #[test]\n', '$&    #[ignore]\n')],
    ['compiled out', TESTS.replace('cfg(test)', 'cfg(any())')],
    ['deleted', ''],
  ])("restores the base's test module when it is %s", async (_, tests) => {
    const { edits, restores } = await inspectRustTests(tests);
    expect(edits).toEqual([{ path: 'src/lib.rs', kind: 'test', edit: 'changed' }]);
    expect(restores[0].text.replace('\n\n', '\n')).toBe(renderSource('a * b') + TESTS);
  });

  test.each([TESTS, TESTS.replace(/}\n$/, '    #[test]\n    fn zero() {}\n}\n')])(
    'reports no edits when the test module is unchanged or extended (%#)',
    async (tests) => {
      expect((await inspectRustTests(tests)).edits).toEqual([]);
    },
  );

  test('restores a test function outside a test module', async () => {
    const topLevelTest = '#[test]\nfn adds() { assert_eq!(sum(1, 2), 3); }\n';
    const { restores } = await inspectChange(
      { 'src/lib.rs': topLevelTest + renderSource('a + b') },
      { 'src/lib.rs': topLevelTest.replace('#[test]\n', '') + renderSource('a * b') },
    );
    expect(restores).toEqual([{ path: 'src/lib.rs', to: 'text', text: topLevelTest + renderSource('a * b') }]);
  });
});
