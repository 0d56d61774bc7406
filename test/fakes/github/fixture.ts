import { sign } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Octokit } from '@octokit/rest';
import { createNodeMiddleware, Probot } from 'probot';
import { FakeGitHub } from '../../../src/fakes/github/fake-github.ts';
import { runGitLine } from '../../../src/git/run-git.ts';

export const LINES = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join('');

const silentLogger = { debug() {}, info() {}, warn() {}, error() {} };

export const captureError = (promise) => promise.then(() => null).catch((error) => error);

export function createJwt({ id, privateKey }, claims = {}) {
  const now = Math.floor(Date.now() / 1000);
  const signingInput = [{ alg: 'RS256' }, { iss: id, iat: now - 30, exp: now + 500, ...claims }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signingInput}.${sign('sha256', Buffer.from(signingInput), privateKey).toString('base64url')}`;
}

/** Starts a fake GitHub that delivers webhooks to a real Probot, which verifies their signatures. */
export async function startGitHubFixture(options = {}) {
  const directory = await mkdtemp(join(tmpdir(), 'fake-github-'));
  const github = await FakeGitHub.start({ directory, ...options });
  const { id, privateKey, webhookSecret } = github.app;
  const createClient = (auth) => new Octokit({ baseUrl: github.apiUrl, auth, log: silentLogger });
  const appClient = createClient(createJwt(github.app));

  const receivedEvents = [];
  const probot = new Probot({
    appId: id,
    privateKey,
    secret: webhookSecret,
    baseUrl: github.apiUrl,
    logLevel: 'fatal',
  });
  const recordWebhooks = (app) => app.onAny((event) => void receivedEvents.push(event));
  const server = createServer(await createNodeMiddleware(recordWebhooks, { probot }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  github.webhooks.url = `http://127.0.0.1:${server.address().port}/api/github/webhooks`;

  let repositoryCount = 0;
  return {
    github,
    probot,
    appClient,
    createClient,
    directory,

    /** Creates a repository in a new installation, with a token and authenticated REST and git clients. */
    async createRepository(input = {}) {
      repositoryCount += 1;
      const files = { 'notes.txt': LINES, '.github/mulligan.yml': 'max_retries: 1\n' };
      const repo = await github.createRepository({
        name: `project-${repositoryCount}`,
        installationId: repositoryCount,
        files,
        ...input,
      });
      const createToken = async (scope = {}) => {
        const installation_id = repo.installation.id;
        return (await appClient.apps.createInstallationAccessToken({ installation_id, ...scope })).data.token;
      };
      const token = await createToken();
      const listEvents = () => receivedEvents.filter(({ payload }) => payload.installation.id === repo.installation.id);
      const cwd = await mkdtemp(join(directory, 'clone-'));
      const runGitWithToken = (secret, ...args) => {
        const encodedCredentials = Buffer.from(`x-access-token:${secret}`).toString('base64');
        const settings = [
          `http.extraHeader=Authorization: Basic ${encodedCredentials}`,
          'user.name=A',
          'user.email=a@example.com',
        ];
        return runGitLine([...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd });
      };
      return {
        repo,
        createToken,
        token,
        cwd,
        runGitWithToken,
        runGit: (...args) => runGitWithToken(token, ...args),
        api: createClient(token),
        repoParams: { owner: repo.owner, repo: repo.name },
        listEvents,
        listEventNames: () => listEvents().map(({ name, payload }) => [name, payload.action].filter(Boolean).join('.')),
      };
    },

    async close() {
      await github.close();
      server.close();
      server.closeAllConnections();
      await rm(directory, { recursive: true, force: true });
    },
  };
}
