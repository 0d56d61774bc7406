import type { Logger } from 'pino';
import { type AdminSettings, readAdminSettings } from '../config/environment/admin.ts';
import { readRelayUrl } from '../config/environment/app.ts';
import { type Environment, readEnvironment } from '../config/environment/environment.ts';
import { createLogger } from '../config/environment/logger.ts';
import { readServerSettings } from '../config/environment/server.ts';
import { WEBHOOK_PATH } from '../github/webhooks/listener.ts';
import { startAdminServer } from '../server/admin-server.ts';
import type { HttpServer } from '../server/http-server.ts';
import { startServer } from '../server/server.ts';
import type { Store } from '../store/store.ts';
import { waitForSignal } from '../system/signals.ts';

const SHUTDOWN_TIMEOUT_MS = 8_000;

export async function runServer(): Promise<number> {
  const env = readEnvironment({ withFile: true });
  const log = createLogger(env, 'info');
  const settings = readServerSettings(env);
  const adminSettings = readAdminSettings(env);
  const proxyUrl = readRelayUrl(env);
  const server = await startServer(settings, log);
  const interruption = waitForSignal();
  try {
    const adminServer = await tryStartAdminServer(env, adminSettings, server.store, log);
    const url = server.url + WEBHOOK_PATH;
    const abortController = new AbortController();
    const relay =
      proxyUrl &&
      (await import('../server/relay.ts')).relayWebhooks(proxyUrl, url, { signal: abortController.signal, log });
    log.info({ url }, 'taking webhooks');

    log.info({ signal: await interruption }, 'stopping; active runs go on at the next start');
    // All state is durable, so exit after the timeout even if a GitHub write is still pending.
    setTimeout(() => process.exit(0), SHUTDOWN_TIMEOUT_MS).unref();
    abortController.abort();
    await Promise.all([relay, adminServer?.close()]);
    return 0;
  } finally {
    await server.close();
  }
}

/** The dashboard is optional: if it fails to start and ADMIN_PORT is unset, logs a warning and returns null. */
async function tryStartAdminServer(
  env: Environment,
  adminSettings: AdminSettings,
  store: Store,
  log: Logger,
): Promise<HttpServer | null> {
  try {
    const adminServer = await startAdminServer(adminSettings, store, log);
    log.info({ url: adminServer.url }, 'serving the dashboard');
    return adminServer;
  } catch (error) {
    if (env.ADMIN_PORT !== undefined) throw error;
    log.warn({ err: error }, 'going on without the dashboard');
    return null;
  }
}
