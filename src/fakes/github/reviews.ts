import { z } from 'zod';
import { findHunk, readHunks } from './diff-hunks.ts';
import { formatTimestamp, type InlineComment, type PullRequest, type Review } from './entities.ts';
import { emitRepositoryEvent } from './events.ts';
import { HttpError } from './http-error.ts';
import { validateLength } from './issues.ts';
import { serializeReview, serializeShortPullRequest } from './payloads/pull-requests.ts';
import type { RepositoryState } from './state.ts';

const STATE_BY_EVENT = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

const sideSchema = z.enum(['LEFT', 'RIGHT']);

/** Comments require `line`. The deprecated `position` parameter is rejected. */
export const reviewInputSchema = z
  .object({
    event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']),
    body: z.string(),
    commit_id: z.string(),
    comments: z.array(
      z.strictObject({
        path: z.string(),
        body: z.string().regex(/\S/),
        line: z.int(),
        side: sideSchema.optional(),
        start_line: z.int().optional(),
        start_side: sideSchema.optional(),
      }),
    ),
  })
  .partial();
export type ReviewInput = z.infer<typeof reviewInputSchema>;

/** Unlike other routes, the review routes return `errors` as plain strings. */
function throwUnprocessable(cause: string): never {
  throw new HttpError(422, 'Unprocessable Entity', { errors: [cause] });
}

export async function submitReview(
  repository: RepositoryState,
  pullRequest: PullRequest,
  author: string,
  input: ReviewInput,
): Promise<Review> {
  const { event, body = '', commit_id: commit = pullRequest.headSha } = input;
  if (author === pullRequest.author && event === 'APPROVE') throwUnprocessable('Can not approve your own pull request');
  if (author === pullRequest.author && event === 'REQUEST_CHANGES') {
    throwUnprocessable('Can not request changes on your own pull request');
  }
  if (pullRequest.reviews.some((review) => review.author === author && review.state === 'PENDING')) {
    throwUnprocessable('User can only have one pending review per pull request');
  }
  validateLength('PullRequestReview', 'body', body);
  if (
    commit !== pullRequest.headSha &&
    !(await repository.git.listCommitsBetween(pullRequest.baseSha, pullRequest.headSha)).includes(commit)
  ) {
    throwUnprocessable('The commitOID is not part of the pull request');
  }

  const comments = await createInlineComments(repository, pullRequest, commit, input.comments ?? []);
  const state = event ? STATE_BY_EVENT[event] : 'PENDING';
  const review: Review = {
    id: repository.state.allocateId(),
    author,
    state,
    body,
    commit,
    comments,
    submittedAt: formatTimestamp(),
  };
  pullRequest.reviews.push(review);
  if (event) emitReviewEvent(repository, pullRequest, review, 'submitted');
  return review;
}

/** Only the API requires a review `body`; the web interface accepts a review without one. */
export function validateReviewBody({ event, body }: ReviewInput): void {
  if ((event === 'COMMENT' || event === 'REQUEST_CHANGES') && !body?.trim()) throwUnprocessable('Body is required');
}

export function editReview(repository: RepositoryState, pullRequest: PullRequest, review: Review, body: string): void {
  validateLength('PullRequestReview', 'body', body);
  const changes = { body: { from: review.body } };
  review.body = body;
  emitReviewEvent(repository, pullRequest, review, 'edited', { changes });
}

async function createInlineComments(
  repository: RepositoryState,
  pullRequest: PullRequest,
  commit: string,
  comments: NonNullable<ReviewInput['comments']>,
): Promise<InlineComment[]> {
  if (comments.length === 0) return [];
  const hunks = await readHunks(repository.git, pullRequest.baseSha, commit);
  return comments.map(({ path, body, line, side = 'RIGHT', start_line: startLine = null, start_side }) => {
    validateLength('PullRequestReviewComment', 'body', body);
    const anchor = { path, line, side, startLine };
    const diffHunk =
      findHunk(hunks, anchor, start_side ?? side) ??
      throwUnprocessable(hunks.has(path) ? 'Line could not be resolved' : 'Path could not be resolved');
    return { id: repository.state.allocateId(), ...anchor, body, diffHunk };
  });
}

/** Unlike the REST API, the webhook has `state` in lower case and an empty `body` as null. */
function emitReviewEvent(
  repository: RepositoryState,
  pullRequest: PullRequest,
  review: Review,
  action: string,
  fields: object = {},
): void {
  emitRepositoryEvent(repository, `pull_request_review.${action}`, review.author, {
    ...fields,
    review: {
      ...serializeReview(repository, pullRequest, review),
      state: review.state.toLowerCase(),
      body: review.body || null,
    },
    pull_request: serializeShortPullRequest(repository, pullRequest),
  });
}
