import {
  chainCommands,
  type CheckCommands,
  type CheckName,
  createInstallPlan,
  createNameMatcher,
  createRefusal,
  type Ecosystem,
  type EcosystemProject,
  type PackageInstaller,
  readRootFile,
  type RepositoryRoot,
} from '../ecosystem.ts';
import { hasEntries, type ManifestTable, parseJson } from '../manifest-table.ts';
import { findRunnerCommand, selectScripts } from './checks.ts';
import { removeRedundantHooks } from './npm-hooks.ts';
import { type PackageManager, selectPackageManager, UNLOCKED_NPM } from './package-manager.ts';
import { NODE_SANDBOX_PROFILE } from './sandbox-profile.ts';
import { expandCheckCommands, getScripts, onlyAddsScripts, type Scripts } from './scripts.ts';
import { readWorkspaceGlobs, readWorkspaceScripts } from './workspaces.ts';

const DEPENDENCY_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
// npm treats a name with an archive extension as a file path.
const PACKAGE_PATTERN = /^(?!.*\.(?:tgz|tar|tar\.gz)$)(?:@\w[\w.-]*\/)?\w[\w.-]*(?:@[\w^~<>=*][\w.^~<>=*|+ -]*)?$/i;
// patch-package, pnpm and yarn apply these patches to dependencies during installation.
const DEPENDENCY_PATCH_PATH = /^(?:\.yarn\/)?patches\/.+\.patch$/;
const hasManifestName = createNameMatcher(
  /^(?:package|package-lock|npm-shrinkwrap)\.json$|^pnpm-(?:lock|workspace)\.yaml$/,
  /^(?:yarn\.lock|bun\.lockb?|\.npmrc|\.yarnrc(?:\.yml)?)$/,
);

export const node: Ecosystem = {
  displayName: 'npm, pnpm, yarn',
  detect: detectNode,
  isManifest: (path) => hasManifestName(path) || DEPENDENCY_PATCH_PATH.test(path),
  installArtifactPattern: /^(?:node_modules|bower_components)$/,
  testFileGlobs: [
    '**/*.{test,spec,test-d,tst}.{js,jsx,cjs,mjs,ts,tsx,cts,mts}',
    '{test,test-*,tests}.{js,cjs,mjs,ts}',
    '**/*.snap',
  ],
  isToolConfig: createNameMatcher(
    /^(?:jest|vitest|vite|ava|playwright|cypress|karma|babel|nyc|c8|eslint|xo|prettier|oxlint|stylelint|tstyche)(?:\.[\w-]+)*\.(?:config|conf|workspace|setup)(?:\.[\w-]+)*\.(?:[cm]?[jt]s|json)$/,
    /^\.(?:mocha|tap|nyc|c8|eslint|oxlint|prettier|stylelint|babel|swc|jshint|borp|npm|yarn)rc(?:\..+)?$/,
    /^\.(?:eslint|prettier|stylelint|jshint)ignore$|^\.xo-config|^(?:mocha\.opts|jasmine\.json|setupTests\.[jt]sx?)$/,
    /^(?:[jt]sconfig(?:\..+)?|biome|turbo|nx)\.jsonc?$/,
  ),
  manifestSettings: {
    fileName: 'package.json',
    keys: 'scripts config wireit jest ava tap mocha c8 nyc xo standard eslintConfig eslintIgnore prettier stylelint babel tsd tstyche'.split(
      ' ',
    ),
    parse: parseJson,
    serialize: (table, originalText) =>
      `${JSON.stringify(table, null, /^[ \t]+(?=")/m.exec(originalText)?.[0] ?? 2)}\n`,
    additiveEditRules: { scripts: onlyAddsScripts },
  },
  expandCheckCommands,
  missingProgramPatterns: [/\bspawn(?:Sync)? ([\w.+-]+) ENOENT\b/],
  sandbox: NODE_SANDBOX_PROFILE,
};

async function detectNode(root: RepositoryRoot): Promise<EcosystemProject | null> {
  const text = await readRootFile(root, 'package.json');
  if (text === null) return null;
  const manifest = parseJson(text);
  // If package.json is invalid, let `npm install` report the syntax error and its location.
  if (manifest === null)
    return { installer: createInstaller(root, UNLOCKED_NPM), setup: UNLOCKED_NPM.install, checks: {} };

  const [manager, globs] = await Promise.all([
    selectPackageManager(root, manifest),
    readWorkspaceGlobs(root, manifest),
  ]);
  const isNpm = manager.bootstrap === null;
  const { scripts, ignoreScriptsFor } = isNpm
    ? removeRedundantHooks(getScripts(manifest))
    : { scripts: getScripts(manifest), ignoreScriptsFor: new Set<string>() };
  const selected = selectScripts(scripts);
  const checks: CheckCommands = selected.has('test')
    ? {}
    : detectWorkspaceChecks(manager, await readWorkspaceScripts(root, globs));
  for (const [check, script] of selected) {
    checks[check] = manager.run(script) + (ignoreScriptsFor.has(script) ? ' --ignore-scripts' : '');
  }
  if (checks.test !== undefined) {
    delete checks.coverage;
    delete checks.build;
  }

  const testScript = selected.get('test');
  const runnerCommand = testScript === undefined ? null : findRunnerCommand(testScript, scripts);
  const needsSetup = !isNpm || globs.length > 0 || needsInstall(manifest, scripts);
  return {
    installer: createInstaller(root, manager),
    setup: needsSetup ? chainCommands(manager.bootstrap, manager.install) : null,
    checks,
    testFilesCommand: runnerCommand && !runnerCommand.startsWith('node ') ? manager.exec(runnerCommand) : runnerCommand,
  };
}

function needsInstall(manifest: ManifestTable, scripts: Scripts): boolean {
  return DEPENDENCY_KEYS.some((key) => hasEntries(manifest[key])) || INSTALL_SCRIPTS.some((name) => scripts.has(name));
}

/** Selects a script name for a check only if it is usable, or a no-op, in every workspace that defines it. */
function detectWorkspaceChecks(manager: PackageManager, workspaces: Scripts[]): CheckCommands {
  const selections = workspaces.map((scripts) => ({ scripts, selected: selectScripts(scripts) }));
  const isUsableEverywhere = (check: CheckName, script: string): boolean =>
    selections.every(
      ({ scripts, selected }) => !scripts.has(script) || selected.get(check) === script || isNoOp(script, scripts),
    );
  const checks: CheckCommands = {};
  for (const [check, script] of selections.flatMap(({ selected }) => [...selected])) {
    if (checks[check] === undefined && isUsableEverywhere(check, script))
      checks[check] = manager.runInWorkspaces(script);
  }
  return checks;
}

function isNoOp(script: string, scripts: Scripts): boolean {
  return /^(?:echo [^&;|]*|exit 0|true)$/.test(scripts.get(script) ?? '');
}

function createInstaller(root: RepositoryRoot, manager: PackageManager): PackageInstaller {
  return {
    packagePattern: PACKAGE_PATTERN,
    planInstall(packages, isDev) {
      if (root.names.has('bun.lock') || root.names.has('bun.lockb')) {
        return createRefusal("This project's lockfile is Bun's, which cannot be updated here.");
      }
      const updateCommand = packages.length > 0 ? manager.add(packages.join(' '), isDev) : manager.sync;
      return createInstallPlan(manager.bootstrap, updateCommand);
    },
  };
}
