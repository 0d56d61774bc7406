import type { Subject } from './subject.ts';

/** A pull request that Mulligan opened. Mulligan closes no other pull request and moves no other branch. */
export interface PullRequest {
  repositoryId: string;
  number: number;
  subjectKind: Subject['kind'];
  subjectNumber: number;
  /** The run whose attempt is on the branch. A revision replaces it with its own run id. */
  runId: string;
  branch: string;
  base: string;
  /** The commit that Mulligan last pushed, used as the lease for the next push. */
  commit: string;
  /** Stored before a push, so that the commit is recognized as Mulligan's even if the push's result is lost. */
  nextCommit: string | null;
  /** A user's commit that a revision was built on. If set, Mulligan never deletes the branch. */
  foreignParent: string | null;
  /** The head of the branch if it is a user's commit, otherwise null. */
  foreignHead: string | null;
  /** `retained`: not scrapped because the branch has a user's commit. `closed`: closed by a user. */
  state: 'draft' | 'released' | 'scrapped' | 'retained' | 'closed' | 'merged';
  replacedBy: number | null;
  acceptedBy: string | null;
  acceptedEvidence: string | null;
  acceptedTree: string | null;
}

/** True if `pullRequest` is open and contains the subject's current work. */
export function isCurrent(pullRequest: Pick<PullRequest, 'state'>): boolean {
  return pullRequest.state === 'draft' || pullRequest.state === 'released';
}

/** The head commit of the branch, whether Mulligan or a user created it. */
export function getHeadCommit(pullRequest: Pick<PullRequest, 'commit' | 'foreignHead'>): string {
  return pullRequest.foreignHead ?? pullRequest.commit;
}

/** The current state of a pull request as the forge reports it. */
export interface RemotePullRequest {
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  head: string;
}

/** Returns the fields of `pullRequest` updated for the pushes, closes, reopens and merges that `remote` shows. */
export function applyRemoteState(
  pullRequest: PullRequest,
  remote: RemotePullRequest,
): Pick<PullRequest, 'state' | 'commit' | 'foreignHead'> {
  const commit = remote.head === pullRequest.nextCommit ? remote.head : pullRequest.commit;
  return { state: getNextState(pullRequest, remote), commit, foreignHead: remote.head === commit ? null : remote.head };
}

function getNextState(pullRequest: PullRequest, remote: RemotePullRequest): PullRequest['state'] {
  if (remote.state === 'merged') return 'merged';
  if (remote.state === 'closed') return pullRequest.state === 'scrapped' ? 'scrapped' : 'closed';
  const isReopened = pullRequest.state === 'closed' || pullRequest.state === 'scrapped';
  if (!isReopened) return pullRequest.state;
  if (pullRequest.replacedBy !== null) return 'retained';
  return remote.draft ? 'draft' : 'released';
}
