import { z } from 'zod';
import { checkRunChangeSchema, createCheckRun, ensureCheckSuite, updateCheckRun } from '../checks.ts';
import type { CheckRun, CommitStatus } from '../entities.ts';
import { throwHttpError, throwNotFound } from '../http-error.ts';
import { listLatestRuns, serializeCheckRun, serializeStatus } from '../payloads/checks.ts';
import type { RepositoryState } from '../state.ts';
import { type ApiRequest, createCreatedResponse, type RepositoryRoute } from './route.ts';

const LOG_TTL_MS = 60_000;
const requiredPermissions = ['checks'];

const createCheckRunSchema = checkRunChangeSchema.extend({ name: z.string().min(1), head_sha: z.string().length(40) });

async function resolveCommit(repository: RepositoryState, ref: string): Promise<string> {
  return (await repository.git.resolveRef(ref)) ?? throwHttpError(422, `No commit found for SHA: ${ref}`);
}

function getCheckRun(request: ApiRequest, repository: RepositoryState): CheckRun {
  return repository.checkRuns.find(({ id }) => id === request.getId('id')) ?? throwNotFound();
}

/** GitHub reports `pending` when `statuses` is empty. */
function combineStatuses(statuses: CommitStatus[]): string {
  if (statuses.some(({ state }) => state === 'error' || state === 'failure')) return 'failure';
  return statuses.length === 0 || statuses.some(({ state }) => state === 'pending') ? 'pending' : 'success';
}

export const checkRoutes: RepositoryRoute[] = [
  {
    operation: 'checks/create',
    route: 'POST /check-runs',
    requiredPermissions,
    async handle(request, { repository, bot }) {
      const input = request.parseBody(createCheckRunSchema);
      const sha = await resolveCommit(repository, input.head_sha);
      const suite = ensureCheckSuite(repository, request.state.app, sha);
      const run = createCheckRun(repository, suite, bot, input);
      return createCreatedResponse(serializeCheckRun(repository, run));
    },
  },
  {
    operation: 'checks/get',
    route: 'GET /check-runs/:id',
    requiredPermissions,
    handle: (request, { repository }) => serializeCheckRun(repository, getCheckRun(request, repository)),
  },
  {
    operation: 'checks/update',
    route: 'PATCH /check-runs/:id',
    requiredPermissions,
    handle(request, { repository, bot }) {
      const run = getCheckRun(request, repository);
      if (run.suite.app.id !== request.state.app.id)
        throwHttpError(403, 'A check run can only be changed by its own App');
      updateCheckRun(repository, run, bot, request.parseBody(checkRunChangeSchema));
      return serializeCheckRun(repository, run);
    },
  },
  {
    operation: 'checks/list-annotations',
    route: 'GET /check-runs/:id/annotations',
    requiredPermissions,
    handle: (request, { repository }) =>
      request.paginate(getCheckRun(request, repository).annotations, (annotation) => annotation),
  },
  {
    operation: 'checks/list-for-ref',
    route: 'GET /commits/:ref/check-runs',
    requiredPermissions,
    async handle(request, { repository }) {
      const sha = await resolveCommit(repository, request.getParam('ref'));
      const all = repository.checkRuns.filter((run) => run.sha === sha);
      const matchesQuery = (name: string, value: string): boolean => (request.getQuery(name) ?? value) === value;
      const runs = (request.getQuery('filter') === 'all' ? all.reverse() : listLatestRuns(all)).filter(
        (run) =>
          matchesQuery('check_name', run.name) &&
          matchesQuery('status', run.status) &&
          matchesQuery('app_id', `${run.suite.app.id}`),
      );
      return request.paginate(
        runs,
        (run) => serializeCheckRun(repository, run),
        (check_runs) => ({ total_count: runs.length, check_runs }),
      );
    },
  },
  {
    operation: 'repos/get-combined-status-for-ref',
    route: 'GET /commits/:ref/status',
    requiredPermissions: ['statuses'],
    async handle(request, { repository }) {
      const sha = (await repository.git.resolveRef(request.getParam('ref'))) ?? throwNotFound();
      const all = repository.statuses.filter((status) => status.sha === sha);
      const latestStatuses = [...new Map(all.map((status) => [status.context, status])).values()];
      const summary = { state: combineStatuses(latestStatuses), sha, total_count: latestStatuses.length };
      return request.paginate(latestStatuses, serializeStatus, (statuses) => ({ ...summary, statuses }));
    },
  },
  {
    operation: 'actions/download-job-logs-for-workflow-run',
    route: 'GET /actions/jobs/:id/logs',
    requiredPermissions: ['actions'],
    handle(request, { repository }) {
      const { id, log } = getCheckRun(request, repository);
      if (log === null) throwNotFound();
      const location = request.state.createSignedUrl(`/job-logs/${repository.id}/${id}`, LOG_TTL_MS);
      return new Response(null, { status: 302, headers: { location } });
    },
  },
];
