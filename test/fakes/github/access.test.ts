import { generateKeyPairSync } from 'node:crypto';
import { captureError, createJwt, startGitHubFixture } from './fixture.ts';

let fixture;
beforeAll(async () => (fixture = await startGitHubFixture()));
afterAll(() => fixture.close());

test("authenticates Probot's client as the App and as an installation", async () => {
  const { repo, repoParams } = await fixture.createRepository();
  const app = await fixture.probot.auth();
  expect((await app.rest.apps.getAuthenticated()).data).toMatchObject({
    slug: 'mulligan',
    owner: { login: 'example' },
  });
  expect((await app.rest.apps.getWebhookConfigForApp()).data.url).toBe(fixture.github.webhooks.url);
  expect(await app.paginate(app.rest.apps.listInstallations)).toMatchObject([{ id: repo.installation.id }]);
  const installationClient = await fixture.probot.auth(repo.installation.id);
  expect((await installationClient.rest.repos.get(repoParams)).data.clone_url).toBe(repo.cloneUrl);
});

test('rejects a JWT that has an invalid signature, has expired or expires too late', async () => {
  const { app } = fixture.github;
  const now = Math.floor(Date.now() / 1000);
  const wrongKeyJwt = createJwt({ ...app, privateKey: generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey });
  for (const token of [wrongKeyJwt, createJwt(app, { exp: now - 1 }), createJwt(app, { exp: now + 700 })]) {
    expect(await captureError(fixture.createClient(token).apps.getAuthenticated())).toMatchObject({ status: 401 });
  }
});

test('rejects an installation token on JWT routes and a JWT on token routes', async () => {
  const { api, repoParams } = await fixture.createRepository();
  expect(await captureError(api.apps.getAuthenticated())).toMatchObject({ status: 401 });
  expect(await captureError(fixture.appClient.repos.get(repoParams))).toMatchObject({ status: 401 });
  expect(await captureError(fixture.appClient.users.getByUsername({ username: 'a' }))).toMatchObject({ status: 401 });
  expect((await api.users.getByUsername({ username: 'mulligan[bot]' })).data.type).toBe('Bot');
});

test('restricts a token to the requested repositories and permissions', async () => {
  const { repo, repoParams, createToken } = await fixture.createRepository();
  const otherRepository = await fixture.github.createRepository({
    name: 'other',
    installationId: repo.installation.id,
  });
  const { number } = await repo.maintainer.openIssue({ title: 'A' });
  const scopedClient = fixture.createClient(
    await createToken({ repository_ids: [repo.id], permissions: { pull_requests: 'write' } }),
  );

  expect((await scopedClient.pulls.list(repoParams)).data).toEqual([]);
  expect(await captureError(scopedClient.pulls.list({ ...repoParams, repo: otherRepository.name }))).toMatchObject({
    status: 404,
  });
  expect(await captureError(scopedClient.repos.getContent({ ...repoParams, path: 'notes.txt' }))).toMatchObject({
    status: 403,
  });
  const comment = scopedClient.issues.createComment({ ...repoParams, issue_number: number, body: 'Hi' });
  expect(await captureError(comment)).toMatchObject({ status: 403 });
  expect(await captureError(createToken({ permissions: { workflows: 'write' } }))).toMatchObject({ status: 422 });
  expect(await captureError(createToken({ repository_ids: [1] }))).toMatchObject({ status: 422 });
});

test('rejects an expired or revoked token', async () => {
  const { api, repoParams, token, createToken } = await fixture.createRepository();
  expect(token).toMatch(/^ghs_[\w.-]{400,}$/);
  fixture.github.expireTokens();
  expect(await captureError(api.repos.get(repoParams))).toMatchObject({ status: 401 });

  const newClient = fixture.createClient(await createToken());
  await newClient.apps.revokeInstallationAccessToken();
  expect(await captureError(newClient.repos.get(repoParams))).toMatchObject({ status: 401 });
});

test.each([
  ['suspend', 'installation.suspend', 403, 403],
  ['uninstall', 'installation.deleted', 401, 404],
  ['removeFromInstallation', 'installation_repositories.removed', 404, 422],
  ['delete', 'repository.deleted', 404, 422],
])('denies the App access after %s', async (action, event, callStatus, createTokenStatus) => {
  const { repo, api, repoParams, createToken, listEventNames } = await fixture.createRepository();
  await repo[action]();
  await repo.maintainer.openIssue({ title: 'Unheard' });
  expect(listEventNames()).toContain(event);
  expect(listEventNames()).not.toContain('issues.opened');
  expect(await captureError(api.repos.get(repoParams))).toMatchObject({ status: callStatus });
  expect(await captureError(createToken({ repository_ids: [repo.id] }))).toMatchObject({ status: createTokenStatus });
});

test('redirects the former name of a renamed repository', async () => {
  const { repo, api, repoParams } = await fixture.createRepository();
  await repo.maintainer.openIssue({ title: 'A' });
  await repo.rename('renamed');
  const comment = { ...repoParams, issue_number: 1, body: 'Hi' };
  const request = { redirect: 'manual' };
  expect((await api.repos.get({ ...repoParams, request })).status).toBe(301);
  expect((await api.issues.createComment({ ...comment, request })).status).toBe(307);

  expect((await api.repos.get(repoParams)).data.name).toBe('renamed');
  await api.issues.createComment(comment);
  expect(repo.getIssue(1).comments).toMatchObject([{ body: 'Hi' }]);
  expect((await api.request('GET /repositories/{id}', { id: repo.id })).data.full_name).toBe('example/renamed');
});

test.each([
  ['maintainer', 'write', 'write'],
  ['triager', 'read', 'triage'],
  ['stranger', 'read', 'read'],
])('%s has %s permission', async (username, permission, role_name) => {
  const { api, repoParams } = await fixture.createRepository();
  const { data } = await api.repos.getCollaboratorPermissionLevel({ ...repoParams, username });
  expect(data).toMatchObject({ permission, role_name });
});

test('records a refusal for an unknown route', async () => {
  const { api, repoParams } = await fixture.createRepository();
  expect(await captureError(api.pulls.merge({ ...repoParams, pull_number: 1 }))).toMatchObject({ status: 404 });
  expect(fixture.github.refusals.at(-1)).toMatch(/PUT .*\/merge: .*no such route/);
});

test('exchanges a manifest code for App credentials only once', async () => {
  const { url, app } = fixture.github;
  const manifest = {
    url: 'https://example.com',
    redirect_url: 'http://127.0.0.1:1/done',
    default_events: app.events,
    default_permissions: app.permissions,
  };
  const body = new URLSearchParams({ manifest: JSON.stringify(manifest) });
  const formResponse = await fetch(`${url}/settings/apps/new?state=s`, { method: 'POST', body, redirect: 'manual' });
  const { code, state } = Object.fromEntries(new URL(formResponse.headers.get('location')).searchParams);
  expect(state).toBe('s');

  const exchangeCode = () => fixture.createClient().apps.createFromManifest({ code });
  expect((await exchangeCode()).data).toMatchObject({
    id: app.id,
    pem: app.privateKey,
    webhook_secret: app.webhookSecret,
  });
  expect(await captureError(exchangeCode())).toMatchObject({ status: 404 });
});
