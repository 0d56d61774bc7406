import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import type { Logger } from 'pino';
import type { AccessSettings } from '../config/environment/admin.ts';
import type { Store } from '../store/store.ts';
import { createAccessGuard } from './access.ts';
import { ASSETS } from './assets/assets.ts';
import { createMetricsHandler } from './metrics.ts';
import { createListRoutes } from './routes/lists.ts';
import { createRunRoutes } from './routes/run.ts';
import { renderErrorPage } from './views/layout.ts';

const SECURITY_HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    styleSrc: ["'self'"],
    scriptSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    formAction: ["'self'"],
    baseUri: ["'none'"],
    frameAncestors: ["'none'"],
  },
  // HSTS is left to the proxy that terminates TLS.
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

/** Creates the app for the admin port. Every route is read-only. */
export function createDashboard(store: Store, access: AccessSettings, log: Logger): Hono {
  const app = new Hono({ strict: false })
    .use(SECURITY_HEADERS, (context, next) => {
      context.header('cache-control', 'no-store');
      return next();
    })
    .get('/healthz', (context) =>
      store.ping().then(
        () => context.text('ok\n'),
        () => context.text('The store is not answering.\n', 503),
      ),
    )
    .use(createAccessGuard(access), async (context, next) =>
      // PostgreSQL rejects query parameters that contain a NUL character.
      context.req.url.includes('%00') ? context.notFound() : next(),
    )
    .get('/metrics', createMetricsHandler(store.database))
    .route('/', createListRoutes(store))
    .route('/runs', createRunRoutes(store));
  for (const { path, type, text } of Object.values(ASSETS)) {
    const headers = { 'content-type': type, 'cache-control': 'private, max-age=31536000, immutable' };
    app.get(path, (context) => context.body(text, 200, headers));
  }
  return app
    .notFound((context) =>
      context.html(
        renderErrorPage('Not found', 'Nothing is stored at this address. Transcripts go after RETENTION_DAYS.'),
        404,
      ),
    )
    .onError((error, context) => {
      log.error({ path: context.req.path, err: error }, 'a dashboard page failed');
      return context.html(renderErrorPage('This page failed', "Mulligan's log says what went wrong."), 500);
    });
}
