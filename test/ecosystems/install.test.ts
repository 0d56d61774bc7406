import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { planInstall } from '../../src/ecosystems/install.ts';
import { isManifest } from '../../src/ecosystems/manifests.ts';
import { quoteIfNeeded } from '../../src/text/shell.ts';
import { createMemoryTree } from './memory-tree.ts';

const getInstallPlan = (tree, packages, dev = false) => planInstall(createMemoryTree(tree), { packages, dev });
const nodeTree = { 'package.json': {} };
const uvTree = { 'pyproject.toml': '', 'uv.lock': '' };
const goTree = { 'go.mod': '' };
const cargoTree = { 'Cargo.toml': '', 'Cargo.lock': '' };

test.each([
  [{ ...nodeTree, 'package-lock.json': '' }, ['@types/node@^20', 'ms'], "--no-fund --save-dev '@types/node@^20' ms"],
  [nodeTree, [' ms '], '--no-package-lock --save-dev ms'],
  [{ ...nodeTree, 'pnpm-lock.yaml': '' }, ['ms'], 'pnpm add --save-dev ms'],
  [{ ...nodeTree, 'pnpm-lock.yaml': '' }, [], 'pnpm install --no-frozen-lockfile'],
  [{ ...nodeTree, 'yarn.lock': '__metadata:\n  version: 8' }, ['ms'], 'yarn add --dev ms'],
  [uvTree, ['httpx[http2]>=0.27'], "uv add --no-sync --dev 'httpx[http2]>=0.27'"],
  [{ 'requirements.txt': 'six' }, [], '-r requirements.txt'],
  [goTree, ['golang.org/x/text@v0.14.0'], 'go get golang.org/x/text@v0.14.0'],
  [goTree, [], 'go mod tidy'],
  [cargoTree, ['log@0.4'], 'cargo add --dev log@0.4 && cargo fetch'],
  [{ ...nodeTree, ...goTree }, ['golang.org/x/text'], 'go get golang.org/x/text'],
])('plans the command for %j and packages %j', async (tree, packages, command) => {
  expect(await getInstallPlan(tree, packages, true)).toEqual({
    kind: 'command',
    command: expect.stringContaining(command),
  });
});

test.each([
  '--registry=x',
  '-g',
  '.',
  '../a',
  '/a',
  'user/repo',
  'a.tgz',
  'a@file:../b',
  'a@..',
  'a@npm:b',
  'a@b.tgz',
  'https://example.com/a',
  'git+ssh://example.com/a',
  'a @ file:///b',
  'a; ls',
  '$(ls)',
  'a\nb',
  '',
])('refuses the package name %j in every ecosystem', async (name) => {
  for (const tree of [nodeTree, uvTree, goTree, cargoTree]) {
    expect(await getInstallPlan(tree, [name])).toEqual({
      kind: 'refused',
      reason: expect.stringContaining('not a package'),
    });
  }
});

test.each([
  [{}, 'no npm, pnpm, yarn, Python, Go or Cargo manifest'],
  [{ 'requirements.txt': 'six' }, 'Add the packages to requirements.txt'],
  [{ ...nodeTree, ...cargoTree }, 'several package managers'],
  [{ ...nodeTree, 'bun.lock': '' }, 'Bun'],
])('refuses to install in %j and gives the reason', async (tree, reason) => {
  expect(await getInstallPlan(tree, ['log'])).toEqual({ kind: 'refused', reason: expect.stringContaining(reason) });
});

test('quoteIfNeeded passes any word through the shell unchanged', () => {
  const words = [...fc.sample(fc.string(), { seed: 1, numRuns: 300 }), '', '~', 'a\nb', 'é', "'", '*'];
  const stdout = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(quoteIfNeeded).join(' ')}`]);
  expect(stdout.toString().split('\0').slice(0, -1)).toEqual(words);
});

test('isManifest matches manifests and lockfiles at any depth', () => {
  const manifests = [
    'package.json',
    'a/b/yarn.lock',
    'requirements/dev.txt',
    'api/dev-requirements.txt',
    'x/go.sum',
    'Gemfile',
    'api/pom.xml',
  ];
  const otherPaths = ['my-package.json', 'docs/requirements.md', 'src/index.js', 'package.json/a'];
  expect([...manifests, ...otherPaths].filter(isManifest)).toEqual(manifests);
});
