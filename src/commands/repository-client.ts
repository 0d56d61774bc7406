import type { ConfigFile } from '../config/repository/parse.ts';
import type { Author } from '../domain/change.ts';
import type { Command } from '../domain/command/command.ts';
import type { RemotePullRequest } from '../domain/pull-request.ts';
import type { RequestImage } from '../domain/request.ts';

/** A comment, a review or an inline review comment by a person. */
export interface UserComment {
  id: string;
  author: string;
  body: string;
  /** The rendered body, which contains the signed URLs of private images. */
  html: string;
  createdAt: number;
  updatedAt: number;
  inline?: { reviewId: number | null; path: string; line: number | undefined; hunk: string };
}

export interface RemoteIssue {
  state: RemotePullRequest['state'];
  labels: string[];
  author: string;
  html: string;
}

export type FetchedImage =
  { kind: 'image'; bytes: Buffer; mediaType: RequestImage['mediaType'] } | { kind: 'skipped'; reason: string };

/** The repository operations that commands need. Implementations retry transient errors. */
export interface RepositoryClient {
  /** Fails closed: a failed lookup throws and never returns true. */
  hasWriteAccess(login: string): Promise<boolean>;
  /** Returns the author of Mulligan's commits. */
  getAuthor(): Promise<Author>;
  /** Reads the configuration files from the default branch. */
  getConfigFiles(): Promise<ConfigFile[]>;
  getIssue(issueNumber: number): Promise<RemoteIssue>;
  getPullRequest(pullRequestNumber: number): Promise<RemotePullRequest & { base: string }>;
  listUserComments(issueNumber: number, kind: 'issue' | 'pull_request'): Promise<UserComment[]>;
  fetchImage(link: string, html: string): Promise<FetchedImage>;
  /** Creates each of `labels` that does not exist. */
  ensureLabels(labels: Array<{ name: string; description: string }>): Promise<void>;
  addReaction(command: Command): Promise<void>;
  /** If `required` is false, the reply is dropped when the write quota is low. */
  postReply(command: Command, text: string, options: { required: boolean }): Promise<void>;
}
