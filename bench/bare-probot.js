// The baseline for webhooks.js: Probot verifies each signature and parses each payload, but stores nothing.
import { createServer } from 'node:http';
import { createNodeMiddleware, Probot } from 'probot';

const { APP_ID: appId, PRIVATE_KEY: privateKey, WEBHOOK_SECRET: secret, GITHUB_API_URL: baseUrl } = process.env;
const probot = new Probot({ appId, privateKey, secret, baseUrl, logLevel: 'error' });
const middleware = await createNodeMiddleware((app) => app.on('issues.unlabeled', () => {}), { probot });
const server = createServer((request, response) => void middleware(request, response));
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/api/github/webhooks`));
