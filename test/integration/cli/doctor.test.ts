import fs from 'node:fs/promises';
import path from 'node:path';
import { renderWorkingConfig } from '../../../src/cli/doctor/config-file.ts';
import { parseConfig } from '../../../src/config/repository/parse.ts';
import { CART_PROJECT, ISSUE } from '../../support/cart.ts';
import { SERVER_READY, startOperator } from '../../support/operator.ts';
import { createRepository, createTemporaryDirectory } from '../../support/repository.ts';

const CONFIG_PATH = '.github/mulligan.yml';
const extractConfig = (stdout) => stdout.slice(stdout.indexOf(`# ${CONFIG_PATH}`));
const expectLines = (stdout, ...lines: RegExp[]) => lines.forEach((line) => expect(stdout).toMatch(line));

test('reports every missing setting when the environment is empty', async () => {
  const { runCommand } = await startOperator();
  const { status, stdout } = await runCommand(['doctor']);
  expect(status).toBe(1);
  expectLines(
    stdout,
    /^FAIL +App +APP_ID is not set\. Run `mulligan setup`/m,
    /^FAIL +models +ANTHROPIC_API_KEY is not set/m,
    /^ok +store +SQLite/m,
    /^(ok|warn) +sandbox/m,
    /^2 failures/m,
  );
  expect(stdout).not.toContain('\x1b');
});

test('suggests a fix for each error in a manually registered App', async () => {
  const { runCommand, saveFile, env, github, model, directory } = await startOperator();
  Object.assign(github.app.permissions, { checks: 'read', workflows: 'write' });
  github.app.events = github.app.events.filter((event) => event !== 'issue_comment');
  github.webhooks.url = 'https://mulligan.example.com/webhook';
  await saveFile('.env', 'MAX_RUN_UDS=5\nFAST_MODEL=claude-gone\nFAST_PRICE=1,5,0.1\nCONCURRENCY=many\n');
  await fs.chmod(path.join(directory, '.env'), 0o644);

  const { status, stdout } = await runCommand(['doctor'], env);
  const settingsUrl = `${github.url}/organizations/example/settings/apps/mulligan`;
  expect(status).toBe(1);
  expectLines(
    stdout,
    /^warn +settings +.*MAX_RUN_UDS.*meant to be MAX_RUN_USD/m,
    /^warn +settings +.*chmod 600 \.env/m,
    /^FAIL +settings +CONCURRENCY is "many"/m,
    /^ok +App /m,
    new RegExp(`^FAIL +permissions +The App lacks checks: write\\. Grant that at ${settingsUrl}/permissions$`, 'm'),
    /^warn +permissions +Mulligan does not need workflows: write/m,
    /^FAIL +events +The App is not sent issue_comment/m,
    /^FAIL +webhook +.*Make that end in \/api\/github\/webhooks/m,
    /^FAIL +installation +.*installations\/new$/m,
    /^ok +deep model/m,
    /^FAIL +fast model +.*claude-gone\. Set FAST_MODEL/m,
  );
  expect(model.requests).toEqual([]);
});

test('reports a wrong webhook secret, a rejected API key and an unreachable database separately', async () => {
  const { start, runCommand, env, github } = await startOperator();
  const repo = await github.createRepository({ files: CART_PROJECT });
  await github.createRepository({ owner: 'stranger' });
  const invalidEnv = { ...env, WEBHOOK_SECRET: '0123456789abcdef0123' };
  [, github.webhooks.url] = await start(['serve'], invalidEnv).waitForOutput(SERVER_READY);
  await repo.maintainer.openIssue(ISSUE);
  await github.webhooks.waitUntilDelivered();

  const DATABASE_URL = `postgres://me:hunter2@${encodeURIComponent(await createTemporaryDirectory())}/db`;
  const { stdout } = await runCommand(['doctor'], { ...invalidEnv, ANTHROPIC_API_KEY: 'sk-ant-revoked', DATABASE_URL });
  expectLines(
    stdout,
    /^FAIL +webhook +The last webhook.*was refused\. Set the secret/m,
    /^ok +installation +Installed for example/m,
    /^warn +installation +stranger is ignored.*ALLOWED_ACCOUNTS/m,
    /^FAIL +models +Anthropic refuses ANTHROPIC_API_KEY/m,
    /^FAIL +store +.*Check DATABASE_URL/m,
  );
  expect(stdout).not.toContain('hunter2');
});

describe('--repo', () => {
  test('suggests a working SANDBOX_PATHS value when a toolchain exists only on the host', async () => {
    const { runCommand } = await startOperator();
    const bin = path.join(await createTemporaryDirectory(), 'bin');
    await fs.mkdir(bin);
    await fs.writeFile(path.join(bin, 'zigzag'), '#!/bin/sh\n', { mode: 0o755 });
    const repo = await createRepository({ [CONFIG_PATH]: 'setup: zigzag\nchecks:\n  test: zigzag test\n' });
    const env = { PATH: `${bin}:${process.env.PATH}`, DATABASE_URL: 'mysql://the-projects-own' };

    const before = await runCommand(['doctor', '--repo', repo.path], env);
    expect(before).toMatchObject({ status: 1, stdout: expect.stringContaining(`Add ${bin} to SANDBOX_PATHS.`) });
    const resultWithPath = await runCommand(['doctor', '--repo', repo.path], { ...env, SANDBOX_PATHS: bin });
    expect(resultWithPath.status).toBe(0);
    expectLines(
      resultWithPath.stdout,
      /^skip +App/m,
      /^skip +models/m,
      /^ok +setup +zigzag$/m,
      /^ok +test +zigzag test \(/m,
    );
  });

  test('reports a host that the setup command is not allowed to connect to', async () => {
    const { runCommand, github } = await startOperator();
    const { host } = new URL(github.url);
    const repo = await createRepository({ [CONFIG_PATH]: `setup: git ls-remote https://${host}/tool.git\n` });
    const { status, stdout } = await runCommand(['doctor', '--repo', repo.path]);
    expect(status).toBe(1);
    expect(stdout).toMatch(new RegExp(`^FAIL +setup.*tried to reach \`${host}\`.*SANDBOX_HOSTS`, 'ms'));
  });

  test('prints a configuration that makes a failing check optional, so that a run is approved', async () => {
    const { runCommand, modelEnv, model } = await startOperator();
    const scripts = { test: 'node test/cart.test.js', lint: 'node lint.js' };
    const repo = await createRepository({
      ...CART_PROJECT,
      'lint.js': 'console.log("3 problems"); process.exit(1);',
      'package.json': JSON.stringify({ name: 'cart', scripts }),
    });
    const { status, stdout } = await runCommand(['doctor', '--repo', repo.path], modelEnv);
    expect(status).toBe(1);
    expectLines(stdout, /^FAIL +lint .*\| 3 problems.*It fails before any change/ms, /^ok +test /m);
    expect(model.requests).toEqual([]);
    expect(await repo.git('status', '--porcelain', '--ignored')).toBe('');

    await repo.commit({ [CONFIG_PATH]: extractConfig(stdout) });
    const run = await runCommand(
      ['run', ISSUE.title, '--repo', repo.path, '--directive=build-fast', '--json'],
      modelEnv,
    );
    expect(JSON.parse(run.stdout)).toMatchObject({ status: 'approved', readiness: 'WARN' });
  });

  test.each([
    ['an empty file', ''],
    ['only comments', '# To do.\n'],
    ['an empty key', 'checks:\n'],
    [
      'a BOM and CRLF line endings',
      '\uFEFF---\r\nmax_retries: 1 # Keep it cheap.\r\nchecks: { TEST: old, lint: false }\r\n',
    ],
  ])('preserves existing keys and comments in the printed configuration, given %s', (_, text) => {
    const check = { name: 'test', run: `echo "a: #b" && x\n'y'`, required: true, timeoutMinutes: 3, paths: ['*.js'] };
    const project = { setup: 'true', env: {}, checks: [check], tests: { files: [], run: null }, docs: [] };
    const renderedConfig = renderWorkingConfig({ path: CONFIG_PATH, text }, project, new Set([check]));
    const optionalCheck = { run: check.run, required: false, timeout_minutes: 3, paths: ['*.js'] };
    const { config: before } = parseConfig([{ path: CONFIG_PATH, text }]);
    const checks = 'TEST' in before.checks ? { TEST: optionalCheck, lint: false } : { test: optionalCheck };
    expect(parseConfig([{ path: CONFIG_PATH, text: renderedConfig }])).toMatchObject({
      config: { ...before, setup: 'true', checks },
    });
    expect(renderedConfig).toContain(/#.*\./.exec(text)?.[0] ?? 'checks');
  });
});
