import type { UserComment } from '../../commands/repository-client.ts';
import type { GitHubClient } from './client.ts';

/** Requests `body_html` in addition to `body`. */
export const FULL_MEDIA_TYPE = { mediaType: { format: 'full' } };

interface RawComment {
  id: number;
  user: { login: string; type: string } | null;
  body?: string;
  body_html?: string;
}

/** Lists the comments and reviews on an issue or a pull request, excluding those by bots. */
export async function listUserComments(
  { octokit, repo }: GitHubClient,
  issueNumber: number,
  kind: 'issue' | 'pull_request',
): Promise<UserComment[]> {
  const pageParameters = { ...repo, ...FULL_MEDIA_TYPE, per_page: 100 };
  const pullRequestParameters = { ...pageParameters, pull_number: issueNumber };
  const [comments, reviews, inlineComments] = await Promise.all([
    octokit.paginate(octokit.issues.listComments, { ...pageParameters, issue_number: issueNumber }),
    kind === 'pull_request' ? octokit.paginate(octokit.pulls.listReviews, pullRequestParameters) : [],
    kind === 'pull_request' ? octokit.paginate(octokit.pulls.listReviewComments, pullRequestParameters) : [],
  ]);
  return [
    ...comments.flatMap((item) => toUserComments('comment', item, item.created_at, item.updated_at)),
    // A review has no edit time, so its `updatedAt` is Infinity and it is trusted only with write access.
    ...reviews.flatMap((item) => (item.submitted_at ? toUserComments('review', item, item.submitted_at, null) : [])),
    ...inlineComments.flatMap((item) =>
      toUserComments('inline', item, item.created_at, item.updated_at).map((comment) => ({
        ...comment,
        inline: {
          reviewId: item.pull_request_review_id,
          path: item.path,
          line: item.line ?? item.original_line ?? undefined,
          hunk: item.diff_hunk,
        },
      })),
    ),
  ];
}

function toUserComments(
  kind: string,
  { id, user, body, body_html }: RawComment,
  createdAt: string,
  updatedAt: string | null,
): UserComment[] {
  if (!user || user.type === 'Bot' || !body) return [];
  const timestamps = {
    createdAt: Date.parse(createdAt),
    updatedAt: updatedAt === null ? Infinity : Date.parse(updatedAt),
  };
  return [{ id: `${kind}:${id}`, author: user.login, body, html: body_html ?? '', ...timestamps }];
}
