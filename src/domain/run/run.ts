import { z } from 'zod';
import { Subject } from '../subject.ts';
import { listEvaluations, Progress } from './progress.ts';
import { RunSpec } from './spec.ts';

export const FinalStatus = z.enum(['approved', 'waiting', 'rejected', 'blocked', 'error', 'cancelled']);
export type FinalStatus = z.infer<typeof FinalStatus>;

export const ACTIVE_STATUSES = ['queued', 'running'] as const;

export const Run = z.object({
  id: z.string(),
  subject: Subject,
  status: z.enum([...ACTIVE_STATUSES, ...FinalStatus.options]),
  createdAt: z.number(),
  endedAt: z.number().nullable(),
  costUsd: z.number(),
  spec: RunSpec,
  progress: Progress,
});
export type Run = Readonly<z.infer<typeof Run>>;

const STATUS_BY_READINESS = { PASS: 'approved', WARN: 'approved', WAITING: 'waiting', FAIL: 'rejected' } as const;

export function isActive(run: Pick<Run, 'status'>): boolean {
  return run.status === 'queued' || run.status === 'running';
}

/** The status that a run ends with, given its last progress. */
export function getFinalStatus(progress: Progress): FinalStatus {
  const { escalation, note } = progress;
  const readiness = listEvaluations(progress).at(-1)?.verdict?.readiness;
  if (escalation?.reason === 'service_error') return 'error';
  if (escalation) return readiness === 'FAIL' ? 'rejected' : 'blocked';
  if (note?.kind === 'cancelled' || note?.kind === 'pull_request_closed') return 'cancelled';
  if (note?.kind === 'branch_moved') return 'waiting';
  return readiness ? STATUS_BY_READINESS[readiness] : 'blocked';
}
