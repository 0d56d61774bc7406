import { cargo } from './cargo/cargo.ts';
import type { Ecosystem, EcosystemProject, RepositoryRoot, TreeReader } from './ecosystem.ts';
import { go } from './go/go.ts';
import { make } from './make/make.ts';
import { node } from './node/node.ts';
import { python } from './python/python.ts';

/** In a repository that uses several ecosystems, their commands run in this order. */
export const ECOSYSTEMS: readonly Ecosystem[] = [node, python, go, cargo, make];

export const SANDBOX_PROFILES = ECOSYSTEMS.map(({ sandbox }) => sandbox);

/** Concatenates the lists that the sandbox profiles declare under `key`. */
export function listProfileValues(
  key:
    | 'homeBinDirectories'
    | 'homeCaches'
    | 'versionDirectories'
    | 'credentialFiles'
    | 'registryHosts'
    | 'caBundleVariables'
    | 'extraCaVariables',
): string[] {
  return SANDBOX_PROFILES.flatMap((profile) => profile[key] ?? []);
}

export async function openRoot(files: TreeReader): Promise<RepositoryRoot> {
  return { files, names: new Set(await files.list()) };
}

/** Runs `detect` for the primary ecosystems, or for the fallback ones if `isFallback` is true. */
export async function detectEcosystems(root: RepositoryRoot, isFallback = false): Promise<EcosystemProject[]> {
  const candidates = ECOSYSTEMS.filter((ecosystem) => (ecosystem.isFallback ?? false) === isFallback);
  const results = await Promise.all(candidates.map((ecosystem) => ecosystem.detect(root)));
  const projects = results.filter((project) => project !== null);
  const mainProjects = projects.filter(({ isIncidental }) => !isIncidental);
  return mainProjects.length > 0 ? mainProjects : projects;
}
