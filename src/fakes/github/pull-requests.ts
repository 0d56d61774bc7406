import { z } from 'zod';
import { toRef } from './bare-repository.ts';
import { requestCheckSuite } from './checks.ts';
import { isPullRequest, type PullRequest } from './entities.ts';
import { throwValidationError } from './http-error.ts';
import { createIssue, emitIssueChange, setIssueState } from './issues.ts';
import type { RepositoryState } from './state.ts';

const SKIP_CI_PATTERN = /\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true$/im;
const CLOSING_KEYWORD_PATTERN = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi;

export const newPullRequestSchema = z.object({
  title: z.string(),
  head: z.string(),
  base: z.string(),
  body: z.string().optional(),
  draft: z.boolean().optional(),
});

export function openPullRequest(
  repository: RepositoryState,
  author: string,
  input: z.infer<typeof newPullRequestSchema>,
): Promise<PullRequest> {
  return repository.runExclusively(async () => {
    const { head, base, draft = false } = input;
    const headSha =
      repository.heads.get(head) ?? throwValidationError('PullRequest', { field: 'head', code: 'invalid' });
    const baseSha =
      repository.heads.get(base) ?? throwValidationError('PullRequest', { field: 'base', code: 'invalid' });
    assertNoDuplicatePullRequest(repository, head, base);
    if (draft && !repository.allowsDrafts) {
      throwValidationError('PullRequest', 'Draft pull requests are not supported in this repository.');
    }
    const mergeBase = await repository.git.tryReadOutput('merge-base', baseSha, headSha);
    if (mergeBase === null)
      throwValidationError('PullRequest', `The ${head} branch has no history in common with ${base}`);
    if (mergeBase === headSha) throwValidationError('PullRequest', `No commits between ${base} and ${head}`);

    const issue = createIssue(repository, author, input.title, input.body);
    const pullRequest: PullRequest = { ...issue, head, headSha, base, baseSha, draft, merge: null, reviews: [] };
    repository.subjects.push(pullRequest);
    await repository.git.runGit(['update-ref', `refs/pull/${pullRequest.number}/head`, headSha]);
    emitIssueChange(repository, pullRequest, 'opened', author);
    return pullRequest;
  });
}

function assertNoDuplicatePullRequest(repository: RepositoryState, head: string, base: string): void {
  if (repository.openPullRequests.some((pullRequest) => pullRequest.head === head && pullRequest.base === base)) {
    throwValidationError('PullRequest', `A pull request already exists for ${repository.owner}:${head}.`);
  }
}

/** Also updates `headSha` to include commits pushed to the branch while `pullRequest` was closed. */
export async function reopenPullRequest(
  repository: RepositoryState,
  pullRequest: PullRequest,
  sender: string,
): Promise<void> {
  if (pullRequest.state === 'open') return;
  const head = repository.heads.get(pullRequest.head);
  if (
    pullRequest.merge ||
    !head ||
    (await repository.git.tryReadOutput('merge-base', pullRequest.headSha, head)) !== pullRequest.headSha
  ) {
    throwValidationError(
      'PullRequest',
      `state cannot be changed. The ${pullRequest.head} branch was merged, force-pushed or deleted.`,
    );
  }
  assertNoDuplicatePullRequest(repository, pullRequest.head, pullRequest.base);
  await repository.git.runGit(['update-ref', `refs/pull/${pullRequest.number}/head`, head]);
  pullRequest.headSha = head;
  setIssueState(repository, pullRequest, sender, 'open');
}

export function markReady(repository: RepositoryState, pullRequest: PullRequest, sender: string): void {
  if (!pullRequest.draft) return;
  pullRequest.draft = false;
  emitIssueChange(repository, pullRequest, 'ready_for_review', sender);
}

export function mergePullRequest(repository: RepositoryState, pullRequest: PullRequest, sender: string): Promise<void> {
  return repository.runExclusively(async () => {
    if (pullRequest.state !== 'open' || pullRequest.draft)
      throwValidationError('PullRequest', 'Pull Request is not mergeable');
    const base = repository.heads.get(pullRequest.base) ?? pullRequest.baseSha;
    const sha = await repository.git.mergeBranch(
      base,
      pullRequest.headSha,
      sender,
      `Merge pull request #${pullRequest.number}`,
    );
    await repository.git.runGit(['update-ref', toRef(pullRequest.base), sha]);
    pullRequest.merge = { sha, by: sender };
    setIssueState(repository, pullRequest, sender, 'closed');
    await handleBranchUpdate(repository, pullRequest.base, sha, sender);

    if (pullRequest.base !== repository.defaultBranch) return;
    for (const [, number] of (pullRequest.body ?? '').matchAll(CLOSING_KEYWORD_PATTERN)) {
      const issue = repository.subjects[Number(number) - 1];
      if (issue && !isPullRequest(issue)) setIssueState(repository, issue, sender, 'closed');
    }
  });
}

/** Records a push and updates pull requests and check suites. Call it in `runExclusively`, after updating the ref. */
export async function handleBranchUpdate(
  repository: RepositoryState,
  branch: string,
  after: string | null,
  pusher: string,
): Promise<void> {
  const before = repository.heads.get(branch) ?? null;
  const startedCi =
    after !== null && !SKIP_CI_PATTERN.test(await repository.git.readOutput('log', '-1', '--format=%B', after));
  const { openPullRequests } = repository;
  const trackingPullRequests = openPullRequests.filter((pullRequest) => pullRequest.head === branch);
  if (after !== null) {
    for (const { number } of trackingPullRequests)
      await repository.git.runGit(['update-ref', `refs/pull/${number}/head`, after]);
  }

  repository.pushes.push({ branch, pusher, before, after, startedCi });
  if (after === null) {
    repository.heads.delete(branch);
    for (const pullRequest of openPullRequests) {
      if (pullRequest.head === branch || pullRequest.base === branch)
        setIssueState(repository, pullRequest, pusher, 'closed');
    }
    return;
  }
  repository.heads.set(branch, after);
  for (const pullRequest of trackingPullRequests) {
    Object.assign(pullRequest, { headSha: after, baseSha: repository.heads.get(pullRequest.base) });
    emitIssueChange(repository, pullRequest, 'synchronize', pusher, { before, after });
  }
  if (!branch.includes(':')) requestCheckSuite(repository, after, pusher);
}
