import type { HonoRequest } from 'hono';
import type { z } from 'zod';
import { throwHttpError } from '../http-error.ts';
import type { RepositoryState, ServerState, Token } from '../state.ts';

const MAX_PAGE_SIZE = 100;
const DEFAULT_PAGE_SIZE = 30;

export class ApiRequest {
  readonly state: ServerState;
  readonly #request: HonoRequest;
  readonly #json: unknown;

  constructor(state: ServerState, request: HonoRequest, json: unknown) {
    this.state = state;
    this.#request = request;
    this.#json = json;
  }

  get url(): string {
    return this.#request.url;
  }

  getParam(name: string): string {
    return this.#request.param(name) ?? '';
  }

  getId(name: string): number {
    return Number(this.getParam(name));
  }

  getQuery(name: string): string | undefined {
    return this.#request.query(name);
  }

  getHeader(name: string): string | undefined {
    return this.#request.header(name);
  }

  /** The format in the `Accept` header, such as `raw` for `application/vnd.github.raw+json`. */
  get mediaType(): string | undefined {
    return /vnd\.github(?:\.v3)?\.(raw|full|html)/.exec(this.getHeader('accept') ?? '')?.[1];
  }

  get pageSize(): number {
    return Math.min(Number(this.getQuery('per_page')) || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
  }

  matchesSinceFilter(time: string): boolean {
    const since = this.getQuery('since');
    return since === undefined || Date.parse(time) >= Date.parse(since);
  }

  parseBody<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.#json ?? {});
    if (result.success) return result.data;
    const causes = result.error.issues.map(({ path, message }) => `For '${path.join('/')}', ${message}.`);
    return throwHttpError(422, `Invalid request.\n\n${causes.join('\n')}`);
  }

  /** Returns a `Link` header entry for this request's URL with the query parameter `name` set to `value`. */
  formatLink(rel: string, name: string, value: string | number): string {
    const url = new URL(this.url);
    url.searchParams.set(name, String(value));
    return `<${url.href}>; rel="${rel}"`;
  }

  paginate<T>(items: T[], toJson: (item: T) => object, wrapPage = (page: object[]): object => page): Response {
    const page = Math.max(1, Number(this.getQuery('page')) || 1);
    const lastPageNumber = Math.ceil(items.length / this.pageSize);
    const links = Object.entries({
      ...(page > 1 && { prev: page - 1, first: 1 }),
      ...(page < lastPageNumber && { next: page + 1, last: lastPageNumber }),
    }).map(([rel, pageNumber]) => this.formatLink(rel, 'page', pageNumber));
    const serializedItems = items.slice((page - 1) * this.pageSize, page * this.pageSize).map(toJson);
    return Response.json(wrapPage(serializedItems), { headers: links.length > 0 ? { link: links.join(', ') } : {} });
  }
}

export interface RepositoryScope {
  repository: RepositoryState;
  token: Token;
  /** The login of the App's bot user. */
  bot: string;
}

/** An object that is not a `Response` is sent as JSON with status 200. */
export type RouteResult = object | Promise<object>;

interface Route {
  operation: string;
  /** Method and path, such as `GET /issues/:number`. */
  route: string;
}

export interface GlobalRoute extends Route {
  /** `optional` accepts an installation token or no credentials, but not the App's JWT. */
  auth: 'jwt' | 'token' | 'optional';
  handle: (request: ApiRequest) => RouteResult;
}

/** Served under both `/repos/:owner/:repo` and `/repositories/:id`. */
export interface RepositoryRoute extends Route {
  /** The token needs one of these permissions: at read level for GET, otherwise at write level. */
  requiredPermissions: string[];
  handle: (request: ApiRequest, scope: RepositoryScope) => RouteResult;
}

export function createCreatedResponse(json: object): Response {
  return Response.json(json, { status: 201 });
}
