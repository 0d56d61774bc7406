import { createLogger } from '../../src/config/environment/logger.ts';
import { createWebhookListener, WEBHOOK_PATH } from '../../src/github/webhooks/listener.ts';
import { startHttpServer } from '../../src/server/http-server.ts';

const PAYLOAD = {
  action: 'closed',
  installation: { id: 5 },
  sender: { login: 'maintainer', type: 'User' },
  repository: { id: 7, name: 'project', owner: { login: 'example' }, clone_url: '', default_branch: 'main' },
  issue: { number: '1', title: 'Title', updated_at: '2027-01-01T00:00:00Z' },
};

test.each([
  ['a field has the wrong type', JSON.stringify(PAYLOAD), '`issue.number` expected number, received string.'],
  ['the body is not JSON', '{"action":', 'the body is not valid JSON.'],
])('responds with status 400 and the cause when %s', async (_condition, body, expectedCause) => {
  const app = { registration: { id: 1 }, verifySignature: async () => true };
  const listener = createWebhookListener({ app, log: createLogger({}, 'silent') }, {});
  const server = await startHttpServer(listener, { host: '127.0.0.1', port: 0, setting: 'PORT' });
  const headers = { 'x-github-event': 'issues', 'x-github-delivery': '1', 'x-hub-signature-256': 'mocked' };
  try {
    const response = await fetch(server.url + WEBHOOK_PATH, { method: 'POST', headers, body });

    expect(response.status).toBe(400);
    expect(await response.text()).toBe(`Invalid \`issues\` payload: ${expectedCause}\n`);
  } finally {
    await server.close();
  }
});
