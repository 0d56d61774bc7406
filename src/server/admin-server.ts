import { getRequestListener } from '@hono/node-server';
import type { Logger } from 'pino';
import type { AdminSettings } from '../config/environment/admin.ts';
import { createDashboard } from '../dashboard/app.ts';
import type { Store } from '../store/store.ts';
import { type HttpServer, startHttpServer } from './http-server.ts';

/** Serves the dashboard, `/metrics` and `/healthz`. Close the returned server before `store`. */
export function startAdminServer(settings: AdminSettings, store: Store, log: Logger): Promise<HttpServer> {
  // By default the adapter replaces the global Request and Response, which the API clients use too.
  const listener = getRequestListener(createDashboard(store, settings, log).fetch, { overrideGlobalObjects: false });
  return startHttpServer((request, response) => void listener(request, response), {
    ...settings,
    setting: 'ADMIN_PORT',
  });
}
