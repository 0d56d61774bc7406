import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { createTemporaryDirectory } from './repository.ts';

/** An npm registry on loopback that has one package: `times`, which multiplies. */
export async function startRegistry() {
  const manifest = { name: 'times', version: '1.0.0' };
  const directory = await createTemporaryDirectory();
  await fs.mkdir(path.join(directory, 'package'));
  await fs.writeFile(path.join(directory, 'package/package.json'), JSON.stringify(manifest));
  await fs.writeFile(path.join(directory, 'package/index.js'), 'module.exports = (a, b = 1) => a * b;\n');
  const archive = execFileSync('tar', ['-cz', '-C', directory, 'package']);
  const integrity = `sha512-${createHash('sha512').update(archive).digest('base64')}`;

  const requests: string[] = [];
  const server = http.createServer(({ url = '' }, response) => {
    requests.push(url);
    const dist = { tarball: `http://${host}/times/-/times-1.0.0.tgz`, integrity };
    const packument = { name: 'times', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist } } };
    if (url === '/times') response.setHeader('content-type', 'application/json').end(JSON.stringify(packument));
    else if (url === new URL(dist.tarball).pathname) response.end(archive);
    else response.writeHead(404).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, requests, npmrc: `registry=http://${host}/\n`, close: () => server.close().closeAllConnections() };
}
