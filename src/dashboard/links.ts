import type { Repository } from '../domain/subject.ts';

type QueryParameters = Record<string, string | number | undefined>;

function buildPath(segments: Array<string | number>, query: QueryParameters = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) parameters.set(name, String(value));
  const path = `/${segments.map(encodeURIComponent).join('/')}`;
  return parameters.size > 0 ? `${path}?${parameters.toString()}` : path;
}

/** The dashboard's URL paths. `ordinal` is the 1-based position of an attempt in its run. */
export const links = {
  runs: (query?: QueryParameters) => buildPath([], query),
  run: (runId: string) => buildPath(['runs', runId]),
  attempt: (runId: string, ordinal: number) => buildPath(['runs', runId, 'attempts', ordinal]),
  diff: (runId: string, ordinal: number, page?: number) =>
    buildPath(['runs', runId, 'attempts', ordinal, 'diff'], { page }),
  patch: (runId: string, ordinal: number) => buildPath(['runs', runId, 'attempts', ordinal, 'patch']),
  artifact: (runId: string, name: string) => buildPath(['runs', runId, 'artifacts', name]),
  thread: (runId: string, threadId: string, page?: number) => buildPath(['runs', runId, 'threads', threadId], { page }),
  repositories: () => buildPath(['repositories']),
  scorecard: (repositoryId: string, period?: string) => buildPath(['repositories', repositoryId], { period }),
};

/** Returns the URL of issue or pull request `number` (GitHub redirects), or null if `cloneUrl` is not HTTP(S). */
export function getForgeUrl({ cloneUrl }: Repository, number: number): string | null {
  if (!/^https?:\/\//.test(cloneUrl) || !URL.canParse(cloneUrl)) return null;
  const { origin, pathname } = new URL(cloneUrl);
  return `${origin}${pathname.replace(/\.git$/, '')}/issues/${number}`;
}
