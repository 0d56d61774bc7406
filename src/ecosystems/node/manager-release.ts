import { chainCommands } from '../ecosystem.ts';
import { getTable, type ManifestTable } from '../manifest-table.ts';

/** A pnpm or yarn version, with the optional digest from `packageManager`, as in `sha512.0f3a`. */
export interface ManagerRelease {
  version: string;
  digest?: string;
}

export const QUIET_FLAGS = '--no-audit --no-fund';

// ~/.local/bin is on the sandbox's PATH, so scripts and agents can call the package manager by name.
const GLOBAL_INSTALL = `npm install --global --prefix ~/.local ${QUIET_FLAGS}`;
const PINNED_MANAGER_PATTERN = /^(npm|pnpm|yarn)@[\^~]?(?:(\d[\w.-]*)(?:\+(sha(?:1|224|256|384|512)\.[\da-f]+))?)?/;

export function findPinnedManager(manifest: ManifestTable): ({ name: string } & Partial<ManagerRelease>) | null {
  const engine = getTable(manifest, 'devEngines', 'packageManager');
  const pin = manifest.packageManager ?? [engine.name, engine.version].join('@');
  const [, name, version, digest] = (typeof pin === 'string' && PINNED_MANAGER_PATTERN.exec(pin.trim())) || [];
  return name === undefined ? null : { name, version, digest };
}

/** Installs `name` from the npm registry. Corepack is not used: it needs signing keys, which mirrors lack. */
export function buildBootstrapCommand(name: string, { version, digest }: ManagerRelease): string {
  const spec = `${name}@${version}`;
  const packCommand = chainCommands('cd "$(mktemp -d)"', `npm pack --loglevel=error ${spec}`);
  const installCommand =
    digest === undefined
      ? `${GLOBAL_INSTALL} ${spec}`
      : `(${chainCommands(packCommand, buildVerifyCommand(digest, '*.tgz'), `${GLOBAL_INSTALL} ./*.tgz`)})`;
  // Reinstalling on an overlay is slow, so a marker file skips it. Installing another version deletes the marker.
  const markerPath = `~/.local/lib/node_modules/${name}/.pin-${version}-${digest ?? 'unhashed'}`;
  return `([ -e ${markerPath} ] || (${chainCommands(installCommand, `touch ${markerPath}`)}))`;
}

/** Installs Yarn 2 or later, whose `digest` covers the yarn script rather than the package archive. */
export function buildBerryBootstrapCommand({ version, digest }: ManagerRelease): string {
  // Only some 2.x releases were published as @yarnpkg/cli-dist, so the exact version may not exist.
  if (/^2\b/.test(version)) return `${GLOBAL_INSTALL} @yarnpkg/cli-dist@2`;
  const installCommand = `${GLOBAL_INSTALL} --ignore-scripts @yarnpkg/cli-dist@${version}`;
  return chainCommands(installCommand, digest !== undefined && buildVerifyCommand(digest, '~/.local/bin/yarn'));
}

function buildVerifyCommand(digest: string, file: string): string {
  const [algorithm, hex] = digest.split('.');
  const printError = 'echo "The download does not have the hash that packageManager pins."';
  return `{ [ "$(cat ${file} | ${algorithm}sum)" = '${hex}  -' ] || { ${printError}; false; }; }`;
}
