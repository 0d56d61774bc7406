import { EscalationError } from '../../domain/run/escalation.ts';
import { type Attempt, createAttempt, getAttemptTree, getCurrentAttempt } from '../../domain/run/progress.ts';
import { type BuildJob, formatAttemptBranch } from '../../domain/run/spec.ts';
import type { Feedback } from '../../domain/verdict/feedback.ts';
import type { RunContext } from '../engine/context.ts';
import { openEnvironment, type RunEnvironment } from '../environment.ts';
import { judgeChange } from '../judge/judge.ts';
import { cleanComments } from '../stages/clean.ts';
import { createScrubbedFeedback, diagnoseRejection, listLessons, type Rejection } from '../stages/diagnose.ts';
import { pinBaseBranch } from '../stages/pin.ts';
import { planRun } from '../stages/plan.ts';
import { publishDraft, scrapAttempt, scrapEarlierPullRequests } from '../stages/publish.ts';
import { finalizeAttempt } from '../stages/release.ts';
import { buildUnits } from '../stages/units.ts';

/** Takes a request to a released pull request, a draft that waits for a maintainer, or an escalation. */
export async function runBuildJob(context: RunContext, job: BuildJob): Promise<void> {
  const { directive } = context.run.spec;
  if (job.firstAttempt > 1) await scrapEarlierPullRequests(context, job.firstAttempt);
  const environment = await openEnvironment(context, await pinBaseBranch(context));
  await planRun(environment, 'plan');

  const rejections = new Map<string, Rejection>();
  let { feedback } = context.run.spec;
  for (let retry = 0; ; retry++) {
    const scope = `attempt ${retry + 1}`;
    const { lessons } = startAttempt(environment, job, feedback).priorFeedback;
    await buildUnits(environment, scope);
    const cleanup = await cleanComments(environment, environment.baseTree);
    const draftCommit = await publishDraft(context, job);

    const attempt = getCurrentAttempt(context.getProgress());
    const tree = getAttemptTree(attempt);
    const previous = rejections.get(tree);
    const verdict = previous?.verdict ?? (await judgeChange(environment, tree, cleanup));
    context.emit({ kind: 'attemptJudged', verdict });
    if (verdict.readiness !== 'FAIL') return finalizeAttempt(environment, draftCommit);

    // The feedback is recorded first, so that `/retry` has it even if the diagnosis escalates.
    feedback = await createScrubbedFeedback(environment, environment.baseTree, verdict);
    context.emit({ kind: 'verdictAttached', commit: draftCommit });
    context.emit({ kind: 'attemptRejected', feedback, lesson: null });
    const remainingRetries = directive.maxRetries - retry;
    const input = { scope, from: environment.baseTree, verdict, lessons, remainingRetries, previous };
    const { lesson, decision } = await diagnoseRejection(environment, input);
    context.emit({ kind: 'attemptRejected', feedback, lesson });
    rejections.set(tree, { verdict, lesson });
    if (decision.kind === 'escalate') throw new EscalationError(decision.details);

    await scrapAttempt(context, { number: attempt.number, pullRequestNumber: attempt.pullRequestNumber });
    if (decision.kind === 'replan') await planRun(environment, `plan after attempt ${attempt.number}`);
  }
}

function startAttempt(environment: RunEnvironment, job: BuildJob, feedback: Feedback | null): Attempt {
  const number = (environment.getProgress().attempts.at(-1)?.number ?? job.firstAttempt - 1) + 1;
  const attempt = createAttempt({
    number,
    branch: formatAttemptBranch(job.branchPrefix, number),
    parent: environment.base.commit,
    priorFeedback: { feedback, lessons: listLessons(environment) },
  });
  environment.emit({ kind: 'attemptStarted', attempt });
  return attempt;
}
