import { createToken, parseBearerToken, tokenRequestSchema } from '../access.ts';
import { formatTimestamp } from '../entities.ts';
import { throwNotFound } from '../http-error.ts';
import { serializeApp, serializeInstallation, serializeRepository, serializeUser } from '../payloads/accounts.ts';
import type { ServerState } from '../state.ts';
import type { Delivery } from '../webhooks.ts';
import { type ApiRequest, createCreatedResponse, type GlobalRoute } from './route.ts';

export function serializeFullApp(state: ServerState): object {
  const { permissions, events } = state.app;
  return { ...serializeApp(state), permissions, events, installations_count: state.installations.size };
}

/** `delivery.id` exceeds 2^53 and must be sent as a JSON number, which `JSON.stringify` cannot do for a bigint. */
function serializeDelivery(delivery: Delivery): string {
  const { action = null, installation, repository } = delivery.payload;
  const jsonWithoutId = JSON.stringify({
    guid: delivery.guid,
    delivered_at: delivery.deliveredAt,
    redelivery: delivery.redelivery,
    duration: 0.01,
    status: delivery.status,
    status_code: delivery.statusCode,
    event: delivery.event,
    action,
    installation_id: installation.id,
    repository_id: repository?.id ?? null,
  });
  return `{"id":${delivery.id},${jsonWithoutId.slice(1)}`;
}

function listDeliveries(request: ApiRequest): Response {
  const status = request.getQuery('status');
  const cursor = request.getQuery('cursor')?.replace('v1_', '');
  const deliveries = request.state.webhooks.deliveries
    .filter(({ statusCode }) => !status || status === (statusCode < 400 ? 'success' : 'failure'))
    .filter(({ id }) => !cursor || id <= BigInt(cursor))
    .reverse();
  const nextDelivery = deliveries[request.pageSize];
  return new Response(`[${deliveries.slice(0, request.pageSize).map(serializeDelivery).join()}]`, {
    headers: {
      'content-type': 'application/json; charset=utf-8',
      ...(nextDelivery && { link: request.formatLink('next', 'cursor', `v1_${nextDelivery.id}`) }),
    },
  });
}

export const appRoutes: GlobalRoute[] = [
  {
    operation: 'apps/get-authenticated',
    route: 'GET /app',
    auth: 'jwt',
    handle: ({ state }) => serializeFullApp(state),
  },
  {
    operation: 'apps/get-webhook-config-for-app',
    route: 'GET /app/hook/config',
    auth: 'jwt',
    handle: ({ state }) => ({
      url: state.webhooks.url ?? undefined,
      content_type: 'json',
      secret: '********',
      insecure_ssl: '0',
    }),
  },
  { operation: 'apps/list-webhook-deliveries', route: 'GET /app/hook/deliveries', auth: 'jwt', handle: listDeliveries },
  {
    operation: 'apps/redeliver-webhook-delivery',
    route: 'POST /app/hook/deliveries/:id/attempts',
    auth: 'jwt',
    handle(request) {
      const { webhooks } = request.state;
      const delivery = webhooks.deliveries.find(({ id }) => String(id) === request.getParam('id')) ?? throwNotFound();
      void webhooks.deliver(delivery, true);
      return Response.json({}, { status: 202 });
    },
  },
  {
    operation: 'apps/list-installations',
    route: 'GET /app/installations',
    auth: 'jwt',
    handle: (request) =>
      request.paginate([...request.state.installations.values()], (installation) =>
        serializeInstallation(request.state, installation),
      ),
  },
  {
    operation: 'apps/create-installation-access-token',
    route: 'POST /app/installations/:id/access_tokens',
    auth: 'jwt',
    handle(request) {
      const { state } = request;
      const installation = state.installations.get(request.getId('id')) ?? throwNotFound();
      const [secret, token] = createToken(state, installation, request.parseBody(tokenRequestSchema));
      return createCreatedResponse({
        token: secret,
        expires_at: formatTimestamp(token.expiresAt),
        permissions: token.permissions,
        repository_selection: 'selected',
        repositories: token.repositoryIds?.map((id) =>
          serializeRepository(state.repositories.get(id) ?? throwNotFound()),
        ),
      });
    },
  },
  {
    operation: 'apps/revoke-installation-access-token',
    route: 'DELETE /installation/token',
    auth: 'token',
    handle(request) {
      request.state.tokensBySecret.delete(parseBearerToken(request.getHeader('authorization')));
      return new Response(null, { status: 204 });
    },
  },
  {
    operation: 'users/get-by-username',
    route: 'GET /users/:login',
    auth: 'optional',
    handle: (request) => serializeUser(request.state, request.getParam('login')),
  },
];
