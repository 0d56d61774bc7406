import { Hono } from 'hono';
import { z } from 'zod';
import { EscalationReason } from '../../domain/run/escalation.ts';
import { Run } from '../../domain/run/run.ts';
import { aggregateRuns } from '../../store/queries/aggregates.ts';
import { listRepositories, listRuns } from '../../store/queries/listings.ts';
import type { Store } from '../../store/store.ts';
import { computeScore, getTimeRange, type Period, PERIODS } from '../score.ts';
import { renderRunsPage } from '../views/runs.ts';
import { renderRepositoriesPage, renderScorecardPage } from '../views/scorecard.ts';

const ENDED_RUNS_PER_PAGE = 50;
const MAX_ACTIVE_RUNS = 100;

/** An invalid `status` or `reason` is ignored, and the form shows "Any" for it. */
const RunFilterQuery = z.object({
  repository: z.string().optional(),
  status: Run.shape.status.optional().catch(undefined),
  reason: EscalationReason.optional().catch(undefined),
  text: z.string().trim().optional(),
});

const PeriodQuery = z.enum(Object.keys(PERIODS) as Period[]).catch('month');

export function createListRoutes({ database }: Store): Hono {
  return new Hono()
    .get('/', async (context) => {
      const filter = RunFilterQuery.parse(context.req.query());
      const before = context.req.query('before');
      const activeRuns = before ? [] : await listRuns(database, filter, { active: true, limit: MAX_ACTIVE_RUNS + 1 });
      const endedRuns = await listRuns(database, filter, { active: false, before, limit: ENDED_RUNS_PER_PAGE + 1 });
      return context.html(
        renderRunsPage({
          filter,
          repositories: await listRepositories(database),
          active: activeRuns.slice(0, MAX_ACTIVE_RUNS),
          hasMoreActive: activeRuns.length > MAX_ACTIVE_RUNS,
          ended: endedRuns.slice(0, ENDED_RUNS_PER_PAGE),
          hasNewer: Boolean(before),
          hasOlder: endedRuns.length > ENDED_RUNS_PER_PAGE,
        }),
      );
    })
    .get('/repositories', async (context) => {
      const repositories = await listRepositories(database);
      const repositoryIds = repositories.map(({ id }) => id);
      const buckets = await aggregateRuns(database, repositoryIds, getTimeRange('month', Date.now()));
      const aggregates = buckets.flatMap((bucket) => bucket.aggregates);
      const scoredRepositories = repositories.map((repository) => ({
        ...repository,
        score: computeScore(aggregates.filter(({ repositoryId }) => repositoryId === repository.id)),
      }));
      return context.html(renderRepositoriesPage(scoredRepositories, 'month'));
    })
    .get('/repositories/:id', async (context) => {
      const repository = (await listRepositories(database)).find(({ id }) => id === context.req.param('id'));
      if (!repository) return context.notFound();
      const period = PeriodQuery.parse(context.req.query('period'));
      const buckets = await aggregateRuns(database, [repository.id], getTimeRange(period, Date.now()));
      return context.html(renderScorecardPage(repository, period, buckets));
    });
}
