import type { Handler } from 'hono';
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { EscalationReason } from '../domain/run/escalation.ts';
import { Run } from '../domain/run/run.ts';
import { queryMetrics } from '../store/queries/aggregates.ts';
import type { Database } from '../store/schema.ts';

/** The `mulligan_*` metrics are read from `database`, so they survive restarts and match on every instance. */
export function createMetricsHandler(database: Database): Handler {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const createGauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name: `mulligan_${name}`, help, labelNames, registers });
  const createCounter = (name: string, help: string, labelNames: string[] = []): Counter =>
    new Counter({ name: `mulligan_${name}`, help, labelNames, registers });

  const runsGauge = createGauge('runs', 'Runs, by status.', ['status']);
  const escalationsCounter = createCounter('escalations_total', 'Runs that escalated, by reason.', ['reason']);
  const unpublishedRunsGauge = createGauge(
    'unpublished_runs',
    'Runs that have ended, though GitHub does not show it yet.',
  );
  const pendingCommandsGauge = createGauge(
    'pending_commands',
    'Commands that are stored, and not yet applied and answered.',
  );
  const pendingAge = createGauge('oldest_pending_command_seconds', 'How long the oldest pending command has waited.');
  const costCounter = createCounter('cost_usd_total', 'Dollars spent on the model.');

  return async (context) => {
    const storeMetrics = await queryMetrics(database);
    const countRuns = (key: 'status' | 'reason', value: string): number =>
      storeMetrics.runs.reduce((sum, row) => sum + (row[key] === value ? row.count : 0), 0);
    // Zero counts are exported too: Prometheus computes no increase for a series whose first sample is 1.
    for (const status of Run.shape.status.options) runsGauge.set({ status }, countRuns('status', status));
    escalationsCounter.reset();
    for (const reason of EscalationReason.options) escalationsCounter.inc({ reason }, countRuns('reason', reason));
    unpublishedRunsGauge.set(storeMetrics.unsynced);
    pendingCommandsGauge.set(storeMetrics.pendingCommands);
    pendingAge.set(storeMetrics.pendingSince === null ? 0 : (Date.now() - storeMetrics.pendingSince) / 1000);
    costCounter.reset();
    costCounter.inc(Number(storeMetrics.usd.toFixed(6)));
    return context.text(await registry.metrics(), 200, { 'content-type': registry.contentType });
  };
}
