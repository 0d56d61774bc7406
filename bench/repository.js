import { execFileSync } from 'node:child_process';

/** Creates a git repository in `directory` with `files`, `extraFiles` generated files and `commits` commits. */
export function createRepository(directory, files, { extraFiles = 0, commits = 1 } = {}) {
  const encodeData = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const encodeCommit = (index, changes) =>
    `commit refs/heads/main\ncommitter Bench <bench@example.invalid> ${1_700_000_000 + index} +0000\n${encodeData(`Change ${index}`)}` +
    changes.map(([path, text]) => `M 100644 inline ${path}\n${encodeData(text)}`).join('');
  const generateFile = (index, version) => [
    `lib/${index % 200}/${index}.js`,
    `exports.value${index} = ${version};\n`.repeat(20),
  ];
  const initialFiles = [
    ...Object.entries(files),
    ...Array.from({ length: extraFiles }, (_, index) => generateFile(index, 0)),
  ];
  const laterCommits = Array.from({ length: commits - 1 }, (_, index) =>
    encodeCommit(index + 1, [generateFile(index % (extraFiles || 1), index + 1)]),
  );

  execFileSync('git', ['init', '--quiet', '--initial-branch=main', directory]);
  execFileSync('git', ['fast-import', '--quiet'], {
    cwd: directory,
    input: encodeCommit(0, initialFiles) + laterCommits.join(''),
  });
  execFileSync('git', ['reset', '--quiet', '--hard'], { cwd: directory });
  return directory;
}
