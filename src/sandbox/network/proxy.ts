import { once } from 'node:events';
import fs from 'node:fs/promises';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { type Duplex, pipeline } from 'node:stream';

export interface RegistryProxy {
  socket: string;
  /** `host`, or `host:port` for a port other than 80 and 443. */
  refusedHosts: Set<string>;
  close(): Promise<void>;
}

interface ProxyTarget {
  host: string;
  port: number;
}

const MAX_REFUSED_HOSTS = 20;
const MAX_CONNECTIONS = 256;

/** Returns the allowlist key of `url`: its hostname, plus its port unless that is 80 or 443. */
export function getHostKey(url: URL): string {
  return ['', '80', '443'].includes(url.port) ? url.hostname : url.host;
}

/** Starts an HTTP and CONNECT proxy on a Unix socket in `directory` that connects only to `allowedHosts`. */
export async function startProxy(directory: string, allowedHosts: Set<string>): Promise<RegistryProxy> {
  const refusedHosts = new Set<string>();
  const resolveTarget = (address: string): ProxyTarget | null => {
    const url = URL.canParse(address) ? new URL(address) : null;
    if (url?.protocol !== 'http:') return null;
    const hostKey = getHostKey(url);
    if (allowedHosts.has(hostKey)) return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 80) };
    if (refusedHosts.size < MAX_REFUSED_HOSTS && /^[\w.:[\]-]{1,260}$/.test(hostKey)) refusedHosts.add(hostKey);
    return null;
  };
  const server = http.createServer((request, response) => {
    const target = resolveTarget(request.url ?? '');
    if (target === null) response.writeHead(403).end('This host is not in SANDBOX_HOSTS.\n');
    else forwardRequest(target, request, response);
  });
  server.on('connect', (request: http.IncomingMessage, client: Duplex, head: Buffer) => {
    const target = resolveTarget(`http://${request.url}`);
    if (target === null) client.end('HTTP/1.1 403 Not in SANDBOX_HOSTS\r\n\r\n');
    else openTunnel(target, client, head);
  });
  const clients = new Set<net.Socket>();
  server.maxConnections = MAX_CONNECTIONS;
  server.on('connection', (client) => {
    clients.add(client);
    client.on('error', () => {}).on('close', () => clients.delete(client));
  });
  const socket = path.join(directory, 'proxy.sock');
  await fs.rm(socket, { force: true });
  // A Unix socket path is limited to 107 bytes, which a long DATA_DIR exceeds, so bind through a descriptor.
  const handle = await fs.open(directory, 'r');
  const close = async (): Promise<void> => {
    for (const client of clients) client.destroy();
    await new Promise((resolve) => server.close(resolve));
    await handle.close();
  };
  await once(server.listen(`/proc/self/fd/${handle.fd}/proxy.sock`), 'listening').catch(async (error) => {
    await close();
    throw error;
  });
  return { socket, refusedHosts, close };
}

function forwardRequest(target: ProxyTarget, request: http.IncomingMessage, response: http.ServerResponse): void {
  const url = new URL(request.url ?? '');
  const headers = { ...request.headers, host: url.host };
  const options = { ...target, method: request.method, path: url.pathname + url.search, headers };
  const upstream = http.request(options, (upstreamResponse) => {
    response.writeHead(Math.max(upstreamResponse.statusCode ?? 502, 200), upstreamResponse.headers);
    pipeline(upstreamResponse, response, () => {});
  });
  upstream.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
  response.on('close', () => upstream.destroy());
  request.pipe(upstream);
}

function openTunnel(target: ProxyTarget, client: Duplex, head: Buffer): void {
  const upstream = net.connect(target);
  const onUnreachable = (): void => void client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  client.on('close', () => upstream.destroy());
  upstream.on('error', onUnreachable).on('connect', () => {
    upstream.off('error', onUnreachable).on('error', () => client.destroy());
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    client.pipe(upstream).pipe(client);
  });
}
