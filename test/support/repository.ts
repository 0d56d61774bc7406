import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { runGit, runGitLine } from '../../src/git/run-git.ts';
import { removeDirectory } from '../../src/system/filesystem.ts';

/** File contents by path; null deletes the file. */
export type Files = Record<string, string | Uint8Array | null | { symlink: string } | { executable: string }>;

const GIT_IDENTITY_ENV = {
  GIT_AUTHOR_NAME: 'maintainer',
  GIT_AUTHOR_EMAIL: 'maintainer@example.com',
  GIT_COMMITTER_NAME: 'maintainer',
  GIT_COMMITTER_EMAIL: 'maintainer@example.com',
};

const temporaryDirectories: string[] = [];

afterAll(() => Promise.all(temporaryDirectories.splice(0).map(removeDirectory)));

/** Creates a directory that is removed after the last test in the file. */
export async function createTemporaryDirectory() {
  const directory = await fs.realpath(await fs.mkdtemp(path.join(os.tmpdir(), 'mulligan-test-')));
  temporaryDirectories.push(directory);
  return directory;
}

async function writeFiles(root: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    await fs.rm(file, { force: true, recursive: true });
    if (content === null) continue;
    await fs.mkdir(path.dirname(file), { recursive: true });
    if (typeof content === 'string' || ArrayBuffer.isView(content)) await fs.writeFile(file, content);
    else if ('symlink' in content) await fs.symlink(content.symlink, file);
    else await fs.writeFile(file, content.executable, { mode: 0o755 });
  }
}

/** Creates a git repository whose `main` branch has one commit, `head`, that contains `files`. */
export async function createRepository(files: Files) {
  const directory = await createTemporaryDirectory();
  const runInRepository = (...args: string[]) => runGitLine(args, { cwd: directory, env: GIT_IDENTITY_ENV });
  const commitFiles = async (changes: Files, message = 'Change files') => {
    await writeFiles(directory, changes);
    await runInRepository('add', '--all', '--force');
    await runInRepository('commit', '--quiet', '--allow-empty', '--message', message);
    return runInRepository('rev-parse', 'HEAD');
  };
  await runGit(['init', '--quiet', '--initial-branch=main'], { cwd: directory });
  return {
    path: directory,
    head: await commitFiles(files, 'Start the project'),
    git: runInRepository,
    commit: commitFiles,
  };
}
