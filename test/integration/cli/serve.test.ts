import { generateKeyPairSync } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { CART_PROJECT, ISSUE, QUICK_CHECK_CONFIG } from '../../support/cart.ts';
import { SERVER_READY, startOperator } from '../../support/operator.ts';

/** Forwards each POST, parsed, as a server-sent event to the GET subscriber. The first subscription fails with 502. */
async function startFakeSmeeChannel() {
  const events = new EventEmitter();
  let subscriber: ServerResponse;
  let remainingFailures = 1;
  const sendEvent = (data: string) => subscriber.write(`data: ${data}\n\n`);
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') {
      sendEvent(JSON.stringify({ ...request.headers, body: await json(request), query: {}, timestamp: Date.now() }));
      response.end();
    } else if (remainingFailures-- > 0) response.writeHead(502).end();
    else {
      subscriber = response.writeHead(200, { 'content-type': 'text/event-stream' });
      subscriber.write('event: ready\ndata: {}\n\n');
      events.emit('subscribed');
    }
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/private-channel`,
    send: sendEvent,
    waitForSubscriber: () => once(events, 'subscribed'),
    disconnect: () => subscriber.end(),
    close: () => void server.close(),
  };
}

test('exits 2 and names the setting and the fix when startup fails', async () => {
  const { runCommand, env, directory, github } = await startOperator();
  const otherKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs1',
    format: 'pem',
  });
  const restrictedBinDirectory = path.join(directory, 'restricted');
  await fs.mkdir(restrictedBinDirectory);
  await fs.writeFile(
    path.join(restrictedBinDirectory, 'bwrap'),
    '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2\nexit 1\n',
    { mode: 0o755 },
  );
  const usedPort = new URL(github.url).port;
  const cases: Array<[object, RegExp]> = [
    [{ WEBHOOK_SECRET: ' ' }, /WEBHOOK_SECRET is not set.*openssl rand/],
    [{ PRIVATE_KEY: otherKey }, /did not accept the App.*PRIVATE_KEY is a current key/],
    [{ PATH: directory }, /bwrap is not on PATH.*apt install bubblewrap/],
    [{ PATH: `${restrictedBinDirectory}:${process.env.PATH}` }, /AppArmor.*sudo apparmor_parser/s],
    [{ DATA_DIR: path.join(restrictedBinDirectory, 'bwrap', 'data') }, /DATA_DIR/],
    [{ PORT: usedPort }, /EADDRINUSE.*another PORT/],
    [{ ADMIN_PORT: usedPort }, /EADDRINUSE.*another ADMIN_PORT/],
  ];
  for (const [overrides, message] of cases) {
    const { status, stderr } = await runCommand(['serve'], { ...env, ...overrides });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  }
});

test('builds an issue through an unreliable relay, and shuts down cleanly on SIGTERM', async () => {
  const { start, saveFile, env, github } = await startOperator();
  const channel = await startFakeSmeeChannel();
  const repo = await github.createRepository({
    files: { ...CART_PROJECT, '.github/mulligan.yml': QUICK_CHECK_CONFIG },
  });
  github.webhooks.url = channel.url;
  const envEntries = Object.entries({ ...env, WEBHOOK_PROXY_URL: channel.url, PORT: 'overridden' });
  await saveFile('.env', `\uFEFF${envEntries.map(([name, value]) => `export ${name} = "${value}"`).join('\r\n')}`);

  const subscription = channel.waitForSubscriber();
  const server = start(['serve'], { PORT: '0' });
  const [, webhookUrl] = await server.waitForOutput(SERVER_READY);
  const [, dashboardUrl] = await server.waitForOutput(/"url":"([^"]+)","msg":"serving the dashboard"/);
  for (const url of [webhookUrl, dashboardUrl]) expect((await fetch(new URL('/healthz', url))).status).toBe(200);

  await subscription;
  const forgedWebhook = {
    'x-github-event': 'issues',
    'x-github-delivery': 'forged',
    'x-hub-signature-256': 'sha256=00',
    body: {},
  };
  for (const invalidMessage of ['not JSON', '{}', JSON.stringify(forgedWebhook)]) channel.send(invalidMessage);
  await server.waitForOutput(/Delivery forged: The signature does not match/);
  channel.disconnect();
  await channel.waitForSubscriber();

  const { number } = await repo.maintainer.openIssue({ ...ISSUE, body: `${ISSUE.body} <Zoë> & 数量` });
  await repo.maintainer.addLabel(number, 'build-fast');
  await server.waitForOutput(/"status":"approved"/);
  server.child.kill('SIGTERM');

  const { status, stdout, stderr } = await server.ended;
  channel.close();
  expect([status, stderr]).toEqual([0, '']);
  expect(repo.pullRequests).toMatchObject([{ state: 'open', draft: false }]);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg),
  ).toContain('stopping; active runs go on at the next start');
  expect(stdout).not.toContain('private-channel');
});
