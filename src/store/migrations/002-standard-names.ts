import { type JsonObject, type Migration, rewriteJsonColumns, runStatements } from './migration.ts';

// The parts of version 1's JSON that this migration reads. All other properties are copied.
type Subject = JsonObject & { kind: string };
type Command = JsonObject & { subject: Subject; intent: JsonObject };
type Config = JsonObject & { checks?: Record<string, string | false | JsonObject> };
type Order = JsonObject & {
  job: JsonObject;
  config: Config;
  request: JsonObject & { remarks: JsonObject[]; skippedImages: JsonObject[] };
};
type Attempt = JsonObject & { commits: JsonObject[]; verdict: { checks: JsonObject[] } | null };
type Progress = JsonObject & { attempts: Attempt[]; note: JsonObject | null };

const COLUMN_RENAMES = [
  ['runs', 'order', 'spec'],
  ['runs', 'stage', 'phase'],
  ['runs', 'pull', 'pullRequestNumber'],
  ['runs', 'home', 'hostId'],
  ['threads', 'stranded', 'workspaceLost'],
  ['commands', 'authorised', 'authorized'],
  ['commands', 'answer', 'response'],
];

/**
 * Gives tables, columns, JSON properties and enum values their standard names, replaces each run's copy of the
 * configuration with the overrides that it used, and moves a review's result out of its attempt 0.
 */
export const renameStoredFields: Migration = async (database) => {
  await runStatements(database, [
    `alter table pulls rename to "pullRequests"`,
    ...COLUMN_RENAMES.map(([table, from, to]) => `alter table ${table} rename column "${from}" to "${to}"`),
    `update runs set "subjectKind" = 'pull_request' where "subjectKind" = 'pull'`,
    `update "pullRequests" set "subjectKind" = 'pull_request' where "subjectKind" = 'pull'`,
    `update runs set attempts = 0 where job = 'review'`,
    `update "pullRequests" set state = 'retained' where state = 'kept'`,
  ]);
  await rewriteJsonColumns<{ subject: Subject; spec: Order; progress: Progress }>(
    database,
    { table: 'runs', columns: ['subject', 'spec', 'progress'] },
    ({ subject, spec, progress }) => ({
      subject: convertSubject(subject),
      spec: convertOrder(spec),
      progress: convertProgress(progress, spec.job.kind === 'review'),
    }),
  );
  await rewriteJsonColumns<{ command: Command }>(
    database,
    { table: 'commands', columns: ['command'] },
    ({ command }) => ({ command: convertCommand(command) }),
  );
};

function renameKeys(object: JsonObject, names: Record<string, string>): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [names[key] ?? key, value]));
}

function renameValue(object: JsonObject, key: string, names: Record<string, string>): JsonObject {
  return { ...object, [key]: names[String(object[key])] ?? object[key] };
}

function convertSubject(subject: Subject): JsonObject {
  return renameValue(subject, 'kind', { pull: 'pull_request' });
}

function convertCommand({ subject, intent, ...fields }: Command): JsonObject {
  return {
    ...renameKeys(fields, { at: 'issuedAt', on: 'issueNumber', clicked: 'checkRunCommit', text: 'subjectText' }),
    subject: convertSubject(subject),
    intent: renameKeys(renameValue(intent, 'kind', { gone: 'removed' }), { atOpening: 'fromOpenedEvent' }),
  };
}

function convertOrder({ job, config, request: { remarks, ...request }, ...fields }: Order): JsonObject {
  return {
    ...renameKeys(fields, { askedAt: 'requestedAt', choice: 'directiveSelection', proved: 'reproducedFindings' }),
    projectOverrides: convertConfig(config),
    job: renameKeys(job, { pull: 'pullRequestNumber', redCommit: 'failedCiCommit' }),
    request: {
      ...request,
      comments: remarks.map((remark) =>
        renameKeys(remark, { writer: 'hasWriteAccess', at: 'createdAt', pull: 'pullRequestNumber' }),
      ),
      skippedImages: request.skippedImages.map((image) => renameKeys(image, { why: 'reason' })),
    },
  };
}

function convertConfig({ setup, env, checks = {}, tests = {}, docs }: Config): JsonObject {
  const checkEntries = Object.entries(checks).map(([name, check]) => {
    if (check === false) return [name, null];
    const fields =
      typeof check === 'string' ? { run: check } : renameKeys(check, { timeout_minutes: 'timeoutMinutes' });
    return [name, { required: true, timeoutMinutes: 15, paths: null, ...fields }];
  });
  return { setup: setup === false ? null : setup, env, checks: Object.fromEntries(checkEntries), tests, docs };
}

function convertProgress({ attempts, note, ...fields }: Progress, isReview: boolean): JsonObject {
  const converted = attempts.map(convertAttempt);
  return {
    ...renameKeys(fields, { stage: 'phase', answered: 'escalationResolved' }),
    attempts: isReview ? [] : converted,
    review: isReview && converted[0] ? toReviewResult(converted[0]) : null,
    note: note && renameValue(note, 'kind', { ci_green: 'ci_passed', pull_closed: 'pull_request_closed' }),
  };
}

function toReviewResult(attempt: JsonObject): JsonObject {
  const { plan, tasks, pullRequestNumber, verdict, judgedCommit, conflicts, feedback } = attempt;
  return { plan, tasks, pullRequestNumber, verdict, judgedCommit, conflicts, feedback };
}

function convertAttempt({ commits, verdict, ...fields }: Attempt): JsonObject {
  return {
    ...renameKeys(fields, { pull: 'pullRequestNumber', briefing: 'priorFeedback', preview: 'diffPreview' }),
    commits: commits.map((commit) => renameKeys(commit, { patch: 'patchId', at: 'committedAt' })),
    verdict: verdict && {
      ...verdict,
      checks: verdict.checks.map((check) => renameValue(check, 'outcome', { red_on_base: 'failed_on_base' })),
    },
  };
}
