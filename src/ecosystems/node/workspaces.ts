import { posix } from 'node:path';
import { readRootFile, type RepositoryRoot } from '../ecosystem.ts';
import { getStrings, getTable, type ManifestTable, parseJson, parseYaml } from '../manifest-table.ts';
import { getScripts, type Scripts } from './scripts.ts';

/** Each workspace costs one read, and the packages of a monorepo usually share their script names. */
const MAX_WORKSPACES_READ = 40;

export async function readWorkspaceGlobs(root: RepositoryRoot, manifest: ManifestTable): Promise<string[]> {
  const pnpmSettings = await readRootFile(root, 'pnpm-workspace.yaml');
  const patterns = pnpmSettings
    ? parseYaml(pnpmSettings)?.packages
    : (getTable(manifest, 'workspaces').packages ?? manifest.workspaces);
  return getStrings(patterns).filter((glob) => !glob.startsWith('!'));
}

export async function readWorkspaceScripts(root: RepositoryRoot, globs: string[]): Promise<Scripts[]> {
  const directories = await Promise.all(globs.map((glob) => listMatchingDirectories(root, posix.normalize(glob))));
  const paths = directories.flat().map((directory) => posix.join(directory, 'package.json'));
  const texts = await Promise.all(paths.slice(0, MAX_WORKSPACES_READ).map((path) => root.files.read(path)));
  return texts.map((text) => getScripts(parseJson(text)));
}

async function listMatchingDirectories(root: RepositoryRoot, glob: string): Promise<string[]> {
  if (glob.startsWith('..') || posix.isAbsolute(glob)) return [];
  if (!glob.includes('*')) return [glob];
  const parent = posix.dirname(glob.slice(0, glob.indexOf('*') + 1));
  const entries = parent === '.' ? [...root.names] : await root.files.list(parent);
  return entries.map((entry) => posix.join(parent, entry));
}
