import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { throwNotFound } from '../http-error.ts';
import type { ServerState } from '../state.ts';
import { serializeFullApp } from './app.ts';
import { createCreatedResponse, type GlobalRoute } from './route.ts';

const manifestSchema = z.strictObject({
  url: z.url(),
  name: z.string().max(34).optional(),
  description: z.string().optional(),
  hook_attributes: z.strictObject({ url: z.url(), active: z.boolean().optional() }).optional(),
  redirect_url: z.url().optional(),
  callback_urls: z.array(z.url()).optional(),
  setup_url: z.url().optional(),
  public: z.boolean().optional(),
  default_events: z.array(z.string()).default([]),
  default_permissions: z.record(z.string(), z.enum(['read', 'write'])).default({}),
  request_oauth_on_install: z.boolean().optional(),
  setup_on_update: z.boolean().optional(),
});

/** Simulates the "Create GitHub App" button. The returned `code` can be exchanged once. */
export function submitManifest(state: ServerState, json: unknown): { code: string; redirectUrl: string } {
  const manifest = manifestSchema.parse(json);
  const code = randomUUID();
  state.pendingManifests.set(code, { events: manifest.default_events, permissions: manifest.default_permissions });
  return { code, redirectUrl: manifest.redirect_url ?? state.url };
}

/** The fake has one App, so registering a manifest overwrites that App's permissions and events. */
export const manifestConversionRoute: GlobalRoute = {
  operation: 'apps/create-from-manifest',
  route: 'POST /app-manifests/:code/conversions',
  auth: 'optional',
  handle(request) {
    const { app, pendingManifests } = request.state;
    const code = request.getParam('code');
    Object.assign(app, pendingManifests.get(code) ?? throwNotFound());
    pendingManifests.delete(code);
    return createCreatedResponse({
      ...serializeFullApp(request.state),
      pem: app.privateKey,
      webhook_secret: app.webhookSecret,
      client_id: 'Iv1.local',
      client_secret: randomUUID(),
    });
  },
};
