/** The fake GitHub's records, as plain data that tests can compare. */

export type Permissions = Record<string, string | undefined>;

export interface App {
  id: number;
  slug: string;
  /** The login of the App's bot user. */
  bot: string;
  owner: string;
  privateKey: string;
  webhookSecret: string;
  permissions: Permissions;
  events: string[];
}

export interface Installation {
  id: number;
  account: string;
  createdAt: string;
  suspendedAt: string | null;
  repositoryIds: Set<number>;
}

export interface Reaction {
  id: number;
  author: string;
  content: string;
  createdAt: string;
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  /** Earlier bodies, oldest first. */
  history: string[];
  reactions: Reaction[];
  createdAt: string;
  updatedAt: string;
}

export interface Issue {
  id: number;
  number: number;
  author: string;
  title: string;
  body: string | null;
  state: 'open' | 'closed';
  labels: string[];
  comments: Comment[];
  reactions: Reaction[];
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
}

export interface PullRequest extends Issue {
  /** A branch, or `login:branch` in a fork. */
  head: string;
  headSha: string;
  base: string;
  baseSha: string;
  draft: boolean;
  merge: { sha: string; by: string } | null;
  reviews: Review[];
}

export interface Review {
  id: number;
  author: string;
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'PENDING';
  body: string;
  commit: string;
  comments: InlineComment[];
  submittedAt: string;
}

export interface CommentAnchor {
  path: string;
  line: number;
  side: 'LEFT' | 'RIGHT';
  startLine: number | null;
}

export interface InlineComment extends CommentAnchor {
  id: number;
  body: string;
  diffHunk: string;
}

export interface CheckSuite {
  id: number;
  app: { id: number; slug: string };
  sha: string;
  createdAt: string;
}

export interface CheckRun {
  id: number;
  suite: CheckSuite;
  name: string;
  sha: string;
  status: 'queued' | 'in_progress' | 'completed';
  conclusion: string | null;
  externalId: string;
  detailsUrl: string | null;
  title: string | null;
  summary: string | null;
  text: string | null;
  annotations: object[];
  actions: { label: string; description: string; identifier: string }[];
  /** The job log. Null unless the check run belongs to GitHub Actions. */
  log: string | null;
  startedAt: string;
  completedAt: string | null;
}

export interface CommitStatus {
  id: number;
  sha: string;
  context: string;
  state: 'error' | 'failure' | 'pending' | 'success';
  description: string | null;
  createdAt: string;
}

export function isPullRequest(issue: Issue): issue is PullRequest {
  return 'head' in issue;
}

/** GitHub's timestamps have a resolution of one second, so two events can have the same timestamp. */
export function formatTimestamp(time = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}
