import { quoteIfNeeded } from '../text/shell.ts';
import {
  createInstallPlan,
  createRefusal,
  type InstallPlan,
  type PackageInstaller,
  type TreeReader,
} from './ecosystem.ts';
import { detectEcosystems, ECOSYSTEMS, openRoot } from './registry.ts';

const MAX_PACKAGE_LENGTH = 300;

/**
 * Plans the command for the builder's `install` tool, which adds `options.packages` to the manifest and the
 * lockfile. If `packages` is empty, the command installs what the edited manifests declare.
 */
export async function planInstall(
  reader: TreeReader,
  options: { packages: string[]; dev: boolean },
): Promise<InstallPlan> {
  const projects = await detectEcosystems(await openRoot(reader));
  const installers = projects.flatMap(({ installer }) => installer ?? []);
  if (installers.length === 0) {
    const names = ECOSYSTEMS.filter(({ isFallback }) => !isFallback).map(({ displayName }) => displayName);
    const alternatives = `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
    return createRefusal(`There is no ${alternatives} manifest at the root of this repository.`);
  }
  const packages = options.packages.map((name) => name.trim());
  if (packages.length === 0) return planSync(installers);

  const invalidPackage = packages.find((name) => !installers.some((installer) => acceptsPackage(installer, name)));
  if (invalidPackage !== undefined) {
    const quotedName = JSON.stringify(invalidPackage.slice(0, 80));
    return createRefusal(
      `${quotedName} is not a package name with an optional version. Options, URLs and paths are not accepted.`,
    );
  }
  // With several matches, a guess could install an unrelated package of the same name from another registry.
  const [match, ...otherMatches] = installers.filter((installer) =>
    packages.every((name) => acceptsPackage(installer, name)),
  );
  if (match === undefined || otherMatches.length > 0) {
    return createRefusal(
      'This repository has several package managers. Add the packages to the right manifest, then install with no packages.',
    );
  }
  return match.planInstall(packages.map(quoteIfNeeded), options.dev);
}

function acceptsPackage(installer: PackageInstaller, name: string): boolean {
  return name.length <= MAX_PACKAGE_LENGTH && installer.packagePattern.test(name);
}

function planSync(installers: PackageInstaller[]): InstallPlan {
  const commands: string[] = [];
  for (const installer of installers) {
    const plan = installer.planInstall([], false);
    if (plan.kind === 'refused') return plan;
    commands.push(plan.command);
  }
  return createInstallPlan(...commands);
}
