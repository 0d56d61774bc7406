import { z } from 'zod';
import type { PullRequest, Review } from '../entities.ts';
import { throwNotFound } from '../http-error.ts';
import { editIssue, setIssueState } from '../issues.ts';
import {
  serializeInlineComment,
  serializePullRequest,
  serializeReview,
  serializeShortInlineComment,
  serializeShortPullRequest,
} from '../payloads/pull-requests.ts';
import { newPullRequestSchema, openPullRequest, reopenPullRequest } from '../pull-requests.ts';
import type { RepositoryState } from '../state.ts';
import { validateReviewBody, editReview, reviewInputSchema, submitReview } from '../reviews.ts';
import { addBodyFields } from './issues.ts';
import { type ApiRequest, createCreatedResponse, type RepositoryRoute } from './route.ts';

const requiredPermissions = ['pull_requests'];

/** `draft` is silently ignored, as on GitHub. */
const pullRequestChangeSchema = z
  .object({ title: z.string(), body: z.string(), state: z.enum(['open', 'closed']) })
  .partial();

function stripOwner(repository: RepositoryState, head: string): string {
  return head.toLowerCase().startsWith(`${repository.owner.toLowerCase()}:`) ? head.slice(head.indexOf(':') + 1) : head;
}

function getReview(request: ApiRequest, repository: RepositoryState): [PullRequest, Review] {
  const pullRequest = repository.getPullRequest(request.getId('number'));
  return [pullRequest, pullRequest.reviews.find(({ id }) => id === request.getId('id')) ?? throwNotFound()];
}

export const pullRequestRoutes: RepositoryRoute[] = [
  {
    operation: 'pulls/list',
    route: 'GET /pulls',
    requiredPermissions,
    handle(request, { repository }) {
      const [state = 'open', head, base] = ['state', 'head', 'base'].map((name) => request.getQuery(name));
      const pullRequests = repository.pullRequests
        .filter((pullRequest) => state === 'all' || pullRequest.state === state)
        .filter((pullRequest) => base === undefined || pullRequest.base === base)
        // GitHub ignores a `head` filter that lacks the `owner:` prefix.
        .filter((pullRequest) => !head?.includes(':') || pullRequest.head === stripOwner(repository, head));
      if (request.getQuery('direction') !== 'asc') pullRequests.reverse();
      return request.paginate(pullRequests, (pullRequest) => serializeShortPullRequest(repository, pullRequest));
    },
  },
  {
    operation: 'pulls/create',
    route: 'POST /pulls',
    requiredPermissions,
    async handle(request, { repository, bot }) {
      const input = request.parseBody(newPullRequestSchema);
      const pullRequest = await openPullRequest(repository, bot, {
        ...input,
        head: stripOwner(repository, input.head),
      });
      return createCreatedResponse(serializePullRequest(repository, pullRequest));
    },
  },
  {
    operation: 'pulls/get',
    route: 'GET /pulls/:number',
    requiredPermissions,
    handle(request, { repository }) {
      const pullRequest = repository.getPullRequest(request.getId('number'));
      return addBodyFields(request, serializePullRequest(repository, pullRequest), pullRequest.body);
    },
  },
  {
    operation: 'pulls/update',
    route: 'PATCH /pulls/:number',
    requiredPermissions,
    async handle(request, { repository, bot }) {
      const pullRequest = repository.getPullRequest(request.getId('number'));
      const { state, ...text } = request.parseBody(pullRequestChangeSchema);
      editIssue(repository, pullRequest, bot, text);
      if (state === 'open') await reopenPullRequest(repository, pullRequest, bot);
      if (state === 'closed') setIssueState(repository, pullRequest, bot, 'closed');
      return serializePullRequest(repository, pullRequest);
    },
  },
  {
    operation: 'pulls/list-reviews',
    route: 'GET /pulls/:number/reviews',
    requiredPermissions,
    handle(request, { repository }) {
      const pullRequest = repository.getPullRequest(request.getId('number'));
      return request.paginate(pullRequest.reviews, (review) => serializeReview(repository, pullRequest, review));
    },
  },
  {
    operation: 'pulls/create-review',
    route: 'POST /pulls/:number/reviews',
    requiredPermissions,
    async handle(request, { repository, bot }) {
      const pullRequest = repository.getPullRequest(request.getId('number'));
      const input = request.parseBody(reviewInputSchema);
      validateReviewBody(input);
      const review = await submitReview(repository, pullRequest, bot, input);
      return serializeReview(repository, pullRequest, review);
    },
  },
  {
    operation: 'pulls/update-review',
    route: 'PUT /pulls/:number/reviews/:id',
    requiredPermissions,
    handle(request, { repository }) {
      const [pullRequest, review] = getReview(request, repository);
      const { body } = request.parseBody(z.object({ body: z.string().min(1) }));
      editReview(repository, pullRequest, review, body);
      return serializeReview(repository, pullRequest, review);
    },
  },
  {
    operation: 'pulls/list-comments-for-review',
    route: 'GET /pulls/:number/reviews/:id/comments',
    requiredPermissions,
    handle(request, { repository }) {
      const [pullRequest, review] = getReview(request, repository);
      return request.paginate(review.comments, (comment) =>
        serializeShortInlineComment(repository, pullRequest, review, comment),
      );
    },
  },
  {
    operation: 'pulls/list-review-comments',
    route: 'GET /pulls/:number/comments',
    requiredPermissions,
    handle(request, { repository }) {
      const pullRequest = repository.getPullRequest(request.getId('number'));
      const comments = pullRequest.reviews
        .filter(({ state, submittedAt }) => state !== 'PENDING' && request.matchesSinceFilter(submittedAt))
        .flatMap((review) => review.comments.map((comment) => ({ review, comment })));
      return request.paginate(comments, ({ review, comment }) =>
        serializeInlineComment(repository, pullRequest, review, comment),
      );
    },
  },
];
