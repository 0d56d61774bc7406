import { getHeadCommit, isCurrent, type PullRequest, type RemotePullRequest } from '../pull-request.ts';
import type { Readiness } from '../verdict/verdict.ts';
import type { Command, CommandAction, JobKind, PastCommand } from './command.ts';
import { normalizeLabel } from './label.ts';

export const MAX_CI_REVISIONS = 2;
const DUPLICATE_LABEL_WINDOW_MS = 10_000;

/** The state of a subject, as input to `decideCommand`. */
export interface SubjectState {
  subject: RemotePullRequest['state'];
  labels: string[];
  /** The active run. Its `pullRequest` is the number of the pull request that it works on, or null if it has none. */
  active: { requestedAt: number; label: string | null; pullRequest: number | null } | null;
  /** The newest pull request that Mulligan opened for the subject. `headStatus` is the status of its head commit. */
  pullRequest:
    | (Pick<PullRequest, 'number' | 'state' | 'commit' | 'foreignHead'> & {
        headStatus: Readiness | 'accepted' | 'unjudged';
      })
    | null;
  /** True if a revision of `pullRequest` was built but not pushed, and awaits a maintainer's decision. */
  hasPendingRevision: boolean;
  /** The commits whose CI failure was diagnosed, and the number of revisions of `pullRequest` that resulted. */
  ci: { diagnosed: string[]; revisions: number };
  history: PastCommand[];
}

export type RefusalCode =
  | 'busy'
  | 'pull_request_open'
  | 'subject_closed'
  | 'subject_merged'
  | 'pull_request_closed'
  | 'pull_request_retained'
  | 'pull_request_merged'
  | 'pull_request_replaced'
  | 'no_pull_request'
  | 'not_owned'
  | 'not_an_issue'
  | 'nothing_running'
  | 'already_released'
  | 'branch_moved'
  | 'old_commit'
  | 'superseded'
  | 'ci_exhausted';

export type Decision =
  | CommandAction
  | { kind: 'help' }
  | { kind: 'refuse'; refusal: RefusalCode }
  | { kind: 'explain'; problem: string }
  /** Call `decideCommand` again after the active run ends. */
  | { kind: 'defer' }
  /** The event requires no action. Never returned for a slash command. */
  | { kind: 'ignore' };

const IGNORE: Decision = { kind: 'ignore' };

function createRefusal(refusal: RefusalCode): Decision {
  return { kind: 'refuse', refusal };
}

/** Returns the effect of an authorized `command` on a subject in `state`. */
export function decideCommand(state: SubjectState, command: Command): Decision {
  const { intent } = command;
  switch (intent.kind) {
    case 'help':
      return { kind: 'help' };
    case 'malformed':
      return { kind: 'explain', problem: intent.problem };
    case 'label':
      return hasLabel(state, intent.label) ? decideBuild(state, command) : IGNORE;
    case 'build':
      return isOnForeignPullRequest(command) ? createRefusal('not_an_issue') : decideBuild(state, command);
    case 'retry':
      return decideRetryCommand(state, command);
    case 'revise':
    case 'changes_requested':
      return decideRevise(state, command);
    case 'accept':
    case 'ready':
      return decideAccept(state, command);
    case 'review':
      return decideReview(state, command);
    case 'rerun':
      return targetsRejectedPullRequest(state, command)
        ? decideRetryCommand(state, command)
        : decideReview(state, command);
    case 'cancel':
      if (!state.active) return createRefusal('nothing_running');
      return command.issuedAt < state.active.requestedAt ? createRefusal('superseded') : { kind: 'stop' };
    case 'unlabel':
      return decideStop(isLabelWithdrawn(state, intent.label, command.issuedAt), state, command);
    case 'closed':
      return decideStop(isTargetClosed(state, command), state, command);
    case 'removed':
      return state.active ? { kind: 'stop' } : IGNORE;
    case 'changed':
    case 'commented':
      return IGNORE;
    case 'ci_failed':
      return decideCiFailure(state, intent.commit);
  }
}

/** GitHub may send both an `opened` and a `labeled` event for a label that an issue was created with. */
export function isDuplicateLabelEvent(history: PastCommand[], { intent, issuedAt }: Command): boolean {
  if (intent.kind !== 'label') return false;
  const previous = history.findLast((past) => 'label' in past.intent && isSameLabel(past.intent.label, intent.label));
  return (
    previous?.intent.kind === 'label' &&
    previous.intent.fromOpenedEvent !== intent.fromOpenedEvent &&
    Math.abs(previous.issuedAt - issuedAt) <= DUPLICATE_LABEL_WINDOW_MS
  );
}

/** False for `ci_failed` and `removed`, which come from GitHub, and for a merge, which GitHub has authorized. */
export function requiresAuthorization({ subject, pullRequest }: SubjectState, command: Command): boolean {
  const { intent, issueNumber } = command;
  if (intent.kind === 'closed')
    return (issueNumber === command.subject.number ? subject : pullRequest?.state) !== 'merged';
  return intent.kind !== 'ci_failed' && intent.kind !== 'removed';
}

function isSameLabel(left: string | null | undefined, right: string): boolean {
  return typeof left === 'string' && normalizeLabel(left) === normalizeLabel(right);
}

function hasLabel(state: SubjectState, label: string): boolean {
  return state.labels.some((name) => isSameLabel(name, label));
}

/** Timestamps have one-second resolution. On a tie with `requestedAt`, the removal came first if `label` is present. */
function isLabelWithdrawn(state: SubjectState, label: string, issuedAt: number): boolean {
  return isSameLabel(state.active?.label, label) && !(issuedAt === state.active?.requestedAt && hasLabel(state, label));
}

/** True if the command was issued on a pull request that Mulligan did not open. */
function isOnForeignPullRequest({ subject, issueNumber }: Command): boolean {
  return subject.kind === 'pull_request' && issueNumber === subject.number;
}

/** True if `command` targets Mulligan's newest pull request, and that is scrapped, or rejected and not released. */
function targetsRejectedPullRequest({ pullRequest }: SubjectState, command: Command): boolean {
  if (!pullRequest || isOnForeignPullRequest(command) || isOnReplacedPullRequest(pullRequest, command)) return false;
  return pullRequest.state === 'scrapped' || (pullRequest.headStatus === 'FAIL' && pullRequest.state !== 'released');
}

function isOnReplacedPullRequest(pullRequest: Pick<PullRequest, 'number'>, command: Command): boolean {
  return command.issueNumber !== command.subject.number && command.issueNumber !== pullRequest.number;
}

/** "Close with comment" sends `/retry` and `closed` together, so closing a replaced pull request stops no run. */
function isTargetClosed({ subject, pullRequest, active }: SubjectState, command: Command): boolean {
  if (command.issueNumber === command.subject.number) return subject !== 'open';
  if (command.issueNumber !== pullRequest?.number) return false;
  return (
    pullRequest.state === 'merged' || (pullRequest.state === 'closed' && active?.pullRequest === pullRequest.number)
  );
}

function decideStop(shouldStop: boolean, { active }: SubjectState, command: Command): Decision {
  return shouldStop && active && command.issuedAt >= active.requestedAt ? { kind: 'stop' } : IGNORE;
}

/** Webhooks can arrive out of order. A start is refused if a `/cancel` or the active run has a later timestamp. */
function decideStart({ history, active }: SubjectState, { issuedAt }: Command, job: JobKind): Decision {
  const isCancelled = history.some(
    (pastCommand) => pastCommand.authorized && pastCommand.intent.kind === 'cancel' && pastCommand.issuedAt > issuedAt,
  );
  return isCancelled || (active && active.requestedAt > issuedAt)
    ? createRefusal('superseded')
    : { kind: 'start', job };
}

function decideBuild(state: SubjectState, command: Command): Decision {
  if (state.pullRequest?.state === 'merged' && command.issueNumber === state.pullRequest.number)
    return createRefusal('pull_request_merged');
  if (state.subject !== 'open') return createRefusal(`subject_${state.subject}`);
  if (state.active) return createRefusal('busy');
  return state.pullRequest && isCurrent(state.pullRequest)
    ? createRefusal('pull_request_open')
    : decideStart(state, command, 'build');
}

/** A user may close their pull request before it is rebuilt, so only an issue subject must be open. */
function decideRetryCommand(state: SubjectState, command: Command): Decision {
  const { subject, pullRequest } = state;
  if (pullRequest?.state === 'merged' && command.issueNumber !== command.subject.number)
    return createRefusal('pull_request_merged');
  if (subject === 'merged' || (subject === 'closed' && command.subject.kind === 'issue'))
    return createRefusal(`subject_${subject}`);
  return decideStart(state, command, 'retry');
}

/** Returns the refusal if `command` cannot act on Mulligan's newest pull request, otherwise null. */
function findRefusal({ pullRequest, active }: SubjectState, command: Command): Decision | null {
  if (isOnForeignPullRequest(command)) return createRefusal('not_owned');
  if (pullRequest?.state === 'merged') return createRefusal('pull_request_merged');
  if (pullRequest && isOnReplacedPullRequest(pullRequest, command)) return createRefusal('pull_request_replaced');
  if (active) return createRefusal('busy');
  if (!pullRequest) return createRefusal('no_pull_request');
  return isCurrent(pullRequest)
    ? null
    : createRefusal(pullRequest.state === 'retained' ? 'pull_request_retained' : 'pull_request_closed');
}

function decideRevise(state: SubjectState, command: Command): Decision {
  if (targetsRejectedPullRequest(state, command)) return decideRetryCommand(state, command);
  return findRefusal(state, command) ?? decideStart(state, command, 'revise');
}

function decideAccept(state: SubjectState, command: Command): Decision {
  const { pullRequest, hasPendingRevision } = state;
  const { intent, checkRunCommit } = command;
  const needsAcceptance = pullRequest?.headStatus === 'FAIL' || pullRequest?.headStatus === 'WAITING';
  const isSettled = pullRequest?.state === 'released' && !needsAcceptance;
  if (isSettled && intent.kind === 'ready' && command.issueNumber === pullRequest.number) return IGNORE;
  const refusal = findRefusal(state, command);
  if (refusal) return refusal;
  if (hasPendingRevision && targetsPendingRevision(command)) return { kind: 'accept' };
  if (pullRequest?.foreignHead && pullRequest.headStatus === 'unjudged') return createRefusal('branch_moved');
  if (isSettled) return createRefusal('already_released');
  return pullRequest && checkRunCommit !== null && checkRunCommit !== getHeadCommit(pullRequest)
    ? createRefusal('old_commit')
    : { kind: 'accept' };
}

/** True only for `/accept`. The check run button and "Ready for review" apply to the pull request's head commit. */
export function targetsPendingRevision({ intent, checkRunCommit }: Command): boolean {
  return intent.kind === 'accept' && checkRunCommit === null;
}

function decideReview(state: SubjectState, command: Command): Decision {
  if (!isOnForeignPullRequest(command)) return findRefusal(state, command) ?? decideStart(state, command, 'review');
  if (state.subject !== 'open') return createRefusal(`subject_${state.subject}`);
  return state.active ? createRefusal('busy') : decideStart(state, command, 'review');
}

function decideCiFailure({ active, pullRequest, ci, history }: SubjectState, commit: string): Decision {
  const isHandled = history.some(
    ({ intent, authorized }) => authorized && intent.kind === 'ci_failed' && intent.commit === commit,
  );
  if (isHandled || ci.diagnosed.includes(commit)) return IGNORE;
  if (active) return { kind: 'defer' };
  if (pullRequest?.state !== 'released' || pullRequest.commit !== commit || pullRequest.foreignHead) return IGNORE;
  return ci.revisions >= MAX_CI_REVISIONS ? createRefusal('ci_exhausted') : { kind: 'start', job: 'revise' };
}
