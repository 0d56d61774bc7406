import { createNameMatcher } from './ecosystem.ts';
import { ECOSYSTEMS } from './registry.ts';

/** Manifests of languages that have no `Ecosystem`. A configured setup command can still install from them. */
const isOtherManifest = createNameMatcher(
  /^(?:Gemfile(?:\.lock)?|composer\.(?:json|lock)|pom\.xml|build\.gradle(?:\.kts)?)$/,
);
const INSTALL_ARTIFACT_PATTERNS = [
  /^(?:\..+|vendor|.+\.log)$/,
  ...ECOSYSTEMS.flatMap(({ installArtifactPattern }) => installArtifactPattern ?? []),
];

/** Whether the file at `path` determines what setup installs, so that setup must run again if it changes. */
export function isManifest(path: string): boolean {
  return isOtherManifest(path) || ECOSYSTEMS.some((ecosystem) => ecosystem.isManifest?.(path));
}

/** Whether `path`, which setup created in the checkout, may have been built from the repository's source. */
export function isBuildOutput(path: string): boolean {
  const isInstallArtifact = (name: string): boolean => INSTALL_ARTIFACT_PATTERNS.some((pattern) => pattern.test(name));
  return !isManifest(path) && !path.split('/').some(isInstallArtifact);
}
