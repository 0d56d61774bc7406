import { z } from 'zod';
import { type CheckRun, type CheckSuite, formatTimestamp } from './entities.ts';
import { emitRepositoryEvent } from './events.ts';
import { throwValidationError } from './http-error.ts';
import { serializeCheckRun, serializeCheckSuite } from './payloads/checks.ts';
import type { RepositoryState } from './state.ts';

export const ACTIONS_APP = { id: 15368, slug: 'github-actions' };

const createByteLimitedString = (maxBytes: number): z.ZodString =>
  z.string().refine((text) => Buffer.byteLength(text) <= maxBytes, `Only ${maxBytes} bytes are allowed`);

const annotationSchema = z.object({
  path: z.string(),
  start_line: z.int(),
  end_line: z.int(),
  annotation_level: z.enum(['notice', 'warning', 'failure']),
  message: createByteLimitedString(64 * 1024),
  title: z.string().max(255).optional(),
  raw_details: createByteLimitedString(64 * 1024).optional(),
});

export const checkRunChangeSchema = z
  .object({
    name: z.string(),
    external_id: z.string(),
    details_url: z.url({ protocol: /^https?$/ }),
    status: z.enum(['queued', 'in_progress', 'completed']),
    conclusion: z.enum(['action_required', 'cancelled', 'failure', 'neutral', 'success', 'skipped', 'timed_out']),
    started_at: z.iso.datetime({ offset: true }),
    completed_at: z.iso.datetime({ offset: true }),
    output: z.object({
      title: z.string(),
      summary: createByteLimitedString(65_535),
      text: createByteLimitedString(65_535).optional(),
      annotations: z.array(annotationSchema).max(50).optional(),
    }),
    actions: z
      .array(z.object({ label: z.string().max(20), description: z.string().max(40), identifier: z.string().max(20) }))
      .max(3),
  })
  .partial();
export type CheckRunChange = z.infer<typeof checkRunChangeSchema>;

export function ensureCheckSuite(
  repository: RepositoryState,
  { id, slug }: CheckSuite['app'],
  sha: string,
): CheckSuite {
  const existingSuite = repository.checkSuites.find((suite) => suite.app.id === id && suite.sha === sha);
  if (existingSuite) return existingSuite;
  const suite = { id: repository.state.allocateId(), app: { id, slug }, sha, createdAt: formatTimestamp() };
  repository.checkSuites.push(suite);
  return suite;
}

/** On each push, GitHub sends `check_suite.requested` to an App that has `checks: write`. */
export function requestCheckSuite(repository: RepositoryState, sha: string, pusher: string): void {
  const { app } = repository.state;
  if (app.permissions.checks === 'write')
    emitCheckSuiteEvent(repository, ensureCheckSuite(repository, app, sha), 'requested', pusher);
}

export function createCheckRun(
  repository: RepositoryState,
  suite: CheckSuite,
  sender: string,
  input: CheckRunChange,
): CheckRun {
  const run: CheckRun = {
    id: repository.state.allocateId(),
    suite,
    name: '',
    sha: suite.sha,
    status: 'queued',
    conclusion: null,
    externalId: '',
    detailsUrl: null,
    title: null,
    summary: null,
    text: null,
    annotations: [],
    actions: [],
    log: null,
    startedAt: formatTimestamp(),
    completedAt: null,
  };
  applyChange(run, input);
  repository.checkRuns.push(run);
  emitCheckRunEvent(repository, run, 'created', sender);
  if (input.conclusion) emitCompletion(repository, run, sender);
  return run;
}

export function updateCheckRun(
  repository: RepositoryState,
  run: CheckRun,
  sender: string,
  input: CheckRunChange,
): void {
  applyChange(run, input);
  if (input.conclusion) emitCompletion(repository, run, sender);
}

/** Appends annotations to the existing ones. A conclusion can be replaced but not cleared. */
function applyChange(run: CheckRun, input: CheckRunChange): void {
  const conclusion = input.conclusion ?? run.conclusion;
  if (conclusion === null && (input.status === 'completed' || input.completed_at)) {
    throwValidationError('CheckRun', { field: 'conclusion', code: 'missing_field' });
  }
  run.conclusion = conclusion;
  run.status = conclusion === null ? (input.status ?? run.status) : 'completed';
  if (input.conclusion) run.completedAt = formatTimestamp();
  run.name = input.name ?? run.name;
  run.externalId = input.external_id ?? run.externalId;
  run.detailsUrl = input.details_url ?? run.detailsUrl;
  run.actions = input.actions ?? run.actions;
  if (!input.output) return;
  const { title, summary, text = null, annotations = [] } = input.output;
  Object.assign(run, { title, summary, text, annotations: [...run.annotations, ...annotations] });
}

function emitCompletion(repository: RepositoryState, run: CheckRun, sender: string): void {
  emitCheckRunEvent(repository, run, 'completed', sender);
  const hasIncompleteRuns = repository.checkRuns.some(
    ({ suite, status }) => suite === run.suite && status !== 'completed',
  );
  if (!hasIncompleteRuns) emitCheckSuiteEvent(repository, run.suite, 'completed', sender);
}

export function emitCheckRunEvent(
  repository: RepositoryState,
  run: CheckRun,
  action: string,
  sender: string,
  fields: object = {},
): void {
  const check_run = { ...serializeCheckRun(repository, run), check_suite: serializeCheckSuite(repository, run.suite) };
  emitRepositoryEvent(repository, `check_run.${action}`, sender, { check_run, ...fields });
}

export function emitCheckSuiteEvent(
  repository: RepositoryState,
  suite: CheckSuite,
  action: string,
  sender: string,
): void {
  emitRepositoryEvent(repository, `check_suite.${action}`, sender, {
    check_suite: serializeCheckSuite(repository, suite),
  });
}
