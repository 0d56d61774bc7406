import { z } from 'zod';
import type { PullRequest } from '../../domain/pull-request.ts';
import { EscalationError } from '../../domain/run/escalation.ts';
import { type Attempt, PinnedBase } from '../../domain/run/progress.ts';
import { findAttemptByPullRequest, findHeadEvaluation } from '../../domain/run/subject-history.ts';
import type { Verdict } from '../../domain/verdict/verdict.ts';
import { readSubjectHistory } from '../../store/store.ts';
import { getMirror } from '../commits.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';

const resolveBranch = defineStep({
  getName: () => 'pin base',
  phase: 'setting_up',
  schema: PinnedBase,
  run: async (context: RunContext, branch: string) => ({ branch, commit: await fetchBranch(context, branch) }),
});

const resolvePullRequest = defineStep({
  getName: () => 'pin pull request',
  phase: 'setting_up',
  schema: z.object({ head: z.string(), base: PinnedBase }),
  async run(context: RunContext, pullRequestNumber: number) {
    const mirror = await getMirror(context);
    const branch = await context.forge.getBaseBranch(pullRequestNumber);
    const head = await context.forge.fetchRef(`refs/pull/${pullRequestNumber}/head`);
    const commit = head && (await mirror.findMergeBase(head, await fetchBranch(context, branch)));
    if (!head || !commit) throw new EscalationError({ code: 'unrelated_history', branch });
    return { head, base: { branch, commit } };
  },
});

/** Fixes the current head of the directive's base branch for the rest of the run. */
export function pinBaseBranch(context: RunContext): Promise<PinnedBase> {
  const { spec, subject } = context.run;
  return resolveBranch(context, spec.directive.base ?? subject.repository.defaultBranch);
}

/** Fixes the pull request's head, and its merge base with its base branch, for the rest of the run. */
export async function pinPullRequest(
  context: RunContext,
  pullRequestNumber: number,
): Promise<{ head: string; base: PinnedBase }> {
  const pinned = await resolvePullRequest(context, pullRequestNumber);
  // A replay may run on a machine whose mirror lacks the commit.
  if (!(await (await getMirror(context)).hasCommit(pinned.head))) await context.forge.fetchRef(pinned.head);
  return pinned;
}

/**
 * The attempt that Mulligan last pushed to the pull request, and the last verdict published on it. Null if
 * Mulligan did not open the pull request. This reads the store, so call it inside a step.
 */
export async function findOwnedAttempt(
  { services, run }: RunContext,
  pullRequestNumber: number,
): Promise<{ pullRequest: PullRequest; attempt: Attempt; verdict: Verdict | null } | null> {
  const history = await readSubjectHistory(services.store, run.subject);
  const pullRequest = history.pullRequests.find(({ number }) => number === pullRequestNumber);
  const attempt = pullRequest && findAttemptByPullRequest(history, pullRequest)?.evaluation;
  if (!attempt) return null;
  return { pullRequest, attempt, verdict: (findHeadEvaluation(history, pullRequest)?.evaluation ?? attempt).verdict };
}

async function fetchBranch({ forge }: RunContext, branch: string): Promise<string> {
  const commit = await forge.fetchRef(`refs/heads/${branch}`);
  if (!commit) throw new EscalationError({ code: 'branch_missing', branch });
  return commit;
}
