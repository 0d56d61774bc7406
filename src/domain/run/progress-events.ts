import type { Feedback, Lesson } from '../verdict/feedback.ts';
import type { Verdict } from '../verdict/verdict.ts';
import type { Escalation } from './escalation.ts';
import {
  type Attempt,
  getCurrentAttempt,
  type PinnedBase,
  type PlanState,
  type Progress,
  type ReviewResult,
  type RunPhase,
  type StopNote,
  type StoredCommit,
  type TaskStatus,
} from './progress.ts';

type AttemptEvent =
  | { kind: 'builderFinished'; threadId: string | null; title: string; summary: string; commit: StoredCommit | null }
  | { kind: 'workReplaced'; work: Partial<Pick<Attempt, 'commits' | 'title' | 'summary'>> }
  | { kind: 'draftPushed'; number: number; branch: string }
  | { kind: 'pullRequestOpened'; pullRequestNumber: number | null }
  | { kind: 'revisionBuilt'; diffPreview: string }
  | { kind: 'revisionPushed' }
  | { kind: 'attemptJudged'; verdict: Verdict }
  | { kind: 'attemptRejected'; feedback: Feedback; lesson: Lesson | null }
  | { kind: 'verdictAttached'; commit: string; conflicts?: string[] }
  | { kind: 'attemptReleased'; commit: string; conflicts: string[] };

export type ProgressEvent =
  | AttemptEvent
  | { kind: 'phaseEntered'; phase: RunPhase }
  | { kind: 'basePinned'; base: PinnedBase }
  | ({ kind: 'planAdopted' } & PlanState)
  | { kind: 'tasksUpdated'; taskIds: string[]; status: TaskStatus }
  | { kind: 'attemptStarted'; attempt: Attempt }
  | { kind: 'lessonLearned'; lesson: Lesson }
  | { kind: 'reviewCompleted'; review: ReviewResult }
  | { kind: 'imagesRefused' }
  | { kind: 'stopped'; note: StopNote }
  | { kind: 'escalated'; escalation: Escalation }
  // The remaining events are applied to runs that have ended. `index` refers to `listEvaluations`.
  | { kind: 'accepted'; index: number; pullRequestNumber: number; commit: string; conflicts: string[] }
  | { kind: 'escalationResolved' }
  | { kind: 'branchCreationFailed'; escalation: Escalation };

/** The only function that changes a run's progress. An `AttemptEvent` applies to the last attempt. */
export function reduceProgress(progress: Progress, event: ProgressEvent): Progress {
  const { attempts, review, tasks, lessons } = progress;
  switch (event.kind) {
    case 'phaseEntered':
      return { ...progress, phase: event.phase };
    case 'basePinned':
      return { ...progress, base: event.base };
    case 'planAdopted':
      return { ...progress, plan: event.plan, tasks: event.tasks };
    case 'tasksUpdated': {
      const { taskIds, status } = event;
      return { ...progress, tasks: tasks.map((task) => (taskIds.includes(task.id) ? { ...task, status } : task)) };
    }
    case 'attemptStarted':
      return { ...progress, attempts: [...attempts, event.attempt] };
    case 'lessonLearned':
      return { ...progress, lessons: [...lessons, event.lesson] };
    case 'reviewCompleted':
      return { ...progress, review: event.review };
    case 'imagesRefused':
      return { ...progress, imagesRefused: true };
    case 'stopped':
      return { ...progress, note: event.note };
    case 'escalated':
      return { ...progress, escalation: event.escalation };
    case 'escalationResolved':
      return { ...progress, escalationResolved: true };
    case 'accepted': {
      const { index, pullRequestNumber, commit, conflicts } = event;
      const fields = { pullRequestNumber, judgedCommit: commit, conflicts };
      return {
        ...progress,
        review: review && { ...review, ...fields },
        attempts: attempts.map((attempt, attemptIndex) =>
          attemptIndex === index ? { ...attempt, ...fields, pushed: true } : attempt,
        ),
      };
    }
    case 'branchCreationFailed': {
      const unpushed = attempts.map((attempt) => ({ ...attempt, pushed: false }));
      return { ...progress, attempts: unpushed, escalation: event.escalation };
    }
    default: {
      const attempt = { ...getCurrentAttempt(progress), ...getAttemptUpdate(progress, event) };
      return { ...progress, attempts: attempts.with(-1, attempt) };
    }
  }
}

function getAttemptUpdate(progress: Progress, event: AttemptEvent): Partial<Attempt> {
  const { title, summary, commits } = getCurrentAttempt(progress);
  switch (event.kind) {
    case 'builderFinished':
      return {
        threadId: event.threadId,
        title: title || event.title,
        summary: [summary, event.summary].filter(Boolean).join('\n\n'),
        commits: event.commit ? [...commits, event.commit] : commits,
      };
    case 'workReplaced':
      return event.work;
    case 'draftPushed':
      return { number: event.number, branch: event.branch, pushed: true, plan: progress.plan, tasks: progress.tasks };
    case 'pullRequestOpened':
      return { pullRequestNumber: event.pullRequestNumber };
    case 'revisionBuilt':
      return { diffPreview: event.diffPreview };
    case 'revisionPushed':
      return { pushed: true };
    case 'attemptJudged':
      return { verdict: event.verdict };
    case 'attemptRejected':
      return { feedback: event.feedback, lesson: event.lesson };
    case 'verdictAttached':
      return { judgedCommit: event.commit, conflicts: event.conflicts ?? [] };
    case 'attemptReleased':
      return { pushed: true, judgedCommit: event.commit, conflicts: event.conflicts };
  }
}
