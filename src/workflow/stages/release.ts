import { z } from 'zod';
import { EscalationError } from '../../domain/run/escalation.ts';
import { type Attempt, getCurrentAttempt, type PinnedBase } from '../../domain/run/progress.ts';
import { type CommitContext, type CommitSeries, ensureCommits, getMirror } from '../commits.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';
import type { RunEnvironment } from '../environment.ts';

const ReleaseResult = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('released'), commit: z.string(), conflicts: z.array(z.string()) }),
  z.object({ kind: z.enum(['moved', 'closed']) }),
  z.object({ kind: z.literal('refused'), reason: z.string() }),
]);

interface ReleaseInput extends CommitSeries, Pick<Attempt, 'branch' | 'pullRequestNumber'> {
  /** The expected head of `branch`. */
  lease: string;
  base: PinnedBase | null;
}

const runRelease = defineStep({
  getName: () => 'release',
  phase: 'releasing',
  schema: ReleaseResult,
  run: (context: RunContext, input: ReleaseInput) => releasePullRequest(context, input),
});

export const checkBaseConflicts = defineStep({
  getName: () => 'find conflicts',
  phase: 'publishing',
  schema: z.array(z.string()),
  run: (context: RunContext, { base, commit }: { base: PinnedBase; commit: string }) =>
    findBaseConflicts(context, base, commit),
});

/** Releases the current attempt, or leaves it as a draft if its verdict is WAITING. `head` is its branch's head. */
export async function finalizeAttempt(environment: RunEnvironment, head: string): Promise<void> {
  const { emit, base } = environment;
  const { verdict, pushed, parent, commits, branch, pullRequestNumber } = getCurrentAttempt(environment.getProgress());
  if (verdict?.readiness === 'WAITING') {
    // Attached first, so that the review is published even if the conflict check escalates.
    emit({ kind: 'verdictAttached', commit: head });
    const conflicts = await checkBaseConflicts(environment, { base, commit: head });
    return emit({ kind: 'verdictAttached', commit: head, conflicts });
  }
  const result = await runRelease(environment, { parent, commits, branch, pullRequestNumber, lease: head, base });
  if (result.kind === 'released') return emit({ ...result, kind: 'attemptReleased' });
  if (pushed) emit({ kind: 'verdictAttached', commit: head });
  if (result.kind === 'refused') throw new EscalationError({ code: 'release_push_refused', output: result.reason });
  emit({ kind: 'stopped', note: { kind: result.kind === 'moved' ? 'branch_moved' : 'pull_request_closed' } });
}

/**
 * Marks the pull request ready, then moves its branch from `lease` to the same trees without `[skip ci]`.
 * The order matters, because a push starts CI and marking a pull request ready does not.
 */
export async function releasePullRequest(
  context: CommitContext,
  input: ReleaseInput,
): Promise<z.infer<typeof ReleaseResult>> {
  const { forge, services, run } = context;
  const { branch, lease, base, pullRequestNumber: number } = input;
  const commit = await ensureCommits(context, input, { isDraft: false });
  if (number === null) return { kind: 'released', commit, conflicts: [] };
  const state = await forge.markReady(number, [lease, commit]);
  if (state !== 'ready') return { kind: state };
  if (commit !== lease) {
    const result = await forge.pushBranch(branch, commit, lease);
    if (result.kind !== 'done') return result;
  }
  await services.store.pullRequests.update({ repositoryId: run.subject.repository.id, number }, { state: 'released' });
  return { kind: 'released', commit, conflicts: base ? await findBaseConflicts(context, base, commit) : [] };
}

/** The paths in which `commit` conflicts with the current head of `base.branch`. */
async function findBaseConflicts(context: CommitContext, base: PinnedBase, commit: string): Promise<string[]> {
  const baseHead = await context.forge.fetchRef(`refs/heads/${base.branch}`);
  return baseHead && baseHead !== base.commit ? (await getMirror(context)).findConflicts(baseHead, commit) : [];
}
