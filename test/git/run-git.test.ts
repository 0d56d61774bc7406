import { once } from 'node:events';
import { runGit } from '../../src/git/run-git.ts';
import { createRepository } from '../support/repository.ts';
import { startHttpServer } from '../support/workspace.ts';

test('kills git and its transport helper after timeoutMs', async () => {
  const { path: cwd } = await createRepository({});
  const disconnections: Promise<unknown>[] = [];
  const host = await startHttpServer((_request, response) => disconnections.push(once(response, 'close')));

  await expect(runGit(['ls-remote', `http://${host}/x`], { cwd, timeoutMs: 500 })).rejects.toMatchObject({
    name: 'GitError',
    exitCode: null,
    message: expect.stringMatching(/^git ls-remote .* timed out after 500 ms$/),
  });
  await Promise.all(disconnections);
});

test('returns output of up to maxBytes and rejects more', async () => {
  const { path: cwd } = await createRepository({ big: 'x'.repeat(300_000) });
  const args = ['cat-file', 'blob', 'HEAD:big'];

  expect((await runGit(args, { cwd, maxBytes: 300_000 })).length).toBe(300_000);
  await expect(runGit(args, { cwd, maxBytes: 299_999 })).rejects.toThrow('output exceeded 299999 bytes');
});
