import { assertReady, LONG_TIMEOUT, runInShell, seedFixture } from '../support/workspace.ts';

const INSTALL_OPTIONS = { ...LONG_TIMEOUT, network: true };

describe.each([true, false])('with overlay %s', (overlay) => {
  test('the patch is right whatever happened to git', async () => {
    const files = {
      'a.txt': 'a\n',
      'old/b.txt': 'b\n',
      file: 'f',
      'dir/x': 'x',
      '.gitignore': '*.log\n',
      'kept.log': '1',
    };
    const { open, exportChange } = await seedFixture(files, { overlay });
    const workspace = await open();
    expect((await exportChange(workspace)).changes).toEqual([]);
    await runInShell(
      workspace,
      `echo z >a.txt; mv old new; echo 2 >kept.log; echo x >debug.log; git switch -qc other; git commit -qam Work
       rm -r file dir; mkdir file; echo inner >file/inner; echo outer >dir
       git init -q nested; printf '\\0\\1' >nested/data; git config --global diff.noprefix true`,
    );
    const expected = [
      'modified a.txt',
      'added dir',
      'deleted dir/x',
      'deleted file',
      'added file/inner',
      'modified kept.log',
      'added nested/data',
      'renamed new/b.txt',
    ];
    expect((await exportChange(workspace)).changes.sort()).toEqual(expected.sort());
    await runInShell(workspace, 'rm -rf .git; chmod 000 a.txt');
    expect((await exportChange(workspace)).changes.sort()).toEqual(expected);
  });

  test('what set-up generated stays in the checkout and out of the patch', async () => {
    const { base, exportChange } = await seedFixture({ one: '1', two: '2', three: '3' }, { overlay });
    const setup = `mkdir -p node_modules/x gen; touch node_modules/x/i.js 'lock [1].json' gen/made ~/tool
      echo set-up | tee one >two; rm three`;
    const snapshot = assertReady(await base({ setup }));
    const workspace = await snapshot.openWorkspace('builder');
    expect(await runInShell(workspace, 'git status --short; cat one; ls ~')).toBe('set-up\ntool\n');
    expect(await workspace.listModifiedFiles()).toEqual([]);
    await runInShell(workspace, 'echo mine >two; touch gen/mine node_modules/cache');
    expect(await workspace.listModifiedFiles()).toEqual(['two']);
    const { tree, changes } = await exportChange(workspace);
    expect(changes).toEqual(['added gen/mine', 'modified two']);

    const derivedWorkspace = await assertReady(await snapshot.deriveSnapshot(tree)).openWorkspace('builder');
    expect(await runInShell(derivedWorkspace, 'git status --short; cat one two; ls gen')).toBe(
      'set-up\nmine\nmade\nmine\n',
    );
    expect((await exportChange(derivedWorkspace, tree)).changes).toEqual([]);
  });
});

test("an install's changes to tracked files count, and what it generates does not", async () => {
  const { open, exportChange } = await seedFixture({ 'package.json': '{}' });
  const workspace = await open();
  await runInShell(workspace, 'mkdir app; echo 1 >app/mine.js');
  await workspace.exec(
    'echo 2 >package.json; mkdir app/node_modules; touch app/node_modules/package.json lock go.sum',
    INSTALL_OPTIONS,
  );
  expect((await exportChange(workspace)).changes).toEqual([
    'added app/mine.js',
    'added go.sum',
    'modified package.json',
  ]);
});

test('line-ending attributes change nothing by themselves', async () => {
  const { open, exportChange, mirror } = await seedFixture({
    '.gitattributes': '*.bat eol=crlf\n',
    'a.bat': 'a\n',
    'b.txt': 'b\r\n',
  });
  const workspace = await open();
  await runInShell(workspace, `touch b.txt; printf 'c\\r\\n' >>a.bat`);
  const { tree, changes } = await exportChange(workspace);
  expect(changes).toEqual(['modified a.bat']);
  expect(await mirror.readFile(tree, 'a.bat')).toBe('a\nc\n');
});

test.each(['head -c 6000000 /dev/urandom >big', 'truncate -s 1G big'])(
  '`%s` is too large until undone',
  async (command) => {
    const { open, exportChange } = await seedFixture();
    const workspace = await open();
    await runInShell(workspace, command);
    expect(await workspace.exportPatch()).toEqual({ kind: 'too_large' });
    await runInShell(workspace, 'rm big');
    expect((await exportChange(workspace)).changes).toEqual([]);
  },
);

test('a checkout that was deleted whole still exports', async () => {
  const { open, exportChange } = await seedFixture();
  const workspace = await open();
  await runInShell(workspace, 'rm -rf "$PWD"');
  expect((await exportChange(workspace)).changes).toEqual(['deleted a.txt']);
});
