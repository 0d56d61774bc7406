import type { Escalation, EscalationDetails } from './escalation.ts';

export interface Diagnosis {
  next: 'retry' | 'replan' | 'escalate';
  escalation: Pick<Escalation, 'reason' | 'question'> | null;
}

export type RetryDecision = { kind: 'retry' | 'replan' } | { kind: 'escalate'; details: EscalationDetails };

export function decideRetry({ next, escalation }: Diagnosis, remainingRetries: number): RetryDecision {
  if (next !== 'escalate' && remainingRetries > 0) return { kind: next };
  const fallbackReason = remainingRetries > 0 ? 'missing_information' : 'attempts_exhausted';
  const reason = (next === 'escalate' && escalation?.reason) || fallbackReason;
  return { kind: 'escalate', details: { code: 'agent_question', reason, question: escalation?.question.trim() ?? '' } };
}
