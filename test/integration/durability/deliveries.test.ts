import { createHmac } from 'node:crypto';
import { request } from 'node:http';
import { createWriteReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import { CORRECT_SOURCE, createBuilderReply, ISSUE } from '../../support/cart.ts';

test('starts one run for duplicate and reordered deliveries, and ignores an older cancellation', async () => {
  const builderReply = deferReply(createWriteReply('src/cart.js', CORRECT_SOURCE));
  const app = await startApp({ script: { builder: () => [builderReply.turn, createBuilderReply()] } });
  const { maintainer, github } = app;
  await maintainer.openIssue(ISSUE);

  github.webhooks.hold();
  await maintainer.addLabel(1, 'build-fast');
  await maintainer.removeLabel(1, 'build-fast');
  await maintainer.addLabel(1, 'build-fast');
  let heldDeliveries;
  await github.webhooks.release((deliveries) => [(heldDeliveries = deliveries)[2], deliveries[2]]);
  await builderReply.requested;
  await github.webhooks.deliver(heldDeliveries[1]);
  await waitUntil(
    async () => (await app.server.store.commands.listWaitingSubjects()).length === 0,
    'the label removal to be processed',
  );
  builderReply.release();
  await app.waitUntilIdle();
  await github.webhooks.deliver(heldDeliveries[2], true);
  await app.waitUntilIdle();

  expect(await app.listRuns()).toMatchObject([{ status: 'approved' }]);
  expect(app.repo.pullRequests).toHaveLength(1);
});

test('requests redelivery at startup of webhooks missed during downtime, across result pages', async () => {
  const app = await startApp();
  await app.server.close();
  await app.requestBuild({}, 'build-fast');
  const [templateDelivery] = app.github.webhooks.deliveries;
  for (let index = 0; index < 120; index++)
    app.github.webhooks.deliveries.push({
      ...templateDelivery,
      id: 2n ** 60n * 2n + 1000n + BigInt(index),
      guid: `fine-${index}`,
      statusCode: 200,
    });
  app.github.injectFailure({
    when: ({ operation }) => operation === 'apps/redeliver-webhook-delivery',
    fail: 'before',
    error: 422,
  });

  await app.restart();

  await waitUntil(async () => (await app.getLastRun())?.status === 'approved', 'the missed run');
  await app.waitUntilIdle();
  expect(await app.listRuns()).toHaveLength(1);
});

test('periodically requests redelivery of a webhook missed while the server is running', async () => {
  const app = await startApp({ intervals: { redeliverMs: 100 } });
  await app.maintainer.openIssue(ISSUE);

  const restoreDelivery = app.github.webhooks.drop(
    ({ name }) => name === 'issue_comment.created' && !restoreDelivery(),
  );
  await app.maintainer.postComment(1, '/cancel');

  await waitUntil(() => app.repo.getIssue(1).comments.length === 2, 'the reply comment');
  expect(app.github.webhooks.deliveries.filter(({ redelivery }) => redelivery)[0]).toMatchObject({ statusCode: 200 });
  expect(app.getUnreadComments(1)).toHaveLength(1);
});

test('rejects an unsigned, incorrectly signed, oversized or malformed webhook and stores nothing', async () => {
  const app = await startApp();
  const { webhooks, app: registration } = app.github;
  webhooks.hold();
  await app.requestBuild();
  let labelDelivery;
  await webhooks.release((heldDeliveries) => ((labelDelivery = heldDeliveries.at(-1)), []));
  const body = JSON.stringify(labelDelivery.payload);
  const signPayload = (text, secret = registration.webhookSecret) =>
    `sha256=${createHmac('sha256', secret).update(text).digest('hex')}`;

  const postWebhook = (text, signature, headers = {}) =>
    new Promise((resolve, reject) => {
      const requestHeaders = {
        'x-github-event': 'issues',
        'x-github-delivery': 'one',
        ...headers,
        ...(signature && { 'x-hub-signature-256': signature }),
      };
      request(webhooks.url!, { method: 'POST', headers: requestHeaders }, (response) =>
        response.once('data', (output) => resolve(`${response.statusCode} ${output}`.trim())),
      )
        .on('error', reject)
        .end(text);
    });
  const oversizedBody = JSON.stringify({ ...labelDelivery.payload, padding: 'x'.repeat(5_000_000) });

  expect(await postWebhook(body, undefined)).toMatch(/^401 The webhook is not signed/);
  for (const signature of [signPayload(body, 'another secret'), signPayload(`${body} `), 'sha256=zz', 'sha1=00'])
    expect(await postWebhook(body, signature)).toBe('401 The signature does not match WEBHOOK_SECRET.');
  expect(await postWebhook(oversizedBody, signPayload(oversizedBody))).toMatch(/^413 The payload is larger than/);
  expect(await postWebhook(oversizedBody, signPayload(oversizedBody), { 'transfer-encoding': 'chunked' })).toMatch(
    /^413 /,
  );
  expect(await postWebhook('{"action":', signPayload('{"action":'))).toMatch(/^400 /);
  const formBody = `payload=${encodeURIComponent(body)}`;
  expect(
    await postWebhook(formBody, signPayload(formBody), { 'content-type': 'application/x-www-form-urlencoded' }),
  ).toMatch(/^415 .*application\/json/);
  expect(await app.server.store.database.selectFrom('commands').selectAll().execute()).toEqual([]);
  expect((await fetch(`${app.server.url}/healthz`)).status).toBe(200);
});
