import { type Comment, isPullRequest, type Issue, type Label, type Reaction } from '../entities.ts';
import type { RepositoryState } from '../state.ts';
import { createNodeId, serializeApp, serializeAuthor, serializeUser } from './accounts.ts';

export function getHtmlUrl(repository: RepositoryState, issue: Issue): string {
  return `${repository.htmlUrl}/${isPullRequest(issue) ? 'pull' : 'issues'}/${issue.number}`;
}

export function serializeLabel(repository: RepositoryState, label: Label): object {
  const url = `${repository.apiUrl}/labels/${encodeURIComponent(label.name)}`;
  return { ...label, node_id: createNodeId('LA', label.id), url, default: false };
}

export function serializeLabels(repository: RepositoryState, issue: Issue): object[] {
  return repository.labels
    .filter((label) => issue.labels.includes(label.name))
    .map((label) => serializeLabel(repository, label));
}

/** The fields that an issue and a pull request share. */
export function serializeSharedFields(repository: RepositoryState, issue: Issue): object {
  return {
    id: issue.id,
    node_id: createNodeId(isPullRequest(issue) ? 'PR' : 'I', issue.id),
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    locked: false,
    ...serializeAuthor(repository, issue.author),
    labels: serializeLabels(repository, issue),
    html_url: getHtmlUrl(repository, issue),
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
  };
}

export function serializeIssue(repository: RepositoryState, issue: Issue): object {
  const json = {
    ...serializeSharedFields(repository, issue),
    url: `${repository.apiUrl}/issues/${issue.number}`,
    comments: issue.comments.length,
  };
  if (!isPullRequest(issue)) return json;
  const pull_request = {
    url: `${repository.apiUrl}/pulls/${issue.number}`,
    html_url: getHtmlUrl(repository, issue),
    merged_at: issue.merge ? issue.closedAt : null,
  };
  return { ...json, draft: issue.draft, pull_request };
}

export function serializeComment(repository: RepositoryState, issue: Issue, comment: Comment): object {
  const { state } = repository;
  return {
    id: comment.id,
    node_id: createNodeId('IC', comment.id),
    body: comment.body,
    ...serializeAuthor(repository, comment.author),
    performed_via_github_app: comment.author === state.app.bot ? serializeApp(state) : null,
    url: `${repository.apiUrl}/issues/comments/${comment.id}`,
    html_url: `${getHtmlUrl(repository, issue)}#issuecomment-${comment.id}`,
    issue_url: `${repository.apiUrl}/issues/${issue.number}`,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}

export function serializeReaction(repository: RepositoryState, { id, author, content, createdAt }: Reaction): object {
  return {
    id,
    node_id: createNodeId('REA', id),
    user: serializeUser(repository.state, author),
    content,
    created_at: createdAt,
  };
}
