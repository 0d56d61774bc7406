import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Author, Change } from '../domain/change.ts';
import { REPO_ROOT } from '../domain/sandbox-paths.ts';
import { ignoreEnoent, pathExists, touchPath } from '../system/filesystem.ts';
import { createObjectReader, type GitObject, type ReadObject } from './object-reader.ts';
import { parseChange } from './parse-change.ts';
import { fetchRef, pushBranch, type PushRequest, type PushResult, type Remote } from './remote.ts';
import { GitError, type GitOptions, runGit, runGitLine, TRANSFER_TIMEOUT_MS } from './run-git.ts';
import { applyPatch, editTree, type TreeEdit } from './trees.ts';

// gc is off because attempts' trees have no refs. `unpackLimit = 1` stores each fetch atomically, as one pack.
const MIRROR_CONFIG = `[core]
  repositoryformatversion = 0
  bare = true
  quotePath = false
  fsync = committed,loose-object
[gc]
  auto = 0
[maintenance]
  auto = false
[fetch]
  unpackLimit = 1
[http]
  lowSpeedLimit = 1
  lowSpeedTime = 120
`;

const HISTORY_DEPTH = 50;

/** The host's bare clone of one repository. Every `tree` parameter also accepts a commit id. */
export class Mirror {
  readonly #directory: string;
  readonly #options: GitOptions;
  readonly #readObject: ReadObject;

  private constructor(directory: string) {
    this.#directory = directory;
    this.#options = { cwd: directory, env: { GIT_DIR: '.' } };
    this.#readObject = createObjectReader(directory);
  }

  static async open(directory: string): Promise<Mirror> {
    if (await pathExists(directory)) await touchPath(directory);
    else await createMirror(directory);
    return new Mirror(directory);
  }

  async hasCommit(commit: string): Promise<boolean> {
    return (await this.#readObject(`${validateObjectId(commit)}^{commit}`)) !== null;
  }

  async hasTree(tree: string): Promise<boolean> {
    return (await this.#readObject(`${validateObjectId(tree)}^{tree}`)) !== null;
  }

  /** Fetches `ref` (a ref name or commit id) and returns its commit, or null if the remote has no such ref. */
  fetch(remote: Remote, ref: string, signal?: AbortSignal): Promise<string | null> {
    return fetchRef(this.#directory, remote, ref, signal);
  }

  /** Idempotent: returns `done` if the branch is already at `push.commit`. */
  push(remote: Remote, push: PushRequest): Promise<PushResult> {
    return pushBranch(this.#directory, remote, push);
  }

  async getTree(commit: string): Promise<string> {
    const tree = await this.#readObject(`${validateObjectId(commit)}^{tree}`);
    if (tree === null) throw new Error(`Commit ${commit} not found in the mirror.`);
    return tree.id;
  }

  async findMergeBase(a: string, b: string): Promise<string | null> {
    try {
      return await runGitLine(['merge-base', validateObjectId(a), validateObjectId(b)], this.#options);
    } catch (error) {
      if (error instanceof GitError && error.exitCode === 1) return null;
      throw error;
    }
  }

  /** Returns null unless `file` is a blob. Follows symlinks within `tree`. `file` may be untrusted input. */
  async readFile(tree: string, file: string): Promise<string | null> {
    const object = await this.#findObject(tree, file);
    return object?.type === 'blob' ? object.content.toString() : null;
  }

  async listDirectory(tree: string, directory = ''): Promise<string[]> {
    const object = await this.#findObject(tree, directory);
    if (object?.type !== 'tree') return [];
    const entries = object.content.toString('latin1').matchAll(/\d+ ([^\0]+)\0.{20}/gs);
    return Array.from(entries, ([, name = '']) => Buffer.from(name, 'latin1').toString());
  }

  async listCommitSubjects(commit: string, maxCount: number): Promise<string[]> {
    const log = await runGitLine(
      ['log', `--max-count=${maxCount}`, '--format=%s', validateObjectId(commit)],
      this.#options,
    );
    return log.split('\n').filter(Boolean);
  }

  /** Returns the id of the patched tree. Throws `PatchRejectedError` if `patch` does not apply. */
  async applyPatch(tree: string, patch: Buffer): Promise<string> {
    return patch.length === 0 ? this.getTree(tree) : applyPatch(this.#directory, validateObjectId(tree), patch);
  }

  async createPatch(from: string, to: string): Promise<Buffer> {
    return runGit(['diff-tree', '--binary', '-M100%', validateObjectId(from), validateObjectId(to)], this.#options);
  }

  /** A bare repository ignores `.gitattributes`, so a `-diff` attribute cannot hide a change. */
  async compare(from: string, to: string): Promise<Change> {
    const trees = [from, to].map(validateObjectId);
    const args = ['diff-tree', '-r', '-z', '--raw', '--patch', '-M', ...trees];
    return parseChange((await runGit(args, this.#options)).toString());
  }

  async editTree(tree: string, edits: TreeEdit[]): Promise<string> {
    return edits.length === 0 ? this.getTree(tree) : editTree(this.#directory, validateObjectId(tree), edits);
  }

  /** Deterministic: equal `fields` give the same commit id on any host. `timestamp` is in epoch milliseconds. */
  async createCommit(fields: {
    tree: string;
    parent: string;
    message: string;
    author: Author;
    timestamp: number;
  }): Promise<string> {
    const env = { ...this.#options.env };
    for (const role of ['AUTHOR', 'COMMITTER']) {
      env[`GIT_${role}_NAME`] = fields.author.name;
      env[`GIT_${role}_EMAIL`] = fields.author.email;
      env[`GIT_${role}_DATE`] = `@${Math.floor(fields.timestamp / 1000)} +0000`;
    }
    const input = `${fields.message.replaceAll('\0', '').trimEnd()}\n`;
    const tree = `${validateObjectId(fields.tree)}^{tree}`;
    const args = ['commit-tree', tree, '-p', validateObjectId(fields.parent)];
    return runGitLine(args, { cwd: this.#directory, env, input });
  }

  /** The raw commit object, as `git cat-file commit` prints it. */
  async readCommitObject(commit: string): Promise<Buffer> {
    const object = await this.#readObject(validateObjectId(commit));
    if (object?.type !== 'commit') throw new Error(`Commit ${commit} not found in the mirror.`);
    return object.content;
  }

  /** Stores a raw commit object and returns its id. */
  writeCommitObject(object: Buffer): Promise<string> {
    return runGitLine(['hash-object', '-t', 'commit', '-w', '--stdin'], { ...this.#options, input: object });
  }

  async findConflicts(a: string, b: string): Promise<string[]> {
    const flags = ['--write-tree', '--name-only', '--no-messages', '--allow-unrelated-histories', '-z'];
    try {
      await runGit(['merge-tree', ...flags, validateObjectId(a), validateObjectId(b)], this.#options);
      return [];
    } catch (error) {
      if (!(error instanceof GitError) || error.exitCode !== 1 || error.stdout === '') throw error;
      return error.stdout.split('\0').slice(1, -1);
    }
  }

  /**
   * Writes an object directory for `commit` that contains no objects of other attempts. If `parent` is null it has the
   * last `HISTORY_DEPTH` commits and a `shallow` file; otherwise only the objects that `parent` lacks.
   */
  async exportObjects(directory: string, commit: string, parent: string | null, signal: AbortSignal): Promise<void> {
    const options = { ...this.#options, signal, timeoutMs: TRANSFER_TIMEOUT_MS };
    const boundary = parent === null ? await this.#findShallowBoundary(commit, options) : [];
    const revisions = [...boundary.map((id) => `--shallow ${id}`), commit];
    if (parent !== null) revisions.push(`^${parent}`);
    await fs.mkdir(path.join(directory, 'pack'), { recursive: true });
    await fs.writeFile(path.join(directory, 'shallow'), boundary.map((id) => `${id}\n`).join(''));
    await runGit(['pack-objects', '--quiet', '--revs', '--window=0', path.join(directory, 'pack/pack')], {
      ...options,
      input: `${revisions.join('\n')}\n`,
    });
  }

  async #findShallowBoundary(commit: string, options: GitOptions): Promise<string[]> {
    const output = await runGitLine(['rev-list', '--boundary', `-${HISTORY_DEPTH}`, validateObjectId(commit)], options);
    const shallow = (await fs.readFile(path.join(this.#directory, 'shallow'), 'utf8').catch(ignoreEnoent)) ?? '';
    const boundary = output.split('\n').filter((line) => line.startsWith('-') || shallow.includes(line));
    return boundary.map((line) => line.replace('-', ''));
  }

  async #findObject(tree: string, file: string): Promise<Omit<GitObject, 'id'> | null> {
    const relativePath = file.startsWith(`${REPO_ROOT}/`) ? file.slice(REPO_ROOT.length + 1) : file;
    const segments = path.posix
      .normalize(relativePath)
      .split('/')
      .filter((segment) => segment !== '' && segment !== '.');
    if (segments.includes('..') || file.includes('\0')) return null;
    const name = `${validateObjectId(tree)}:${segments.join('/')}`;
    if (!/[\r\n]/.test(name)) return this.#readObject(name);
    const content = await runGit(['cat-file', 'blob', name], this.#options).catch(() => null);
    return content === null ? null : { type: 'blob', content };
  }
}

function validateObjectId(text: string): string {
  if (!/^[0-9a-f]{4,40}$/.test(text))
    throw new Error(`Invalid git object id ${JSON.stringify(text)}: expected 4 to 40 hex digits.`);
  return text;
}

/** Creates the mirror atomically. Avoids `git init`, whose default ref format may not be the loose refs we need. */
async function createMirror(directory: string): Promise<void> {
  const temporaryPath = `${directory}.${randomUUID()}`;
  for (const subdirectory of ['objects/pack', 'refs/fetched', 'refs/incoming', 'tmp']) {
    await fs.mkdir(path.join(temporaryPath, subdirectory), { recursive: true });
  }
  await fs.writeFile(path.join(temporaryPath, 'HEAD'), 'ref: refs/heads/unborn\n');
  await fs.writeFile(path.join(temporaryPath, 'config'), MIRROR_CONFIG);
  try {
    await fs.rename(temporaryPath, directory);
  } catch (error) {
    await fs.rm(temporaryPath, { recursive: true });
    if (!(await pathExists(directory))) throw error;
  }
}
