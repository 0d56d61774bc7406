import { captureError, LINES, startGitHubFixture } from './fixture.ts';

const MARK_READY_MUTATION = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } }
}`;

let fixture;
beforeAll(async () => (fixture = await startGitHubFixture()));
afterAll(() => fixture.close());

async function createPullRequestFixture(input = {}) {
  const context = await fixture.createRepository();
  const notes = LINES.replace('line 5\n', 'five\n').replace('line 25\n', '');
  await context.repo.maintainer.pushCommit('work', { 'notes.txt': notes, 'new "file".txt': 'new\n' });
  const openPullRequest = (overrides) =>
    context.api.pulls.create({ ...context.repoParams, title: 'Work', head: 'work', base: 'main', ...overrides });
  const { data } = await openPullRequest(input);
  return {
    ...context,
    openPullRequest,
    pullRequest: data,
    pullRequestParams: { ...context.repoParams, pull_number: data.number },
  };
}

test('rejects a pull request that is a duplicate, is invalid or is an unsupported draft', async () => {
  const { repo, openPullRequest } = await createPullRequestFixture();
  await expect(openPullRequest()).rejects.toThrow(/already exists/);
  await expect(openPullRequest({ head: 'example:missing' })).rejects.toThrow(/"field":"head"/);
  await expect(openPullRequest({ head: 'main', base: 'work' })).rejects.toThrow(/No commits between/);
  await repo.maintainer.closeIssue(1);
  await expect(openPullRequest({ title: 'x'.repeat(257) })).rejects.toThrow(/too long/);
  repo.allowsDrafts = false;
  await expect(openPullRequest({ draft: true })).rejects.toThrow(/Draft pull requests are not supported/);
  expect(repo.pullRequests).toHaveLength(1);
});

test('filters by state, and by head only when it has an owner prefix', async () => {
  const { repo, api, repoParams, pullRequestParams } = await createPullRequestFixture();
  await repo.maintainer.openPullRequest({ title: 'Other', branch: 'other', files: { a: 'a' } });
  await api.pulls.update({ ...pullRequestParams, state: 'closed', body: 'Scrapped' });
  const listNumbers = async (filter) =>
    (await api.pulls.list({ ...repoParams, ...filter })).data.map((pullRequest) => pullRequest.number);
  expect(await listNumbers({})).toEqual([2]);
  expect(await listNumbers({ state: 'all', head: 'example:work' })).toEqual([1]);
  expect(await listNumbers({ state: 'all', head: 'work' })).toEqual([2, 1]);

  await repo.maintainer.deleteBranch('work');
  expect(await captureError(api.pulls.update({ ...pullRequestParams, state: 'open' }))).toMatchObject({ status: 422 });
});

test('marks a draft ready only through GraphQL, with write access to pull requests and contents', async () => {
  const { repo, api, pullRequestParams, pullRequest, createToken } = await createPullRequestFixture({ draft: true });
  await api.pulls.update({ ...pullRequestParams, draft: false });
  const scopedClient = fixture.createClient(await createToken({ permissions: { pull_requests: 'write' } }));
  await expect(scopedClient.graphql(MARK_READY_MUTATION, { id: pullRequest.node_id })).rejects.toThrow(
    /not accessible/,
  );
  await expect(api.graphql(MARK_READY_MUTATION, { id: `${pullRequest.id}` })).rejects.toThrow(/Could not resolve/);
  expect(repo.getPullRequest(1).draft).toBe(true);

  await api.graphql(MARK_READY_MUTATION, { id: pullRequest.node_id });
  expect(repo.getPullRequest(1).draft).toBe(false);
});

test('merges the changes of both branches and closes the referenced issue', async () => {
  const { repo, api, pullRequestParams } = await createPullRequestFixture({ body: 'Closes #2' });
  const issue = await repo.maintainer.openIssue({ title: 'Broken' });
  await repo.maintainer.pushCommit('main', { 'meanwhile.txt': 'retained' });
  await repo.maintainer.mergePullRequest(1);
  expect((await api.pulls.get(pullRequestParams)).data).toMatchObject({ state: 'closed', merged: true });
  expect(await repo.readFile('main', 'notes.txt')).toContain('five');
  expect(await repo.readFile('main', 'meanwhile.txt')).toBe('retained');
  expect(issue.state).toBe('closed');
});

describe('a review', () => {
  let context;
  beforeAll(async () => (context = await createPullRequestFixture()));
  const createReview = (overrides) =>
    context.api.pulls.createReview({ ...context.pullRequestParams, event: 'COMMENT', body: 'Read.', ...overrides });
  const createAnchoredComment = (anchor) => ({ comments: [{ path: 'notes.txt', body: 'Here.', ...anchor }] });

  test.each([
    ["an approval by the pull request's author", { event: 'APPROVE' }, /own pull request/],
    ["a request for changes by the pull request's author", { event: 'REQUEST_CHANGES' }, /own pull request/],
    ['no body', { body: undefined }, /Body is required/],
    ['a body that is too long', { body: 'x'.repeat(65_537) }, /too long/],
    ['a commit outside the pull request', { commit_id: '1'.repeat(40) }, /not part of/],
    ['a line between hunks', createAnchoredComment({ line: 9 }), /Line could not/],
    ['a line that only the left side has', createAnchoredComment({ line: 28 }), /Line could not/],
    ['a range over two hunks', createAnchoredComment({ start_line: 5, line: 24 }), /Line could not/],
    ['a range of one line', createAnchoredComment({ start_line: 5, line: 5 }), /Line could not/],
    ['an unchanged file', createAnchoredComment({ path: '.github/mulligan.yml', line: 1 }), /Path could not/],
  ])('is rejected for %s', async (_name, input, message) => {
    await expect(createReview(input)).rejects.toThrow(message);
    expect(context.repo.getPullRequest(1).reviews).toEqual([]);
  });

  test('accepts comments on added, deleted and context lines', async () => {
    const { api, pullRequestParams } = context;
    const anchors = [
      { line: 5 },
      { line: 28, side: 'LEFT' },
      { start_line: 2, line: 8 },
      { path: 'new "file".txt', line: 1 },
    ];
    const review_id = (
      await createReview({ comments: anchors.flatMap((anchor) => createAnchoredComment(anchor).comments) })
    ).data.id;
    await api.pulls.updateReview({ ...pullRequestParams, review_id, body: 'Reread.' });

    expect((await api.pulls.listReviews(pullRequestParams)).data).toMatchObject([
      { state: 'COMMENTED', body: 'Reread.' },
    ]);
    expect((await api.pulls.listReviewComments(pullRequestParams)).data).toMatchObject(anchors);
    const [firstComment] = (await api.pulls.listCommentsForReview({ ...pullRequestParams, review_id })).data;
    expect(firstComment.diff_hunk).toBe('@@ -2,7 +2,7 @@ line 1\n line 2\n line 3\n line 4\n-line 5\n+five');
  });

  test('has a lowercase state and a null empty body in its webhook', async () => {
    await context.repo.maintainer.submitReview(1, { event: 'REQUEST_CHANGES', ...createAnchoredComment({ line: 5 }) });
    expect(context.listEvents().at(-1).payload.review).toMatchObject({ state: 'changes_requested', body: null });
  });
});
