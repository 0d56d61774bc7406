import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { isDefinitionFile } from '../../src/checks/integrity/definitions.ts';
import { inspectTestChanges } from '../../src/checks/integrity/test-changes.ts';
import { detectProject } from '../../src/ecosystems/detect-project.ts';
import { planInstall } from '../../src/ecosystems/install.ts';
import { isManifest } from '../../src/ecosystems/manifests.ts';
import { findMissingProgram } from '../../src/ecosystems/missing-program.ts';
import { ECOSYSTEMS, openRoot } from '../../src/ecosystems/registry.ts';
import { parseHosts } from '../../src/sandbox/network/registries.ts';
import { createGlobMatcher } from '../../src/text/globs.ts';
import { createMemoryTree, type Tree } from './memory-tree.ts';
import { SAMPLE_PROJECTS } from './samples.ts';

const INVALID_PACKAGE_NAMES = ['--registry=x', '../a', '/a', 'https://example.com/a', 'a; ls', '$(ls)', ''];

test('registers one ecosystem for each directory in src/ecosystems', () => {
  const directories = readdirSync('src/ecosystems', { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(ECOSYSTEMS).toHaveLength(directories.length);
});

describe.each(ECOSYSTEMS)('$displayName', (ecosystem) => {
  const sample = SAMPLE_PROJECTS[ecosystem.displayName];
  const detectTree = async (tree: Tree) => ecosystem.detect(await openRoot(createMemoryTree(tree)));

  test('has a sample project in samples.ts', () => {
    expect(sample).toBeDefined();
  });

  test('detects neither an empty repository nor the sample of another ecosystem', async () => {
    const otherTrees = Object.values(SAMPLE_PROJECTS)
      .filter((other) => other !== sample)
      .map(({ tree }) => tree);
    for (const tree of [{}, ...otherTrees]) expect(await detectTree(tree)).toBeNull();
  });

  test('detects a test check, and commands that are valid bash', async () => {
    const { setup, checks } = await detectProject(createMemoryTree(sample.tree));
    expect(checks.map(({ name }) => name)).toContain('test');
    expect(setup === null).toBe(sample.packageName === undefined);
    const script = [setup ?? '', ...checks.map(({ run }) => run), ecosystem.uninstallCommand ?? ''].join('\n');
    expect(() => execFileSync('bash', ['-n', '-c', script])).not.toThrow();
  });

  test.each(['', '\0{["'])('detects the project when every file contains %j', async (content) => {
    const tree = Object.fromEntries(Object.keys(sample.tree).map((path) => [path, content]));
    expect(await detectTree(tree)).not.toBeNull();
  });

  test('classifies manifests, test files and check definitions, at the root and in a subdirectory', async () => {
    const { tests } = await detectProject(createMemoryTree(sample.tree));
    for (const prefix of ['', 'packages/a/']) {
      const filterPaths = (matches) => Object.keys(sample.tree).filter((path) => matches(prefix + path));
      expect(filterPaths(isManifest)).toEqual(sample.manifests);
      expect(filterPaths(createGlobMatcher(tests.files))).toEqual(sample.testFiles);
      expect(filterPaths(isDefinitionFile)).toEqual(sample.definitionFiles);
    }
  });

  test('installs a package by name and refuses options, paths, URLs and shell syntax', async () => {
    const getPlan = (name) => planInstall(createMemoryTree(sample.tree), { packages: [name], dev: false });
    const { installer } = await detectTree(sample.tree);
    expect(installer === undefined).toBe(sample.packageName === undefined);
    if (installer !== undefined) {
      expect(await getPlan(sample.packageName)).toEqual({
        kind: 'command',
        command: expect.stringContaining(sample.packageName),
      });
    }
    for (const name of INVALID_PACKAGE_NAMES) expect(await getPlan(name)).toMatchObject({ kind: 'refused' });
  });

  test('reports edits that weaken its checks', async () => {
    const [base, head] = [createMemoryTree(sample.tree), createMemoryTree(sample.weakeningEdits)];
    const paths = Object.keys(sample.weakeningEdits);
    const files = await Promise.all(
      paths.map(async (path) => ({
        status: 'modified',
        kind: 'file',
        path,
        oldPath: path,
        added: (await head.read(path)).split('\n').map((text) => ({ text })),
      })),
    );
    const reader = { readBase: (path) => base.read(path), readHead: (path) => head.read(path) };
    const { edits } = await inspectTestChanges({ files }, [], reader);
    expect(paths).not.toEqual([]);
    expect(edits).toMatchObject(paths.map((path) => ({ path, edit: 'changed' })));
  });

  test('recognizes its own message for a missing program', () => {
    expect(findMissingProgram(sample.missingProgramOutput ?? '')).toBe(
      ecosystem.missingProgramPatterns ? 'absent' : null,
    );
  });

  test('declares its programs, valid registry hosts, and relative paths that need no shell quoting', () => {
    const { programs, registryHosts = [], homeCaches = [], homeBinDirectories = [] } = ecosystem.sandbox;
    expect(programs).not.toEqual([]);
    expect(parseHosts(registryHosts)).toEqual(registryHosts);
    expect(registryHosts.length > 0).toBe(sample.packageName !== undefined);
    for (const path of [...homeCaches, ...homeBinDirectories]) expect(path).toMatch(/^\.?\w[\w./-]*$/);
  });
});
