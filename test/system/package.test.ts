import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { FakeAnthropic } from '../../src/fakes/anthropic/fake-anthropic.ts';
import {
  APPROVING_SCRIPT,
  CART_PROJECT,
  CORRECT_SOURCE,
  createCartTurns,
  ISSUE,
  QUICK_CHECK_CONFIG,
} from '../support/cart.ts';
import { startProgram } from '../support/program.ts';
import { createRepository, createTemporaryDirectory } from '../support/repository.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const EXCLUDED_PATHS = new Set(['.git', 'node_modules', 'dist', 'data']);
const TIMEOUT_MS = 15 * 60_000;

const readJson = async (name) => JSON.parse(await fs.readFile(path.join(ROOT, name), 'utf8'));

/** Runs npm offline: every package comes from the cache that `npm ci` populated. */
async function runNpm(cwd: string, ...args: string[]) {
  const env = { ...process.env, npm_config_offline: 'true', npm_config_audit: 'false' };
  return (await promisify(execFile)('npm', args, { cwd, env })).stdout;
}

/** Copies the working tree, without `EXCLUDED_PATHS`, into a new git repository. */
async function createFreshClone() {
  const clone = await createRepository({});
  await fs.cp(ROOT, clone.path, { recursive: true, filter: (file) => !EXCLUDED_PATHS.has(path.relative(ROOT, file)) });
  await clone.git('add', '--all');
  await clone.git('commit', '--quiet', '--message', 'Copy the work tree');
  return clone;
}

/** Installs `source` from Mulligan's lockfile, because only those versions are cached. npm prunes unused entries. */
async function installPackage(source: string) {
  const directory = await createTemporaryDirectory();
  const [{ overrides }, lock] = await Promise.all([readJson('package.json'), readJson('package-lock.json')]);
  await fs.writeFile(path.join(directory, 'package.json'), JSON.stringify({ private: true, overrides }));
  await fs.writeFile(
    path.join(directory, 'package-lock.json'),
    JSON.stringify({ ...lock, packages: { ...lock.packages, '': {} } }),
  );
  await runNpm(directory, 'install', source);
  return directory;
}

async function expectWorkingInstallation(installDirectory: string) {
  expect(await fs.readdir(path.join(installDirectory, 'node_modules'))).not.toContain('typescript');
  const home = await createTemporaryDirectory();
  const runMulligan = (args, env = {}) =>
    startProgram(path.join(installDirectory, 'node_modules/.bin/mulligan'), args, { cwd: home, env }).ended;

  expect(await runMulligan(['demo'])).toMatchObject({ status: 0, stdout: expect.stringContaining('scripted') });
  expect((await runMulligan(['doctor'])).stdout).toMatch(/^ok +settings.*^ok +store/ms);

  const commentedSource = `// Multiply the price by the quantity.\n${CORRECT_SOURCE}`;
  const model = await FakeAnthropic.start({ ...APPROVING_SCRIPT, builder: () => createCartTurns(commentedSource) });
  const repo = await createRepository({ ...CART_PROJECT, '.github/mulligan.yml': QUICK_CHECK_CONFIG });
  const { stdout } = await runMulligan(['run', ISSUE.title, '--repo', repo.path, '--json'], {
    ANTHROPIC_API_KEY: model.apiKey,
    ANTHROPIC_BASE_URL: model.url,
  }).finally(() => model.close());
  const result = JSON.parse(stdout);
  // Readiness would be WARN if the cleaner could not load its tree-sitter grammars.
  expect(result).toMatchObject({ status: 'approved', readiness: 'PASS' });
  expect(model.requests.map(({ role }) => role)).toContain('cleaner');
  expect(await repo.git('show', `${result.branch}:src/cart.js`)).toBe(commentedSource.trim());
}

test(
  'npm pack includes only the distributable files, and the installed tarball works',
  async () => {
    const clone = await createFreshClone();
    await fs.symlink(path.join(ROOT, 'node_modules'), path.join(clone.path, 'node_modules'));
    await fs.writeFile(path.join(clone.path, '.env'), 'WEBHOOK_SECRET=private\n');
    const [{ filename, files }] = JSON.parse(await runNpm(clone.path, 'pack', '--json', '--foreground-scripts=false'));
    const packedFiles = files.map((file) => file.path).filter((file) => !/^dist\/bin\/|^README/.test(file));
    expect(new Set(packedFiles)).toEqual(
      new Set(['.env.example', 'LICENSE', 'app.yml', 'mulligan.schema.json', 'package.json']),
    );
    await expectWorkingInstallation(await installPackage(path.join(clone.path, filename)));
  },
  TIMEOUT_MS,
);

test(
  'builds and works when installed from a git URL',
  async () => {
    const clone = await createFreshClone();
    await expectWorkingInstallation(await installPackage(`git+${pathToFileURL(clone.path).href}`));
  },
  TIMEOUT_MS,
);

test('the lockfile contains no `resolved` URLs', async () => {
  const { packages } = await readJson('package-lock.json');
  expect(Object.keys(packages).filter((name) => 'resolved' in packages[name])).toEqual([]);
});
