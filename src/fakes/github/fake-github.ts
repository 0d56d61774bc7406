import { generateKeyPair, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { type FileContents, toRef } from './bare-repository.ts';
import { type App, formatTimestamp, type Installation, type Permissions } from './entities.ts';
import { FakeRepository } from './fake-repository.ts';
import { HttpError } from './http-error.ts';
import { GITHUB_LIMITS, RateLimiter, type RateLimitOptions } from './rate-limits.ts';
import { type InjectedFailure, type RecordedCall, RequestLog } from './request-log.ts';
import { createApiRoutes } from './routes/api.ts';
import { createGitRoutes } from './routes/git.ts';
import { createPageRoutes } from './routes/pages.ts';
import { submitManifest } from './routes/registration.ts';
import { ServerState } from './state.ts';

const DEFAULT_MANIFEST = {
  default_permissions: {
    contents: 'write',
    issues: 'write',
    pull_requests: 'write',
    checks: 'write',
    metadata: 'read',
    actions: 'read',
    statuses: 'read',
  },
  default_events: [
    'issues',
    'issue_comment',
    'pull_request',
    'pull_request_review',
    'check_run',
    'check_suite',
    'status',
    'repository',
  ],
};

export interface FakeGitHubOptions {
  /** The parent directory of the bare repositories. The caller deletes it. */
  directory: string;
  /** The App's permissions and events, as in app.yml. */
  manifest?: { default_permissions: Permissions; default_events: string[] };
  /** The organization that owns the App. Default: `example`. */
  owner?: string;
  limits?: Partial<RateLimitOptions>;
}

export interface NewRepository {
  name?: string;
  /** Default: the App's owner. */
  owner?: string;
  /** Default: the owner's installation. */
  installationId?: number;
  defaultBranch?: string;
  /** Imports `ref` and its history from the local repository at `path`. */
  from?: { path: string; ref: string };
  files?: FileContents;
}

/** A fake GitHub on loopback with one App: API, git and webhooks. It rejects the requests that GitHub rejects. */
export class FakeGitHub extends ServerState {
  readonly #server: Server;
  readonly #directory: string;
  readonly #requestLog = new RequestLog(this.refusals);
  readonly #rateLimiter: RateLimiter;

  static async start(options: FakeGitHubOptions): Promise<FakeGitHub> {
    const app = await createFakeApp(options);
    const server = createServer({ keepAliveTimeout: 600_000 });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return new FakeGitHub(server, app, options);
  }

  private constructor(server: Server, app: App, options: FakeGitHubOptions) {
    super(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, app);
    this.#server = server;
    this.#directory = options.directory;
    this.#rateLimiter = new RateLimiter({ ...GITHUB_LIMITS, ...options.limits });

    const recordError = ({ method, url }: Request, error: HttpError): Response => {
      this.refusals.push(`${method} ${new URL(url).pathname}: ${error.message}`);
      return error.toResponse();
    };
    const hono = new Hono()
      .route('/', createApiRoutes(this, this.#requestLog, this.#rateLimiter))
      .route('/', createPageRoutes(this))
      .route('/', createGitRoutes(this, this.#requestLog))
      .notFound(({ req }) => recordError(req.raw, new HttpError(404, 'FakeGitHub has no such route')))
      .onError((error, { req }) => {
        const httpError = new HttpError(500, error.message);
        // A request that the client aborted, for example because it was killed, is not recorded as a refusal.
        return req.raw.signal.aborted ? httpError.toResponse() : recordError(req.raw, httpError);
      });
    const listener = getRequestListener(hono.fetch, { overrideGlobalObjects: false });
    server.on('request', (request, response) => void listener(request, response));
  }

  /** The environment variables that connect Mulligan to this fake. */
  get env(): Record<'APP_ID' | 'PRIVATE_KEY' | 'WEBHOOK_SECRET' | 'GITHUB_API_URL', string> {
    const { id, privateKey, webhookSecret } = this.app;
    return { APP_ID: String(id), PRIVATE_KEY: privateKey, WEBHOOK_SECRET: webhookSecret, GITHUB_API_URL: this.apiUrl };
  }

  get calls(): RecordedCall[] {
    return this.#requestLog.calls;
  }

  get writes(): RecordedCall[] {
    return this.calls.filter((call) => call.write);
  }

  get writesOverLimit(): number {
    return this.#rateLimiter.writesOverLimit;
  }

  /** Every installation token issued so far, for tests that search for leaked credentials. */
  get tokens(): string[] {
    return [...this.tokensBySecret.keys()];
  }

  /** Creates a private repository with the App installed on it. Emits no webhook. */
  async createRepository(input: NewRepository = {}): Promise<FakeRepository> {
    const { name = 'project', owner = this.app.owner, defaultBranch = 'main', from, files } = input;
    const id = this.allocateId();
    const installation = this.#ensureInstallation(owner, input.installationId);
    const path = resolve(this.#directory, `${id}.git`);
    const repository = new FakeRepository(this, { id, name, installation, defaultBranch, path });

    const { git } = repository;
    await git.init(defaultBranch);
    if (from)
      await git.runGit(['fetch', '--update-shallow', resolve(from.path), `${from.ref}:${toRef(defaultBranch)}`]);
    let head = from && (await git.readOutput('rev-parse', 'HEAD'));
    if (files || !head)
      head = await git.createCommit(defaultBranch, head, 'maintainer', 'Start the project', files ?? {});
    repository.heads.set(defaultBranch, head);

    installation.repositoryIds.add(id);
    this.repositories.set(id, repository);
    return repository;
  }

  /** Returns a function that removes `failure`. */
  injectFailure(failure: InjectedFailure): () => void {
    return this.#requestLog.failures.add(failure);
  }

  expireTokens(): void {
    for (const token of this.tokensBySecret.values()) token.expiresAt = 0;
  }

  /** Submits `manifest` and returns the temporary code of the manifest flow. */
  registerApp(manifest: unknown): string {
    return submitManifest(this, manifest).code;
  }

  async close(): Promise<void> {
    this.webhooks.url = null;
    const closePromise = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closePromise;
    await Promise.all([...this.repositories.values()].map((repository) => repository.runExclusively(async () => {})));
  }

  #ensureInstallation(account: string, requestedId: number | undefined): Installation {
    const { installations } = this;
    const id =
      requestedId ??
      [...installations.values()].find((installation) => installation.account === account)?.id ??
      this.allocateId();
    const installation = installations.get(id) ?? {
      id,
      account,
      createdAt: formatTimestamp(),
      suspendedAt: null,
      repositoryIds: new Set(),
    };
    installations.set(id, installation);
    return installation;
  }
}

async function createFakeApp({ manifest = DEFAULT_MANIFEST, owner = 'example' }: FakeGitHubOptions): Promise<App> {
  const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  return {
    id: 4242,
    slug: 'mulligan',
    bot: 'mulligan[bot]',
    owner,
    privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString(),
    webhookSecret: randomBytes(20).toString('hex'),
    permissions: { ...manifest.default_permissions },
    events: [...manifest.default_events],
  };
}
