import { captureError, startGitHubFixture } from './fixture.ts';

let fixture;
beforeAll(async () => (fixture = await startGitHubFixture()));
afterAll(() => fixture.close());

async function createIssueFixture(input = {}) {
  const context = await fixture.createRepository();
  const issue = await context.repo.getUser('stranger').openIssue({ title: 'Broken', ...input });
  return { ...context, issue, issueParams: { ...context.repoParams, issue_number: issue.number } };
}

test('emits opened and labeled when an issue is opened with labels', async () => {
  const { listEventNames, listEvents } = await createIssueFixture({ labels: ['build'] });
  expect(listEventNames()).toEqual(['issues.opened', 'issues.labeled']);
  expect(listEvents()[0].payload.issue).toMatchObject({
    body: null,
    labels: [{ name: 'build' }],
    created_at: expect.stringMatching(/T\d\d:\d\d:\d\dZ$/),
  });
});

test("records a comment's edit history and ignores a duplicate reaction", async () => {
  const { api, repoParams, issueParams, issue } = await createIssueFixture();
  const comment_id = (await api.issues.createComment({ ...issueParams, body: 'One' })).data.id;
  await api.issues.updateComment({ ...repoParams, comment_id, body: 'Two' });
  const addReaction = () => api.reactions.createForIssueComment({ ...repoParams, comment_id, content: 'eyes' });
  expect([(await addReaction()).status, (await addReaction()).status]).toEqual([201, 200]);
  await api.reactions.createForIssue({ ...issueParams, content: 'rocket' });

  expect((await api.issues.getComment({ ...repoParams, comment_id })).data.performed_via_github_app.slug).toBe(
    'mulligan',
  );
  expect(issue).toMatchObject({
    reactions: [{ content: 'rocket' }],
    comments: [{ author: 'mulligan[bot]', body: 'Two', history: ['One'], reactions: [{ content: 'eyes' }] }],
  });
});

test('rejects a comment that is blank or too long', async () => {
  const { api, issueParams, issue } = await createIssueFixture();
  for (const body of [' ', 'x'.repeat(65_537)]) {
    expect(await captureError(api.issues.createComment({ ...issueParams, body }))).toMatchObject({ status: 422 });
  }
  await api.issues.createComment({ ...issueParams, body: '🎉'.repeat(65_536) });
  expect(issue.comments).toHaveLength(1);
});

test('paginates comments and filters them by since', async () => {
  const { repo, api, issueParams, issue } = await createIssueFixture();
  for (let index = 0; index < 35; index++) await repo.maintainer.postComment(1, `${index}`);
  expect((await api.issues.listComments(issueParams)).data).toHaveLength(30);
  expect(await api.paginate(api.issues.listComments, { ...issueParams, per_page: 10 })).toHaveLength(35);

  issue.comments[3].updatedAt = '2999-01-01T00:00:00Z';
  const { data } = await api.issues.listComments({ ...issueParams, since: '2999-01-01T00:00:00Z' });
  expect(data).toMatchObject([{ body: '3' }]);
});

test('matches label names case-insensitively', async () => {
  const { api, repoParams, issueParams, issue } = await createIssueFixture();
  const name = 'build:needs human';
  expect(await captureError(api.issues.getLabel({ ...repoParams, name }))).toMatchObject({ status: 404 });
  expect(await captureError(api.issues.createLabel({ ...repoParams, name, color: '#ffffff' }))).toMatchObject({
    status: 422,
  });
  await api.issues.createLabel({ ...repoParams, name, color: 'ffffff' });
  await expect(api.issues.createLabel({ ...repoParams, name: name.toUpperCase() })).rejects.toThrow(/already_exists/);
  expect((await api.issues.getLabel({ ...repoParams, name })).data.color).toBe('ffffff');

  await api.issues.addLabels({ ...issueParams, labels: [name.toUpperCase(), 'new'] });
  expect(issue.labels).toEqual([name, 'new']);
  await api.issues.removeLabel({ ...issueParams, name });
  expect(await captureError(api.issues.removeLabel({ ...issueParams, name }))).toMatchObject({ status: 404 });
});

test('serves an attachment only through the signed URL in body_html', async () => {
  const { repo, api, issueParams, token } = await createIssueFixture();
  const url = repo.addAttachment(Buffer.from('pixels'));
  const body = `![shot](${url}) <img width="9" src="${url}" /> \`![code](${url})\` <!-- <img src="${url}"> -->`;
  await repo.maintainer.editIssue(1, { body });
  await repo.maintainer.postComment(1, body);
  expect((await api.issues.get(issueParams)).data.body_html).toBeUndefined();

  const fullMediaParams = { ...issueParams, mediaType: { format: 'full' } };
  for (const item of [
    (await api.issues.get(fullMediaParams)).data,
    ...(await api.issues.listComments(fullMediaParams)).data,
  ]) {
    const sources = Array.from(item.body_html.matchAll(/<img src="([^"]+)"/g), (match) => match[1]);
    expect(item.body).toBe(body);
    expect(sources).toHaveLength(2);
    expect(await (await fetch(sources[0])).text()).toBe('pixels');
    expect((await fetch(sources[0].split('?')[0])).status).toBe(404);
  }
  expect((await fetch(url, { headers: { authorization: `token ${token}` } })).status).toBe(404);
});
