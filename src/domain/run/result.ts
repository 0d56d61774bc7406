import { getReasoning } from '../verdict/feedback.ts';
import type { Readiness } from '../verdict/verdict.ts';
import type { Escalation } from './escalation.ts';
import type { Run } from './run.ts';

/** The object that `mulligan run --json` prints. */
export interface RunResult {
  status: Run['status'];
  attempts: number;
  build_thread_id: string | null;
  review_verdict: 'approve' | 'reject' | null;
  review_reasoning: string | null;
  readiness: Readiness | null;
  branch: string | null;
  artifacts: string;
  escalation: Pick<Escalation, 'reason' | 'question'> | null;
  cost_usd: number;
}

/** If `status` is `error`, an attempt that has no verdict is not counted: an error does not use up an attempt. */
export function countSpentAttempts({ status, progress }: Pick<Run, 'status' | 'progress'>): number {
  return progress.attempts.filter((attempt) => status !== 'error' || attempt.verdict).length;
}

export function toRunResult(run: Run, artifacts: string): RunResult {
  const { attempts, escalation } = run.progress;
  const lastAttempt = attempts.at(-1);
  const verdict = lastAttempt?.verdict;
  return {
    status: run.status,
    attempts: countSpentAttempts(run),
    build_thread_id: lastAttempt?.threadId ?? null,
    review_verdict: verdict ? (verdict.readiness === 'FAIL' ? 'reject' : 'approve') : null,
    review_reasoning: verdict ? getReasoning(verdict) : null,
    readiness: verdict?.readiness ?? null,
    branch: lastAttempt?.pushed ? lastAttempt.branch : null,
    artifacts,
    escalation: escalation && { reason: escalation.reason, question: escalation.question },
    cost_usd: Number(run.costUsd.toFixed(6)),
  };
}
