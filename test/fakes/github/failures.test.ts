import { RateLimiter } from '../../../src/fakes/github/rate-limits.ts';
import { captureError, startGitHubFixture } from './fixture.ts';

let fixture;
beforeAll(async () => {
  const manifest = { default_permissions: { issues: 'write', metadata: 'read' }, default_events: ['issues'] };
  const limits = { primary: { max: 5, ms: 3_600_000 }, secondary: [{ max: 3, ms: 60_000 }] };
  fixture = await startGitHubFixture({ manifest, limits });
});
afterAll(() => fixture.close());

async function createIssueFixture() {
  const context = await fixture.createRepository();
  const issue = await context.repo.maintainer.openIssue({ title: 'Broken' });
  const postComment = () => context.api.issues.createComment({ ...context.repoParams, issue_number: 1, body: 'Hi' });
  return { ...context, issue, postComment };
}

describe('injected failure', () => {
  const isWrite = ({ write }) => write;

  test.each([
    ['before', 0],
    ['after', 1],
  ])('fails a write %s applying it', async (fail, expectedCommentCount) => {
    const { issue, postComment } = await createIssueFixture();
    fixture.github.injectFailure({ when: isWrite, fail });
    expect(await captureError(postComment())).toMatchObject({ status: 502 });
    expect(issue.comments).toHaveLength(expectedCommentCount);
    expect((await postComment()).status).toBe(201);
    expect(fixture.github.writes.slice(-2)).toMatchObject([
      { operation: 'issues/create-comment', body: { body: 'Hi' }, status: 502 },
      { status: 201 },
    ]);
    expect(fixture.github.refusals).toEqual([]);
  });

  test('awaits the before and after hooks around the write', async () => {
    const { issue, postComment } = await createIssueFixture();
    const commentCounts = [];
    const countComments = () => new Promise(setImmediate).then(() => commentCounts.push(issue.comments.length));
    fixture.github.injectFailure({ when: isWrite, before: countComments, after: countComments });
    await postComment();
    expect(commentCounts).toEqual([0, 1]);
  });
});

describe('rate limits', () => {
  test('reject writes at the secondary limit and all calls at the primary limit, per installation', async () => {
    const { api, repoParams, postComment } = await createIssueFixture();
    for (let index = 0; index < 3; index++) await postComment();
    const secondaryLimitError = await captureError(postComment());
    expect(secondaryLimitError).toMatchObject({
      status: 403,
      message: expect.stringContaining('secondary rate limit'),
    });
    expect(Number(secondaryLimitError.response.headers['retry-after'])).toBeGreaterThan(0);
    expect(fixture.github.writesOverLimit).toBe(1);

    await api.repos.get(repoParams);
    expect((await captureError(api.repos.get(repoParams))).response.headers['x-ratelimit-remaining']).toBe('0');
    expect((await (await createIssueFixture()).postComment()).status).toBe(201);
  });

  test('reset after their window', async () => {
    const limits = new RateLimiter({ primary: { max: 1, ms: 5 }, secondary: [{ max: 1, ms: 5 }] });
    limits.consumeQuota(1, true);
    await new Promise((resolve) => setTimeout(resolve, 10));
    expect(limits.consumeQuota(1, true)).toMatchObject({ 'x-ratelimit-limit': '1' });
  });
});

describe('webhooks', () => {
  test('are sent only for subscribed events', async () => {
    const { repo, listEventNames } = await createIssueFixture();
    await repo.maintainer.postComment(1, 'Unheard');
    expect(listEventNames()).toEqual(['issues.opened']);
  });

  test('can be held, reordered and duplicated', async () => {
    const { repo, listEventNames, listEvents } = await createIssueFixture();
    fixture.github.webhooks.hold();
    await repo.maintainer.addLabel(1, 'build');
    await repo.maintainer.closeIssue(1);
    expect(listEventNames()).toHaveLength(1);
    await fixture.github.webhooks.release(([labeledEvent, closedEvent]) => [closedEvent, labeledEvent, labeledEvent]);
    expect(listEventNames().slice(1)).toEqual(['issues.closed', 'issues.labeled', 'issues.labeled']);
    expect(listEvents()[2].id).toBe(listEvents()[3].id);
    expect(listEvents()[2].payload.issue.state).toBe('open');
  });

  test('are listed when they fail, and can be redelivered with the same guid', async () => {
    const { repo, listEvents } = await createIssueFixture();
    const { appClient, github } = fixture;
    const stopDropping = github.webhooks.drop();
    await repo.maintainer.addLabel(1, 'build');
    stopDropping();

    const deliveries = await appClient.paginate(appClient.apps.listWebhookDeliveries, { per_page: 2 });
    expect(deliveries.map(({ id }) => id)).toEqual(github.webhooks.deliveries.map(({ id }) => id).reverse());
    const { data: failedDeliveries } = await appClient.apps.listWebhookDeliveries({ status: 'failure' });
    expect(failedDeliveries).toMatchObject([{ event: 'issues', action: 'labeled', repository_id: repo.id }]);

    const redeliverWebhook = (delivery_id) => appClient.apps.redeliverWebhookDelivery({ delivery_id });
    expect(await captureError(redeliverWebhook(Number(failedDeliveries[0].id)))).toMatchObject({ status: 404 });
    await redeliverWebhook(failedDeliveries[0].id);
    await github.webhooks.waitUntilDelivered();
    expect(listEvents().at(-1).id).toBe(failedDeliveries[0].guid);
    expect(github.webhooks.deliveries.at(-1)).toMatchObject({ redelivery: true, statusCode: 200 });
  });
});
