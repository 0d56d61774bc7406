import { findEscalatedRun, type SubjectHistory } from '../../domain/run/subject-history.ts';
import type { Subject } from '../../domain/subject.ts';
import type { GitHubClient } from '../api/client.ts';
import { getHttpStatus, ignoreNotFound } from '../api/errors.ts';
import { writeIfChanged } from './publication.ts';

const ESCALATION_LABEL = {
  name: 'needs-human',
  color: 'd93f0b',
  description: 'Mulligan has stopped and asked a question',
};

/** Adds the label once per escalation, so that it is not added again after a person removes it. */
export async function syncLabel(client: GitHubClient, history: SubjectHistory, subject: Subject): Promise<void> {
  const { octokit, repo } = client;
  if (!history.runs.some(({ spec, progress }) => progress.escalation && spec.job.kind !== 'review')) return;
  const escalatedRunId = findEscalatedRun(history)?.id ?? null;
  const issueParameters = { ...repo, issue_number: subject.number };
  await writeIfChanged(client, `label:${subject.number}`, escalatedRunId, async () => {
    if (escalatedRunId === null)
      return ignoreNotFound(octokit.issues.removeLabel({ ...issueParameters, name: ESCALATION_LABEL.name }));
    await ensureLabel(client, ESCALATION_LABEL);
    return octokit.issues.addLabels({ ...issueParameters, labels: [ESCALATION_LABEL.name] });
  });
}

export async function ensureLabel(
  { octokit, repo }: GitHubClient,
  label: { name: string; description: string; color?: string },
): Promise<void> {
  if (await ignoreNotFound(octokit.issues.getLabel({ ...repo, name: label.name }))) return;
  try {
    await octokit.issues.createLabel({ ...repo, ...label });
  } catch (error) {
    // Status 422 means that another run created the label concurrently.
    if (getHttpStatus(error) !== 422) throw error;
  }
}
