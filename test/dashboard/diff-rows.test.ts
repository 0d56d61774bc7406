import { parseDiffRows } from '../../src/dashboard/diff-rows.ts';
import { createRepository } from '../support/repository.ts';

test('parses paths, change types and header-like lines in a real git patch', async () => {
  const repository = await createRepository({
    'a b/c b/d.txt': 'one\n-- two\nthree\n',
    'gone.txt': 'gone\r\n',
    'old.txt': 'moved as it is\n',
    'run.sh': 'true\n',
  });
  const head = await repository.commit({
    'a b/c b/d.txt': 'one\n++ two\ndiff --git a/x b/x\nthree',
    'gone.txt': null,
    'old.txt': null,
    'név.txt': 'moved as it is\n',
    'run.sh': { executable: 'true\n' },
    'say "hi".bin': new Uint8Array([0, 1, 2]),
    link: { symlink: 'run.sh' },
  });
  const patch = await repository.git(
    '-c',
    'core.quotePath=false',
    'diff-tree',
    '--binary',
    '-M100%',
    repository.head,
    head,
  );

  const rows = parseDiffRows(patch).map((row) =>
    row.kind === 'file'
      ? `${row.path} (${row.notes.join(', ')}) +${row.added} -${row.removed}`
      : `  ${row.line ?? ''}|${row.text}`,
  );
  expect(rows).toEqual([
    'a b/c b/d.txt () +3 -2',
    '  |@@ -1,3 +1,4 @@',
    '  1| one',
    '  2|--- two',
    '  3|-three',
    '  2|+++ two',
    '  3|+diff --git a/x b/x',
    '  4|+three',
    '  |\\ No newline at end of file',
    'gone.txt (deleted) +0 -1',
    '  |@@ -1 +0,0 @@',
    '  1|-gone',
    'link (new symlink) +1 -0',
    '  |@@ -0,0 +1 @@',
    '  1|+run.sh',
    '  |\\ No newline at end of file',
    'név.txt (renamed from old.txt) +0 -0',
    'run.sh (mode 100755) +0 -0',
    'say "hi".bin (new, binary) +0 -0',
  ]);
});
