import { generateKeyPairSync } from 'node:crypto';
import { createLogger } from '../../../src/config/environment/logger.ts';

test('logs valid JSON with its bindings, without credentials or the request attached to an error', () => {
  const lines: string[] = [];
  const log = createLogger({}, 'info', { write: (line) => lines.push(line) }).child({ run: 'r1', thread: 't1' });
  const privateKey = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const [token, apiKey, bearerToken] = [`ghs_${'a1'.repeat(20)}`, `sk-ant-${'b2'.repeat(20)}`, 'c3'.repeat(20)];
  const cause = new Error(`postgres://mulligan:hunter2@localhost/db refused "${privateKey}"`);
  const error = new Error(`Authorization: Bearer ${bearerToken} and ${token}`, { cause });

  log.error({ err: Object.assign(error, { request: { body: 'private code' } }) }, `${apiKey} failed`);

  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { run: 'r1', thread: 't1', msg: '[redacted] failed', err: { cause: expect.stringContaining('refused') } },
  ]);
  const secrets = [token, apiKey, bearerToken, 'hunter2', privateKey.split('\n')[1], 'private code'];
  expect(secrets.filter((secret) => lines[0].includes(secret))).toEqual([]);
});
