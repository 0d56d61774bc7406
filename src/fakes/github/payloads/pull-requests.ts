import type { InlineComment, PullRequest, Review } from '../entities.ts';
import type { RepositoryState } from '../state.ts';
import { createNodeId, serializeAuthor, serializeFork, serializeRepository, serializeUser } from './accounts.ts';
import { getHtmlUrl, serializeSharedFields } from './issues.ts';

function serializeBranch(repository: RepositoryState, branch: string, sha: string): object {
  const [ref, forkOwner] = branch.split(':').reverse();
  const owner = forkOwner ?? repository.owner;
  return {
    label: `${owner}:${ref}`,
    ref,
    sha,
    user: serializeUser(repository.state, owner),
    repo: forkOwner ? serializeFork(repository, forkOwner) : serializeRepository(repository),
  };
}

/** The representation used in lists and review events. It has no `merged` field. */
export function serializeShortPullRequest(repository: RepositoryState, pullRequest: PullRequest): object {
  return {
    ...serializeSharedFields(repository, pullRequest),
    url: `${repository.apiUrl}/pulls/${pullRequest.number}`,
    draft: pullRequest.draft,
    head: serializeBranch(repository, pullRequest.head, pullRequest.headSha),
    base: serializeBranch(repository, pullRequest.base, pullRequest.baseSha),
    merged_at: pullRequest.merge ? pullRequest.closedAt : null,
  };
}

/** `mergeable` is always null here. GitHub computes it asynchronously, so clients must handle null. */
export function serializePullRequest(repository: RepositoryState, pullRequest: PullRequest): object {
  return {
    ...serializeShortPullRequest(repository, pullRequest),
    merged: pullRequest.merge !== null,
    merged_by: pullRequest.merge && serializeUser(repository.state, pullRequest.merge.by),
    merge_commit_sha: pullRequest.merge?.sha ?? null,
    mergeable: null,
    mergeable_state: 'unknown',
    comments: pullRequest.comments.length,
  };
}

export function serializeReview(repository: RepositoryState, pullRequest: PullRequest, review: Review): object {
  return {
    id: review.id,
    node_id: createNodeId('PRR', review.id),
    ...serializeAuthor(repository, review.author),
    body: review.body,
    state: review.state,
    commit_id: review.commit,
    html_url: `${getHtmlUrl(repository, pullRequest)}#pullrequestreview-${review.id}`,
    pull_request_url: `${repository.apiUrl}/pulls/${pullRequest.number}`,
    submitted_at: review.state === 'PENDING' ? undefined : review.submittedAt,
  };
}

/** The legacy form for one review's comments. Omits `line` and `side`, which are optional in the OpenAPI spec. */
export function serializeShortInlineComment(
  repository: RepositoryState,
  pullRequest: PullRequest,
  review: Review,
  comment: InlineComment,
): object {
  const position = comment.diffHunk.split('\n').length - 1;
  return {
    id: comment.id,
    node_id: createNodeId('PRRC', comment.id),
    pull_request_review_id: review.id,
    ...serializeAuthor(repository, review.author),
    body: comment.body,
    path: comment.path,
    diff_hunk: comment.diffHunk,
    position,
    original_position: position,
    commit_id: review.commit,
    original_commit_id: review.commit,
    html_url: `${getHtmlUrl(repository, pullRequest)}#discussion_r${comment.id}`,
    pull_request_url: `${repository.apiUrl}/pulls/${pullRequest.number}`,
    created_at: review.submittedAt,
    updated_at: review.submittedAt,
  };
}

export function serializeInlineComment(
  repository: RepositoryState,
  pullRequest: PullRequest,
  review: Review,
  comment: InlineComment,
): object {
  return {
    ...serializeShortInlineComment(repository, pullRequest, review, comment),
    subject_type: 'line',
    side: comment.side,
    line: comment.line,
    original_line: comment.line,
    start_line: comment.startLine,
    original_start_line: comment.startLine,
  };
}
