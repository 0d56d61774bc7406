import { z } from 'zod';
import type { Attempt } from '../domain/run/progress.ts';
import type { Run } from '../domain/run/run.ts';
import type { PushResult } from '../git/remote.ts';

export const FailedJob = z.object({ name: z.string(), log: z.string() });
export type FailedJob = z.infer<typeof FailedJob>;

/** Returns the signed version of a raw git commit object. The result may differ on every call. */
export type CommitSigner = (commitObject: Buffer) => Promise<Buffer>;

/** Where one run's results are published. Every method is idempotent. */
export interface Forge {
  /** Fetches a ref or a commit id into the mirror and returns the commit. Null if `ref` does not exist. */
  fetchRef(ref: string): Promise<string | null>;
  /** `lease` is the expected head of `branch`, or null if `branch` must not exist. */
  pushBranch(branch: string, commit: string, lease: string | null): Promise<PushResult>;
  /** Opens a draft and returns its number. Null on a forge without pull requests. */
  openPullRequest(attempt: Attempt, commit: string): Promise<number | null>;
  /** Marks a draft ready for review, unless it is closed or its head is not one of `ownCommits`. */
  markReady(pullRequestNumber: number, ownCommits: string[]): Promise<'ready' | 'moved' | 'closed'>;
  /** Closes the pull request and deletes its branch, unless the branch has a user's commit. */
  scrapPullRequest(pullRequestNumber: number): Promise<void>;
  /**
   * Makes comments, labels and check runs match the stored run. If the forge refuses a write, the other writes are
   * still made and the error is thrown at the end. With the scope `verdicts`, only reviews, check runs and
   * descriptions are written, and refusals are not thrown.
   */
  sync(scope?: 'verdicts'): Promise<void>;
  /** Schedules an update of the status from the stored progress. Never blocks and never throws. */
  scheduleProgressUpdate(): void;
  getBaseBranch(pullRequestNumber: number): Promise<string>;
  /** The CI jobs that failed on `commit`, each with the end of its log. */
  listFailedJobs(commit: string): Promise<FailedJob[]>;
  /** If absent, commits are unsigned. */
  signCommit?: CommitSigner;
}

export interface ForgeAccess {
  signal: AbortSignal;
  /** Throws if the caller has lost its claim or lease. */
  assertWritable: () => Promise<void>;
}

export type ForgeFactory = (run: Pick<Run, 'id' | 'subject'>, access: ForgeAccess) => Forge;
