import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { CACHE_DIRECTORY, HOME_DIRECTORY, PROXY_SOCKET } from '../../domain/sandbox-paths.ts';
import { listProfileValues, SANDBOX_PROFILES } from '../../ecosystems/registry.ts';
import { quoteShellWord } from '../../text/shell.ts';
import { getHostKey } from './proxy.ts';

/** The allowed hosts and the proxy configuration for a sandbox with network access. */
export interface RegistryAccess {
  hosts: Set<string>;
  env: Record<string, string>;
  /** Runs in the sandbox before the command, and forwards a loopback port to the proxy's socket. */
  connectScript: string;
}

const PROXY_PORT = 3128;
const PROXY_URL = `http://127.0.0.1:${PROXY_PORT}`;
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'];

const BRIDGE_SCRIPT = `
const net = require('node:net');
net.createServer({ allowHalfOpen: true }, (client) => {
  const proxy = net.connect('${PROXY_SOCKET}');
  client.on('error', () => proxy.destroy()).pipe(proxy).on('error', () => client.destroy()).pipe(client);
}).listen(${PROXY_PORT}, '127.0.0.1', () => console.log('ready'));`;

/** Converts `SANDBOX_HOSTS` entries (`host`, `host:port` or a URL) to allowlist keys. */
export function parseHosts(entries: string[]): string[] {
  return entries.map((entry) => {
    const address = entry.includes('://') ? entry.trim() : `http://${entry.trim()}`;
    if (URL.canParse(address) && !entry.includes('*')) return getHostKey(new URL(address));
    throw new Error(`SANDBOX_HOSTS has ${JSON.stringify(entry)}, which is not a host or a host:port.`);
  });
}

export async function resolveRegistryAccess(sandboxHosts: string[]): Promise<RegistryAccess> {
  const hosts = new Set([...sandboxHosts, ...listProfileValues('registryHosts')]);
  const env = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, PROXY_URL]));
  const scripts: string[] = [];
  for (const profile of SANDBOX_PROFILES) {
    const registryUrl = profile.registryCommand ? await readRegistryUrl(profile.registryCommand) : null;
    if (registryUrl !== null) hosts.add(getHostKey(registryUrl));
    const configuration = profile.configureNetwork?.(PROXY_URL, registryUrl);
    Object.assign(env, configuration?.env);
    if (configuration) scripts.push(configuration.script);
  }
  return {
    hosts,
    env,
    connectScript: `
      ${scripts.join('\n')}
      read -r ready < <(exec ${quoteShellWord(process.execPath)} -e ${quoteShellWord(BRIDGE_SCRIPT)} 2>&1)
      [ "$ready" = ready ] || { echo "The bridge to the proxy did not start: $ready" >&2; exit 1; }`,
  };
}

async function readRegistryUrl([program, ...args]: [string, ...string[]]): Promise<URL | null> {
  try {
    return new URL((await promisify(execFile)(program, args, { cwd: '/' })).stdout.trim());
  } catch {
    // If `program` is not installed, there is no registry to allow. The proxy reports each host that it refuses.
    return null;
  }
}

/** Runs `body` for each of the `homeCaches`, with its path under HOME in `$home` and in the package cache in `$copy`. */
const buildHomeCacheScript = (body: string): string => `
    exec 9>${CACHE_DIRECTORY}/lock; flock 9
    for directory in ${listProfileValues('homeCaches').join(' ')}; do
      home=${HOME_DIRECTORY}/$directory copy=${CACHE_DIRECTORY}/\${directory//\\//-}
      ${body}
    done`;

export const RESTORE_HOME_CACHES_SCRIPT = buildHomeCacheScript(
  '[ ! -d $copy ] || { mkdir -p $home && cp -a $copy/. $home; } || exit',
);
export const SAVE_HOME_CACHES_SCRIPT = buildHomeCacheScript(
  '[ ! -d $home ] || { rm -rf $copy.*; cp -a $home $copy.new && { mv $copy $copy.old; mv $copy.new $copy; }; rm -rf $copy.*; }',
);
