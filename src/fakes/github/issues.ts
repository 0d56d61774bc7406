import { type Comment, formatTimestamp, isPullRequest, type Issue, type Label } from './entities.ts';
import { emitRepositoryEvent } from './events.ts';
import { throwHttpError, throwNotFound, throwValidationError } from './http-error.ts';
import { serializeComment, serializeIssue, serializeLabel } from './payloads/issues.ts';
import { serializePullRequest } from './payloads/pull-requests.ts';
import type { RepositoryState } from './state.ts';

const MAX_LENGTH = { title: 256, body: 65_536, name: 50, description: 100 };

export interface IssueText {
  title?: string;
  body?: string | null;
}

export function validateLength(
  resource: string,
  field: keyof typeof MAX_LENGTH,
  text: string | null | undefined,
): void {
  const maxLength = MAX_LENGTH[field];
  if (text && text.length > maxLength && Array.from(text).length > maxLength) {
    throwValidationError(resource, `${field} is too long (maximum is ${maxLength} characters)`);
  }
}

function validateIssueText({ title, body }: IssueText): void {
  if (title?.trim() === '') throwValidationError('Issue', { field: 'title', code: 'missing_field' });
  validateLength('Issue', 'title', title);
  validateLength('Issue', 'body', body);
}

/** Returns an issue with the next number. The caller adds it to `repository.subjects`. */
export function createIssue(
  repository: RepositoryState,
  author: string,
  title: string,
  body: IssueText['body'],
): Issue {
  validateIssueText({ title, body });
  return {
    id: repository.state.allocateId(),
    number: repository.subjects.length + 1,
    author,
    title,
    body: body || null,
    state: 'open',
    labels: [],
    comments: [],
    reactions: [],
    createdAt: formatTimestamp(),
    updatedAt: formatTimestamp(),
    closedAt: null,
  };
}

/** Sets `issue.updatedAt` and emits the `issues` or `pull_request` event for `action`. */
export function emitIssueChange(
  repository: RepositoryState,
  issue: Issue,
  action: string,
  sender: string,
  fields: object = {},
): void {
  issue.updatedAt = formatTimestamp();
  const [event, subject] = isPullRequest(issue)
    ? ['pull_request', { number: issue.number, pull_request: serializePullRequest(repository, issue) }]
    : ['issues', { issue: serializeIssue(repository, issue) }];
  emitRepositoryEvent(repository, `${event}.${action}`, sender, { ...subject, ...fields });
}

export function editIssue(repository: RepositoryState, issue: Issue, sender: string, text: IssueText): void {
  validateIssueText(text);
  const { title = issue.title, body = issue.body } = text;
  const changes = {
    ...(title !== issue.title && { title: { from: issue.title } }),
    ...((body || null) !== issue.body && { body: { from: issue.body ?? '' } }),
  };
  Object.assign(issue, { title, body: body || null });
  if (Object.keys(changes).length > 0) emitIssueChange(repository, issue, 'edited', sender, { changes });
}

export function setIssueState(repository: RepositoryState, issue: Issue, sender: string, state: Issue['state']): void {
  if (issue.state === state) return;
  issue.state = state;
  issue.closedAt = state === 'closed' ? formatTimestamp() : null;
  emitIssueChange(repository, issue, state === 'closed' ? 'closed' : 'reopened', sender);
}

export function createLabel(
  repository: RepositoryState,
  name: string,
  color = 'ededed',
  description: string | null = null,
): Label {
  if (repository.findLabel(name)) throwValidationError('Label', { field: 'name', code: 'already_exists' });
  if (!/^[\da-f]{6}$/i.test(color)) throwValidationError('Label', { field: 'color', code: 'invalid' });
  validateLength('Label', 'name', name);
  validateLength('Label', 'description', description);
  const label = { id: repository.state.allocateId(), name, color, description };
  repository.labels.push(label);
  return label;
}

/** GitHub creates an unknown label when it is added to an issue. */
export function ensureLabel(repository: RepositoryState, name: string): Label {
  return repository.findLabel(name) ?? createLabel(repository, name);
}

export function addLabel(repository: RepositoryState, issue: Issue, sender: string, name: string): void {
  const label = ensureLabel(repository, name);
  if (issue.labels.includes(label.name)) return;
  issue.labels.push(label.name);
  emitIssueChange(repository, issue, 'labeled', sender, { label: serializeLabel(repository, label) });
}

export function removeLabel(repository: RepositoryState, issue: Issue, sender: string, name: string): void {
  const label = repository.findLabel(name);
  if (!label || !issue.labels.includes(label.name)) throwHttpError(404, 'Label does not exist');
  issue.labels = issue.labels.filter((candidate) => candidate !== label.name);
  emitIssueChange(repository, issue, 'unlabeled', sender, { label: serializeLabel(repository, label) });
}

export function addComment(repository: RepositoryState, issue: Issue, author: string, body: string): Comment {
  validateCommentBody(body);
  const now = formatTimestamp();
  const id = repository.state.allocateId();
  const comment = { id, author, body, history: [], reactions: [], createdAt: now, updatedAt: now };
  issue.comments.push(comment);
  issue.updatedAt = now;
  emitCommentEvent(repository, issue, comment, 'created', author);
  return comment;
}

export function editComment(repository: RepositoryState, id: number, sender: string, body: string): void {
  const { issue, comment } = getComment(repository, id);
  validateCommentBody(body);
  const changes = { body: { from: comment.body } };
  comment.history.push(comment.body);
  Object.assign(comment, { body, updatedAt: formatTimestamp() });
  emitCommentEvent(repository, issue, comment, 'edited', sender, { changes });
}

export function deleteComment(repository: RepositoryState, id: number, sender: string): void {
  const { issue, comment } = getComment(repository, id);
  issue.comments = issue.comments.filter((candidate) => candidate !== comment);
  emitCommentEvent(repository, issue, comment, 'deleted', sender);
}

export function getComment(repository: RepositoryState, id: number): { issue: Issue; comment: Comment } {
  for (const issue of repository.subjects) {
    const comment = issue.comments.find((candidate) => candidate.id === id);
    if (comment) return { issue, comment };
  }
  return throwNotFound();
}

function validateCommentBody(body: string): void {
  if (body.trim() === '') throwValidationError('IssueComment', 'Body cannot be blank');
  validateLength('IssueComment', 'body', body);
}

function emitCommentEvent(
  repository: RepositoryState,
  issue: Issue,
  comment: Comment,
  action: string,
  sender: string,
  fields: object = {},
): void {
  emitRepositoryEvent(repository, `issue_comment.${action}`, sender, {
    ...fields,
    issue: serializeIssue(repository, issue),
    comment: serializeComment(repository, issue, comment),
  });
}
