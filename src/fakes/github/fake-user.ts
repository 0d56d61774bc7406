import type { FileContents } from './bare-repository.ts';
import { emitCheckRunEvent, emitCheckSuiteEvent } from './checks.ts';
import { type CheckRun, type Comment, isPullRequest, type Issue, type PullRequest, type Review } from './entities.ts';
import * as issues from './issues.ts';
import { serializeLabel } from './payloads/issues.ts';
import {
  handleBranchUpdate,
  markReady,
  mergePullRequest,
  openPullRequest,
  reopenPullRequest,
} from './pull-requests.ts';
import type { RepositoryState } from './state.ts';
import { type ReviewInput, submitReview } from './reviews.ts';

export interface PullRequestInput {
  title: string;
  branch: string;
  /** Committed to `branch` before the pull request is opened. */
  files?: FileContents;
  body?: string;
  base?: string;
  draft?: boolean;
  /** If true, the head is `login:branch` in the user's fork. */
  fork?: boolean;
}

/**
 * A user's actions in GitHub's web interface. Each method resolves after its webhooks have been delivered.
 * The user's role is not checked, so that tests can verify that Mulligan checks it.
 */
export class FakeUser {
  readonly login: string;
  readonly #repo: RepositoryState;

  constructor(repository: RepositoryState, login: string) {
    this.#repo = repository;
    this.login = login;
  }

  /** As with an issue template, `labels` appear in the `opened` event, and each then emits `labeled`. */
  async openIssue(input: { title: string; body?: string; labels?: string[] }): Promise<Issue> {
    const repo = this.#repo;
    const issue = issues.createIssue(repo, this.login, input.title, input.body);
    const labels = (input.labels ?? []).map((name) => issues.ensureLabel(repo, name));
    issue.labels = labels.map((label) => label.name);
    repo.subjects.push(issue);
    await this.#runAction(() => issues.emitIssueChange(repo, issue, 'opened', this.login));
    for (const label of labels) {
      await this.#runAction(() =>
        issues.emitIssueChange(repo, issue, 'labeled', this.login, { label: serializeLabel(repo, label) }),
      );
    }
    return issue;
  }

  editIssue(number: number, text: issues.IssueText): Promise<void> {
    return this.#runAction(() => issues.editIssue(this.#repo, this.#repo.getIssue(number), this.login, text));
  }

  addLabel(number: number, name: string): Promise<void> {
    return this.#runAction(() => issues.addLabel(this.#repo, this.#repo.getIssue(number), this.login, name));
  }

  removeLabel(number: number, name: string): Promise<void> {
    return this.#runAction(() => issues.removeLabel(this.#repo, this.#repo.getIssue(number), this.login, name));
  }

  closeIssue(number: number): Promise<void> {
    return this.#runAction(() => issues.setIssueState(this.#repo, this.#repo.getIssue(number), this.login, 'closed'));
  }

  reopenIssue(number: number): Promise<void> {
    return this.#runAction(async () => {
      const issue = this.#repo.getIssue(number);
      if (isPullRequest(issue)) await reopenPullRequest(this.#repo, issue, this.login);
      else issues.setIssueState(this.#repo, issue, this.login, 'open');
    });
  }

  postComment(number: number, body: string): Promise<Comment> {
    return this.#runAction(() => issues.addComment(this.#repo, this.#repo.getIssue(number), this.login, body));
  }

  editComment(id: number, body: string): Promise<void> {
    return this.#runAction(() => issues.editComment(this.#repo, id, this.login, body));
  }

  deleteComment(id: number): Promise<void> {
    return this.#runAction(() => issues.deleteComment(this.#repo, id, this.login));
  }

  /** Adds a commit to `branch` and returns its SHA. A new branch starts from the default branch. */
  pushCommit(
    branch: string,
    files: FileContents,
    message = `Update ${Object.keys(files)[0] ?? branch}`,
  ): Promise<string> {
    const repo = this.#repo;
    return this.#runAction(() =>
      repo.runExclusively(async () => {
        const parent = repo.heads.get(branch) ?? repo.heads.get(repo.defaultBranch);
        const sha = await repo.git.createCommit(branch, parent, this.login, message, files);
        await handleBranchUpdate(repo, branch, sha, this.login);
        return sha;
      }),
    );
  }

  deleteBranch(branch: string): Promise<void> {
    const repo = this.#repo;
    return this.#runAction(() =>
      repo.runExclusively(async () => {
        await repo.git.runGit(['update-ref', '-d', `refs/heads/${branch}`]);
        await handleBranchUpdate(repo, branch, null, this.login);
      }),
    );
  }

  async openPullRequest({
    branch,
    files,
    fork,
    base = this.#repo.defaultBranch,
    ...rest
  }: PullRequestInput): Promise<PullRequest> {
    const head = fork ? `${this.login}:${branch}` : branch;
    if (files) await this.pushCommit(head, files, rest.title);
    return this.#runAction(() => openPullRequest(this.#repo, this.login, { ...rest, head, base }));
  }

  markReady(number: number): Promise<void> {
    return this.#runAction(() => markReady(this.#repo, this.#repo.getPullRequest(number), this.login));
  }

  mergePullRequest(number: number): Promise<void> {
    return this.#runAction(() => mergePullRequest(this.#repo, this.#repo.getPullRequest(number), this.login));
  }

  submitReview(number: number, review: ReviewInput): Promise<Review> {
    return this.#runAction(() => submitReview(this.#repo, this.#repo.getPullRequest(number), this.login, review));
  }

  /** Throws unless `run` is completed, because GitHub shows action buttons only on completed check runs. */
  pressButton(run: CheckRun, labelOrIdentifier: string): Promise<void> {
    return this.#runAction(() => {
      const action = run.actions.find(
        ({ label, identifier }) => label === labelOrIdentifier || identifier === labelOrIdentifier,
      );
      if (!action || run.status !== 'completed')
        throw new Error(`Check run "${run.name}" (${run.status}) has no button "${labelOrIdentifier}"`);
      const requested_action = { identifier: action.identifier };
      emitCheckRunEvent(this.#repo, run, 'requested_action', this.login, { requested_action });
    });
  }

  rerunCheck(run: CheckRun): Promise<void> {
    return this.#runAction(() => {
      if (this.#isAppCheckRun(run)) emitCheckRunEvent(this.#repo, run, 'rerequested', this.login);
    });
  }

  rerunSuite(run: CheckRun): Promise<void> {
    return this.#runAction(() => {
      if (this.#isAppCheckRun(run)) emitCheckSuiteEvent(this.#repo, run.suite, 'rerequested', this.login);
    });
  }

  /** GitHub sends `rerequested` only to the App that created the check run. */
  #isAppCheckRun(run: CheckRun): boolean {
    return run.suite.app.id === this.#repo.state.app.id;
  }

  async #runAction<T>(action: () => T | Promise<T>): Promise<T> {
    const result = await action();
    await this.#repo.state.webhooks.waitUntilDelivered();
    return result;
  }
}
