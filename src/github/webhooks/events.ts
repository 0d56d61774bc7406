import type { Intent } from '../../domain/command/command.ts';
import { parseSlashCommand } from '../../domain/command/slash-command.ts';
import { extractVisibleText } from '../../text/markdown/visible-text.ts';
import { FAILED_CONCLUSIONS } from '../api/ci.ts';
import {
  CheckRunEvent,
  CheckSuiteEvent,
  CommentEvent,
  IssuesEvent,
  PullRequestEvent,
  ReviewEvent,
  StatusEvent,
} from './payloads.ts';

/** An event's intent and location, before the location is resolved to a subject. */
export interface ParsedEvent {
  intent: Intent;
  location:
    | { kind: 'issue' | 'pull_request' | 'own_pull_request'; number: number; title: string; body?: string | null }
    | { kind: 'own_check' | 'own_commit'; commit: string };
  /** Undefined if the payload has no timestamp. */
  issuedAt?: number;
  source?: { kind: 'comment' | 'review'; id: number };
}

/** Throws `ZodError` if `payload` does not match the schema of the event `name`. */
export function parseEvent(name: string, action: string | undefined, payload: unknown, appId: number): ParsedEvent[] {
  switch (`${name}.${name === 'status' ? '' : action}`) {
    case 'issues.opened':
    case 'issues.labeled':
    case 'issues.unlabeled':
    case 'issues.closed':
    case 'issues.deleted':
    case 'issues.transferred':
      return parseIssueEvent(action, payload);
    case 'issue_comment.created':
      return parseCommentEvent(payload);
    case 'pull_request.closed':
      return parsePullRequestEvent(payload, 'pull_request', { kind: 'closed' });
    case 'pull_request.ready_for_review':
      return parsePullRequestEvent(payload, 'own_pull_request', { kind: 'ready' });
    case 'pull_request.synchronize':
    case 'pull_request.reopened':
      return parsePullRequestEvent(payload, 'own_pull_request', { kind: 'changed' });
    case 'pull_request_review.submitted':
      return parseReviewEvent(payload);
    case 'check_run.requested_action':
    case 'check_run.rerequested': {
      const { check_run: checkRun, requested_action: requestedAction } = CheckRunEvent.parse(payload);
      const kind = (['retry', 'accept'] as const).find((identifier) => identifier === requestedAction?.identifier);
      const intent: Intent = kind ? { kind, text: '' } : { kind: 'rerun' };
      return checkRun.app?.id === appId ? [{ intent, location: { kind: 'own_check', commit: checkRun.head_sha } }] : [];
    }
    case 'check_suite.rerequested': {
      const { app, head_sha: commit } = CheckSuiteEvent.parse(payload).check_suite;
      return app?.id === appId ? [{ intent: { kind: 'rerun' }, location: { kind: 'own_check', commit } }] : [];
    }
    case 'check_suite.completed': {
      const { app, head_sha, conclusion } = CheckSuiteEvent.parse(payload).check_suite;
      return app?.id === appId ? [] : parseCiEvent(head_sha, conclusion);
    }
    case 'status.': {
      const { sha, state } = StatusEvent.parse(payload);
      return parseCiEvent(sha, state);
    }
    default:
      return [];
  }
}

function parseIssueEvent(action: string | undefined, payload: unknown): ParsedEvent[] {
  const { issue, label } = IssuesEvent.parse(payload);
  const createEvent = (intent: Intent): ParsedEvent => ({
    intent,
    location: { kind: 'issue', ...issue },
    issuedAt: issue.updated_at,
  });
  if (action === 'closed') return [createEvent({ kind: 'closed' })];
  if (action === 'deleted' || action === 'transferred') return [createEvent({ kind: 'removed' })];
  if (action === 'opened')
    return (issue.labels ?? []).map(({ name }) => createEvent({ kind: 'label', label: name, fromOpenedEvent: true }));
  if (!label) return [];
  return [
    createEvent(
      action === 'labeled'
        ? { kind: 'label', label: label.name, fromOpenedEvent: false }
        : { kind: 'unlabel', label: label.name },
    ),
  ];
}

function parseCommentEvent(payload: unknown): ParsedEvent[] {
  const { issue, comment } = CommentEvent.parse(payload);
  const intent = parseSlashCommand(comment.body);
  const location = { ...issue, kind: issue.pull_request ? 'pull_request' : 'issue' } as const;
  return intent
    ? [{ intent, location, issuedAt: comment.created_at, source: { kind: 'comment', id: comment.id } }]
    : [];
}

function parsePullRequestEvent(
  payload: unknown,
  kind: 'pull_request' | 'own_pull_request',
  intent: Intent,
): ParsedEvent[] {
  const { pull_request: pullRequest } = PullRequestEvent.parse(payload);
  return [{ intent, location: { kind, ...pullRequest }, issuedAt: pullRequest.updated_at }];
}

function parseReviewEvent(payload: unknown): ParsedEvent[] {
  const { pull_request: pullRequest, review } = ReviewEvent.parse(payload);
  const body = review.body ?? '';
  const origin = { issuedAt: review.submitted_at, source: { kind: 'review', id: review.id } } as const;
  const slashCommand = parseSlashCommand(body);
  const requestsChanges = review.state.toLowerCase() === 'changes_requested';
  if (slashCommand && !(requestsChanges && slashCommand.kind === 'revise'))
    return [{ intent: slashCommand, location: { kind: 'pull_request', ...pullRequest }, ...origin }];
  if (!requestsChanges)
    return [{ intent: { kind: 'commented' }, location: { kind: 'own_pull_request', ...pullRequest }, ...origin }];
  const text = slashCommand?.kind === 'revise' ? slashCommand.text : extractVisibleText(body).trim();
  return [
    {
      intent: { kind: 'changes_requested', text },
      location: { kind: slashCommand ? 'pull_request' : 'own_pull_request', ...pullRequest },
      ...origin,
    },
  ];
}

function parseCiEvent(commit: string, outcome: string | null | undefined): ParsedEvent[] {
  return FAILED_CONCLUSIONS.has(outcome ?? '')
    ? [{ intent: { kind: 'ci_failed', commit }, location: { kind: 'own_commit', commit } }]
    : [];
}
