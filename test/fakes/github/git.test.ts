import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { captureError, LINES, startGitHubFixture } from './fixture.ts';

let fixture;
beforeAll(async () => (fixture = await startGitHubFixture()));
afterAll(() => fixture.close());

async function createCloneFixture() {
  const context = await fixture.createRepository();
  const { runGit, cwd, repo } = context;
  await runGit('clone', repo.cloneUrl, '.');
  const commitFile = async (path, content, message = 'Change') => {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), content);
    await runGit('add', '.');
    await runGit('commit', '-m', message);
    return runGit('rev-parse', 'HEAD');
  };
  return { ...context, commitFile };
}

test('requires a valid token to fetch and contents: write to push', async () => {
  const { repo, runGitWithToken, createToken, commitFile } = await createCloneFixture();
  await expect(runGitWithToken('wrong', 'ls-remote', repo.cloneUrl)).rejects.toThrow();
  const readOnlyToken = await createToken({ permissions: { contents: 'read' } });
  expect(await runGitWithToken(readOnlyToken, 'ls-remote', repo.cloneUrl)).toContain('refs/heads/main');
  await commitFile('a', 'a');
  await expect(runGitWithToken(readOnlyToken, 'push', 'origin', 'HEAD:refs/heads/a')).rejects.toThrow(/403/);
  expect(repo.branches).toEqual(['main']);
});

test("updates a pull request's head on push, and keeps its ref after the branch is deleted", async () => {
  const { repo, api, repoParams, runGit, commitFile, listEvents } = await createCloneFixture();
  const skipCiSha = await commitFile('a.txt', 'one', 'Try [skip ci]');
  await runGit('push', 'origin', 'HEAD:refs/heads/work/1');
  await api.pulls.create({ ...repoParams, title: 'Try', head: 'work/1', base: 'main' });

  await runGit('commit', '--amend', '-m', 'Try');
  const amendedSha = await runGit('rev-parse', 'HEAD');
  await runGit('push', `--force-with-lease=work/1:${skipCiSha}`, 'origin', 'HEAD:refs/heads/work/1');
  expect(repo.pushes).toMatchObject([
    { after: skipCiSha, startedCi: false },
    { after: amendedSha, startedCi: true },
  ]);
  expect((await api.git.getRef({ ...repoParams, ref: 'heads/work/1' })).data.object.sha).toBe(amendedSha);
  await expect(runGit('push', `--force-with-lease=work/1:${skipCiSha}`, 'origin', ':work/1')).rejects.toThrow();

  await runGit('push', 'origin', ':work/1');
  expect(repo.getPullRequest(1)).toMatchObject({ state: 'closed', headSha: amendedSha });
  expect(await captureError(api.git.getRef({ ...repoParams, ref: 'heads/work/1' }))).toMatchObject({ status: 404 });
  expect(await runGit('ls-remote', 'origin', 'refs/pull/1/head')).toContain(amendedSha);
  await expect(runGit('push', 'origin', '+main~1:refs/pull/1/head')).rejects.toThrow(/hidden ref/);

  await fixture.github.webhooks.waitUntilDelivered();
  expect(listEvents().find(({ payload }) => payload.action === 'synchronize').payload).toMatchObject({
    before: skipCiSha,
    after: amendedSha,
    sender: { login: 'mulligan[bot]', type: 'Bot' },
  });
});

test('rejects a push that changes a workflow, but accepts a branch based on such a change', async () => {
  const { repo, runGit, commitFile } = await createCloneFixture();
  await repo.maintainer.pushCommit('main', { '.github/workflows/ci.yml': 'on: push\n' });
  await runGit('pull');
  await commitFile('a', 'a');
  await runGit('push', 'origin', 'HEAD:refs/heads/fine');
  await commitFile('.github/workflows/ci.yml', 'on: issues\n');
  await expect(runGit('push', 'origin', 'HEAD:refs/heads/bad')).rejects.toThrow(/without `workflows` permission/);
  expect(repo.branches).toEqual(['fine', 'main']);
});

test.each([
  ['creation', 'HEAD:refs/heads/new'],
  ['forcePush', '+HEAD:refs/heads/old'],
  ['deletion', ':old'],
])('rejects a push when the ruleset forbids %s', async (rule, refspec) => {
  const { repo, runGit, commitFile } = await createCloneFixture();
  await repo.maintainer.pushCommit('old', { b: 'b' });
  await commitFile('a', 'a');
  repo.ruleset = { [rule]: true };
  await expect(runGit('push', 'origin', refspec)).rejects.toThrow(/GH013[^]*repository rule violations/);
  repo.ruleset = {};
  await runGit('push', 'origin', refspec);
  expect(repo.pushes).toHaveLength(2);
});

test('accepts a large push and a compressed fetch request', async () => {
  const { repo, runGit, commitFile } = await createCloneFixture();
  const sha = await commitFile('large.bin', randomBytes(2_000_000));
  await runGit('push', 'origin', 'HEAD:refs/heads/large');
  expect(repo.heads.get('large')).toBe(sha);

  // Git compresses fetch requests larger than 1 KB; 25 new commits exceed that size.
  for (let index = 0; index < 25; index++) await repo.maintainer.pushCommit(`b${index}`, { a: `${index}` });
  await runGit('fetch');
  expect(await runGit('show', 'origin/b24:a')).toBe('24');
});

test("exposes a fork's commits only through the pull request ref", async () => {
  const { repo, api, repoParams, runGit } = await createCloneFixture();
  const forkOwner = repo.getUser('stranger');
  await forkOwner.openPullRequest({ title: 'Fix', branch: 'main', fork: true, files: { a: 'one' } });
  await forkOwner.pushCommit('stranger:main', { a: 'two' });
  const { head, base } = (await api.pulls.get({ ...repoParams, pull_number: 1 })).data;
  expect(head).toMatchObject({ ref: 'main', repo: { fork: true, full_name: `stranger/${repo.name}` } });
  expect(head.repo.id).not.toBe(base.repo.id);

  expect(await runGit('ls-remote', 'origin')).not.toContain('stranger');
  await runGit('fetch', 'origin', 'refs/pull/1/head');
  expect(await runGit('show', 'FETCH_HEAD:a')).toBe('two');
  await expect(runGit('fetch', 'origin', '1'.repeat(40))).rejects.toThrow(/not our ref/);
});

test('applies a push and returns 502 when a failure is injected after it', async () => {
  const { repo, runGit, commitFile } = await createCloneFixture();
  const sha = await commitFile('a', 'a');
  fixture.github.injectFailure({ when: ({ operation }) => operation === 'git/push', fail: 'after' });
  await expect(runGit('push', 'origin', 'HEAD:refs/heads/a')).rejects.toThrow(/502/);
  expect(repo.heads.get('a')).toBe(sha);
});

test('creates a repository from a commit of a local repository', async () => {
  const { cwd, commitFile } = await createCloneFixture();
  const sha = await commitFile('a', 'a');
  await commitFile('a', 'later');
  const copy = await fixture.github.createRepository({ name: 'copy', from: { path: cwd, ref: sha } });
  expect(copy.heads.get('main')).toBe(sha);
  expect(await copy.readFile('main', 'a')).toBe('a');
  expect(await copy.readFile('main', 'missing')).toBeNull();
});

test('serves file contents and directory listings', async () => {
  const { repo, api, repoParams } = await fixture.createRepository();
  await repo.maintainer.pushCommit('other', { 'notes.txt': null, 'a b/é.txt': 'é' });
  const getContent = async (path, overrides) =>
    (await api.repos.getContent({ ...repoParams, path, ...overrides })).data;

  expect(Buffer.from((await getContent('notes.txt')).content, 'base64').toString()).toBe(LINES);
  expect(await getContent('.github/mulligan.yml', { mediaType: { format: 'raw' } })).toBe('max_retries: 1\n');
  expect(await getContent('.github')).toMatchObject([
    { type: 'file', name: 'mulligan.yml', path: '.github/mulligan.yml' },
  ]);
  expect(await getContent('', { ref: 'other' })).toMatchObject([{ name: '.github' }, { name: 'a b', type: 'dir' }]);
  expect(await getContent('a b/é.txt', { ref: 'other' })).toMatchObject({ size: 2 });
  expect(await captureError(getContent('notes.txt', { ref: 'other' }))).toMatchObject({ status: 404 });
  expect(await captureError(getContent('NOTES.txt'))).toMatchObject({ status: 404 });
});
