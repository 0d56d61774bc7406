import fs from 'node:fs/promises';
import path from 'node:path';
import { readAppManifest } from '../../../src/cli/app-manifest.ts';
import { readAppCredentials } from '../../../src/config/environment/app.ts';
import { parseEnvFile } from '../../../src/config/environment/env-file.ts';
import { getWebUrl } from '../../../src/github/api/registration.ts';
import { CART_PROJECT, ISSUE, QUICK_CHECK_CONFIG } from '../../support/cart.ts';
import { SERVER_READY, startOperator } from '../../support/operator.ts';
import { createTemporaryDirectory } from '../../support/repository.ts';

const SETUP_URL_PATTERN = /http:\/\/127\.0\.0\.1:\d+\/\?state=\w+/;
const URL_ARGS = ['--url', 'mulligan.example.com/'];
const unescapeHtml = (text) => text.replaceAll('&quot;', '"').replaceAll('&#39;', "'").replaceAll('&amp;', '&');

/** Loads the setup page and submits its form to GitHub. Returns the redirect URL without following it. */
async function registerApp(program) {
  const [link] = await program.waitForOutput(SETUP_URL_PATTERN);
  const page = await (await fetch(link)).text();
  const action = unescapeHtml(/action="([^"]+)"/.exec(page)![1]);
  const manifest = unescapeHtml(/name="manifest"\s+value="([^"]+)"/.exec(page)![1]);
  const response = await fetch(action, { method: 'POST', body: new URLSearchParams({ manifest }), redirect: 'manual' });
  return {
    link,
    action: new URL(action),
    manifest: JSON.parse(manifest),
    redirectUrl: response.headers.get('location')!,
  };
}

test('gets from an empty directory to a pull request with setup, doctor and serve', async () => {
  const emptyManifest = { default_permissions: {}, default_events: [] };
  const { start, runCommand, directory, github, modelEnv } = await startOperator({ manifest: emptyManifest });
  const setupProcess = start(['setup', '--org', '@example', ...URL_ARGS], {
    ...modelEnv,
    GITHUB_API_URL: github.apiUrl,
  });
  const { link, action, manifest, redirectUrl } = await registerApp(setupProcess);
  expect(action.pathname).toBe('/organizations/example/settings/apps/new');
  expect(manifest).toMatchObject({
    ...readAppManifest(),
    public: false,
    name: 'mulligan-example',
    hook_attributes: { url: 'https://mulligan.example.com/api/github/webhooks' },
  });

  for (const url of [
    link.replace(/\?.*/, ''),
    redirectUrl.replace(/state=\w+/, `state=${'0'.repeat(32)}`),
    redirectUrl.replace(/&state=\w+/, ''),
  ]) {
    const response = await fetch(url);
    expect([response.status, await response.text()]).toEqual([403, expect.not.stringContaining('state=')]);
  }
  github.injectFailure({ when: ({ path }) => path.includes('app-manifests'), fail: 'before' });
  expect(await (await fetch(redirectUrl)).text()).toContain('Reload this page');
  const successPage = await (await fetch(redirectUrl)).text();

  const { status, stdout, stderr } = await setupProcess.ended;
  expect([status, stderr]).toEqual([0, '']);
  for (const output of [successPage, stdout]) {
    expect(output).toContain('/mulligan/installations/new');
    expect(output).not.toContain(github.app.webhookSecret);
  }
  expect((await fs.stat(path.join(directory, '.env'))).mode & 0o777).toBe(0o600);

  const repo = await github.createRepository({
    files: { ...CART_PROJECT, '.github/mulligan.yml': QUICK_CHECK_CONFIG },
  });
  const server = start(['serve'], { PORT: '0', ADMIN_PORT: '0' });
  [, github.webhooks.url] = await server.waitForOutput(SERVER_READY);
  expect(await runCommand(['doctor'])).toMatchObject({ status: 0, stdout: expect.not.stringContaining('FAIL') });
  await repo.maintainer.addLabel((await repo.maintainer.openIssue(ISSUE)).number, 'build-fast');
  await server.waitForOutput(/"status":"approved"/);
  expect(repo.pullRequests).toMatchObject([{ state: 'open', draft: false }]);
  expect(github.refusals).toEqual([]);
});

test('saves the credentials to a private temporary file when .env is created during setup', async () => {
  const { start, saveFile, directory, github } = await startOperator();
  const channel = 'https://smee.io/channel';
  const env = { GITHUB_API_URL: github.apiUrl, TMPDIR: await createTemporaryDirectory() };
  const setupProcess = start(['setup', '--url', channel], env);
  const { action, manifest, redirectUrl } = await registerApp(setupProcess);
  expect([action.pathname, manifest.hook_attributes.url]).toEqual(['/settings/apps/new', channel]);
  expect(manifest.url).not.toContain('smee');
  await saveFile('.env', 'MINE=1\n');
  await fetch(redirectUrl);

  const { status, stderr } = await setupProcess.ended;
  const [, file] = /credentials are in (\S+)\. /.exec(stderr)!;
  const savedEnv = parseEnvFile(await fs.readFile(file, 'utf8'));
  expect(status).toBe(1);
  expect(await fs.readFile(path.join(directory, '.env'), 'utf8')).toBe('MINE=1\n');
  expect((await fs.stat(file)).mode & 0o777).toBe(0o600);
  expect(readAppCredentials(savedEnv)).toEqual(readAppCredentials(github.env));
  expect(savedEnv.WEBHOOK_PROXY_URL).toBe(channel);
});

test('prints the credentials when no file can be written', async () => {
  const { start, directory, github } = await startOperator();
  const setupProcess = start(['setup', ...URL_ARGS], { GITHUB_API_URL: github.apiUrl, TMPDIR: directory });
  const { redirectUrl } = await registerApp(setupProcess);
  await fs.rmdir(directory);
  await fetch(redirectUrl);
  const { status, stderr } = await setupProcess.ended;
  expect(status).toBe(1);
  expect(readAppCredentials(parseEnvFile(stderr))).toEqual(readAppCredentials(github.env));
});

test('rejects invalid options and an existing .env before registering an App', async () => {
  const { runCommand, saveFile } = await startOperator();
  const createExpectedFailure = (message) => ({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  expect(await runCommand(['setup'])).toEqual(createExpectedFailure(/--url.*--smee/));
  expect(await runCommand(['setup', '--url', 'localhost:3000'])).toEqual(
    createExpectedFailure(/cannot send webhooks to localhost/),
  );
  expect(await runCommand(['setup', '--org', 'Acme Inc', ...URL_ARGS])).toEqual(
    createExpectedFailure(/--org is "Acme Inc"/),
  );
  await saveFile('.env', '');
  expect(await runCommand(['setup', ...URL_ARGS])).toEqual(
    createExpectedFailure(/\.env exists, and setup never writes over it/),
  );
});

test.each([
  ['https://api.github.com', 'https://github.com'],
  ['https://api.acme.ghe.com', 'https://acme.ghe.com'],
  ['https://api.acme.example/api/v3', 'https://api.acme.example'],
])('maps the API URL %s to the web URL %s', (apiUrl, webUrl) => {
  expect(getWebUrl(apiUrl)).toBe(webUrl);
});
