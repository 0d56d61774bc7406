import { z } from 'zod';
import { Feedback, Lesson } from '../verdict/feedback.ts';
import { Verdict } from '../verdict/verdict.ts';
import { Escalation } from './escalation.ts';
import { Plan } from './plan.ts';

/** A commit's content and metadata, from which any machine can restore it. `patchId` is a blob id. */
export const StoredCommit = z.object({
  patchId: z.string(),
  tree: z.string(),
  message: z.string(),
  committedAt: z.number(),
});
export type StoredCommit = z.infer<typeof StoredCommit>;

export const TaskStatus = z.enum(['pending', 'building', 'reviewing', 'done', 'rejected', 'follow_up']);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const PlanState = z.object({
  plan: Plan.nullable(),
  tasks: z.array(z.object({ id: z.string(), status: TaskStatus }).readonly()).readonly(),
});
export type PlanState = z.infer<typeof PlanState>;

/** The fields that attempts and reviews share. The plan is copied, because a later attempt may have another. */
const EvaluationFields = PlanState.extend({
  pullRequestNumber: z.number().nullable(),
  verdict: Verdict.nullable(),
  /** The commit that the review and the check run are published on. */
  judgedCommit: z.string().nullable(),
  /** Paths that conflict with the current head of the base branch. */
  conflicts: z.array(z.string()),
  /** Set if the verdict is FAIL. */
  feedback: Feedback.nullable(),
});

export const Attempt = EvaluationFields.extend({
  number: z.number(),
  branch: z.string(),
  /** The parent of the first of `commits`. */
  parent: z.string(),
  commits: z.array(StoredCommit).readonly(),
  title: z.string(),
  summary: z.string(),
  threadId: z.string().nullable(),
  /** What this attempt's builder was given from earlier attempts. */
  priorFeedback: z.object({ feedback: Feedback.nullable(), lessons: z.array(Lesson) }),
  pushed: z.boolean(),
  /** A revision's diff, which is shown in a comment if the revision is not pushed. */
  diffPreview: z.string().nullable(),
  lesson: Lesson.nullable(),
}).readonly();
export type Attempt = z.infer<typeof Attempt>;

/** The result of a review job, which judges an existing commit and builds nothing. */
export const ReviewResult = EvaluationFields.extend({
  pullRequestNumber: z.number(),
  verdict: Verdict,
  judgedCommit: z.string(),
}).readonly();
export type ReviewResult = z.infer<typeof ReviewResult>;

/** Anything that can carry a verdict. */
export type Evaluation = Attempt | ReviewResult;

export const RunPhase = z.enum([
  'queued',
  'setting_up',
  'planning',
  'building',
  'cleaning',
  'publishing',
  'checking',
  'reviewing',
  'diagnosing',
  'releasing',
]);
export type RunPhase = z.infer<typeof RunPhase>;

export const PinnedBase = z.object({ branch: z.string(), commit: z.string() });
export type PinnedBase = z.infer<typeof PinnedBase>;

/** The reason why a run ended with neither a release nor an escalation. */
export const StopNote = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('cancelled'), by: z.string() }),
  z.object({ kind: z.literal('ci_unrelated'), cause: z.string(), fix: z.string() }),
  z.object({ kind: z.enum(['ci_passed', 'branch_moved', 'pull_request_closed']) }),
]);
export type StopNote = z.infer<typeof StopNote>;

/** What a run has done so far. It is immutable: `reduceProgress` returns the next value. */
export const Progress = PlanState.extend({
  phase: RunPhase,
  base: PinnedBase.nullable(),
  attempts: z.array(Attempt).readonly(),
  review: ReviewResult.nullable(),
  /** The lessons of this run's rejected attempts and units. */
  lessons: z.array(Lesson).readonly(),
  escalation: Escalation.nullable(),
  /** True once a maintainer has answered the escalation with `/accept`. */
  escalationResolved: z.boolean().optional(),
  /** True if the model API rejected one of the request's images, so that agents continued without any. */
  imagesRefused: z.boolean().optional(),
  note: StopNote.nullable(),
}).readonly();
export type Progress = z.infer<typeof Progress>;

export const INITIAL_PROGRESS: Progress = {
  phase: 'queued',
  base: null,
  plan: null,
  tasks: [],
  attempts: [],
  review: null,
  lessons: [],
  escalation: null,
  note: null,
};

export function createAttempt(fields: Pick<Attempt, 'number' | 'branch' | 'parent'> & Partial<Attempt>): Attempt {
  return {
    commits: [],
    title: '',
    summary: '',
    threadId: null,
    plan: null,
    tasks: [],
    priorFeedback: { feedback: null, lessons: [] },
    pushed: false,
    pullRequestNumber: null,
    verdict: null,
    judgedCommit: null,
    conflicts: [],
    diffPreview: null,
    feedback: null,
    lesson: null,
    ...fields,
  };
}

export function listEvaluations({ attempts, review }: Progress): readonly Evaluation[] {
  return review ? [review] : attempts;
}

export function isAttempt(evaluation: Evaluation): evaluation is Attempt {
  return 'commits' in evaluation;
}

export function getCurrentAttempt({ attempts }: Progress): Attempt {
  const attempt = attempts.at(-1);
  if (!attempt) throw new Error('`progress.attempts` is empty: no attempt has been started.');
  return attempt;
}

/** The tree of the last commit. Without commits this is `attempt.parent`, which git accepts in place of a tree. */
export function getAttemptTree(attempt: Attempt): string {
  return attempt.commits.at(-1)?.tree ?? attempt.parent;
}

/** The tree that an acceptance of `evaluation` is recorded for. */
export function getJudgedTree(evaluation: Evaluation): string {
  return isAttempt(evaluation) ? (evaluation.verdict?.tree ?? getAttemptTree(evaluation)) : evaluation.verdict.tree;
}
