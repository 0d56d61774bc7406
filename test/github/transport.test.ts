import { generateKeyPairSync } from 'node:crypto';
import { Readable } from 'node:stream';
import nock from 'nock';
import { createLogger } from '../../src/config/environment/logger.ts';
import { GitHubApp } from '../../src/github/api/app.ts';
import { createClient } from '../../src/github/api/client.ts';
import { retryTransientErrors } from '../../src/github/api/errors.ts';
import { RateLimiter } from '../../src/github/api/rate-limiter.ts';
import { ensureComment, renderMarker } from '../../src/github/publish/publication.ts';
import { openStore } from '../../src/store/store.ts';
import { createTemporaryDirectory } from '../support/repository.ts';

// nock intercepts every request, so no network connection is made.
const GITHUB_URL = 'https://github.example.test';
const COMMENTS_PATH = '/api/v3/repos/example/project/issues/1/comments';
const REPOSITORY = {
  id: '7',
  owner: 'example',
  name: 'project',
  installationId: '5',
  cloneUrl: `${GITHUB_URL}/example/project.git`,
  defaultBranch: 'main',
};
const APP_COMMENT = { id: 11, user: { login: 'mulligan[bot]' }, body: `Hello\n\n${renderMarker('greeting')}` };
const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

let store;

beforeEach(async () => {
  nock.disableNetConnect();
  store = await openStore({ dataDir: await createTemporaryDirectory() });
});

afterEach(async () => {
  await store.close();
  const pendingMocks = nock.pendingMocks();
  nock.cleanAll();
  if (pendingMocks.length > 0) throw new Error(`Expected requests were not made: ${pendingMocks.join(', ')}`);
});

afterAll(() => nock.restore());

/** Returns a client for a mocked GitHub Enterprise Server, and the nock scope for installation requests. */
async function connectClient() {
  const versionHeaders = { 'x-github-api-version': '2022-11-28' };
  nock(GITHUB_URL, { reqheaders: { ...versionHeaders, authorization: /^bearer eyJ/i } })
    .get('/api/v3/app')
    .reply(200, {
      id: 1,
      slug: 'mulligan',
      html_url: `${GITHUB_URL}/apps/mulligan`,
      owner: {},
      permissions: {},
      events: [],
    })
    .post('/api/v3/app/installations/5/access_tokens', { repository_ids: [7] })
    .reply(201, { token: 'minted', expires_at: new Date(Date.now() + 3_600_000) });
  const log = createLogger({}, 'silent');
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const app = await GitHubApp.connect(
    { appId: 1, privateKey: pem, webhookSecret: 'a secret of some length', apiUrl: `${GITHUB_URL}/api/v3` },
    log,
  );
  const { signal } = new AbortController();
  const github = { app, store, log, limiter: new RateLimiter(store.writes), consistencyDelayMs: 0 };
  const client = createClient(github, REPOSITORY, { signal, assertWritable: async () => {} });
  return {
    client,
    api: nock(GITHUB_URL, { reqheaders: { ...versionHeaders, authorization: 'Bearer minted' } }),
    postComment: () =>
      retryTransientErrors(() => ensureComment(client, { key: 'greeting', issueNumber: 1, body: 'Hello' }), {
        signal,
        timeoutMs: 5_000,
      }),
  };
}

/** Returns a response body that fails after `prefix`. */
function createTruncatedStream(prefix) {
  return Readable.from(
    (async function* () {
      yield prefix;
      await new Promise((resolve) => setImmediate(resolve));
      throw new Error('The connection was reset.');
    })(),
  );
}

test('sends token, REST and GraphQL requests to the configured Enterprise Server host', async () => {
  const { client, api, postComment } = await connectClient();
  api
    .post(COMMENTS_PATH)
    .reply(201, APP_COMMENT)
    .post('/api/graphql')
    .reply(200, { data: { viewer: null } });

  await postComment();

  expect(await client.octokit.graphql('{ viewer { login } }')).toEqual({ viewer: null });
  expect((await client.app.getAuthor(async () => 9)).email).toBe('9+mulligan[bot]@users.noreply.github.example.test');
});

test('ignores a marker by another user when it looks for a comment after a connection reset', async () => {
  const { api, postComment } = await connectClient();
  api.post(COMMENTS_PATH).replyWithError(Object.assign(new Error('reset'), { code: 'ECONNRESET' }));
  api
    .get(COMMENTS_PATH)
    .query(true)
    .twice()
    .reply(200, [{ ...APP_COMMENT, id: 10, user: { login: 'forger' } }]);
  api.post(COMMENTS_PATH).reply(201, APP_COMMENT);

  await postComment();

  expect(await store.publications.get('7/greeting')).toMatchObject({ remoteId: '11' });
});

test('retries a truncated response body instead of treating it as empty', async () => {
  const { api, postComment } = await connectClient();
  const jsonHeaders = { 'content-type': 'application/json' };
  api.post(COMMENTS_PATH).reply(201, () => createTruncatedStream('{"id":'), jsonHeaders);
  api
    .get(COMMENTS_PATH)
    .query(true)
    .twice()
    .reply(200, () => createTruncatedStream('['), jsonHeaders);
  api.get(COMMENTS_PATH).query(true).reply(200, [APP_COMMENT]);

  await postComment();

  expect(await store.publications.get('7/greeting')).toMatchObject({ remoteId: '11' });
});
