import { stripVTControlCharacters } from 'node:util';
import { redactSecrets } from '../../text/redact.ts';
import { truncateStart } from '../../text/truncate.ts';
import type { FailedJob } from '../../workflow/forge.ts';
import type { GitHubClient } from './client.ts';
import { isPermanentError } from './errors.ts';

const MAX_JOBS = 5;
const MAX_LOG_BYTES = 12_000;
/** The check conclusions and commit status states that mean failure. */
export const FAILED_CONCLUSIONS = new Set(['failure', 'timed_out', 'error']);
const TIMESTAMP_PATTERN = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm;

/** Lists other Apps' failed check runs and the failed statuses of `commit`. Their text is untrusted. */
export async function listFailedJobs(client: GitHubClient, commit: string): Promise<FailedJob[]> {
  const { octokit, repo, app } = client;
  const [checkRuns, combinedStatus] = await Promise.all([
    octokit.paginate(octokit.checks.listForRef, { ...repo, ref: commit, per_page: 100 }),
    octokit.repos.getCombinedStatusForRef({ ...repo, ref: commit, per_page: 100 }),
  ]);
  const failedChecks = checkRuns.filter(
    (check) => check.app?.id !== app.registration.id && FAILED_CONCLUSIONS.has(check.conclusion ?? ''),
  );
  const jobs = await Promise.all(
    failedChecks.slice(0, MAX_JOBS).map(async ({ id, name, output, app: checkApp }) => {
      const log = checkApp?.slug === 'github-actions' ? await fetchJobLog(client, id) : null;
      return { name, log: log ?? [output.title, output.summary, output.text].filter(Boolean).join('\n') };
    }),
  );
  const failedStatuses = combinedStatus.data.statuses.filter(({ state }) => FAILED_CONCLUSIONS.has(state));
  return [...jobs, ...failedStatuses.map(({ context, description }) => ({ name: context, log: description ?? '' }))]
    .slice(0, MAX_JOBS)
    .map(({ name, log }) => ({ name, log: redactSecrets(truncateAtLastError(log)) || '(no log)' }));
}

/** `job_id` equals the check run's id. Returns null if the log has expired or access is denied. */
async function fetchJobLog({ octokit, repo }: GitHubClient, job_id: number): Promise<string | null> {
  try {
    return String((await octokit.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id })).data);
  } catch (error) {
    if (isPermanentError(error)) return null;
    throw error;
  }
}

/** Returns the tail of `log` up to its last error, omitting the runner's cleanup output that follows. */
function truncateAtLastError(log: string): string {
  const errorIndex = log.lastIndexOf('##[error]');
  const endIndex = errorIndex === -1 ? -1 : log.indexOf('\n', errorIndex);
  const logTail = truncateStart(endIndex === -1 ? log : log.slice(0, endIndex), 2 * MAX_LOG_BYTES);
  return truncateStart(stripVTControlCharacters(logTail.replace(TIMESTAMP_PATTERN, '')).trim(), MAX_LOG_BYTES);
}
