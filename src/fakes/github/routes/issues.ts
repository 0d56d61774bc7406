import { z } from 'zod';
import { assertPermission } from '../access.ts';
import { type Comment, formatTimestamp, isPullRequest, type Issue } from '../entities.ts';
import { throwNotFound } from '../http-error.ts';
import { addComment, addLabel, createLabel, editComment, getComment, removeLabel } from '../issues.ts';
import { renderBodyHtml } from '../payloads/body-html.ts';
import {
  serializeComment,
  serializeIssue,
  serializeLabel,
  serializeLabels,
  serializeReaction,
} from '../payloads/issues.ts';
import { type ApiRequest, createCreatedResponse, type RepositoryRoute, type RepositoryScope } from './route.ts';

const requiredPermissions = ['issues', 'pull_requests'];

const commentBodySchema = z.object({ body: z.string() });
const addLabelsSchema = z.object({ labels: z.array(z.string()).min(1) });
const createLabelSchema = z.object({
  name: z.string(),
  color: z.string().optional(),
  description: z.string().optional(),
});
const reactionBodySchema = z.object({
  content: z.enum(['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes']),
});

/** The issue routes also serve pull requests, for which a write requires `pull_requests` instead of `issues`. */
function assertWritable(issue: Issue, { token }: RepositoryScope): Issue {
  assertPermission(token, [isPullRequest(issue) ? 'pull_requests' : 'issues'], 'write');
  return issue;
}

function getWritableIssue(request: ApiRequest, scope: RepositoryScope): Issue {
  return assertWritable(scope.repository.getIssue(request.getId('number')), scope);
}

/** Adds `body_html` for the `full` and `html` media types, and removes `body` for `html`. */
export function addBodyFields(request: ApiRequest, json: object, body: string | null): object {
  const { mediaType } = request;
  if (mediaType !== 'full' && mediaType !== 'html') return json;
  return { ...json, body: mediaType === 'full' ? body : undefined, body_html: renderBodyHtml(request.state, body) };
}

/** A duplicate reaction returns the existing one with status 200. */
function addReaction(
  request: ApiRequest,
  { repository, bot }: RepositoryScope,
  { reactions }: Issue | Comment,
): object {
  const { content } = request.parseBody(reactionBodySchema);
  const existingReaction = reactions.find((reaction) => reaction.author === bot && reaction.content === content);
  if (existingReaction) return serializeReaction(repository, existingReaction);
  const reaction = { id: request.state.allocateId(), author: bot, content, createdAt: formatTimestamp() };
  reactions.push(reaction);
  return createCreatedResponse(serializeReaction(repository, reaction));
}

export const issueRoutes: RepositoryRoute[] = [
  {
    operation: 'issues/get-comment',
    route: 'GET /issues/comments/:id',
    requiredPermissions,
    handle(request, { repository }) {
      const { issue, comment } = getComment(repository, request.getId('id'));
      return addBodyFields(request, serializeComment(repository, issue, comment), comment.body);
    },
  },
  {
    operation: 'issues/update-comment',
    route: 'PATCH /issues/comments/:id',
    requiredPermissions,
    handle(request, scope) {
      const { repository, bot } = scope;
      const { issue, comment } = getComment(repository, request.getId('id'));
      assertWritable(issue, scope);
      editComment(repository, comment.id, bot, request.parseBody(commentBodySchema).body);
      return serializeComment(repository, issue, comment);
    },
  },
  {
    operation: 'reactions/create-for-issue-comment',
    route: 'POST /issues/comments/:id/reactions',
    requiredPermissions,
    handle(request, scope) {
      const { issue, comment } = getComment(scope.repository, request.getId('id'));
      assertWritable(issue, scope);
      return addReaction(request, scope, comment);
    },
  },
  {
    operation: 'issues/get',
    route: 'GET /issues/:number',
    requiredPermissions,
    handle(request, { repository }) {
      const issue = repository.getIssue(request.getId('number'));
      return addBodyFields(request, serializeIssue(repository, issue), issue.body);
    },
  },
  {
    operation: 'issues/list-comments',
    route: 'GET /issues/:number/comments',
    requiredPermissions,
    handle(request, { repository }) {
      const issue = repository.getIssue(request.getId('number'));
      return request.paginate(
        issue.comments.filter(({ updatedAt }) => request.matchesSinceFilter(updatedAt)),
        (comment) => addBodyFields(request, serializeComment(repository, issue, comment), comment.body),
      );
    },
  },
  {
    operation: 'issues/create-comment',
    route: 'POST /issues/:number/comments',
    requiredPermissions,
    handle(request, scope) {
      const issue = getWritableIssue(request, scope);
      const { body } = request.parseBody(commentBodySchema);
      const comment = addComment(scope.repository, issue, scope.bot, body);
      return createCreatedResponse(serializeComment(scope.repository, issue, comment));
    },
  },
  {
    operation: 'reactions/create-for-issue',
    route: 'POST /issues/:number/reactions',
    requiredPermissions,
    handle: (request, scope) => addReaction(request, scope, getWritableIssue(request, scope)),
  },
  {
    operation: 'issues/add-labels',
    route: 'POST /issues/:number/labels',
    requiredPermissions,
    handle(request, scope) {
      const issue = getWritableIssue(request, scope);
      for (const name of request.parseBody(addLabelsSchema).labels) addLabel(scope.repository, issue, scope.bot, name);
      return serializeLabels(scope.repository, issue);
    },
  },
  {
    operation: 'issues/remove-label',
    route: 'DELETE /issues/:number/labels/:name',
    requiredPermissions,
    handle(request, scope) {
      const issue = getWritableIssue(request, scope);
      removeLabel(scope.repository, issue, scope.bot, request.getParam('name'));
      return serializeLabels(scope.repository, issue);
    },
  },
  {
    operation: 'issues/get-label',
    route: 'GET /labels/:name',
    requiredPermissions,
    handle: (request, { repository }) =>
      serializeLabel(repository, repository.findLabel(request.getParam('name')) ?? throwNotFound()),
  },
  {
    operation: 'issues/create-label',
    route: 'POST /labels',
    requiredPermissions,
    handle(request, { repository }) {
      const { name, color, description } = request.parseBody(createLabelSchema);
      return createCreatedResponse(serializeLabel(repository, createLabel(repository, name, color, description)));
    },
  },
];
