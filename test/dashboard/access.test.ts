import { readAdminSettings } from '../../src/config/environment/admin.ts';
import { storeRun } from '../support/records.js';
import { startDashboard } from './fixture.ts';

const TOKEN = '9f2c71d04be85a36c1e7f0a29d4b6385';
const createBasicHeader = (credentials) => ({ authorization: `Basic ${Buffer.from(credentials).toString('base64')}` });

describe('readAdminSettings', () => {
  test('defaults to the loopback address and no token', () => {
    expect(readAdminSettings({})).toMatchObject({ host: '127.0.0.1', port: 3001, token: null });
    expect(readAdminSettings({ ADMIN_HOST: '[::1]' })).toMatchObject({ host: '::1', token: null });
  });

  test.each([
    [{ ADMIN_HOST: '0.0.0.0' }, /ADMIN_HOST "0.0.0.0" needs an ADMIN_TOKEN/],
    [{ ADMIN_HOST: '::' }, /needs an ADMIN_TOKEN/],
    [{ ADMIN_HOST: '127.example.com' }, /needs an ADMIN_TOKEN/],
    [{ ADMIN_ALLOWED_HOSTS: 'mulligan.example.com' }, /ADMIN_ALLOWED_HOSTS needs an ADMIN_TOKEN/],
    [{ ADMIN_TOKEN: 'short' }, /too easy to guess.*openssl rand/],
    [{ ADMIN_TOKEN: 'ab'.repeat(20) }, /too easy to guess/],
    [{ ADMIN_TOKEN: `${TOKEN} x` }, /no spaces/],
    [{ ADMIN_TOKEN: TOKEN, ADMIN_ALLOWED_HOSTS: '*.example.com' }, /List whole names/],
    [{ ADMIN_PORT: 'http' }, /ADMIN_PORT is "http"/],
  ])('rejects %j', (env, message) => {
    expect(() => readAdminSettings(env)).toThrow(message);
  });
});

test('rejects non-loopback Host headers and proxied requests when ADMIN_TOKEN is unset', async () => {
  const { get, store } = await startDashboard();
  const { id } = await storeRun(store);

  for (const host of ['localhost:3001', 'LOCALHOST', '127.0.0.1:8080', '[::1]:3001']) {
    expect((await get('/', { host })).runs).toEqual([id]);
  }
  const unknownHosts = ['example.com', 'localhost.example.com', '127.0.0.1.example.com', '192.0.2.1'];
  for (const headers of [...unknownHosts.map((host) => ({ host })), { 'x-forwarded-for': '192.0.2.1' }]) {
    for (const path of ['/', '/metrics', `/runs/${id}/attempts/1/patch`]) {
      expect(await get(path, headers)).toMatchObject({ status: 403, body: expect.stringContaining('ADMIN_TOKEN') });
    }
  }
});

test('requires ADMIN_TOKEN on every path except /healthz when it is set, and never logs it', async () => {
  const env = { ADMIN_TOKEN: TOKEN, ADMIN_ALLOWED_HOSTS: 'https://Mulligan.example.com/, other.example.com' };
  const { get, store, logged } = await startDashboard({ env });
  const { id } = await storeRun(store);
  const bearerHeaders = { authorization: `Bearer ${TOKEN}` };

  for (const path of ['/', '/metrics', '/repositories', `/runs/${id}`, `/runs/${id}/artifacts/tasks.md`]) {
    for (const invalidHeaders of [
      {},
      createBasicHeader(`${TOKEN}:`),
      createBasicHeader('a:b'),
      { authorization: `Bearer ${TOKEN}0` },
    ]) {
      const { status, headers } = await get(path, invalidHeaders);
      expect([status, headers['www-authenticate']]).toEqual([401, expect.stringMatching(/^Basic /)]);
    }
    for (const validHeaders of [bearerHeaders, createBasicHeader(`:${TOKEN}`), createBasicHeader(`anyone:${TOKEN} `)]) {
      expect((await get(path, validHeaders)).status).toBe(200);
    }
  }
  expect(
    (await get('/', { ...bearerHeaders, host: 'mulligan.example.com', 'x-forwarded-for': '192.0.2.1' })).status,
  ).toBe(200);
  expect((await get('/', { ...bearerHeaders, host: '192.0.2.1:3001' })).status).toBe(200);
  expect((await get('/', { ...bearerHeaders, host: 'example.com' })).status).toBe(403);
  expect(await get('/healthz', { host: 'example.com' })).toMatchObject({ status: 200, body: 'ok\n' });

  await store.close();
  expect((await get('/healthz')).status).toBe(503);
  expect(await get('/', bearerHeaders)).toMatchObject({
    status: 500,
    text: expect.stringContaining("Mulligan's log says"),
  });
  expect(logged.map((line) => JSON.parse(line))).toMatchObject([{ path: '/', msg: 'a dashboard page failed' }]);
  expect(logged.join('')).not.toContain(TOKEN);
});

test('forbids external content, framing, MIME sniffing and caching in every response, and rejects DELETE', async () => {
  const { get, store, url } = await startDashboard();
  const { id } = await storeRun(store);

  for (const path of ['/', '/nowhere', `/runs/${id}/attempts/1/patch`, `/runs/${id}/artifacts/tasks.md`]) {
    const { headers } = await get(path);
    expect(headers).toMatchObject({
      'content-security-policy': expect.stringMatching(/^default-src 'none';.*frame-ancestors 'none'/),
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
    });
    expect(headers['content-security-policy']).not.toMatch(/unsafe|https?:|data:|\*/);
  }
  expect((await fetch(`${url}/runs/${id}`, { method: 'DELETE' })).status).toBe(404);
});
