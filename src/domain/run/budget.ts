import { z } from 'zod';
import type { RunLimits } from './directive.ts';

/** The operator's limits in dollars, for one run and for one installation's UTC day. */
export interface SpendLimit {
  usd: number;
  dailyUsd: number;
}

/** What a run has used, and in `dailyUsd` what its installation has spent today. */
export interface RunUsage {
  usd: number;
  minutes: number;
  threads: number;
  dailyUsd: number;
}

export const BudgetLimit = z.enum(['dailyUsd', 'usd', 'minutes', 'turns', 'tokens', 'threads']);
export type BudgetLimit = z.infer<typeof BudgetLimit>;

/** After `softTurns` turns a thread is asked to finish, but is not stopped. */
export type Budget = Record<BudgetLimit, number> & { softTurns?: number };

export type BudgetStatus =
  { kind: 'available' | 'near_limit' } | { kind: 'exhausted'; limit: BudgetLimit; value: number };

const NEAR_LIMIT_RATIO = 0.85;
const RESERVED_TURNS = 2;
const METERED_LIMITS = BudgetLimit.exclude(['threads']).options;

export function applySpendLimit(limits: RunLimits, spendLimit: Pick<SpendLimit, 'usd'>): RunLimits {
  return { ...limits, usd: Math.min(limits.usd, spendLimit.usd) };
}

/** Whether a thread may make one more model call. `usage.threads` includes that thread. */
export function checkBudget(budget: Budget, usage: Record<BudgetLimit, number>): BudgetStatus {
  const limit = usage.threads > budget.threads ? 'threads' : METERED_LIMITS.find((key) => usage[key] >= budget[key]);
  if (limit) return { kind: 'exhausted', limit, value: budget[limit] };
  const turnThreshold = Math.min(budget.turns - RESERVED_TURNS, budget.softTurns ?? Infinity);
  const isNearLimit =
    usage.turns >= turnThreshold || METERED_LIMITS.some((key) => usage[key] >= budget[key] * NEAR_LIMIT_RATIO);
  return { kind: isNearLimit ? 'near_limit' : 'available' };
}
