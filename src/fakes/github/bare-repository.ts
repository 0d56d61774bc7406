import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError, runGit } from '../../git/run-git.ts';

/** Maps paths to contents. A string that starts with `#!` makes the file executable; null deletes the file. */
export type FileContents = Record<string, string | Uint8Array | null>;

const GIT_CONFIG_ARGS = [
  'core.quotePath=false',
  'receive.autogc=false',
  'receive.hideRefs=refs/pull',
  'transfer.hideRefs=refs/forks',
  'uploadpack.allowAnySHA1InWant=true',
  'uploadpack.allowFilter=true',
].flatMap((setting) => ['-c', setting]);

/** A fork's branch (`login:branch`) is stored in the same repository, under the hidden `refs/forks`. */
export function toRef(branch: string): string {
  return branch.includes(':') ? `refs/forks/${branch.replace(':', '/')}` : `refs/heads/${branch}`;
}

export class BareRepository {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  async init(defaultBranch: string): Promise<void> {
    await mkdir(this.path, { recursive: true });
    await this.runGit(['init', '--bare', '--template=', `--initial-branch=${defaultBranch}`]);
  }

  runGit(args: string[], input: Buffer | string = '', env: Record<string, string> = {}): Promise<Buffer> {
    return runGit([...GIT_CONFIG_ARGS, ...args], { cwd: this.path, input, env });
  }

  async readOutput(...args: string[]): Promise<string> {
    return (await this.runGit(args)).toString().trimEnd();
  }

  /** Returns null if git exits with an error, for example on a missing object or unrelated commits. */
  async tryReadOutput(...args: string[]): Promise<string | null> {
    return this.readOutput(...args).catch((error: unknown) => {
      if (error instanceof GitError) return null;
      throw error;
    });
  }

  resolveRef(ref: string): Promise<string | null> {
    return this.tryReadOutput('rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`);
  }

  /** Lists the commits reachable from `head` but not from `base`, newest first. */
  async listCommitsBetween(base: string, head: string): Promise<string[]> {
    return (await this.readOutput('rev-list', `${base}..${head}`)).split('\n').filter(Boolean);
  }

  async createCommit(
    branch: string,
    parent: string | undefined,
    login: string,
    message: string,
    files: FileContents,
  ): Promise<string> {
    const encodeData = (content: string | Uint8Array): Buffer =>
      Buffer.concat([Buffer.from(`data ${Buffer.byteLength(content)}\n`), Buffer.from(content), Buffer.from('\n')]);
    const changes = Object.entries(files).flatMap(([path, content]) => {
      if (content === null) return [`D ${JSON.stringify(path)}\n`];
      const mode = typeof content === 'string' && content.startsWith('#!') ? 755 : 644;
      return [`M ${mode} inline ${JSON.stringify(path)}\n`, encodeData(content)];
    });
    const commands = [
      `commit ${toRef(branch)}\nmark :1\ncommitter ${login} <${login}@example.com> now\n`,
      encodeData(message),
      parent ? `from ${parent}\n` : '',
      ...changes,
      '\nget-mark :1\n',
    ];
    const input = Buffer.concat(commands.map((part) => Buffer.from(part)));
    return (await this.runGit(['fast-import', '--quiet', '--date-format=now'], input)).toString().trim();
  }

  /** Does not merge file contents: throws if `base` and `head` both changed the same file. */
  async mergeBranch(base: string, head: string, login: string, message: string): Promise<string> {
    const env = { GIT_INDEX_FILE: join(this.path, 'merge-index') };
    await rm(env.GIT_INDEX_FILE, { force: true });
    const mergeBase = await this.readOutput('merge-base', base, head);
    await this.runGit(['read-tree', '-m', '-i', '--aggressive', mergeBase, base, head], '', env);
    const tree = (await this.runGit(['write-tree'], '', env)).toString().trim();
    const identity = ['-c', `user.name=${login}`, '-c', `user.email=${login}@example.com`];
    return this.readOutput(...identity, 'commit-tree', tree, '-p', base, '-p', head, '-m', message);
  }
}
