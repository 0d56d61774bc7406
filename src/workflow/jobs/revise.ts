import { z } from 'zod';
import { escapeTags, renderFinding } from '../../agents/roles/prompt-sections.ts';
import { EscalationError } from '../../domain/run/escalation.ts';
import type { Plan } from '../../domain/run/plan.ts';
import { Attempt, createAttempt, getAttemptTree, getCurrentAttempt } from '../../domain/run/progress.ts';
import type { ReviseJob } from '../../domain/run/spec.ts';
import { Finding, listFindings } from '../../domain/verdict/verdict.ts';
import { joinParagraphs, renderBullets } from '../../text/paragraphs.ts';
import { truncateEnd } from '../../text/truncate.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';
import { openEnvironment, type RunEnvironment } from '../environment.ts';
import { judgeChange } from '../judge/judge.ts';
import { cleanComments } from '../stages/clean.ts';
import { createScrubbedFeedback, diagnoseCiFailure } from '../stages/diagnose.ts';
import { buildCommit } from '../stages/implement.ts';
import { findOwnedAttempt, pinPullRequest } from '../stages/pin.ts';
import { publishRevisionToDraft } from '../stages/publish.ts';
import { finalizeAttempt } from '../stages/release.ts';

const MAX_PREVIEW_BYTES = 20_000;
const MAX_FINDINGS = 30;
const MAX_CRITERION_BYTES = 1_000;

/** The attempt to add a commit to, and the findings of the pull request's last verdict. */
const loadRevisionBase = defineStep({
  getName: () => 'load attempt',
  phase: 'setting_up',
  schema: z.object({ attempt: Attempt, isDraft: z.boolean(), findings: z.array(Finding) }),
  async run(context: RunContext, { pullRequestNumber, head }: { pullRequestNumber: number; head: string }) {
    const owned = await findOwnedAttempt(context, pullRequestNumber);
    if (!owned) throw new Error(`No stored attempt belongs to pull request #${pullRequestNumber}.`);
    const { pullRequest, verdict } = owned;
    const isDraft = pullRequest.state === 'draft';
    // A draft's commits are carried over, because releasing the revision must remove their `[skip ci]`.
    const { parent, commits } = isDraft && head === pullRequest.commit ? owned.attempt : { parent: head, commits: [] };
    const { number, branch, title, summary, plan, tasks, priorFeedback } = owned.attempt;
    const inherited = { number, branch, title, summary, plan, tasks, priorFeedback };
    const kinds = ['blockers', 'manual', 'warnings', 'notes'] as const;
    const findings = verdict ? kinds.flatMap((kind) => listFindings(verdict, kind)).slice(0, MAX_FINDINGS) : [];
    return { attempt: createAttempt({ ...inherited, parent, commits, pullRequestNumber }), isDraft, findings };
  },
});

/** Adds one judged commit to a pull request that Mulligan opened. A rejected revision is never pushed. */
export async function runReviseJob(context: RunContext, job: ReviseJob): Promise<void> {
  const { pullRequestNumber, failedCiCommit, comments } = job;
  const { feedback, lessons } = context.run.spec;
  const { head, base } = await pinPullRequest(context, pullRequestNumber);
  if (failedCiCommit && failedCiCommit !== head) return context.emit({ kind: 'stopped', note: { kind: 'ci_passed' } });

  const { attempt, isDraft, findings } = await loadRevisionBase(context, { pullRequestNumber, head });
  const environment = addPriorFindings(await openEnvironment(context, base), failedCiCommit ? [] : findings);
  const from = await environment.mirror.getTree(head);
  const plan = attempt.plan && !failedCiCommit ? addRevisionCriterion(attempt.plan, job) : attempt.plan;
  context.emit({ kind: 'planAdopted', plan, tasks: attempt.tasks });
  const instruction = failedCiCommit ? await diagnoseCiFailure(environment, from, failedCiCommit) : job.instruction;
  if (typeof instruction !== 'string') return context.emit({ kind: 'stopped', note: instruction });

  context.emit({ kind: 'attemptStarted', attempt });
  const revision = { instruction, comments };
  const { commit, summary } = await buildCommit(environment, { scope: 'revision', feedback, lessons, revision });
  if (!commit) throw new EscalationError({ code: 'builder_changed_nothing', output: summary.trim() });
  const cleanup = await cleanComments(environment, from);
  const tree = getAttemptTree(getCurrentAttempt(context.getProgress()));
  const { diff } = await environment.getChange(from, tree);
  context.emit({ kind: 'revisionBuilt', diffPreview: truncateEnd(diff, MAX_PREVIEW_BYTES) });

  const verdict = await judgeChange(environment, tree, cleanup);
  context.emit({ kind: 'attemptJudged', verdict });
  if (verdict.readiness === 'FAIL') {
    const rejection = { feedback: await createScrubbedFeedback(environment, from, verdict), lesson: null };
    return context.emit({ kind: 'attemptRejected', ...rejection });
  }
  if (verdict.readiness !== 'WAITING') return finalizeAttempt(environment, head);
  // A WAITING revision of a released pull request stays unpushed until `/accept`.
  const draftCommit = isDraft ? await publishRevisionToDraft(context, head) : null;
  if (draftCommit) await finalizeAttempt(environment, draftCommit);
}

/** An instruction such as "fix the warnings" refers to the last review, so agents are given its findings. */
function addPriorFindings(environment: RunEnvironment, findings: Finding[]): RunEnvironment {
  if (findings.length === 0) return environment;
  const instructions = joinParagraphs(
    environment.promptContext.instructions,
    'The review before this revision found the following. It is background, and part of the revision only where a maintainer refers to it:',
    escapeTags(renderBullets(findings.map(renderFinding))),
  );
  return { ...environment, promptContext: { ...environment.promptContext, instructions } };
}

/** A revision may contradict the original request, so it becomes a criterion that overrides the others. */
function addRevisionCriterion(plan: Plan, { instruction, comments }: ReviseJob): Plan {
  const request = [instruction, ...comments.map(({ path, text }) => `${path}: ${text}`)].join(' ').trim();
  const text = `The requested revision is made, and overrides any criterion that it contradicts: ${truncateEnd(request, MAX_CRITERION_BYTES)}`;
  return { ...plan, criteria: [...plan.criteria, { id: `R${plan.criteria.length + 1}`, text }] };
}
