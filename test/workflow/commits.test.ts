import { ensureCommits, getMirror, storeCommit } from '../../src/workflow/commits.ts';
import { createRepository } from '../support/repository.ts';
import {
  AUTHOR,
  createForgeFactory,
  createSpec,
  createSubject,
  openServices,
  openWorkspaceManager,
} from './fixture.ts';

const DRAFT = { isDraft: true };
const RELEASED = { isDraft: false };

/** Stores a series of two commits. With `isSigned`, the forge adds a different `gpgsig` header on every call. */
async function createSeries({ isSigned = true, directive = {} } = {}) {
  const repository = await createRepository({ 'a.txt': 'base\n' });
  const { store, services } = await openServices();
  const run = { id: 'run', subject: createSubject({ cloneUrl: repository.path }), spec: createSpec(directive) };
  let signatureCount = 0;
  const signCommit = async (object: Buffer) =>
    Buffer.from(object.toString().replace('\n\n', `\ngpgsig signature-${++signatureCount}\n\n`));
  const createContext = (workspaceManager) => ({
    run,
    services: { store, workspaceManager },
    forge: createForgeFactory(workspaceManager, isSigned ? { signCommit } : {})(run, {
      signal: new AbortController().signal,
      assertWritable: async () => {},
    }),
  });
  const context = createContext(services.workspaceManager);
  const mirror = await getMirror(context);
  await context.forge.fetchRef('refs/heads/main');

  const commits = [];
  let from = repository.head;
  for (const message of ['First', 'Second']) {
    const tree = await mirror.editTree(from, [{ path: 'a.txt', text: `${message}\n` }]);
    commits.push(await storeCommit(context, { from, tree, message }));
    from = tree;
  }
  return {
    context,
    mirror,
    series: { parent: repository.head, commits },
    getSignatureCount: () => signatureCount,
    readCommit: async (commit: string) => (await mirror.readCommitObject(commit)).toString(),
    openSecondMachine: async () => createContext(await openWorkspaceManager()),
  };
}

test('signs each commit once, and returns the same id on a repeat and on an empty mirror', async () => {
  const { context, series, getSignatureCount, readCommit, openSecondMachine } = await createSeries();

  const head = await ensureCommits(context, series, DRAFT);

  const headObject = await readCommit(head);
  expect(headObject).toContain('\ngpgsig signature-2\n');
  expect(await readCommit(/^parent (\w+)$/m.exec(headObject)![1])).toContain('\ngpgsig signature-1\n');
  expect(await ensureCommits(context, series, DRAFT)).toBe(head);

  const secondContext = await openSecondMachine();
  const secondMirror = await getMirror(secondContext);
  expect(await secondMirror.hasCommit(series.parent)).toBe(false);
  expect(await ensureCommits(secondContext, series, DRAFT)).toBe(head);
  expect(await secondMirror.readFile(head, 'a.txt')).toBe('Second\n');
  expect(getSignatureCount()).toBe(2);
});

test('returns one id to concurrent callers, although each obtains a different signature', async () => {
  const { context, series } = await createSeries();

  const [first, second] = await Promise.all([1, 2].map(() => ensureCommits(context, series, DRAFT)));

  expect(first).toBe(second);
});

test('creates separate draft and released commits for the same tree', async () => {
  const { context, mirror, series, getSignatureCount, readCommit } = await createSeries();

  const draft = await ensureCommits(context, series, DRAFT);
  const released = await ensureCommits(context, series, RELEASED);

  expect(await readCommit(draft)).toMatch(/\n\nSecond\n\n\[skip ci\]\n$/);
  expect(await readCommit(released)).toMatch(/\ngpgsig signature-4\n\nSecond\n$/);
  expect(await mirror.getTree(released)).toBe(await mirror.getTree(draft));
  expect(await ensureCommits(context, series, DRAFT)).toBe(draft);
  expect(getSignatureCount()).toBe(4);
});

test('releases the signed draft commit itself when `holdCi` is false', async () => {
  const { context, series } = await createSeries({ directive: { holdCi: false } });

  expect(await ensureCommits(context, series, DRAFT)).toBe(await ensureCommits(context, series, RELEASED));
});

test('creates unsigned commits without `signCommit`, and puts the sign-off trailer last', async () => {
  const { context, series, readCommit } = await createSeries({ isSigned: false, directive: { signoff: true } });

  const object = await readCommit(await ensureCommits(context, series, DRAFT));

  expect(object).not.toContain('gpgsig');
  expect(object.endsWith(`[skip ci]\n\nSigned-off-by: ${AUTHOR.name} <${AUTHOR.email}>\n`)).toBe(true);
});

test('rejects a commit whose patch is missing or produces another tree', async () => {
  const { context, series } = await createSeries();
  const commit = { ...series.commits[0], tree: 'f'.repeat(40) };

  await expect(ensureCommits(context, { ...series, commits: [commit] }, DRAFT)).rejects.toThrow(
    `produced tree ${series.commits[0].tree}, expected ${commit.tree}`,
  );
  await expect(
    ensureCommits(context, { ...series, commits: [{ ...commit, patchId: 'missing' }] }, DRAFT),
  ).rejects.toThrow('Patch blob missing not found.');
});
