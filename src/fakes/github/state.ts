import { createHmac } from 'node:crypto';
import { BareRepository } from './bare-repository.ts';
import {
  type App,
  type CheckRun,
  type CheckSuite,
  type CommitStatus,
  formatTimestamp,
  type Installation,
  isPullRequest,
  type Issue,
  type Label,
  type Permissions,
  type PullRequest,
} from './entities.ts';
import { throwNotFound } from './http-error.ts';
import { WebhookSender } from './webhooks.ts';

export interface Token {
  installation: Installation;
  /** Null if the token covers every repository of the installation. */
  repositoryIds: number[] | null;
  permissions: Permissions;
  expiresAt: number;
}

/** The state shared by all repositories. */
export class ServerState {
  readonly url: string;
  readonly app: App;
  readonly webhooks: WebhookSender;
  readonly repositories = new Map<number, RepositoryState>();
  readonly installations = new Map<number, Installation>();
  readonly tokensBySecret = new Map<string, Token>();
  /** Maps each unused code of the manifest flow to the settings that its manifest requested. */
  readonly pendingManifests = new Map<string, Pick<App, 'events' | 'permissions'>>();
  readonly attachments = new Map<string, { bytes: Uint8Array; contentType: string }>();
  /** One message per call that was invalid or had no route. Excludes missing objects and injected failures. */
  readonly refusals: string[] = [];
  /** Starts above 2^31, like the ids of real comments and check runs. */
  #lastId = 3_000_000_000;

  constructor(url: string, app: App) {
    this.url = url;
    this.app = app;
    this.webhooks = new WebhookSender(app);
  }

  get apiUrl(): string {
    return `${this.url}/api/v3`;
  }

  allocateId(): number {
    return ++this.#lastId;
  }

  /** Matches `fullName` case-insensitively against current names first, then against former names. */
  findRepository(fullName: string): RepositoryState | undefined {
    const repositories = [...this.repositories.values()];
    const normalizedName = fullName.toLowerCase();
    return (
      repositories.find((repository) => repository.fullName.toLowerCase() === normalizedName) ??
      repositories.find((repository) => repository.formerNames.some((name) => name.toLowerCase() === normalizedName))
    );
  }

  /** Returns a URL for `path` that can be fetched without a token for `ttlMs`. */
  createSignedUrl(path: string, ttlMs: number): string {
    const expiresAt = String(Date.now() + ttlMs);
    return `${this.url}${path}?jwt=${expiresAt}.${this.#signPath(path, expiresAt)}`;
  }

  isValidSignature(path: string, jwt = ''): boolean {
    const [expiresAt = '', signature] = jwt.split('.');
    return Number(expiresAt) > Date.now() && signature === this.#signPath(path, expiresAt);
  }

  #signPath(path: string, expiresAt: string): string {
    return createHmac('sha256', this.app.privateKey).update(`${path} ${expiresAt}`).digest('base64url');
  }
}

export type Role = 'admin' | 'maintain' | 'write' | 'triage' | 'read';

/** The operations that a ruleset forbids the App on every branch. */
export interface Ruleset {
  creation?: boolean;
  forcePush?: boolean;
  deletion?: boolean;
}

export interface Push {
  branch: string;
  pusher: string;
  /** Null when the branch was created. */
  before: string | null;
  /** Null when the branch was deleted. */
  after: string | null;
  /** Whether `push` and `pull_request` workflows would have run on it. */
  startedCi: boolean;
}

export interface RepositoryIdentity {
  id: number;
  name: string;
  installation: Installation;
  defaultBranch: string;
  path: string;
}

export class RepositoryState {
  readonly state: ServerState;
  readonly id: number;
  readonly installation: Installation;
  readonly defaultBranch: string;
  readonly git: BareRepository;
  readonly createdAt = formatTimestamp();
  name: string;
  readonly formerNames: string[] = [];

  /** Users who are not listed have the `read` role. */
  readonly collaborators: Record<string, Role> = { maintainer: 'write', triager: 'triage' };
  ruleset: Ruleset = {};
  allowsDrafts = true;

  /** Issues and pull requests, which share one number sequence. The index is `number - 1`. */
  readonly subjects: Issue[] = [];
  readonly labels: Label[] = [];
  readonly checkSuites: CheckSuite[] = [];
  readonly checkRuns: CheckRun[] = [];
  readonly statuses: CommitStatus[] = [];
  readonly pushes: Push[] = [];
  /** Maps each branch, including those of forks, to its head commit. */
  readonly heads = new Map<string, string>();

  #queue: Promise<unknown> = Promise.resolve();

  constructor(state: ServerState, identity: RepositoryIdentity) {
    this.state = state;
    this.id = identity.id;
    this.name = identity.name;
    this.installation = identity.installation;
    this.defaultBranch = identity.defaultBranch;
    this.git = new BareRepository(identity.path);
  }

  get owner(): string {
    return this.installation.account;
  }

  get fullName(): string {
    return `${this.owner}/${this.name}`;
  }

  get htmlUrl(): string {
    return `${this.state.url}/${this.fullName}`;
  }

  get apiUrl(): string {
    return `${this.state.apiUrl}/repos/${this.fullName}`;
  }

  get cloneUrl(): string {
    return `${this.htmlUrl}.git`;
  }

  get issues(): Issue[] {
    return this.subjects.filter((subject) => !isPullRequest(subject));
  }

  get pullRequests(): PullRequest[] {
    return this.subjects.filter(isPullRequest);
  }

  get openPullRequests(): PullRequest[] {
    return this.pullRequests.filter(({ state }) => state === 'open');
  }

  get branches(): string[] {
    return [...this.heads.keys()].filter((branch) => !branch.includes(':')).sort();
  }

  /** Also returns pull requests. Throws 404 if `number` does not exist. */
  getIssue(number: number): Issue {
    return this.subjects[number - 1] ?? throwNotFound();
  }

  getPullRequest(number: number): PullRequest {
    const subject = this.getIssue(number);
    return isPullRequest(subject) ? subject : throwNotFound();
  }

  findLabel(name: string): Label | undefined {
    return this.labels.find((label) => label.name.toLowerCase() === name.toLowerCase());
  }

  async readFile(ref: string, path: string): Promise<string | null> {
    const blob = await this.git.tryReadOutput('rev-parse', '--verify', `${ref}:${path}`);
    return blob === null ? null : (await this.git.runGit(['cat-file', 'blob', blob])).toString();
  }

  /** Serializes operations that await git, so that the refs and the in-memory state stay consistent. */
  runExclusively<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(operation);
    this.#queue = result.catch(() => undefined);
    return result;
  }
}
