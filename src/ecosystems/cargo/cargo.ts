import { HOME_DIRECTORY } from '../../domain/sandbox-paths.ts';
import {
  chainCommands,
  type CheckCommands,
  createInstallPlan,
  createNameMatcher,
  type Ecosystem,
  type EcosystemProject,
  readRootFile,
  type RepositoryRoot,
} from '../ecosystem.ts';
import { getTable, hasEntries, parseToml, serializeToml } from '../manifest-table.ts';
import { RUST_INLINE_TESTS } from './inline-tests.ts';

const CRATE_PATTERN = /^[a-z][\w-]*(?:@[\d^~<>=*][\w.^~<>=*+, -]*)?$/i;
const DEPENDENCY_TABLES = ['dependencies', 'dev-dependencies', 'build-dependencies', 'target', 'workspace'];

export const cargo: Ecosystem = {
  displayName: 'Cargo',
  detect: detectCargo,
  isManifest: createNameMatcher('Cargo.toml', 'Cargo.lock'),
  testFileGlobs: ['**/tests.rs'],
  isToolConfig: (path) => /(?:^|\/)(?:\.cargo\/config(?:\.toml)?|\.?(?:rustfmt|clippy|nextest)\.toml)$/.test(path),
  manifestSettings: {
    fileName: 'Cargo.toml',
    keys: 'test lints workspace.lints workspace.exclude profile.test lib.test lib.doctest lib.harness package.autotests'.split(
      ' ',
    ),
    parse: parseToml,
    serialize: serializeToml,
  },
  inlineTests: RUST_INLINE_TESTS,
  missingProgramPatterns: [
    /^error: no such (?:sub)?command: `([\w-]+)`/,
    /^error: '(cargo-[\w-]+)' is not installed for the toolchain/,
    /^error: linker `([\w.+-]+)` not found/,
    /^error: rustup could not choose a version of (\w+) to run/,
  ],
  sandbox: {
    programs: ['cargo', 'rustc'],
    versionPaths: ['settings.toml', 'toolchains', 'update-hashes'],
    env: { RUSTUP_AUTO_INSTALL: '0' },
    homeBinDirectories: ['.cargo/bin'],
    homeCaches: ['.cargo/registry/cache', '.cargo/registry/index'],
    toolchainMarkers: { RUSTUP_HOME: 'toolchains' },
    credentialFiles: ['credentials', 'credentials.toml', 'config', 'config.toml'],
    registryHosts: ['crates.io', 'index.crates.io', 'static.crates.io'],
    caBundleVariables: ['CARGO_HTTP_CAINFO'],
  },
};

async function detectCargo(root: RepositoryRoot): Promise<EcosystemProject | null> {
  const text = await readRootFile(root, 'Cargo.toml');
  if (text === null) return null;
  const manifest = parseToml(text);
  const hasConfigFile = (name: string): boolean => root.names.has(name) || root.names.has(`.${name}`);

  const checks: CheckCommands = { test: 'cargo test --workspace --offline' };
  if (hasConfigFile('rustfmt.toml')) checks.format = 'cargo fmt --all --check';
  const lints = { ...getTable(manifest, 'lints'), ...getTable(manifest, 'workspace', 'lints') };
  if (hasConfigFile('clippy.toml') || 'clippy' in lints)
    checks.lint = 'cargo clippy --workspace --all-targets --offline';

  const isLocked = root.names.has('Cargo.lock');
  const fetchCommand = chainCommands('cargo fetch', !isLocked && 'rm -f Cargo.lock');
  const needsDownloads = manifest === null || DEPENDENCY_TABLES.some((key) => hasEntries(manifest[key]));
  const setup = isLocked ? 'cargo fetch --locked' : fetchCommand;
  // Unless git ignores `target`, build outside the checkout so that the output is not part of the change.
  const ignoresOutput = (await readRootFile(root, '.gitignore'))?.includes('target');
  return {
    env: ignoresOutput ? {} : { CARGO_TARGET_DIR: `${HOME_DIRECTORY}/target` },
    setup: needsDownloads ? setup : null,
    checks,
    installer: {
      packagePattern: CRATE_PATTERN,
      planInstall(crates, isDev) {
        const addCommand = crates.length > 0 && `cargo add${isDev ? ' --dev' : ''} ${crates.join(' ')}`;
        return createInstallPlan(addCommand, fetchCommand);
      },
    },
  };
}
