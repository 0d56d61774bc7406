import { z } from 'zod';
import { applyProjectOverrides, Project, type ProjectOverrides } from '../domain/project.ts';
import { detectProject } from '../ecosystems/detect-project.ts';
import type { TreeReader } from '../ecosystems/ecosystem.ts';
import type { Mirror } from '../git/mirror.ts';

/** The project settings and conventions detected at a commit. */
export const RepositoryProfile = z.object({
  baseTree: z.string(),
  project: Project,
  /** The text of AGENTS.md or CLAUDE.md. */
  guide: z.string().nullable(),
  commitSubjects: z.array(z.string()),
  /** The paths of the contributing guide and the pull request template. */
  conventions: z.array(z.string()),
});
export type RepositoryProfile = z.infer<typeof RepositoryProfile>;

const GUIDE_FILES = ['agents.md', 'claude.md'];
const CONVENTION_FILE = /^(?:contributing|pull_request_template)(?:\.|$)/i;
const CONVENTION_DIRECTORIES = ['.github', 'docs'];
const RECENT_COMMIT_COUNT = 5;

export function createTreeReader(mirror: Mirror, tree: string): TreeReader {
  return { read: (path) => mirror.readFile(tree, path), list: (directory) => mirror.listDirectory(tree, directory) };
}

export async function inspectRepository(
  mirror: Mirror,
  commit: string,
  overrides: ProjectOverrides,
): Promise<RepositoryProfile> {
  const files = createTreeReader(mirror, commit);
  const [baseTree, detected, commitSubjects, documents] = await Promise.all([
    mirror.getTree(commit),
    detectProject(files),
    mirror.listCommitSubjects(commit, RECENT_COMMIT_COUNT),
    findDocuments(files),
  ]);
  return { baseTree, project: applyProjectOverrides(detected, overrides), commitSubjects, ...documents };
}

async function findDocuments(files: TreeReader): Promise<Pick<RepositoryProfile, 'guide' | 'conventions'>> {
  const root = await files.list();
  const guide = GUIDE_FILES.flatMap((guideName) => root.filter((name) => name.toLowerCase() === guideName))[0];
  const nested = await Promise.all(
    CONVENTION_DIRECTORIES.filter((directory) => root.includes(directory)).map(async (directory) =>
      (await files.list(directory)).filter((name) => CONVENTION_FILE.test(name)).map((name) => `${directory}/${name}`),
    ),
  );
  return {
    guide: guide ? await files.read(guide) : null,
    conventions: [...root.filter((name) => CONVENTION_FILE.test(name)), ...nested.flat()],
  };
}
