import fs from 'node:fs/promises';
import path from 'node:path';
import fc from 'fast-check';
import { Mirror } from '../../src/git/mirror.ts';
import { PatchRejectedError } from '../../src/git/trees.ts';
import { createRepository, createTemporaryDirectory, type Files } from '../support/repository.ts';
import { startHttpServer } from '../support/workspace.ts';

const author = { name: 'Mulligan', email: 'mulligan@example.com' };

async function createMirrorFixture(files: Files = { 'a.txt': 'a\n' }) {
  const repository = await createRepository(files);
  const directory = path.join(await createTemporaryDirectory(), 'mirror');
  const mirror = await Mirror.open(directory);
  const remote = { url: repository.path };
  await mirror.fetch(remote, 'HEAD');
  const commitAndFetch = async (changes: Files) => {
    const commit = await repository.commit(changes);
    await mirror.fetch(remote, 'HEAD');
    return commit;
  };
  const createChildCommit = async (text: string, parent = repository.head) => {
    const tree = await mirror.editTree(parent, [{ path: 'a.txt', text }]);
    return mirror.createCommit({ tree, parent, message: 'Change a', author, timestamp: 0 });
  };
  return { repository, mirror, remote, head: repository.head, commitAndFetch, createChildCommit };
}

describe('fetch', () => {
  test('returns the commit, or null for a missing ref, and throws for a missing repository', async () => {
    const { mirror, remote, head } = await createMirrorFixture();
    expect(await mirror.fetch(remote, 'refs/heads/main')).toBe(head);
    expect(await mirror.hasCommit(head)).toBe(true);
    expect(await mirror.hasCommit('1'.repeat(40))).toBe(false);
    for (const ref of ['refs/heads/none', 'refs/heads/a..b', 'refs/heads/*', '--all']) {
      expect(await mirror.fetch(remote, ref)).toBeNull();
    }
    await expect(mirror.fetch({ url: `${remote.url}/none` }, 'HEAD')).rejects.toThrow(/not appear to be/);
  });

  test('supports concurrent fetches into a new mirror', async () => {
    const { remote, head } = await createMirrorFixture();
    const directory = path.join(await createTemporaryDirectory(), 'mirror');
    const fetches = Array.from({ length: 6 }, async () => (await Mirror.open(directory)).fetch(remote, 'HEAD'));
    expect(new Set(await Promise.all(fetches))).toEqual(new Set([head]));
  });

  test('fetches from and pushes to a linked worktree of a shallow clone, despite a stale lock', async () => {
    const { repository } = await createMirrorFixture();
    const head = await repository.commit({ 'b.txt': 'b' });
    const root = await createTemporaryDirectory();
    await repository.git('clone', '--depth=1', `file://${repository.path}`, `${root}/clone`);
    await repository.git('-C', `${root}/clone`, 'worktree', 'add', `${root}/linked`);
    const mirror = await Mirror.open(`${root}/mirror`);
    await fs.writeFile(`${root}/mirror/shallow.lock`, '');
    await fs.utimes(`${root}/mirror/shallow.lock`, 0, 0);
    const remote = { url: `${root}/linked` };
    expect(await mirror.fetch(remote, 'HEAD')).toBe(head);
    const commit = await mirror.createCommit({ tree: head, parent: head, message: 'More', author, timestamp: 0 });
    expect(await mirror.push(remote, { branch: 'x', commit, lease: null })).toEqual({ kind: 'done' });
  });

  test('sends the token in a header and keeps it out of errors', async () => {
    const { mirror, head } = await createMirrorFixture();
    const authorizationHeaders = new Set();
    const host = await startHttpServer((request, response) => {
      authorizationHeaders.add(request.headers.authorization);
      response.writeHead(request.url?.startsWith('/locked') ? 403 : 502).end();
    });
    const remote = { url: `http://${host}/project.git`, token: 'the-token' };
    const error = await mirror.fetch(remote, 'HEAD').catch((cause) => cause);
    expect(error.message).toMatch(/502/);
    expect(error.stack).not.toMatch(/the-token/);
    expect([...authorizationHeaders]).toEqual([`Basic ${btoa('x-access-token:the-token')}`]);
    const push = { branch: 'x', commit: head, lease: null };
    await expect(mirror.push(remote, push)).rejects.toThrow(/502/);
    expect(await mirror.push({ ...remote, url: `http://${host}/locked` }, push)).toMatchObject({ kind: 'refused' });
  });

  test('rejects with the abort reason when aborted', async () => {
    const { mirror } = await createMirrorFixture();
    const controller = new AbortController();
    const host = await startHttpServer(() => controller.abort('cancelled'));
    await expect(mirror.fetch({ url: `http://${host}/x` }, 'HEAD', controller.signal)).rejects.toBe('cancelled');
  });
});

test('readFile and listDirectory accept any string as a path', async () => {
  const big = 'x'.repeat(300_000);
  const { mirror, head } = await createMirrorFixture({
    'docs/é x.md': 'text',
    'two\nlines': 'odd',
    big,
    link: { symlink: 'docs/é x.md' },
    out: { symlink: '/elsewhere' },
    loop: { symlink: 'loop' },
  });
  const existingPaths = ['link', './docs//é x.md', '/sandbox/repo/link', 'two\nlines', 'big'];
  expect(await Promise.all(existingPaths.map((file) => mirror.readFile(head, file)))).toEqual([
    'text',
    'text',
    'text',
    'odd',
    big,
  ]);
  for (const file of ['', 'docs', 'none', 'out', 'loop', '../link', 'link/x', 'a\0b', 'x\nlink', 'x blob 5']) {
    expect(await mirror.readFile(head, file)).toBeNull();
  }
  expect(await mirror.listDirectory(head)).toEqual(['big', 'docs', 'link', 'loop', 'out', 'two\nlines']);
  expect(await mirror.listDirectory(head, 'docs/')).toEqual(['é x.md']);
  expect(await mirror.listDirectory(head, 'none')).toEqual([]);
});

test('compare reports every kind of change and ignores .gitattributes', async () => {
  const longText = 'line\n'.repeat(3000);
  const { mirror, head, commitAndFetch } = await createMirrorFixture({
    '.gitattributes': '* -diff\n',
    'crlf "x".txt': 'one\r\n-- two\r\n',
    early: 'code\n',
    gone: 'gone\n',
    late: longText,
    mode: 'mode\n',
    old: 'moved\n',
    type: 'plain\n',
  });
  const nextCommit = await commitAndFetch({
    'crlf "x".txt': 'one\r\n++ three\r\ndiff --git a/x b/x',
    early: 'code\0\n',
    gone: null,
    late: `${longText}\0\n`,
    mode: { executable: 'mode\n' },
    old: null,
    'new\tname': 'moved\n',
    type: { symlink: 'mode' },
  });
  const { files, diff } = await mirror.compare(head, nextCommit);
  expect(files).toMatchObject([
    {
      path: 'crlf "x".txt',
      binary: false,
      added: [
        { line: 2, text: '++ three' },
        { line: 3, text: 'diff --git a/x b/x' },
      ],
      removed: ['-- two'],
      hunks: [{ from: 1, to: 3 }],
    },
    { path: 'early', binary: true },
    { path: 'gone', status: 'deleted', removed: ['gone'], hunks: [] },
    { path: 'late', binary: true },
    { path: 'mode', status: 'modified', added: [] },
    { path: 'new\tname', oldPath: 'old', status: 'renamed' },
    { path: 'type', kind: 'symlink', added: [{ line: 1, text: 'mode' }], removed: ['plain'] },
  ]);
  expect(diff).toMatch(/^diff --git /);
  expect(await mirror.compare(head, head)).toEqual({ files: [], diff: '' });
});

test('applying the patch between two trees to the first produces the second', async () => {
  const { mirror, head, commitAndFetch } = await createMirrorFixture({});
  const name = fc.constantFrom('a', 'a/b', 'a/b/c', 'x y', 'é"\\', '-n', 'c\nd');
  const content = fc.constantFrom<Files[string]>(
    '',
    'x',
    'x\r\n',
    Buffer.from([0, 255]),
    { symlink: 'z' },
    { executable: 'x' },
  );
  let fromCommit = head;
  let previousPaths: string[] = [];
  for (const entries of fc.sample(fc.array(fc.tuple(name, content), { maxLength: 5 }), { seed: 7, numRuns: 30 })) {
    const files = entries.filter(([file]) => !entries.some(([otherFile]) => otherFile.startsWith(`${file}/`)));
    await commitAndFetch(Object.fromEntries(previousPaths.map((file) => [file.split('/')[0], null])));
    const toCommit = await commitAndFetch(Object.fromEntries(files));
    expect(await mirror.applyPatch(fromCommit, await mirror.createPatch(fromCommit, toCommit))).toBe(
      await mirror.getTree(toCommit),
    );
    [fromCommit, previousPaths] = [toCommit, files.map(([file]) => file)];
  }
});

test('applyPatch rejects invalid, conflicting, unsafe and oversized patches', async () => {
  const { mirror, head } = await createMirrorFixture();
  const createAddPatch = (file: string) =>
    `diff --git a/${file} b/${file}\nnew file mode 100644\n--- /dev/null\n+++ b/${file}\n@@ -0,0 +1 @@\n+x\n`;
  for (const patch of [
    'nonsense',
    createAddPatch('a.txt'),
    createAddPatch('.git/config'),
    createAddPatch('../x'),
    'literal 999999999\n',
  ]) {
    await expect(mirror.applyPatch(head, Buffer.from(patch))).rejects.toThrow(PatchRejectedError);
  }
});

test('editTree writes, copies and removes entries', async () => {
  const { mirror, head, commitAndFetch } = await createMirrorFixture({
    run: { executable: 'one' },
    kept: 'old',
    gone: 'x',
  });
  const nextCommit = await commitAndFetch({ kept: 'new', extra: 'x' });
  const tree = await mirror.editTree(nextCommit, [
    { path: 'run', text: 'two' },
    { path: 'kept', from: head },
    { path: 'extra', from: head },
    { path: 'gone', remove: true },
    { path: 'deep/new', text: 'é' },
  ]);
  const expected = await commitAndFetch({
    run: { executable: 'two' },
    kept: 'old',
    extra: null,
    gone: null,
    'deep/new': 'é',
  });
  expect(tree).toBe(await mirror.getTree(expected));
});

test('createCommit depends only on its arguments', async () => {
  const { mirror, head, remote, repository, createChildCommit } = await createMirrorFixture();
  const commit = await createChildCommit('b');
  await mirror.push(remote, { branch: 'x', commit, lease: null });
  const author = 'Mulligan <mulligan@example.com> 0 +0000';
  expect(await repository.git('cat-file', 'commit', commit)).toBe(
    `tree ${await mirror.getTree(commit)}\nparent ${head}\nauthor ${author}\ncommitter ${author}\n\nChange a`,
  );
  expect(await mirror.listCommitSubjects(commit, 5)).toEqual(['Change a', 'Start the project']);
  expect(await mirror.findMergeBase(commit, head)).toBe(head);
});

test('findConflicts lists the conflicting files', async () => {
  const { mirror, createChildCommit, commitAndFetch } = await createMirrorFixture();
  expect(await mirror.findConflicts(await createChildCommit('b'), await createChildCommit('c'))).toEqual(['a.txt']);
  expect(await mirror.findConflicts(await createChildCommit('b'), await commitAndFetch({ other: 'x' }))).toEqual([]);
});

describe('push', () => {
  test('is idempotent, and returns moved when the lease does not match', async () => {
    const { mirror, remote, createChildCommit, repository } = await createMirrorFixture();
    const [firstCommit, secondCommit, thirdCommit] = [
      await createChildCommit('1'),
      await createChildCommit('2'),
      await createChildCommit('3'),
    ];
    const pushCommit = async (commit: string | null, lease: string | null) =>
      (await mirror.push(remote, { branch: 'mulligan/1', commit, lease })).kind;
    expect([await pushCommit(firstCommit, null), await pushCommit(firstCommit, null)]).toEqual(['done', 'done']);
    expect([await pushCommit(secondCommit, firstCommit), await pushCommit(secondCommit, firstCommit)]).toEqual([
      'done',
      'done',
    ]);
    await pushCommit(thirdCommit, secondCommit);
    expect([
      await pushCommit(firstCommit, secondCommit),
      await pushCommit(null, secondCommit),
      await pushCommit(firstCommit, null),
    ]).toEqual(Array(3).fill('moved'));
    expect(await repository.git('rev-parse', 'mulligan/1')).toBe(thirdCommit);
    expect([await pushCommit(null, thirdCommit), await pushCommit(null, thirdCommit)]).toEqual(['done', 'done']);
    expect(await pushCommit(firstCommit, thirdCommit)).toBe('moved');
  });

  test('skips the hooks of a local repository and refuses to update its checked-out branch', async () => {
    const { mirror, remote, createChildCommit, repository, head } = await createMirrorFixture();
    for (const hook of ['pre-receive', 'update', 'reference-transaction']) {
      await fs.writeFile(`${repository.path}/.git/hooks/${hook}`, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    }
    await repository.git('config', 'receive.denyCurrentBranch', 'updateInstead');
    const commit = await createChildCommit('b');
    expect(await mirror.push(remote, { branch: 'x', commit, lease: null })).toEqual({ kind: 'done' });
    expect(await mirror.push(remote, { branch: 'main', commit, lease: head })).toEqual({
      kind: 'refused',
      reason: expect.stringMatching(/checked out/),
    });
  });
});
