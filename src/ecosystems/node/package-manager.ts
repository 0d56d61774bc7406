import { readRootFile, type RepositoryRoot } from '../ecosystem.ts';
import type { ManifestTable } from '../manifest-table.ts';
import {
  buildBerryBootstrapCommand,
  buildBootstrapCommand,
  findPinnedManager,
  type ManagerRelease,
  QUIET_FLAGS,
} from './manager-release.ts';

export interface PackageManager {
  /** Installs the package manager in the sandbox's home directory. Null for npm, which ships with Node. */
  bootstrap: string | null;
  /** Installs the locked versions without writing a lockfile. */
  install: string;
  /** Installs the manifest's dependencies and updates the lockfile, if there is one. */
  sync: string;
  add(packages: string, isDev: boolean): string;
  run(script: string): string;
  runInWorkspaces(this: void, script: string): string;
  exec(command: string): string;
}

export const UNLOCKED_NPM = createNpm(false);

export async function selectPackageManager(root: RepositoryRoot, manifest: ManifestTable): Promise<PackageManager> {
  const { name, version, digest } = findPinnedManager(manifest) ?? { name: inferManagerName(root) };
  if (name === 'pnpm') {
    const lockfile = await readRootFile(root, 'pnpm-lock.yaml');
    const release = { version: version ?? inferPnpmVersion(lockfile), digest };
    return createPnpm(release, lockfile !== null, root.names.has('pnpm-workspace.yaml'));
  }
  if (name === 'yarn') {
    const lockfile = await readRootFile(root, 'yarn.lock');
    const release = { version: version ?? inferYarnVersion(lockfile, root.names.has('.yarnrc.yml')), digest };
    return (/^[01]\b/.test(release.version) ? createYarnClassic : createYarnBerry)(release, lockfile !== null);
  }
  return createNpm(hasNpmLockfile(root));
}

function createNpm(isLocked: boolean): PackageManager {
  const sync = `npm install ${QUIET_FLAGS}${isLocked ? '' : ' --no-package-lock'}`;
  return {
    bootstrap: null,
    install: isLocked ? `npm ci ${QUIET_FLAGS}` : sync,
    sync,
    add: (packages, isDev) => `${sync}${isDev ? ' --save-dev' : ''} ${packages}`,
    run: (script) => (script === 'test' ? 'npm test' : `npm run ${script}`),
    runInWorkspaces: (script) => `npm run ${script} --workspaces --if-present`,
    exec: (command) => `npx --no-install ${command}`,
  };
}

function createPnpm(release: ManagerRelease, isLocked: boolean, isWorkspaceRoot: boolean): PackageManager {
  const lockfile = isLocked ? '' : ' --no-lockfile';
  const sync = `pnpm install --no-frozen-lockfile${lockfile}`;
  const addCommand = `pnpm add${isWorkspaceRoot ? ' --workspace-root' : ''}${lockfile}`;
  return {
    bootstrap: buildBootstrapCommand('pnpm', release),
    install: isLocked ? 'pnpm install --frozen-lockfile' : sync,
    sync,
    add: (packages, isDev) => `${addCommand}${isDev ? ' --save-dev' : ''} ${packages}`,
    run: (script) => `pnpm run ${script}`,
    runInWorkspaces: (script) => `pnpm --recursive --if-present run ${script}`,
    exec: (command) => `pnpm exec ${command}`,
  };
}

function createYarnClassic(release: ManagerRelease, isLocked: boolean): PackageManager {
  const flags = `--non-interactive${isLocked ? '' : ' --no-lockfile'}`;
  const sync = `yarn install ${flags}`;
  return {
    bootstrap: buildBootstrapCommand('yarn', release),
    install: isLocked ? `${sync} --frozen-lockfile` : sync,
    sync,
    add: (packages, isDev) => `yarn add ${flags} --ignore-workspace-root-check${isDev ? ' --dev' : ''} ${packages}`,
    run: (script) => `yarn run ${script}`,
    // `yarn workspaces run` fails on a workspace that lacks the script.
    runInWorkspaces: UNLOCKED_NPM.runInWorkspaces,
    exec: (command) => `yarn run ${command}`,
  };
}

/** Yarn Berry cannot run scripts without a lockfile, so its `install` creates one if `isLocked` is false. */
function createYarnBerry(release: ManagerRelease, isLocked: boolean): PackageManager {
  const sync = 'YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install';
  const majorVersion = Number.parseInt(release.version);
  // Before version 4, `foreach` is a plugin that the project may not have.
  const runInWorkspaces = (script: string): string =>
    majorVersion >= 4
      ? `yarn workspaces foreach --all --topological run ${script}`
      : `yarn exec ${UNLOCKED_NPM.runInWorkspaces(script)}`;
  return {
    bootstrap: buildBerryBootstrapCommand(release),
    install: isLocked ? 'yarn install --immutable' : sync,
    sync,
    add: (packages, isDev) => `yarn add${isDev ? ' --dev' : ''} ${packages}`,
    run: (script) => `yarn run ${script}`,
    runInWorkspaces,
    exec: (command) => `yarn run ${command}`,
  };
}

function inferManagerName(root: RepositoryRoot): string {
  if (root.names.has('pnpm-lock.yaml') || root.names.has('pnpm-workspace.yaml')) return 'pnpm';
  if (root.names.has('.yarnrc.yml')) return 'yarn';
  return root.names.has('yarn.lock') && !hasNpmLockfile(root) ? 'yarn' : 'npm';
}

function hasNpmLockfile(root: RepositoryRoot): boolean {
  return root.names.has('package-lock.json') || root.names.has('npm-shrinkwrap.json');
}

function inferPnpmVersion(lockfile: string | null): string {
  const lockfileVersion = Number(/^lockfileVersion: ['"]?([\d.]+)/m.exec(lockfile ?? '')?.[1] ?? Infinity);
  if (lockfileVersion < 5.4) return '6';
  if (lockfileVersion < 6) return '7';
  return lockfileVersion < 9 ? '8' : '10';
}

function inferYarnVersion(lockfile: string | null, hasBerrySettings: boolean): string {
  const lockfileVersion = /^__metadata:\s+version: (\d+)/m.exec(lockfile ?? '')?.[1];
  if (lockfileVersion === undefined) return lockfile === null && hasBerrySettings ? '4' : '1';
  if (Number(lockfileVersion) <= 4) return '2';
  return Number(lockfileVersion) <= 6 ? '3' : '4';
}
