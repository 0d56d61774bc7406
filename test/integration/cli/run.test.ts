import fs from 'node:fs/promises';
import path from 'node:path';
import { FakeAnthropic } from '../../../src/fakes/anthropic/fake-anthropic.ts';
import { deferReply } from '../../../src/fakes/anthropic/script.ts';
import { runGitLine } from '../../../src/git/run-git.ts';
import {
  ALWAYS_INCORRECT_SCRIPT,
  APPROVING_SCRIPT,
  CART_PROJECT,
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createBuilderReply,
  createCartTurns,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';
import { startMulligan } from '../../support/program.ts';
import { createRepository, createTemporaryDirectory } from '../../support/repository.ts';

const TASK = 'Count quantities in total()\n\nThree items at 5 should come to 15.';
const FAST_ARGS = ['--directive', 'build-fast'];
const UPGRADE_DIRECTIVE_CONFIG = `directives:
  upgrade:
    extends: build-fast
    instructions: Upgrade {package} first.
    parameters: { package: { required: true } }
`;

const models: FakeAnthropic[] = [];

afterEach(async () => {
  for (const model of models.splice(0)) {
    await model.close();
    if (model.refusals.length > 0) throw new Error(`The model refused: ${model.refusals.join('; ')}`);
  }
});

async function createLocalFixture(script = {}, files = {}) {
  const model = await FakeAnthropic.start({ ...APPROVING_SCRIPT, ...script });
  models.push(model);
  const repo = await createRepository({
    ...CART_PROJECT,
    '.github/mulligan.yml': QUICK_CHECK_CONFIG + UPGRADE_DIRECTIVE_CONFIG,
    ...files,
  });
  const home = await createTemporaryDirectory();
  const settings = { HOME: home, ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url };
  const startRun = (args: string[], { cwd = repo.path, env = {}, task = TASK } = {}) =>
    startMulligan(['run', task, ...args], { cwd, env: { ...settings, ...env } });
  return {
    model,
    repo,
    home,
    startRun,
    run: async (args: string[], options = {}) => {
      const processResult = await startRun([...args, '--json'], options).ended;
      return { ...processResult, result: processResult.stdout === '' ? null : JSON.parse(processResult.stdout) };
    },
    listBranches: async () =>
      (await repo.git('branch', '--list', '--format=%(refname:short)', 'mulligan/*')).split('\n').filter(Boolean),
  };
}

/** Maps each file path to its contents, except for the git objects and `mulligan/` refs that a run may add. */
async function readAllFiles(directory: string) {
  const entries = await fs.readdir(directory, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .filter((file) => !/\.git\/(objects|(logs\/)?refs\/heads\/mulligan)\//.test(file));
  return Object.fromEntries(await Promise.all(files.map(async (file) => [file, await fs.readFile(file, 'base64')])));
}

test('creates one branch and one result after a rebuild, and leaves a dirty checkout unchanged', async () => {
  const { repo, run, listBranches, model } = await createLocalFixture(CORRECT_ON_RETRY_SCRIPT);
  await repo.git('config', 'user.name', 'Zoë');
  await repo.git('config', 'user.email', 'zoe@example.com');
  await fs.writeFile(path.join(repo.path, 'README.md'), 'staged secret plan\n');
  await repo.git('add', 'README.md');
  await fs.writeFile(path.join(repo.path, 'src/cart.js'), 'unstaged secret plan\n');
  await fs.writeFile(path.join(repo.path, '.github/mulligan.yml'), 'not: [valid\n');
  await fs.writeFile(path.join(repo.path, 'src/.env'), 'DEEP_MODEL=from-the-project\n');
  await fs.writeFile(path.join(repo.path, '.git/hooks/pre-receive'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const filesBefore = await readAllFiles(repo.path);

  const { status, result, stderr } = await run([], { cwd: path.join(repo.path, 'src') });

  expect(result).toEqual({
    status: 'approved',
    attempts: 2,
    build_thread_id: model.requests.findLast(({ role }) => role === 'builder')!.threadId,
    review_verdict: 'approve',
    review_reasoning: expect.stringContaining('Quantities count now.'),
    readiness: 'PASS',
    branch: expect.stringMatching(/^mulligan\/count-quantities-in-total-[0-9a-f]{6}-attempt-2$/),
    artifacts: expect.any(String),
    escalation: null,
    cost_usd: expect.any(Number),
  });
  expect(status).toBe(0);
  expect(result.cost_usd).toBeGreaterThan(0);
  expect(stderr).toMatch(
    /Uncommitted changes are not included.*Planning.*Attempt 1 was rejected.*quantity is 0.*attempt 2.*PASS/s,
  );
  expect(stderr).not.toContain('\x1b');
  expect(await listBranches()).toEqual([result.branch]);
  expect(await repo.git('show', `${result.branch}:src/cart.js`)).toBe(CORRECT_SOURCE.trim());
  expect(await repo.git('log', '--format=%P %an %B', `main..${result.branch}`)).toBe(
    `${repo.head} Zoë Count quantities in total()\n\nEach price is multiplied by its quantity.`,
  );
  expect(await repo.git('fsck', '--unreachable', '--no-reflogs')).not.toContain('commit');
  expect(await readAllFiles(repo.path)).toEqual(filesBefore);
  expect(JSON.stringify(model.requests.map(({ body }) => body))).not.toContain('secret plan');
  expect(await fs.readdir(result.artifacts)).toEqual(
    expect.arrayContaining(['1.patch', 'build-readiness.md', 'tasks.json', 'tasks.md']),
  );
});

test('reports and retries a model outage, then exits 1 and keeps the branch when all attempts are rejected', async () => {
  const { run, listBranches, model } = await createLocalFixture(ALWAYS_INCORRECT_SCRIPT);
  model.injectFailure({ kind: 'overloaded' });
  const { status, result, stderr } = await run([...FAST_ARGS, '--max-retries', '0']);
  expect(status).toBe(1);
  expect(result).toMatchObject({
    status: 'rejected',
    attempts: 1,
    review_verdict: 'reject',
    readiness: 'FAIL',
    escalation: { reason: 'attempts_exhausted' },
  });
  expect(stderr).toMatch(/The model did not answer; trying again in \d+ s\. .*overloaded/i);
  expect(await listBranches()).toEqual([result.branch]);
});

test('prints an escalation as text and creates no branch when --json is absent', async () => {
  const escalation = { reason: 'ambiguous', question: 'Is a missing quantity \x1b[31m1 or 0?' };
  const { startRun, listBranches } = await createLocalFixture({ builder: () => [createBuilderReply({ escalation })] });
  const { status, stdout } = await startRun(FAST_ARGS).ended;
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Stopped: the request can be read in more than one way\.\n\nIs a missing quantity/);
  expect(stdout).not.toContain('\x1b');
  expect(await listBranches()).toEqual([]);
});

test('runs concurrently from a detached worktree and a shallow clone that share a new DATA_DIR', async () => {
  const deferredReplies = [deferReply(createBuilderReply()), deferReply(createBuilderReply())];
  const { repo, run, home, model } = await createLocalFixture({
    builder: ({ ordinal }) => [createCartTurns(CORRECT_SOURCE)[0], deferredReplies[ordinal].turn],
  });
  const newerCommit = await repo.commit({ 'NOTES.md': 'Later.\n' });
  const [worktree, shallowClone] = [path.join(home, 'a work tree'), path.join(home, 'shallow')];
  await repo.git('worktree', 'add', '--detach', worktree, repo.head);
  await repo.git('clone', '--depth=1', `file://${repo.path}`, shallowClone);

  const allResults = Promise.all([
    run(['--repo', worktree, '--directive', 'Upgrade', '--param', 'package=left pad']),
    run(['--repo', 'shallow', ...FAST_ARGS], { cwd: home, task: '数量を数える' }),
  ]);
  await Promise.race([allResults, Promise.all(deferredReplies.map(({ requested }) => requested))]);
  for (const { release } of deferredReplies) release();
  const [first, second] = await allResults;

  expect([first, second]).toMatchObject([{ status: 0 }, { status: 0 }]);
  expect(await repo.git('rev-parse', `${first.result.branch}^`)).toBe(repo.head);
  expect(await runGitLine(['rev-parse', `${second.result.branch}^`], { cwd: shallowClone })).toBe(newerCommit);
  expect(model.requests.some(({ lastText }) => lastText.includes('Upgrade left pad first.'))).toBe(true);
});

test('aborts the model request, removes the workspace and prints the result on SIGINT', async () => {
  const deferredReply = deferReply(createBuilderReply());
  const { startRun, listBranches, home } = await createLocalFixture({
    builder: () => [createCartTurns(CORRECT_SOURCE)[0], deferredReply.turn],
  });
  const program = startRun([...FAST_ARGS, '--json']);
  const request = await deferredReply.requested;
  program.pressCtrlC();

  const { status, stdout } = await program.ended;
  expect(status).toBe(130);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'cancelled', branch: null, review_verdict: null });
  expect(JSON.parse(stdout).cost_usd).toBeGreaterThan(0);
  expect(await request.ended).toBe('aborted');
  expect(await listBranches()).toEqual([]);
  expect(await fs.readdir(path.join(home, '.local/share/mulligan/cache/runs'))).toEqual([]);
});

test('cancels the run and exits 141 when stderr is closed', async () => {
  const { startRun } = await createLocalFixture({ builder: () => [deferReply(createBuilderReply()).turn] });
  const program = startRun([...FAST_ARGS, '--json']);
  program.child.stderr.destroy();
  const { status, stdout } = await program.ended;
  expect([status, JSON.parse(stdout).status]).toEqual([141, 'cancelled']);
});

test('reports an error and saves the patches when the branch cannot be created', async () => {
  const deferredReply = deferReply(createBuilderReply());
  const { repo, run } = await createLocalFixture({
    builder: () => [createCartTurns(CORRECT_SOURCE)[0], deferredReply.turn],
  });
  const pendingResult = run(FAST_ARGS);
  await deferredReply.requested;
  await repo.git('branch', 'mulligan');
  deferredReply.release();

  const { status, result } = await pendingResult;
  expect(status).toBe(1);
  expect(result).toMatchObject({ status: 'error', branch: null, escalation: { reason: 'service_error' } });
  await repo.git('apply', path.join(result.artifacts, '1.patch'));
  expect(await fs.readFile(path.join(repo.path, 'src/cart.js'), 'utf8')).toBe(CORRECT_SOURCE);

  expect(await run(FAST_ARGS)).toMatchObject({ status: 2, stderr: expect.stringContaining('git branch -m mulligan') });
});

test('ends with an error that names ANTHROPIC_API_KEY when the key is rejected', async () => {
  const { run, model } = await createLocalFixture();
  const { status, result } = await run(FAST_ARGS, { env: { ANTHROPIC_API_KEY: 'sk-ant-revoked' } });
  expect(status).toBe(1);
  expect(result).toMatchObject({ status: 'error', attempts: 0, cost_usd: 0 });
  expect(result.escalation.question).toContain('ANTHROPIC_API_KEY');
  expect(model.refusals.splice(0)).toEqual(['Invalid API key']);
});

test('deletes expired bases and artifacts when the last garbage collection is over a day old', async () => {
  const { repo, run, home } = await createLocalFixture({
    builder: () => [createBuilderReply({ escalation: { reason: 'ambiguous', question: 'Which?' } })],
  });
  const dataDirectory = path.join(home, '.local/share/mulligan');
  const listBases = () => fs.readdir(path.join(dataDirectory, 'cache/bases'));
  const { result } = await run(FAST_ARGS);
  const [expiredBase] = await listBases();
  for (const file of ['tidied', `cache/bases/${expiredBase}`, result.artifacts])
    await fs.utimes(path.resolve(dataDirectory, file), 0, 0);
  await repo.commit({ 'NOTES.md': 'Later.\n' });
  await run(FAST_ARGS);
  expect(await listBases()).toEqual([expect.not.stringContaining(expiredBase)]);
  await expect(fs.stat(result.artifacts)).rejects.toThrow('ENOENT');
});

test('rejects a partial clone and suggests a command that fixes it', async () => {
  const { repo, run, home } = await createLocalFixture();
  const partialClone = path.join(home, 'partial');
  await repo.commit({ 'README.md': 'Newer.\n' });
  await repo.git('config', 'uploadpack.allowFilter', 'true');
  await repo.git('clone', '--filter=blob:none', `file://${repo.path}`, partialClone);
  const { stderr } = await run(FAST_ARGS, { cwd: partialClone });
  await runGitLine(/partial clone.*: git (.*)/.exec(stderr)![1].split(' '), { cwd: partialClone });
  expect(await run(FAST_ARGS, { cwd: partialClone })).toMatchObject({ status: 0 });
});

test('exits 2 with the cause and the fix, without calling the model, when the run cannot start', async () => {
  const { run, home, model, listBranches } = await createLocalFixture();
  const emptyRepository = path.join(home, 'empty');
  await runGitLine(['init', emptyRepository], { cwd: home });
  const misconfiguredRepository = await createRepository({
    '.github/mulligan.yml': 'signoff: true\nmax_retrys: 1\n',
    '.env': 'ANTHROPIC_API_KEY=sk-ant-theirs\n',
  });
  const cases: Array<[string[], object, RegExp]> = [
    [[], { task: ' \n' }, /The task is empty/],
    [[], { cwd: home }, /is not in a git repository\. Give one with --repo/],
    [['--repo', 'nowhere'], {}, /There is no directory nowhere/],
    [['--repo', emptyRepository], {}, /has no commit yet/],
    [['--repo', misconfiguredRepository.path], {}, /mulligan\.yml.*2.*max_retrys/],
    [
      [],
      { cwd: misconfiguredRepository.path, env: { ANTHROPIC_API_KEY: '' } },
      /\.env belongs to the repository.*is not set/s,
    ],
    [['--directive', 'upgrad'], {}, /no directive "upgrad".*upgrade/],
    [['--directive', 'upgrade'], {}, /needs package.*--directive upgrade --param package=VALUE/],
    [['--param', 'package'], {}, /write name=value/],
    [['--param', 'base=main'], {}, /builds on HEAD/],
    [['--max-retries', 'lots'], {}, /whole number from 0 to 10/],
  ];
  for (const [args, options, message] of cases) {
    expect(await run(args, options)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  }
  expect(model.requests).toEqual([]);
  expect(await listBranches()).toEqual([]);
});

test('prints one progress line for multiple checks', async () => {
  const { run } = await createLocalFixture(
    {},
    { '.github/mulligan.yml': `${QUICK_CHECK_CONFIG}  lint: exit 0\n  format: "true"\n` },
  );

  const { stderr, result } = await run(FAST_ARGS);

  expect(result.status).toBe('approved');
  expect(stderr.match(/^Running checks/gm)).toHaveLength(1);
});
