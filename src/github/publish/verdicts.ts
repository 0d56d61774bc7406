import { findEvaluationByCommit, type SubjectHistory } from '../../domain/run/subject-history.ts';
import { renderCheckRun, renderDisplacedReview, renderReview } from '../../reports/review.ts';
import type { Store } from '../../store/store.ts';
import type { GitHubClient } from '../api/client.ts';
import { getHttpStatus } from '../api/errors.ts';
import {
  addMarker,
  ensureComment,
  ensurePublication,
  getPublicationKey,
  hasMarker,
  type Publication,
  truncateBody,
} from './publication.ts';

const CHECK_NAME = 'Mulligan';

interface VerdictTarget {
  pullRequestNumber: number;
  commit: string;
}

/** Publishes one review per commit. A later verdict on the same commit replaces the review's body. */
export async function publishReview(
  client: GitHubClient,
  history: SubjectHistory,
  { pullRequestNumber, commit }: VerdictTarget,
): Promise<void> {
  const { octokit, repo } = client;
  const judged = findEvaluationByCommit(history, commit);
  const verdict = judged?.evaluation.verdict;
  if (!judged || !verdict) return;
  const key = `review:${pullRequestNumber}:${commit}`;
  const pullRequestParameters = { ...repo, pull_number: pullRequestNumber };
  const fullBody = addMarker(renderReview(history, judged, verdict, { inline: false }).body, key);

  async function findReview(): Promise<number | undefined> {
    const reviews = await octokit.paginate(octokit.pulls.listReviews, { ...pullRequestParameters, per_page: 100 });
    return reviews.find((review) => hasMarker(client, key, review))?.id;
  }

  // The event is `COMMENT` because an App cannot approve or request changes on its own pull request.
  async function postReview(
    body: string,
    comments: Array<{ path: string; line: number; body: string }>,
  ): Promise<number> {
    const inlineComments = comments.map((comment) => ({ ...comment, body: truncateBody(comment.body), side: 'RIGHT' }));
    const parameters = { ...pullRequestParameters, commit_id: commit, body, comments: inlineComments };
    return (await octokit.pulls.createReview({ ...parameters, event: 'COMMENT' })).data.id;
  }

  const review: Publication = {
    key,
    content: fullBody,
    find: findReview,
    async create() {
      const { body, comments } = renderReview(history, judged, verdict, { inline: true });
      try {
        return await postReview(addMarker(body, key), comments);
      } catch (error) {
        // GitHub does not identify the invalid inline comment, and sometimes creates the review despite the 422.
        if (getHttpStatus(error) !== 422 || comments.length === 0) throw error;
        return (await findReview()) ?? (await postReview(fullBody, []));
      }
    },
    update: (review_id) => octokit.pulls.updateReview({ ...pullRequestParameters, review_id, body: fullBody }),
  };
  try {
    await ensurePublication(client, review);
  } catch (error) {
    // GitHub rejects a review of a commit that a force-push removed, so the verdict is posted as a comment.
    if (getHttpStatus(error) !== 422) throw error;
    const body = renderDisplacedReview(commit, renderReview(history, judged, verdict, { inline: false }));
    await ensureComment(client, { key: `displaced-${key}`, issueNumber: pullRequestNumber, body, editable: true });
  }
}

/** Creates the check run with status `completed`, so that a crash cannot leave one in progress. */
export async function publishCheckRun(
  client: GitHubClient,
  history: SubjectHistory,
  { pullRequestNumber, commit }: VerdictTarget,
): Promise<void> {
  const { octokit, repo, app, store } = client;
  const judged = findEvaluationByCommit(history, commit);
  const report = judged && renderCheckRun(history, judged);
  if (!report) return;
  const { conclusion, title, summary, text, actions } = report;
  const fields = {
    ...repo,
    status: 'completed',
    conclusion,
    details_url: `${client.repository.cloneUrl.replace(/\.git$/, '')}/pull/${pullRequestNumber}`,
    output: { title, summary: truncateBody(summary), text: truncateBody(text) },
    actions,
  } as const;
  await ensurePublication(client, {
    key: `check:${commit}`,
    content: [report, judged.run.id],
    async find() {
      const { data } = await octokit.checks.listForRef({
        ...repo,
        ref: commit,
        check_name: CHECK_NAME,
        app_id: app.registration.id,
      });
      return data.check_runs[0]?.id;
    },
    async create() {
      await store.publications.put(getPublicationKey(client, `pull-of:${commit}`), {
        remoteId: String(pullRequestNumber),
        digest: null,
      });
      return (await octokit.checks.create({ ...fields, name: CHECK_NAME, head_sha: commit })).data.id;
    },
    update: (check_run_id) => octokit.checks.update({ ...fields, check_run_id }),
  });
}

/** Finds the pull request of Mulligan's check run on `commit`. Webhooks omit it for a commit from a fork. */
export async function findCheckRunPullRequestNumber(
  store: Store,
  repository: GitHubClient['repository'],
  commit: string,
): Promise<number | null> {
  const record = await store.publications.get(getPublicationKey({ repository }, `pull-of:${commit}`));
  return record ? Number(record.remoteId) : null;
}
