import { applyRemoteState, type PullRequest, type RemotePullRequest } from '../../domain/pull-request.ts';
import type { Subject } from '../../domain/subject.ts';
import type { Database } from '../schema.ts';

/** The pull requests that Mulligan opened. Rows mirror the forge, so writes are not fenced by a claim. */
export class PullRequestStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async add(pullRequest: PullRequest): Promise<void> {
    await this.#database
      .insertInto('pullRequests')
      .values(pullRequest)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async find(
    repositoryId: string,
    criteria: { number: number } | { branch: string } | { commit: string } | { nextCommit: string },
  ): Promise<PullRequest | null> {
    const pullRequest = await this.#database
      .selectFrom('pullRequests')
      .selectAll()
      .where((expression) => expression.and({ repositoryId, ...criteria }))
      .orderBy('number', 'desc')
      .executeTakeFirst();
    return pullRequest ?? null;
  }

  async get(repositoryId: string, number: number): Promise<PullRequest> {
    const pullRequest = await this.find(repositoryId, { number });
    if (!pullRequest) throw new Error(`Pull request ${number} of repository ${repositoryId} not found in the store.`);
    return pullRequest;
  }

  /** Oldest first. */
  listBySubject(subject: Subject): Promise<PullRequest[]> {
    return this.#database
      .selectFrom('pullRequests')
      .selectAll()
      .where('repositoryId', '=', subject.repository.id)
      .where('subjectNumber', '=', subject.number)
      .orderBy('number')
      .execute();
  }

  /** Applies `remote`, unless the stored state or commit has changed since `pullRequest` was read. */
  async saveRemoteState(pullRequest: PullRequest, remote: RemotePullRequest): Promise<PullRequest> {
    const { repositoryId, number, state, commit, foreignHead } = pullRequest;
    const updated = applyRemoteState(pullRequest, remote);
    if (updated.state === state && updated.commit === commit && updated.foreignHead === foreignHead) return pullRequest;
    await this.#database
      .updateTable('pullRequests')
      .set(updated)
      .where((expression) => expression.and({ repositoryId, number, state, commit }))
      .execute();
    return this.get(repositoryId, number);
  }

  async update(pullRequest: Pick<PullRequest, 'repositoryId' | 'number'>, values: Partial<PullRequest>): Promise<void> {
    await this.#database
      .updateTable('pullRequests')
      .set(values)
      .where('repositoryId', '=', pullRequest.repositoryId)
      .where('number', '=', pullRequest.number)
      .execute();
  }
}
