import { readFileSync } from 'node:fs';
import { validate } from '@octokit/graphql-schema';
import { startGitHubFixture } from '../fakes/github/fixture.ts';
import { createValidator } from './openapi.ts';

const webhooksSpecPath = '../../node_modules/@octokit/openapi-webhooks/generated/api.github.com.json';
const webhooksSpec = JSON.parse(readFileSync(new URL(webhooksSpecPath, import.meta.url), 'utf8'));
const { listErrors } = createValidator(webhooksSpec);

const validateWebhook = (name, payload) => {
  const { requestBody } = webhooksSpec.webhooks[name.replaceAll(/[._]/g, '-')].post;
  return listErrors(JSON.parse(JSON.stringify(payload)), requestBody.content['application/json'].schema, name);
};

let fixture;
beforeAll(async () => (fixture = await startGitHubFixture()));
afterAll(() => fixture.close());

async function triggerAllEvents() {
  const { repo, api, repoParams } = await fixture.createRepository();
  const { maintainer } = repo;
  const issue = await repo.getUser('stranger').openIssue({ title: 'Broken', labels: ['bug'] });
  await maintainer.pushCommit('work', { a: 'a\n' });
  await api.pulls.create({ ...repoParams, title: 'Fix', head: 'work', base: 'main', draft: true });
  const forkPullRequest = await repo
    .getUser('stranger')
    .openPullRequest({ title: 'Mine', branch: 'mine', fork: true, files: { b: 'b' } });

  for (const number of [issue.number, 2]) {
    await maintainer.editIssue(number, { title: 'Renamed', body: 'Text' });
    await maintainer.addLabel(number, 'build');
    await maintainer.removeLabel(number, 'build');
    await api.issues.createComment({ ...repoParams, issue_number: number, body: 'Working' });
    const { id } = await maintainer.postComment(number, '/retry');
    await maintainer.editComment(id, '/cancel');
    await maintainer.deleteComment(id);
    await maintainer.closeIssue(number);
    await maintainer.reopenIssue(number);
  }

  const head_sha = await maintainer.pushCommit('work', { a: 'b\n' });
  await maintainer.submitReview(2, { event: 'REQUEST_CHANGES', comments: [{ path: 'a', line: 1, body: 'No' }] });
  const review = await api.pulls.createReview({ ...repoParams, pull_number: 2, event: 'COMMENT', body: 'Read' });
  await api.pulls.updateReview({ ...repoParams, pull_number: 2, review_id: review.data.id, body: 'Reread' });

  const actions = [{ label: 'Retry', description: 'Again', identifier: 'retry' }];
  const run = await api.checks.create({ ...repoParams, name: 'Mulligan', head_sha, status: 'in_progress' });
  await api.checks.update({ ...repoParams, check_run_id: run.data.id, conclusion: 'action_required', actions });
  await maintainer.pressButton(repo.checkRuns[0], 'Retry');
  await maintainer.rerunCheck(repo.checkRuns[0]);
  await maintainer.rerunSuite(repo.checkRuns[0]);
  await repo.finishCi('work', { conclusion: 'failure' });
  await repo.finishCi(forkPullRequest.headSha, {
    conclusion: 'success',
    output: { title: 'Fine', summary: 'All fine' },
  });
  await repo.setStatus('work', { state: 'failure' });

  await maintainer.markReady(2);
  await maintainer.mergePullRequest(2);
  await repo.rename('renamed');
  await repo.suspend();
  await repo.unsuspend();
  await repo.delete();
  await (await fixture.createRepository()).repo.uninstall();
}

test("emits only webhook fields that match GitHub's OpenAPI spec", async () => {
  await triggerAllEvents();
  const { deliveries } = fixture.github.webhooks;
  expect([...new Set(deliveries.flatMap(({ name, payload }) => validateWebhook(name, payload)))]).toEqual([]);
  expect(new Set(deliveries.map(({ name }) => name)).size).toBe(33);
  expect(deliveries.filter(({ statusCode }) => statusCode !== 200)).toEqual([]);
});

test('the validator reports an unknown field, a wrong type and an invalid enum value', () => {
  const payload = { issue: { mood: 'sad', number: '1', state: 'ajar' } };
  expect(validateWebhook('issues.opened', payload)).toHaveLength(3);
});

test.each([
  ['pullRequestId: $id', 'clientMutationId', true],
  ['pullRequestId: $id', 'pullRequest { id number isDraft }', true],
  ['pullRequestId: $id', 'pullRequest { draft }', false],
  ['pullRequestId: $id', 'pullRequest', false],
  ['id: $id', 'clientMutationId', false],
])("agrees with GitHub's GraphQL schema on { %s } { %s }", async (input, selection, isValid) => {
  const { repo, api, repoParams } = await fixture.createRepository();
  const pullRequest = await repo.maintainer.openPullRequest({
    title: 'Fix',
    branch: 'work',
    draft: true,
    files: { a: 'a' },
  });
  const id = (await api.pulls.get({ ...repoParams, pull_number: pullRequest.number })).data.node_id;
  const query = `mutation Ready($id: ID!) { markPullRequestReadyForReview(input: { ${input} }) { ${selection} } }`;

  await api.graphql(query, { id }).catch(() => {});
  expect(validate(query).length === 0).toBe(isValid);
  expect(pullRequest.draft).toBe(!isValid);
});
