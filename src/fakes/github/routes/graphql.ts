import { z } from 'zod';
import { canAccess, hasPermission } from '../access.ts';
import { createNodeId } from '../payloads/accounts.ts';
import { markReady } from '../pull-requests.ts';
import type { Token } from '../state.ts';
import type { ApiRequest } from './route.ts';

const graphqlBodySchema = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).default({}) });

/** Matches the only supported mutation, with its id in a variable, after whitespace and commas are removed. */
const MARK_READY_PATTERN =
  /^mutation\w*\(\$(\w+):ID!\)\{markPullRequestReadyForReview\(input:\{pullRequestId:\$\1\}\)\{(?:clientMutationId|pullRequest\{(?:id|number|isDraft)+\})+\}\}$/;

/** As on GitHub, GraphQL errors are returned with status 200. */
export function handleGraphql(request: ApiRequest, token: Token): object {
  const { state } = request;
  const createErrorBody = (type: string, message: string): object => {
    state.refusals.push(`POST /api/graphql: ${message}`);
    return { data: null, errors: [{ type, message }] };
  };
  const { query, variables } = request.parseBody(graphqlBodySchema);
  const variableName = MARK_READY_PATTERN.exec(query.replaceAll(/[\s,]/g, ''))?.[1];
  if (variableName === undefined)
    return createErrorBody('UNSUPPORTED', `FakeGitHub does not support this query: ${query}`);

  const id = String(variables[variableName]);
  for (const repository of state.repositories.values()) {
    const pullRequest =
      canAccess(token, repository) &&
      repository.pullRequests.find((candidate) => createNodeId('PR', candidate.id) === id);
    if (!pullRequest) continue;
    if (!hasPermission(token, 'pull_requests', 'write') || !hasPermission(token, 'contents', 'write')) {
      return createErrorBody('FORBIDDEN', 'Resource not accessible by integration');
    }
    if (pullRequest.state === 'closed') return createErrorBody('UNPROCESSABLE', 'Pull request is closed');
    markReady(repository, pullRequest, state.app.bot);
    const pullRequestJson = { id, number: pullRequest.number, isDraft: false };
    return { data: { markPullRequestReadyForReview: { clientMutationId: null, pullRequest: pullRequestJson } } };
  }
  return createErrorBody('NOT_FOUND', `Could not resolve to a node with the global id of '${id}'`);
}
