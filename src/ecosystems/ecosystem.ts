import { posix } from 'node:path';
import type { ManifestTable } from './manifest-table.ts';

/**
 * Everything that is specific to one language or build tool. To add one, create a directory that exports an
 * `Ecosystem` and add it to `ECOSYSTEMS` in registry.ts. Apart from `detect`, every member applies to every
 * repository, because a subdirectory can use a language that has no manifest at the root.
 */
export interface Ecosystem {
  /** The name that the install tool uses in its message "There is no ... manifest". */
  displayName: string;
  /** Returns null if the repository does not use the ecosystem. */
  detect(root: RepositoryRoot): Promise<EcosystemProject | null>;
  /** If true, only the checks are used, and only when no other ecosystem has a test or coverage check. */
  isFallback?: boolean;
  /** Removes the dependencies that setup installed outside the checkout. */
  uninstallCommand?: string;
  /** Matches files that determine what setup installs. */
  isManifest?: PathMatcher;
  /** Matches the name of a file or directory that holds installed dependencies rather than build output. */
  installArtifactPattern?: RegExp;
  testFileGlobs?: string[];
  /** Matches configuration files of test runners, linters, type checkers and coverage tools. */
  isToolConfig?: PathMatcher;
  /** Matches executable files that control how checks run, such as a Makefile. */
  isCheckScript?: PathMatcher;
  manifestSettings?: ManifestSettings;
  /** Replaces calls of the manifest's named scripts in `commands` with the commands of those scripts. */
  expandCheckCommands?(commands: string[], readFile: TreeReader['read']): Promise<ExpandedCommands>;
  inlineTests?: InlineTests;
  /** Each matches an output line that reports a missing program, and captures the program's name. */
  missingProgramPatterns?: RegExp[];
  /** Maps error text that does not name the missing program to the package that provides it. */
  missingProgramMessages?: Record<string, string>;
  sandbox: SandboxProfile;
}

/** The setup and checks that one ecosystem detected in a repository. */
export interface EcosystemProject {
  setup: string | null;
  env?: Record<string, string>;
  checks: CheckCommands;
  /** Command that runs the test files substituted for `{files}`. */
  testFilesCommand?: string | null;
  /** If true, the project is ignored when another ecosystem is detected. */
  isIncidental?: boolean;
  installer?: PackageInstaller;
}

export interface PackageInstaller {
  /** Matches one registry package name with an optional version, and never an option, a URL or a path. */
  packagePattern: RegExp;
  /** Adds `quotedPackages` to the manifest. If there are none, installs what the manifest declares. */
  planInstall(this: void, quotedPackages: string[], isDev: boolean): InstallPlan;
}

/** Describes a manifest that holds check settings as well as dependencies. */
export interface ManifestSettings {
  fileName: string;
  /** Dotted keys whose values define checks. */
  keys: string[];
  parse(text: string | null): ManifestTable | null;
  serialize(table: ManifestTable, originalText: string): string;
  /** By key, overrides the default test of whether an edit only adds to a table without weakening it. */
  additiveEditRules?: Record<string, (base: ManifestTable, head: ManifestTable) => boolean>;
}

export interface ExpandedCommands {
  commands: string[];
  /** The product's entry points, which are source code even when a check runs them. */
  entryPoints: string[];
}

/** Support for tests that are written inside source files. */
export interface InlineTests {
  extension: string;
  containsTests(source: string): boolean;
  /** Returns `head` with the `base` version of each test for which `isChanged` is true, or null if there is none. */
  restoreTests(
    base: string,
    head: string,
    isChanged: (baseTest: string, headTest: string) => boolean,
  ): Promise<string | null>;
}

/** What an ecosystem's tools need from the sandbox. A toolchain directory is an entry of SANDBOX_PATHS. */
export interface SandboxProfile {
  /** Programs on PATH whose files identify the toolchain version in the base snapshot key. */
  programs: string[];
  /** Paths in a toolchain directory that change when a version manager installs or selects a version. */
  versionPaths?: string[];
  /** Variables for every command, such as cache locations. */
  env?: Record<string, string>;
  /** Directories under HOME that are prepended to PATH. */
  homeBinDirectories?: string[];
  /** Download caches under HOME. Tools read them at run time, so the package cache only stores a copy. */
  homeCaches?: string[];
  /** Maps a variable to a marker path. The variable is set to the toolchain directory that contains the marker. */
  toolchainMarkers?: Record<string, string>;
  /** Subdirectories of a toolchain directory that contain one installation prefix per version. */
  versionDirectories?: string[];
  /** Files that can contain tokens, relative to an installation prefix. The sandbox sees them as empty. */
  credentialFiles?: string[];
  /** Matches the names of entries in /etc to mount. */
  etcEntryPattern?: RegExp;
  /** Lists host paths to mount even if they are not in SANDBOX_PATHS. */
  listHostPaths?(): string[];
  /** Returns the PATH entry for a toolchain directory that has neither `bin` nor `shims`. */
  findBinDirectory?(toolchainDirectory: string): string | null;
  /** Hosts that setup and installs may connect to. */
  registryHosts?: string[];
  /** Host command that prints the URL of the operator's configured registry, whose host is also allowed. */
  registryCommand?: [string, ...string[]];
  /** Returns the variables and the preparation script for a command that has network access. */
  configureNetwork?(proxyUrl: string, registryUrl: URL | null): { env: Record<string, string>; script: string };
  /** Variables that name a CA file which replaces the tool's trusted roots. */
  caBundleVariables?: string[];
  /** Variables that name a CA file which is added to the tool's trusted roots. */
  extraCaVariables?: string[];
}

/** In execution order, fastest first. */
export const CHECK_NAMES = ['format', 'lint', 'typecheck', 'build', 'test', 'coverage'] as const;
export type CheckName = (typeof CHECK_NAMES)[number];
export type CheckCommands = Partial<Record<CheckName, string>>;
export type InstallPlan = { kind: 'command'; command: string } | { kind: 'refused'; reason: string };
export type PathMatcher = (path: string) => boolean;

/** Reads one git tree. Each call can spawn a process, so make few calls and run them concurrently. */
export interface TreeReader {
  read(path: string): Promise<string | null>;
  /** Lists the entry names in `directory`, which defaults to the root. */
  list(directory?: string): Promise<string[]>;
}

/** A tree and the entry names at its root, which are listed once for all ecosystems. */
export interface RepositoryRoot {
  files: TreeReader;
  names: ReadonlySet<string>;
}

export async function readRootFile(root: RepositoryRoot, name: string): Promise<string | null> {
  return root.names.has(name) ? root.files.read(name) : null;
}

/** Joins the non-empty `commands` with `&&`. */
export function chainCommands(...commands: Array<string | null | false | undefined>): string {
  return commands.filter(Boolean).join(' && ');
}

export function createInstallPlan(...commands: Array<string | null | false>): InstallPlan {
  return { kind: 'command', command: chainCommands(...commands) };
}

export function createRefusal(reason: string): InstallPlan {
  return { kind: 'refused', reason };
}

/** Matches paths, at any depth, whose base name equals a string or matches a pattern in `names`. */
export function createNameMatcher(...names: Array<string | RegExp>): PathMatcher {
  return (path) => {
    const baseName = posix.basename(path);
    return names.some((name) => (typeof name === 'string' ? name === baseName : name.test(baseName)));
  };
}
