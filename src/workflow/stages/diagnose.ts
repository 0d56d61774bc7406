import { z } from 'zod';
import { createDiagnoserSpec, DiagnoserAnswer, type DiagnoserInput } from '../../agents/roles/diagnoser.ts';
import { listRequestTexts } from '../../domain/request.ts';
import type { StopNote } from '../../domain/run/progress.ts';
import { decideRetry, type RetryDecision } from '../../domain/run/retry-decision.ts';
import { createFeedback, type Feedback, type Lesson } from '../../domain/verdict/feedback.ts';
import { createScrubber } from '../../domain/verdict/scrub.ts';
import { listFindings, type Verdict } from '../../domain/verdict/verdict.ts';
import type { RunContext } from '../engine/context.ts';
import { defineStep } from '../engine/step.ts';
import { defineAgentStep } from '../engine/workspace-step.ts';
import type { RunEnvironment } from '../environment.ts';
import { FailedJob } from '../forge.ts';

export interface Rejection {
  verdict: Verdict;
  lesson: Lesson;
}

interface RejectionInput {
  /** The prefix of the step's name, such as `attempt 1`. */
  scope: string;
  /** The tree that the rejected change started from. */
  from: string;
  verdict: Verdict;
  /** The lessons that the builder was given. */
  lessons: Lesson[];
  remainingRetries: number;
  /** An earlier rejection of the same tree. */
  previous: Rejection | undefined;
}

const runDiagnoser = defineAgentStep({
  getName: ({ scope }) => `${scope}: diagnose`,
  renderedFields: ['failure'],
  phase: 'diagnosing',
  schema: DiagnoserAnswer,
  createSpec: async (
    { promptContext, getChange }: RunEnvironment,
    input: Pick<DiagnoserInput, 'plan' | 'failure'> & { scope: string; from: string; tree: string },
  ) => createDiagnoserSpec({ ...input, promptContext, change: await getChange(input.from, input.tree) }),
});

const readFailedJobs = defineStep({
  getName: () => 'read ci',
  phase: 'diagnosing',
  schema: z.array(FailedJob),
  run: ({ forge }: RunContext, commit: string) => forge.listFailedJobs(commit),
});

/** The lessons of the subject's earlier runs and of this one. */
export function listLessons({ run, getProgress }: RunContext): Lesson[] {
  return [...run.spec.lessons, ...getProgress().lessons];
}

/** The feedback on a rejection, without the code of the change between `from` and `verdict.tree`. */
export async function createScrubbedFeedback(
  environment: RunEnvironment,
  from: string,
  verdict: Verdict,
): Promise<Feedback> {
  return createFeedback(verdict, await createChangeScrubber(environment, from, verdict.tree));
}

/** Records the lesson of a rejection and decides whether to retry. A tree that was rejected before escalates. */
export async function diagnoseRejection(
  environment: RunEnvironment,
  { scope, from, verdict, lessons, remainingRetries, previous }: RejectionInput,
): Promise<{ lesson: Lesson; decision: RetryDecision }> {
  if (previous) return { lesson: previous.lesson, decision: { kind: 'escalate', details: { code: 'repeated_tree' } } };
  const { tree } = verdict;
  const blockers = listFindings(verdict, 'blockers');
  const failure = { kind: 'rejection', blockers, lessons, isLastAttempt: remainingRetries === 0 } as const;
  const diagnosis = await runDiagnoser(environment, {
    scope,
    from,
    tree,
    plan: environment.getProgress().plan,
    failure,
  });
  const scrubCode = await createChangeScrubber(environment, from, tree);
  const lesson = { cause: scrubCode(diagnosis.cause), fix: scrubCode(diagnosis.fix) };
  environment.emit({ kind: 'lessonLearned', lesson });
  return { lesson, decision: decideRetry(diagnosis, remainingRetries) };
}

/** Returns the instruction for a revision if the change caused the CI failure on `commit`, or else why to stop. */
export async function diagnoseCiFailure(
  environment: RunEnvironment,
  tree: string,
  commit: string,
): Promise<string | StopNote> {
  const jobs = await readFailedJobs(environment, commit);
  if (jobs.length === 0) return { kind: 'ci_passed' };
  const input = { scope: 'ci', from: environment.baseTree, tree, plan: environment.getProgress().plan };
  const { cause, fix, next } = await runDiagnoser(environment, { ...input, failure: { kind: 'ci', jobs } });
  if (next !== 'retry') return { kind: 'ci_unrelated', cause, fix };
  return `The repository's CI fails (${jobs.map(({ name }) => name).join(', ')}).\nCause: ${cause}\nFix: ${fix}`;
}

async function createChangeScrubber(
  { getChange, run }: RunEnvironment,
  from: string,
  tree: string,
): Promise<(text: string) => string> {
  return createScrubber(await getChange(from, tree), listRequestTexts(run.spec.request));
}
