import { MAX_PATCH_BYTES } from '../../domain/change.ts';
import { EscalationError } from '../../domain/run/escalation.ts';
import { PlanState } from '../../domain/run/progress.ts';
import type { ReviewJob } from '../../domain/run/spec.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';
import { openEnvironment } from '../environment.ts';
import { judgeChange } from '../judge/judge.ts';
import { createScrubbedFeedback } from '../stages/diagnose.ts';
import { findOwnedAttempt, pinPullRequest } from '../stages/pin.ts';
import { checkBaseConflicts } from '../stages/release.ts';

/** For a pull request that Mulligan opened, the plan that it was built for. Its criteria apply to the review. */
const loadPlan = defineStep({
  getName: () => 'load plan',
  phase: 'setting_up',
  schema: PlanState,
  async run(context: RunContext, pullRequestNumber: number) {
    const { plan = null, tasks = [] } = (await findOwnedAttempt(context, pullRequestNumber))?.attempt ?? {};
    return { plan, tasks };
  },
});

/** Judges the head of a pull request with the setup and checks of its base, and changes nothing. */
export async function runReviewJob(context: RunContext, { pullRequestNumber }: ReviewJob): Promise<void> {
  const { head, base } = await pinPullRequest(context, pullRequestNumber);
  const environment = await openEnvironment(context, base);
  const { baseTree } = environment;
  const tree = await environment.mirror.getTree(head);
  const change = await environment.getChange(baseTree, tree);
  if (change.files.length === 0) throw new EscalationError({ code: 'empty_pull_request' });
  if (Buffer.byteLength(change.diff) > MAX_PATCH_BYTES) throw new EscalationError({ code: 'diff_too_large' });

  const planState = await loadPlan(context, pullRequestNumber);
  context.emit({ kind: 'planAdopted', ...planState });
  const verdict = await judgeChange(environment, tree, null);
  const feedback = verdict.readiness === 'FAIL' ? await createScrubbedFeedback(environment, baseTree, verdict) : null;
  const conflicts = await checkBaseConflicts(context, { base, commit: head });
  const review = { ...planState, pullRequestNumber, judgedCommit: head, verdict, feedback, conflicts };
  context.emit({ kind: 'reviewCompleted', review });
}
