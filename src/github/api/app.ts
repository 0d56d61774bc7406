import type { Logger } from 'pino';
import { Probot, ProbotOctokit } from 'probot';
import { z } from 'zod';
import type { AppCredentials } from '../../config/environment/app.ts';
import type { Author } from '../../domain/change.ts';
import type { Repository } from '../../domain/subject.ts';
import { getHttpStatus, KeyRejectedError, RepositoryGoneError } from './errors.ts';
import { fetchBuffered } from './fetch.ts';

export const Registration = z.object({
  id: z.number(),
  slug: z.string(),
  html_url: z.string(),
  /** An enterprise owner has a `slug` instead of a `login`. */
  owner: z.object({ login: z.string().optional() }).nullable(),
  permissions: z.record(z.string(), z.string()),
  events: z.array(z.string()),
});
export type Registration = z.infer<typeof Registration>;

export const API_VERSION = '2022-11-28';

const TOKEN_RENEWAL_MARGIN_MS = 5 * 60_000;

export interface InstallationToken {
  token: string;
  expiresAt: number;
  /** The current `owner/name`, which differs from a stored run's if the repository was renamed. */
  fullName: string;
  cloneUrl: string;
}

/** Provides the App's identity, webhook signature verification and per-repository installation tokens. */
export class GitHubApp {
  readonly apiUrl: string;
  readonly registration: Registration;
  /** Authenticated as the App, with its private key. */
  readonly octokit: ProbotOctokit;
  readonly #probot: Probot;
  readonly #tokens = new Map<string, InstallationToken>();
  readonly #log: Logger;
  #author: Author | undefined;

  static async connect({ appId, privateKey, webhookSecret, apiUrl }: AppCredentials, log: Logger): Promise<GitHubApp> {
    // Probot's retry plugin repeats POSTs, its throttling delays them by seconds, and its debug log has payloads.
    const probot = new Probot({
      appId,
      privateKey,
      secret: webhookSecret,
      baseUrl: apiUrl,
      log: log.child({}, { level: 'error' }),
      Octokit: ProbotOctokit.defaults({ retry: { enabled: false }, throttle: { enabled: false } }),
    });
    await probot.ready();
    const octokit = await probot.auth();
    octokit.hook.before('request', (options) => {
      options.headers['x-github-api-version'] = API_VERSION;
      options.request = { ...options.request, fetch: fetchBuffered };
    });
    const { data } = await octokit.rest.apps.getAuthenticated();
    return new GitHubApp(probot, octokit, apiUrl, Registration.parse(data), log);
  }

  private constructor(probot: Probot, octokit: ProbotOctokit, apiUrl: string, registration: Registration, log: Logger) {
    this.#log = log;
    this.#probot = probot;
    this.octokit = octokit;
    this.apiUrl = apiUrl;
    this.registration = registration;
  }

  get login(): string {
    return `${this.registration.slug}[bot]`;
  }

  verifySignature(payload: string, signature: string): Promise<boolean> {
    return this.#probot.webhooks.verify(payload, signature);
  }

  /** Returns the commit author that GitHub attributes to the App. The result of `getBotId` is cached. */
  async getAuthor(getBotId: () => Promise<number>): Promise<Author> {
    const { hostname } = new URL(this.registration.html_url);
    this.#author ??= { name: this.login, email: `${await getBotId()}+${this.login}@users.noreply.${hostname}` };
    return this.#author;
  }

  /** Cached until `TOKEN_RENEWAL_MARGIN_MS` before expiry. The token leaves this process only in request headers. */
  async getApiToken(repository: Repository): Promise<InstallationToken> {
    const cached = this.#tokens.get(getTokenKey(repository));
    if (cached && cached.expiresAt - Date.now() > TOKEN_RENEWAL_MARGIN_MS) return cached;
    const token = await this.#createToken(repository);
    this.#tokens.set(getTokenKey(repository), token);
    return token;
  }

  invalidateApiToken(repository: Repository): void {
    this.#tokens.delete(getTokenKey(repository));
  }

  /** Creates a token for one fetch or push, with only the `contents` permission. */
  async createGitToken(repository: Repository, contents: 'read' | 'write'): Promise<InstallationToken> {
    const token = await this.#createToken(repository, { contents });
    if (this.#tokens.get(getTokenKey(repository))?.fullName !== token.fullName) this.invalidateApiToken(repository);
    return token;
  }

  async #createToken(repository: Repository, permissions?: { contents: 'read' | 'write' }): Promise<InstallationToken> {
    try {
      // `octokit.auth({ type: 'installation' })` would ignore the base URL and send the App's key to github.com.
      const { data } = await this.octokit.rest.apps.createInstallationAccessToken({
        installation_id: Number(repository.installationId),
        repository_ids: [Number(repository.id)],
        ...(permissions && { permissions }),
      });
      const [current] = data.repositories ?? [];
      return {
        token: data.token,
        expiresAt: Date.parse(data.expires_at),
        fullName: current?.full_name ?? `${repository.owner}/${repository.name}`,
        cloneUrl: current?.clone_url ?? repository.cloneUrl,
      };
    } catch (error) {
      if (getHttpStatus(error) === 401) {
        const keyError = new KeyRejectedError({ cause: error });
        this.#log.error({ err: error }, keyError.message);
        throw keyError;
      }
      const isSuspended = getHttpStatus(error) === 403 && /suspended/i.test(String(error));
      throw isSuspended || [404, 422].includes(getHttpStatus(error) ?? 0)
        ? new RepositoryGoneError({ cause: error })
        : error;
    }
  }
}

function getTokenKey({ installationId, id }: Repository): string {
  return `${installationId}/${id}`;
}
