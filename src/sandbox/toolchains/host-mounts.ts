import fs from 'node:fs';
import path from 'node:path';
import type { HostSettings } from '../../config/environment/host.ts';
import { HOME_DIRECTORY } from '../../domain/sandbox-paths.ts';
import { listProfileValues, SANDBOX_PROFILES } from '../../ecosystems/registry.ts';
import {
  containsPath,
  findCredentialFiles,
  getToolchainEnv,
  isFile,
  listBinDirectories,
  resolveToolchainDirectory,
} from './toolchains.ts';

/** The host files and the variables that every sandbox receives. */
export interface HostMounts {
  mounts: string[];
  env: Record<string, string>;
  /** CA variables, set only with network access because Node parses the certificates on every start. */
  networkEnv: Record<string, string>;
  /** PATH for repository and agent commands. Unlike `env.PATH`, it includes writable directories under HOME. */
  shellPath: string;
  /** The host paths to pass to `readToolchainVersions`. */
  versionPaths: string[];
}

const SYSTEM_DIRECTORIES = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'];
const SYSTEM_BIN_DIRECTORIES = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];
const ETC_ENTRY =
  /^(alternatives|ld\.so\..*|localtime|timezone|os-release|debian_version|protocols|services|mime\.types|fonts|terminfo|java.*|crypto-policies)$/;
const NESTED_ETC_PATHS = [
  'ssl/certs',
  'ssl/cert.pem',
  'ssl/openssl.cnf',
  'pki/tls/certs',
  'pki/ca-trust',
  'ca-certificates/extracted',
  'maven/m2.conf',
  'maven/logging',
];
const CA_FILE = '/etc/host-ca.pem';

const GENERATED_ETC_FILES = {
  passwd: `mulligan:x:1000:1000::${HOME_DIRECTORY}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
  group: 'mulligan:x:1000:\nnogroup:x:65534:\n',
  hosts: '127.0.0.1 localhost sandbox\n::1 localhost\n',
  'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
  gitconfig: '[user]\nname = Mulligan\nemail = mulligan@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n',
};

const BASE_ENV = {
  HOME: HOME_DIRECTORY,
  USER: 'mulligan',
  SHELL: '/bin/bash',
  LANG: 'C.UTF-8',
  TERM: 'dumb',
  CI: 'true',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
};

/** Throws if a sandbox could read `dataDir` or one of `secretPaths`. */
export function buildHostMounts(
  dataDir: string,
  { sandboxPaths, secretPaths = [] }: Omit<HostSettings, 'dataDir'>,
): HostMounts {
  const toolchains = sandboxPaths.map(resolveToolchainDirectory);
  // The proxy bridge runs on Mulligan's own executable, so it is always mounted.
  const runtimePaths = [
    process.execPath,
    ...SANDBOX_PROFILES.flatMap((profile) => profile.listHostPaths?.() ?? []),
  ].filter((file) => ![...SYSTEM_DIRECTORIES, ...toolchains].some((root) => containsPath(root, file)));
  const systemDirectories = SYSTEM_DIRECTORIES.filter((directory) => fs.existsSync(directory));
  const symlinks = systemDirectories.filter((directory) => fs.lstatSync(directory).isSymbolicLink());
  const etcPatterns = [ETC_ENTRY, ...SANDBOX_PROFILES.flatMap(({ etcEntryPattern }) => etcEntryPattern ?? [])];
  const etcEntries = [
    ...fs.readdirSync('/etc').filter((name) => etcPatterns.some((pattern) => pattern.test(name))),
    ...NESTED_ETC_PATHS,
  ];
  const mountedPaths = [
    ...systemDirectories.filter((directory) => !symlinks.includes(directory)),
    ...etcEntries.map((name) => `/etc/${name}`).filter((file) => fs.existsSync(file)),
    ...toolchains,
    ...runtimePaths.filter((file) => !fs.lstatSync(file).isSymbolicLink()),
  ];
  symlinks.push(...runtimePaths.filter((file) => !mountedPaths.includes(file)));
  assertNotMounted('DATA_DIR', dataDir, mountedPaths);
  for (const secret of secretPaths) assertNotMounted('The secret file', secret, mountedPaths);
  const caFile = [process.env.SSL_CERT_FILE, process.env.NODE_EXTRA_CA_CERTS].find((file) => file && isFile(file));
  const binDirectories = [...toolchains.flatMap(listBinDirectories), path.dirname(process.execPath)].filter(
    (bin) => !SYSTEM_BIN_DIRECTORIES.includes(bin),
  );
  const searchPath = [...new Set([...binDirectories, ...SYSTEM_BIN_DIRECTORIES])];
  const homeBinDirectories = listProfileValues('homeBinDirectories').map(
    (directory) => `${HOME_DIRECTORY}/${directory}`,
  );
  return {
    mounts: [
      ...mountedPaths.flatMap((file) => ['--ro-bind', file, file]),
      ...symlinks.flatMap((link) => ['--symlink', fs.readlinkSync(link), link]),
      ...writeEtcFiles(path.join(dataDir, 'etc')),
      ...findCredentialFiles(toolchains, mountedPaths).flatMap((file) => ['--ro-bind', `${dataDir}/etc/empty`, file]),
      ...(caFile === undefined ? [] : ['--ro-bind', path.resolve(caFile), CA_FILE]),
    ],
    env: {
      ...BASE_ENV,
      ...Object.fromEntries(SANDBOX_PROFILES.flatMap(({ env }) => Object.entries(env ?? {}))),
      ...Object.fromEntries(toolchains.flatMap(getToolchainEnv)),
      PATH: searchPath.join(':'),
    },
    networkEnv: caFile === undefined ? {} : buildCaEnv(caFile),
    shellPath: [...new Set(homeBinDirectories), ...searchPath].join(':'),
    versionPaths: SANDBOX_PROFILES.flatMap(({ programs, versionPaths = [] }) => [
      ...searchPath.flatMap((bin) => programs.map((program) => path.join(bin, program))),
      ...toolchains.flatMap((toolchain) => versionPaths.map((name) => path.join(toolchain, name))),
    ]),
  };
}

/** Bundle variables replace a tool's trusted roots, so they are set only if `caFile` is the host's full bundle. */
function buildCaEnv(caFile: string): Record<string, string> {
  const names = listProfileValues('extraCaVariables');
  if (caFile === process.env.SSL_CERT_FILE) {
    names.push('SSL_CERT_FILE', 'GIT_SSL_CAINFO', ...listProfileValues('caBundleVariables'));
  }
  return Object.fromEntries(names.map((name) => [name, CA_FILE]));
}

function writeEtcFiles(directory: string): string[] {
  fs.mkdirSync(directory, { recursive: true });
  for (const [name, text] of Object.entries({ ...GENERATED_ETC_FILES, empty: '' })) {
    const file = path.join(directory, name);
    if (!isFile(file) || fs.readFileSync(file, 'utf8') !== text) fs.writeFileSync(file, text);
  }
  return Object.keys(GENERATED_ETC_FILES).flatMap((name) => ['--ro-bind', path.join(directory, name), `/etc/${name}`]);
}

function assertNotMounted(description: string, file: string, mountedPaths: string[]): void {
  if (!fs.existsSync(file)) return;
  const root = mountedPaths.find((directory) => containsPath(fs.realpathSync(directory), fs.realpathSync(file)));
  if (root === undefined) return;
  throw new Error(
    `${description} ${file} is inside ${root}, which every sandbox can read. ` +
      (SYSTEM_DIRECTORIES.includes(root) ? 'Move it elsewhere.' : 'Move it elsewhere, or narrow SANDBOX_PATHS.'),
  );
}
