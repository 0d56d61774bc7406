import fs from 'node:fs';
import path from 'node:path';
import { RESERVED_PATHS } from '../../domain/sandbox-paths.ts';
import { listProfileValues, SANDBOX_PROFILES } from '../../ecosystems/registry.ts';

/** Credential files that belong to no `SandboxProfile`, relative to an installation prefix. */
const CREDENTIAL_FILES = ['.netrc', '.git-credentials', 'settings.xml', 'gradle.properties'];

/** Returns the absolute path of the SANDBOX_PATHS `entry`. Throws if it is missing, too broad or reserved. */
export function resolveToolchainDirectory(entry: string): string {
  const directory = path.resolve(entry);
  if (!fs.existsSync(directory)) throw new Error(`SANDBOX_PATHS names ${directory}, which does not exist.`);
  const home = process.env.HOME ?? '/';
  const isTooBroad = [home, '/etc', '/tmp'].some((protectedPath) => containsPath(directory, protectedPath));
  if (isTooBroad || RESERVED_PATHS.some((protectedPath) => containsPath(protectedPath, directory))) {
    throw new Error(`SANDBOX_PATHS cannot hold ${directory}. Name a toolchain's own directory, such as ~/.pyenv.`);
  }
  return directory;
}

export function listBinDirectories(toolchain: string): string[] {
  const directories = ['shims', 'bin'].map((name) => path.join(toolchain, name)).filter(fs.existsSync);
  if (directories.length > 0) return directories;
  if (path.basename(toolchain) === 'bin') return [toolchain];
  return SANDBOX_PROFILES.flatMap((profile) => profile.findBinDirectory?.(toolchain) ?? []);
}

/** Version managers default to a directory under HOME, which differs in the sandbox, so they need a variable. */
export function getToolchainEnv(toolchain: string): Array<[string, string]> {
  return SANDBOX_PROFILES.flatMap(({ toolchainMarkers }) => Object.entries(toolchainMarkers ?? {}))
    .filter(([, marker]) => fs.existsSync(path.join(toolchain, marker)))
    .map(([name]) => [name, toolchain]);
}

/**
 * Identifies the installed toolchain versions without spawning a process. Returns the real path, size and
 * modification time of each of `versionPaths` that exists, and of the entries of those that are directories.
 */
export function readToolchainVersions(versionPaths: string[]): string[] {
  return versionPaths
    .flatMap((versionPath) => [versionPath, ...listChildren(versionPath)])
    .filter(fs.existsSync)
    .map((file) => {
      const { size, mtimeMs } = fs.statSync(file);
      return `${fs.realpathSync(file)} ${size} ${mtimeMs}`;
    });
}

export function findCredentialFiles(toolchains: string[], mountedPaths: string[]): string[] {
  const names = [...CREDENTIAL_FILES, ...listProfileValues('credentialFiles')];
  const versions = listProfileValues('versionDirectories').flatMap((directory) =>
    toolchains.flatMap((toolchain) => listChildren(path.join(toolchain, directory))),
  );
  const prefixes = ['/usr', '/usr/local', path.resolve(process.execPath, '../..'), ...toolchains, ...versions];
  const files = prefixes.flatMap((prefix) => names.map((name) => path.join(prefix, name))).filter(isFile);
  // A bind mount cannot mask a symlink. Its target is masked only if it is also one of `files`.
  const regularFiles = files.filter((file) => !fs.lstatSync(file).isSymbolicLink());
  return [...new Set(regularFiles)].filter((file) => mountedPaths.some((root) => containsPath(root, file)));
}

export function containsPath(directory: string, file: string): boolean {
  return path.join(file, '/').startsWith(path.join(directory, '/'));
}

export function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

function listChildren(directory: string): string[] {
  if (!fs.existsSync(directory) || !fs.statSync(directory).isDirectory()) return [];
  return fs.readdirSync(directory).map((name) => path.join(directory, name));
}
