import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { SettingError } from '../config/environment/setting-error.ts';

export interface HttpServer {
  url: string;
  close(): Promise<void>;
}

const DRAIN_TIMEOUT_MS = 2_000;

/** `address.setting` is the name of the port's environment variable, used in the error if listening fails. */
export async function startHttpServer(
  listener: RequestListener,
  address: { host: string; port: number; setting: string },
): Promise<HttpServer> {
  const server = createServer({ requestTimeout: 30_000 }, listener);
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new SettingError(
      `Cannot listen on ${address.host}:${address.port} (${code}). Choose another ${address.setting}.`,
      { cause },
    );
  }
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(address.host) ? `[${address.host}]` : address.host}:${port}`,
    async close() {
      const drainTimer = setTimeout(() => server.closeAllConnections(), DRAIN_TIMEOUT_MS);
      await once(server.close(), 'close');
      clearTimeout(drainTimer);
    },
  };
}
