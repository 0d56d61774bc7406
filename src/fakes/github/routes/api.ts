import { Hono } from 'hono';
import { assertPermission, assertVisible, authenticateToken, parseBearerToken, verifyJwt } from '../access.ts';
import { throwHttpError } from '../http-error.ts';
import type { RateLimiter } from '../rate-limits.ts';
import type { RequestLog } from '../request-log.ts';
import type { ServerState, Token } from '../state.ts';
import { appRoutes } from './app.ts';
import { checkRoutes } from './checks.ts';
import { handleGraphql } from './graphql.ts';
import { issueRoutes } from './issues.ts';
import { pullRequestRoutes } from './pull-requests.ts';
import { manifestConversionRoute } from './registration.ts';
import { repositoryRoutes } from './repositories.ts';
import { ApiRequest, type RepositoryRoute, type RouteResult } from './route.ts';

const API_VERSIONS = ['2022-11-28', '2026-03-10'];
const INVALID_JSON = Symbol('not JSON');

/** Serves REST and GraphQL at the paths of GitHub Enterprise Server: `/api/v3` and `/api/graphql`. */
export function createApiRoutes(state: ServerState, requestLog: RequestLog, rateLimiter: RateLimiter): Hono {
  const hono = new Hono();

  const registerRoute = (
    operation: string,
    route: string,
    write: boolean,
    handle: (request: ApiRequest) => RouteResult,
  ): void => {
    const [method = '', path = ''] = route.split(' ');
    hono.on(method, path, async ({ req }) => {
      const body = parseJsonBody(await req.text());
      return requestLog.handleRequest({ operation, method, path: req.path, body, write }, async () => {
        const version = req.header('x-github-api-version');
        if (version !== undefined && !API_VERSIONS.includes(version))
          throwHttpError(400, `Unsupported API version ${version}`);
        if (body === INVALID_JSON) throwHttpError(400, 'Problems parsing JSON');
        return toResponse(await handle(new ApiRequest(state, req, body)));
      });
    });
  };

  const handleAsInstallation = async (
    request: ApiRequest,
    write: boolean,
    handle: (token: Token) => RouteResult,
  ): Promise<Response> => {
    const token = authenticateToken(state, parseBearerToken(request.getHeader('authorization')));
    const headers = rateLimiter.consumeQuota(token.installation.id, write);
    const response = toResponse(await handle(token));
    for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
    return response;
  };

  for (const { operation, route, auth, handle } of [...appRoutes, manifestConversionRoute]) {
    registerRoute(operation, route.replace(' ', ' /api/v3'), false, (request) => {
      const authorization = request.getHeader('authorization');
      if (auth === 'jwt') verifyJwt(state, authorization);
      else if (auth === 'token' || authorization) return handleAsInstallation(request, false, () => handle(request));
      return handle(request);
    });
  }

  for (const route of [...repositoryRoutes, ...issueRoutes, ...pullRequestRoutes, ...checkRoutes]) {
    const write = !route.route.startsWith('GET');
    for (const pathPrefix of ['/api/v3/repos/:owner/:repo', '/api/v3/repositories/:repositoryId']) {
      registerRoute(route.operation, route.route.replace(' ', ` ${pathPrefix}`), write, (request) =>
        handleAsInstallation(request, write, (token) => handleRepositoryRoute(route, request, token, write)),
      );
    }
  }

  registerRoute('graphql', 'POST /api/graphql', true, (request) =>
    handleAsInstallation(request, true, (token) => handleGraphql(request, token)),
  );
  return hono;
}

function handleRepositoryRoute(route: RepositoryRoute, request: ApiRequest, token: Token, write: boolean): RouteResult {
  const { state } = request;
  const name = request.getParam('repo') && `${request.getParam('owner')}/${request.getParam('repo')}`;
  const repository = assertVisible(
    token,
    name ? state.findRepository(name) : state.repositories.get(request.getId('repositoryId')),
  );
  if (name && name.toLowerCase() !== repository.fullName.toLowerCase()) {
    const location = request.url.replace(`/repos/${name}`, `/repositories/${repository.id}`);
    const init = { status: write ? 307 : 301, headers: { location } };
    return Response.json({ message: 'Moved Permanently', url: location }, init);
  }
  assertPermission(token, route.requiredPermissions, write ? 'write' : 'read');
  return route.handle(request, { repository, token, bot: state.app.bot });
}

function parseJsonBody(text: string): unknown {
  try {
    return text === '' ? undefined : JSON.parse(text);
  } catch {
    return INVALID_JSON;
  }
}

function toResponse(result: object): Response {
  return result instanceof Response ? result : Response.json(result);
}
