import { isActive } from '../domain/run/run.ts';
import type { RunAggregate, TimeRange } from '../store/queries/aggregates.ts';

export const DAY_MS = 86_400_000;

export const PERIODS = {
  week: { name: '7 days', bucketName: 'day', bucketDays: 1, bucketCount: 7 },
  month: { name: '30 days', bucketName: 'day', bucketDays: 1, bucketCount: 30 },
  quarter: { name: '13 weeks', bucketName: 'week', bucketDays: 7, bucketCount: 13 },
  year: { name: '52 weeks', bucketName: 'week', bucketDays: 7, bucketCount: 52 },
} as const;
export type Period = keyof typeof PERIODS;

/** Returns a range of whole UTC days whose last day contains `now`. */
export function getTimeRange(period: Period, now: number): TimeRange {
  const { bucketDays, bucketCount } = PERIODS[period];
  const bucketMs = bucketDays * DAY_MS;
  return { from: (Math.floor(now / DAY_MS) + 1) * DAY_MS - bucketCount * bucketMs, bucketMs, bucketCount };
}

/** docs/operations.md defines each metric. */
export interface Score {
  /** Build runs that ended and were not cancelled. Each is approved, waiting or escalated. */
  builds: number;
  approved: number;
  firstTry: number;
  afterRetry: number;
  waiting: number;
  escalated: number;
  /** Sorted by descending `buildCount`. */
  reasons: Array<[reason: string, buildCount: number]>;
  /** Approved builds, sorted by ascending `attemptCount`. */
  byAttempts: Array<[attemptCount: number, buildCount: number]>;
  rejected: number;
  overruled: number;
  merged: number;
  /** The cost of all runs, regardless of job and status. */
  usd: number;
}

export function computeScore(aggregates: RunAggregate[]): Score {
  const builds = aggregates.filter(
    (aggregate) => aggregate.job === 'build' && aggregate.status !== 'cancelled' && !isActive(aggregate),
  );
  const approvedBuilds = builds.filter(({ status }) => status === 'approved');
  const escalatedBuilds = builds.filter(({ reason }) => reason !== null);
  return {
    builds: sumAggregates(builds),
    approved: sumAggregates(approvedBuilds),
    firstTry: sumAggregates(approvedBuilds.filter(({ attempts }) => attempts <= 1)),
    afterRetry: sumAggregates(approvedBuilds.filter(({ attempts }) => attempts > 1)),
    waiting: sumAggregates(builds.filter(({ status }) => status === 'waiting')),
    escalated: sumAggregates(escalatedBuilds),
    reasons: countRunsBy(escalatedBuilds, ({ reason }) => reason ?? '').sort(([, left], [, right]) => right - left),
    byAttempts: countRunsBy(approvedBuilds, ({ attempts }) => attempts).sort(([left], [right]) => left - right),
    rejected: sumAggregates(builds.filter(({ status }) => status === 'rejected')),
    overruled: sumAggregates(builds, 'overruled'),
    merged: sumAggregates(aggregates, 'merged'),
    usd: sumAggregates(aggregates, 'usd'),
  };
}

function sumAggregates(aggregates: RunAggregate[], field: 'runs' | 'overruled' | 'merged' | 'usd' = 'runs'): number {
  return aggregates.reduce((total, aggregate) => total + aggregate[field], 0);
}

function countRunsBy<Key>(aggregates: RunAggregate[], getKey: (aggregate: RunAggregate) => Key): Array<[Key, number]> {
  const keys = [...new Set(aggregates.map(getKey))];
  return keys.map((key) => [key, sumAggregates(aggregates.filter((aggregate) => getKey(aggregate) === key))]);
}
