import { Hono } from 'hono';
import type { ServerState } from '../state.ts';
import { submitManifest } from './registration.ts';

/** Serves the routes outside the API: downloads and the App registration form. */
export function createPageRoutes(state: ServerState): Hono {
  const hono = new Hono();

  // GitHub serves a private repository's attachments to browser sessions only, never to tokens.
  hono.on('GET', ['/user-attachments/*', '/camo/*'], (context) => context.text('Not Found', 404));

  hono.get('/private-user-images/:name', ({ req }) => {
    const image = state.attachments.get(req.param('name').replaceAll(/^1-|\..*$/g, ''));
    if (!image || !state.isValidSignature(req.path, req.query('jwt')))
      return new Response('Not Found', { status: 404 });
    return new Response(image.bytes, { headers: { 'content-type': image.contentType } });
  });

  hono.get('/job-logs/:repository/:job', ({ req }) => {
    const runs = state.repositories.get(Number(req.param('repository')))?.checkRuns;
    const run = runs?.find(({ id }) => id === Number(req.param('job')));
    if (!run || !state.isValidSignature(req.path, req.query('jwt'))) return new Response('Forbidden', { status: 403 });
    return new Response(run.log, { headers: { 'content-type': 'text/plain' } });
  });

  hono.on('POST', ['/settings/apps/new', '/organizations/:name/settings/apps/new'], async (context) => {
    const form = new URLSearchParams(await context.req.text());
    const { code, redirectUrl } = submitManifest(state, JSON.parse(form.get('manifest') ?? ''));
    const stateParameter = context.req.query('state') ?? form.get('state');
    const url = new URL(redirectUrl);
    url.searchParams.set('code', code);
    if (stateParameter !== null) url.searchParams.set('state', stateParameter);
    return context.redirect(url);
  });

  return hono;
}
