import { randomBytes, timingSafeEqual } from 'node:crypto';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import {
  exchangeManifestCode,
  getAppsPageUrl,
  getInstallUrl,
  getWebUrl,
  type RegisteredApp,
} from '../../github/api/registration.ts';
import { startHttpServer } from '../../server/http-server.ts';
import { getErrorMessage } from '../../text/error-message.ts';
import { readAppManifest } from '../app-manifest.ts';
import { renderErrorPage, renderRegistrationPage, renderSuccessPage } from './pages.ts';

export interface RegistrationOptions {
  apiUrl: string;
  organization: string | null;
  webhookUrl: string;
}

export interface RegistrationServer {
  /** The start page's URL. Requests without its `state` query parameter are rejected with 403. */
  link: string;
  registered: Promise<RegisteredApp>;
  close(): Promise<void>;
}

/** Serves the manifest flow on loopback: the form that posts to GitHub, and the redirect target. */
export async function startRegistrationServer({
  apiUrl,
  organization,
  webhookUrl,
}: RegistrationOptions): Promise<RegistrationServer> {
  const state = randomBytes(16).toString('hex');
  const hono = new Hono().use(secureHeaders({ referrerPolicy: 'origin' }));
  const listener = getRequestListener(hono.fetch, { overrideGlobalObjects: false });
  const address = { host: '127.0.0.1', port: 0, setting: 'port' };
  const server = await startHttpServer((request, response) => void listener(request, response), address);
  const manifest = {
    ...readAppManifest(),
    // App names must be unique across GitHub. The user can change this default in GitHub's form.
    name: `mulligan-${organization ?? randomBytes(3).toString('hex')}`.slice(0, 34),
    url: getWebUrl(apiUrl),
    hook_attributes: { url: webhookUrl },
    redirect_url: `${server.url}/registered`,
  };

  hono.use(async (context, next) => {
    const receivedState = Buffer.from(context.req.query('state') ?? '');
    if (receivedState.length === state.length && timingSafeEqual(receivedState, Buffer.from(state))) return next();
    return context.html(renderErrorPage('Open the whole link that mulligan setup printed.'), 403);
  });
  hono.get('/', (context) => {
    const action = `${getAppsPageUrl(apiUrl, organization)}/new?state=${state}`;
    return context.html(renderRegistrationPage({ action, manifest, organization }));
  });
  const registered = new Promise<RegisteredApp>((resolve) => {
    hono.get('/registered', async (context) => {
      try {
        const app = await exchangeManifestCode(apiUrl, context.req.query('code') ?? '');
        resolve(app);
        return await context.html(renderSuccessPage(getInstallUrl(app)), 200, { connection: 'close' });
      } catch (error) {
        const message = `GitHub did not hand over the App's key (${getErrorMessage(error)}). Reload this page to try again; GitHub allows an hour.`;
        return context.html(renderErrorPage(message), 502);
      }
    });
  });
  return { link: `${server.url}/?state=${state}`, registered, close: () => server.close() };
}
