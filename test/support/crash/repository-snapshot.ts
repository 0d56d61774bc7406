/** Replaces the values that vary between runs of one scenario: addresses, ids, costs and durations. */
function normalizeText(text) {
  return text
    ?.replace(/127\.0\.0\.1:\d+/g, 'github')
    .replace(/\b[0-9a-f]{7,40}\b/g, 'ID')
    .replace(/\$[\d.]+/g, 'COST')
    .replace(/\b[\d.]+ ?(?:ms|s|seconds?|min|minutes?)\b/g, 'TIME');
}

/** Returns the user-visible state of `repo`, normalized for comparison between runs of one scenario. */
export async function snapshotRepository(repo) {
  const readHistory = (ref) => repo.git.readOutput('log', '--format=%T %an %B', ref);
  return {
    branches: await Promise.all(repo.branches.map(async (name) => ({ name, history: await readHistory(name) }))),
    pushes: repo.pushes.map(({ branch, after, startedCi }) => ({ branch, deleted: !after, startedCi })),
    checks: repo.checkRuns.map(({ sha, conclusion, title, summary }) => ({
      pullRequestNumber: repo.pullRequests.find(({ headSha }) => headSha === sha)?.number,
      conclusion,
      title: normalizeText(title),
      summary: normalizeText(summary),
    })),
    subjects: repo.subjects.map(({ title, body, state, labels, head, draft, comments, reactions, reviews }) => ({
      title,
      body: normalizeText(body),
      state,
      labels,
      head,
      draft,
      comments: comments.map((comment) => normalizeText(comment.body)),
      reactions: reactions.map(({ content }) => content),
      reviews: reviews?.map((review) => [review, ...review.comments].map((part) => normalizeText(part.body))),
    })),
  };
}

/** Returns a stable name for a GitHub write, or null for reads and for progress updates, which depend on timing. */
export function getWriteName({ write, operation, path, body }) {
  if (!write) return null;
  if (operation === 'issues/update-comment') return body.body.startsWith('**Approved') ? 'final status update' : null;
  const detail =
    operation === 'git/push'
      ? body.map(({ ref, before, after }) => `${ref} ${!before ? 'created' : after ? 'moved' : 'deleted'}`)
      : [/\/(?:pulls|issues)\/(\d+)/.exec(path)?.[1], body?.head, body?.state, body?.conclusion];
  return [operation, ...detail].filter(Boolean).join(' ');
}
