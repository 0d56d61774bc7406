import fs from 'node:fs';
import path from 'node:path';
import { CACHE_DIRECTORY, HOME_DIRECTORY } from '../../domain/sandbox-paths.ts';
import { quoteShellWord } from '../../text/shell.ts';
import type { SandboxProfile } from '../ecosystem.ts';

const NPMRC_PATH = '/tmp/.npmrc';

export const NODE_SANDBOX_PROFILE: SandboxProfile = {
  programs: ['node'],
  env: {
    npm_config_update_notifier: 'false',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_cache: `${CACHE_DIRECTORY}/npm`,
    npm_config_prefix: `${HOME_DIRECTORY}/.local`,
    pnpm_config_store_dir: `${CACHE_DIRECTORY}/pnpm`,
    YARN_ENABLE_TELEMETRY: '0',
  },
  homeBinDirectories: ['.local/bin'],
  homeCaches: ['.yarn/berry/cache'],
  toolchainMarkers: { NVM_DIR: 'nvm.sh' },
  versionDirectories: ['versions/node'],
  credentialFiles: ['etc/npmrc', 'lib/node_modules/npm/npmrc', '.npmrc'],
  listHostPaths: listNodePaths,
  findBinDirectory: findNvmBinDirectory,
  registryHosts: ['registry.yarnpkg.com', 'repo.yarnpkg.com'],
  registryCommand: ['npm', 'config', 'get', 'registry', '--no-update-notifier', '--logs-max=0'],
  extraCaVariables: ['NODE_EXTRA_CA_CERTS'],
  configureNetwork(proxyUrl, registryUrl) {
    const address = registryUrl && `${registryUrl.origin}${registryUrl.pathname}`.replace(/\/$/, '');
    const registryLine = quoteShellWord(address === null ? '' : `registry=${address}/`);
    return {
      env: {
        YARN_HTTP_PROXY: proxyUrl,
        YARN_HTTPS_PROXY: proxyUrl,
        ...(address === null ? {} : { YARN_NPM_REGISTRY_SERVER: address }),
        NODE_USE_ENV_PROXY: '1',
        // The registry is set in a user config file, because a variable would override the repository's .npmrc.
        npm_config_userconfig: NPMRC_PATH,
      },
      script: `{ printf '%s\\n' ${registryLine}; cat ${HOME_DIRECTORY}/.npmrc 2>/dev/null; } >${NPMRC_PATH}`,
    };
  },
};

/** Lists only Node's own files, because its installation prefix can be a home directory or `~/.local`. */
function listNodePaths(): string[] {
  const bin = path.dirname(process.execPath);
  const condaLibraries = fs.existsSync(path.join(bin, '../conda-meta')) ? ['../lib'] : [];
  return [...condaLibraries, 'npm', 'npx', 'corepack', 'yarn', 'pnpm', '../lib/node_modules', '../include/node']
    .map((relativePath) => path.join(bin, relativePath))
    .filter(fs.existsSync);
}

/** nvm is a shell function without a `bin` directory. Returns that of its default version, or else its newest. */
function findNvmBinDirectory(nvmDirectory: string): string | null {
  const versionsDirectory = path.join(nvmDirectory, 'versions/node');
  if (!fs.existsSync(versionsDirectory)) return null;
  const aliasFile = path.join(nvmDirectory, 'alias/default');
  const alias = fs.existsSync(aliasFile) ? fs.readFileSync(aliasFile, 'utf8').trim().replace(/^v?/, 'v') : '';
  const versions = fs.readdirSync(versionsDirectory).sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  const version = versions.find((name) => `${name}.`.startsWith(`${alias}.`)) ?? versions[0];
  return version === undefined ? null : path.join(versionsDirectory, version, 'bin');
}
