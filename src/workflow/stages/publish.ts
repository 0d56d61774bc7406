import { z } from 'zod';
import { isCurrent } from '../../domain/pull-request.ts';
import { EscalationError } from '../../domain/run/escalation.ts';
import { type Attempt, getCurrentAttempt } from '../../domain/run/progress.ts';
import { type BuildJob, formatAttemptBranch } from '../../domain/run/spec.ts';
import { type CommitSeries, ensureCommits } from '../commits.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';

const MAX_BRANCH_NAMES = 20;

/** Pushes a new branch. If the attempt's branch name is taken, the following attempt numbers are tried. */
const pushDraft = defineStep({
  getName: ({ number }) => `push attempt ${number}`,
  phase: 'publishing',
  schema: z.object({ commit: z.string(), number: z.number(), branch: z.string() }),
  async run(context: RunContext, input: CommitSeries & { number: number; branchPrefix: string }) {
    const { branchPrefix } = input;
    const commit = await ensureCommits(context, input, { isDraft: true });
    for (let { number } = input; number < input.number + MAX_BRANCH_NAMES; number++) {
      const branch = formatAttemptBranch(branchPrefix, number);
      const result = await context.forge.pushBranch(branch, commit, null);
      if (result.kind === 'done') return { commit, number, branch };
      if (result.kind === 'refused')
        throw new EscalationError({ code: 'branch_push_refused', branchPrefix, output: result.reason });
    }
    throw new EscalationError({
      code: 'branch_names_taken',
      branchPrefix,
      output: 'Every name that was tried is taken.',
    });
  },
});

const openDraft = defineStep({
  getName: ({ attempt }) => `open attempt ${attempt.number}`,
  renderedFields: ['attempt'],
  phase: 'publishing',
  schema: z.number().nullable(),
  run: ({ forge }: RunContext, { attempt, commit }: { attempt: Attempt; commit: string }) =>
    forge.openPullRequest(attempt, commit),
});

/** Returns the pushed commit, or null if the branch is no longer at `lease`. */
const pushRevision = defineStep({
  getName: () => 'push revision',
  phase: 'publishing',
  schema: z.string().nullable(),
  async run(context: RunContext, input: CommitSeries & { branch: string; lease: string }) {
    const commit = await ensureCommits(context, input, { isDraft: true });
    const result = await context.forge.pushBranch(input.branch, commit, input.lease);
    if (result.kind === 'refused') throw new EscalationError({ code: 'revision_push_refused', output: result.reason });
    return result.kind === 'done' ? commit : null;
  },
});

/** Publishes the review while the pull request is still open, then closes it and deletes its branch. */
export const scrapAttempt = defineStep({
  getName: ({ number }) => `scrap attempt ${number}`,
  phase: 'publishing',
  schema: z.null(),
  async run({ forge }: RunContext, { pullRequestNumber }: Pick<Attempt, 'number' | 'pullRequestNumber'>) {
    if (pullRequestNumber === null) return null;
    await forge.sync('verdicts');
    await forge.scrapPullRequest(pullRequestNumber);
    return null;
  },
});

/** A subject has one open pull request at a time, so a build first scraps those that earlier runs left open. */
export const scrapEarlierPullRequests = defineStep({
  getName: (firstAttempt: number) => `scrap pull requests before attempt ${firstAttempt}`,
  phase: 'setting_up',
  schema: z.null(),
  async run({ forge, services, run }: RunContext) {
    // This also records a pull request that an earlier run opened just before it was interrupted.
    await forge.sync('verdicts');
    for (const pullRequest of await services.store.pullRequests.listBySubject(run.subject))
      if (isCurrent(pullRequest) && pullRequest.runId !== run.id) await forge.scrapPullRequest(pullRequest.number);
    return null;
  },
});

/** Pushes the current attempt with `[skip ci]` and opens its draft. Returns the pushed commit. */
export async function publishDraft(context: RunContext, { branchPrefix }: BuildJob): Promise<string> {
  const { emit, getProgress } = context;
  const { parent, commits, number } = getCurrentAttempt(getProgress());
  const { commit, ...pushed } = await pushDraft(context, { parent, commits, number, branchPrefix });
  emit({ kind: 'draftPushed', ...pushed });
  const pullRequestNumber = await openDraft(context, { attempt: getCurrentAttempt(getProgress()), commit });
  emit({ kind: 'pullRequestOpened', pullRequestNumber });
  return commit;
}

/** Pushes the current revision with `[skip ci]`. Returns the commit, or null if the branch has moved from `lease`. */
export async function publishRevisionToDraft(context: RunContext, lease: string): Promise<string | null> {
  const { parent, commits, branch } = getCurrentAttempt(context.getProgress());
  const commit = await pushRevision(context, { parent, commits, branch, lease });
  context.emit(commit ? { kind: 'revisionPushed' } : { kind: 'stopped', note: { kind: 'branch_moved' } });
  return commit;
}

/** Publishes the unpushed commits of a run that has escalated, so that they are not lost. */
export async function publishPartialWork(context: RunContext, job: BuildJob): Promise<void> {
  const attempt = context.getProgress().attempts.at(-1);
  if (!attempt || attempt.pushed || attempt.commits.length === 0) return;
  try {
    const commit = await publishDraft(context, job);
    if (attempt.verdict) context.emit({ kind: 'verdictAttached', commit });
  } catch (error) {
    // The first escalation is the one to report. Its comment states that the work was not pushed.
    if (!(error instanceof EscalationError)) throw error;
  }
}
