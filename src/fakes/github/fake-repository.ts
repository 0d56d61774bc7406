import { randomUUID } from 'node:crypto';
import { ACTIONS_APP, createCheckRun, ensureCheckSuite } from './checks.ts';
import { type CheckRun, type CommitStatus, formatTimestamp } from './entities.ts';
import { emitEvent, emitRepositoryEvent } from './events.ts';
import { FakeUser } from './fake-user.ts';
import { throwNotFound } from './http-error.ts';
import { serializeInstallation, serializeRepositoryName } from './payloads/accounts.ts';
import { serializeStatus } from './payloads/checks.ts';
import { RepositoryState } from './state.ts';

/** The sender of events that require an administrator. */
const ADMIN_LOGIN = 'admin';

export interface CiResult {
  conclusion: 'success' | 'failure' | 'cancelled' | 'timed_out';
  name?: string;
  log?: string;
  /** If set, the check run belongs to a CI service other than Actions and has this output instead of a job log. */
  output?: { title: string; summary: string; text?: string };
}

/** Adds the actions of users, CI services and administrators to `RepositoryState`. */
export class FakeRepository extends RepositoryState {
  get maintainer(): FakeUser {
    return this.getUser('maintainer');
  }

  getUser(login: string): FakeUser {
    return new FakeUser(this, login);
  }

  /** Stores an image and returns the attachment URL that GitHub would insert into the Markdown. */
  addAttachment(bytes: Uint8Array, contentType = 'image/png'): string {
    const id = randomUUID();
    this.state.attachments.set(id, { bytes, contentType });
    return `${this.state.url}/user-attachments/assets/${id}`;
  }

  /** Completes one CI job on `ref`, a branch or commit. As on GitHub, the events' sender is the commit's pusher. */
  async finishCi(ref: string, { conclusion, name = 'test', log = '', output }: CiResult): Promise<CheckRun> {
    const sha = await this.#resolveCommit(ref);
    const app = output ? { id: ACTIONS_APP.id + 1, slug: 'other-ci' } : ACTIONS_APP;
    const pusher = this.pushes.findLast((push) => push.after === sha)?.pusher ?? 'maintainer';
    const run = createCheckRun(this, ensureCheckSuite(this, app, sha), pusher, { name, conclusion, output });
    if (!output) run.log = log.replaceAll(/^(?=.)/gm, `${formatTimestamp().replace('Z', '.0000000Z')} `);
    await this.state.webhooks.waitUntilDelivered();
    return run;
  }

  async setStatus(
    ref: string,
    input: { state: CommitStatus['state']; context?: string; description?: string },
  ): Promise<void> {
    const sha = await this.#resolveCommit(ref);
    const { state, context = 'ci/test', description = null } = input;
    const status = { id: this.state.allocateId(), sha, state, context, description, createdAt: formatTimestamp() };
    this.statuses.push(status);
    const branches = this.branches
      .filter((name) => this.heads.get(name) === sha)
      .map((name) => ({ name, commit: { sha }, protected: false }));
    emitRepositoryEvent(this, 'status', 'other-ci[bot]', {
      ...serializeStatus(status),
      sha,
      name: this.fullName,
      commit: { sha },
      branches,
    });
    await this.state.webhooks.waitUntilDelivered();
  }

  async rename(name: string): Promise<void> {
    const changes = { repository: { name: { from: this.name } } };
    this.formerNames.push(this.fullName);
    this.name = name;
    emitRepositoryEvent(this, 'repository.renamed', ADMIN_LOGIN, { changes });
    await this.state.webhooks.waitUntilDelivered();
  }

  async delete(): Promise<void> {
    this.state.repositories.delete(this.id);
    emitRepositoryEvent(this, 'repository.deleted', ADMIN_LOGIN);
    await this.removeFromInstallation();
  }

  removeFromInstallation(): Promise<void> {
    this.installation.repositoryIds.delete(this.id);
    return this.#emitInstallationEvent('installation_repositories.removed', {
      repository_selection: 'selected',
      repositories_added: [],
      repositories_removed: [serializeRepositoryName(this)],
      requester: null,
    });
  }

  /** Suspends the installation, which affects all of its repositories. */
  suspend(): Promise<void> {
    this.installation.suspendedAt = formatTimestamp();
    return this.#emitInstallationEvent('installation.suspend');
  }

  unsuspend(): Promise<void> {
    this.installation.suspendedAt = null;
    return this.#emitInstallationEvent('installation.unsuspend');
  }

  /** Deletes the installation, which affects all of its repositories. */
  uninstall(): Promise<void> {
    const { id, repositoryIds } = this.installation;
    const repositories = [...this.state.repositories.values()].filter((repository) => repositoryIds.has(repository.id));
    repositoryIds.clear();
    this.state.installations.delete(id);
    return this.#emitInstallationEvent('installation.deleted', {
      repositories: repositories.map(serializeRepositoryName),
    });
  }

  /** Installation events contain the full `installation` object and no `repository`. */
  #emitInstallationEvent(name: string, fields: object = {}): Promise<void> {
    const installation = serializeInstallation(this.state, this.installation);
    emitEvent(this.state, name, ADMIN_LOGIN, { ...fields, installation });
    return this.state.webhooks.waitUntilDelivered();
  }

  async #resolveCommit(ref: string): Promise<string> {
    return (await this.git.resolveRef(this.heads.get(ref) ?? ref)) ?? throwNotFound();
  }
}
