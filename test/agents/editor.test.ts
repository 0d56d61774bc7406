import { editorTool } from '../../src/agents/tools/editor.ts';
import { openWorkspace } from '../support/thread.ts';

async function openEditor(files) {
  const workspace = await openWorkspace(files);
  return {
    runEditor: (input) => editorTool.run(input, { workspace }),
    readFile: async (path) => {
      const result = await workspace.readFile(path);
      return result.kind === 'file' ? result.bytes.toString() : null;
    },
  };
}

test('views a file, a line range or a directory, and paginates a long file', async () => {
  const { runEditor } = await openEditor({
    'src/a.txt': 'one\ntwo\nthree\n',
    'long.txt': 'a fairly short line\n'.repeat(5_000),
    'a.bin': Buffer.from([0, 1]),
  });

  expect(await runEditor({ command: 'view', path: 'src/a.txt' })).toEqual({ text: '1\tone\n2\ttwo\n3\tthree\n' });
  expect(await runEditor({ command: 'view', path: 'src/a.txt', view_range: [2, -1] })).toEqual({
    text: '2\ttwo\n3\tthree\n',
  });
  expect(await runEditor({ command: 'view', path: 'src/a.txt', view_range: [9, 12] })).toEqual({
    text: 'The file has lines 1 to 3.',
    isError: true,
  });
  expect((await runEditor({ command: 'view', path: 'src' })).text).toContain('a.txt');
  expect((await runEditor({ command: 'view', path: 'long.txt' })).text).toMatch(
    /^1\t[^]{1,41000}\[5000 lines in all; go on with view_range from \d+\]$/,
  );
  expect(await runEditor({ command: 'view', path: 'a.bin' })).toMatchObject({ isError: true });
  expect(await runEditor({ command: 'view', path: 'missing.txt' })).toMatchObject({ isError: true });
});

test('replaces old_str only when it occurs exactly once, and inserts new_str literally', async () => {
  const { runEditor, readFile } = await openEditor({ 'a.txt': 'cost: x\nagain\nagain\n' });

  expect(await runEditor({ command: 'str_replace', path: 'a.txt', old_str: 'again', new_str: '' })).toMatchObject({
    isError: true,
  });
  expect(await runEditor({ command: 'str_replace', path: 'a.txt', old_str: 'absent', new_str: '' })).toMatchObject({
    isError: true,
  });
  await runEditor({ command: 'str_replace', path: 'a.txt', old_str: 'x', new_str: "$& $(id) '" });

  expect(await readFile('a.txt')).toBe("cost: $& $(id) '\nagain\nagain\n");
});

test('preserves a BOM and CRLF line endings, and rejects an edit to a file that is not UTF-8', async () => {
  const { runEditor, readFile } = await openEditor({
    'windows.txt': '\uFEFFone\r\ntwo\r\nthree',
    'latin.txt': Buffer.from('caf\xe9', 'latin1'),
  });

  await runEditor({ command: 'str_replace', path: 'windows.txt', old_str: 'one\ntwo', new_str: '1\n2' });
  await runEditor({ command: 'insert', path: 'windows.txt', insert_line: 3, insert_text: 'four\n' });

  expect(await readFile('windows.txt')).toBe('\uFEFF1\r\n2\r\nthree\r\nfour\r\n');
  expect(await runEditor({ command: 'str_replace', path: 'latin.txt', old_str: 'caf', new_str: 'th' })).toMatchObject({
    isError: true,
  });
});

test('creates a file in a new directory, and rejects a path outside the sandbox', async () => {
  const { runEditor, readFile } = await openEditor({});

  await runEditor({ command: 'create', path: 'new/it is.txt', file_text: 'b\n' });
  await runEditor({ command: 'insert', path: 'new/it is.txt', insert_line: 0, insert_text: 'a' });

  expect(await readFile('new/it is.txt')).toBe('a\nb\n');
  expect(await runEditor({ command: 'view', path: new URL(import.meta.url).pathname })).toMatchObject({
    isError: true,
  });
});
