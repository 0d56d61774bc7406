import fs from 'node:fs/promises';
import { MIB } from '../../src/sandbox/runtime/limits.ts';
import { DiskFullError } from '../../src/system/disk-full.ts';
import { WorkspaceManager } from '../../src/workspace/workspace-manager.ts';
import { createRepository, createTemporaryDirectory } from '../support/repository.ts';
import { assertReady, LONG_TIMEOUT, runInShell, seedFixture, startHttpServer } from '../support/workspace.ts';

const INSTALL_OPTIONS = { ...LONG_TIMEOUT, network: true };

/** Sends a GET or CONNECT request to the proxy. It has its own agent: Node 24's default one would proxy it again. */
const PROXY_CLIENT_SOURCE = `
const [method, host] = process.argv.slice(2);
const { hostname, port } = new URL(process.env.HTTPS_PROXY);
const agent = new (require('http').Agent)();
require('http').request({ agent, hostname, port, method, path: method === 'GET' ? 'http://' + host + '/' : host })
  .on('response', (response) => response.pipe(process.stdout))
  .on('connect', (response, socket) => {
    if (response.statusCode !== 200) return console.log(response.statusCode);
    socket.pipe(process.stdout);
    socket.write('GET / HTTP/1.0\\r\\n\\r\\n');
  }).end();`;

test("hides the host's variables, files and ports from a sandbox", async () => {
  const { open, options } = await seedFixture();
  const host = await startHttpServer((_, response) => response.end());
  const workspace = await open();
  const variables = await runInShell(workspace, `cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n'`);
  expect(variables).toContain('CI=true');
  expect(variables).not.toContain('JEST_WORKER_ID');
  for (const command of [
    `ls ${options.dataDir}`,
    `: </dev/tcp/${host.replace(':', '/')}`,
    'touch /x',
    'touch /objects/0/x',
  ]) {
    expect([command, (await workspace.runInShell(command, LONG_TIMEOUT)).exitCode]).not.toEqual([command, 0]);
  }
});

test("passes the host's CA file only to commands with network access", async () => {
  const file = `${await createTemporaryDirectory()}/ca.pem`;
  await fs.writeFile(file, 'custom CA\n');
  const originalEnv = process.env;
  process.env = { ...originalEnv, SSL_CERT_FILE: file };
  const { open } = await seedFixture().finally(() => (process.env = originalEnv));
  const workspace = await open();
  const printCertificatesCommand = 'cat "${NODE_EXTRA_CA_CERTS:-/dev/null}"';
  expect((await workspace.exec(printCertificatesCommand, INSTALL_OPTIONS)).output).toBe('custom CA\n');
  expect(await runInShell(workspace, printCertificatesCommand)).toBe('');
});

test('mounts a toolchain read-only on PATH and masks its credential files', async () => {
  const toolchain = await createRepository({
    'bin/tool': { executable: '#!/bin/sh\necho ran\n' },
    'credentials.toml': 'token',
  });
  const workspace = await (await seedFixture(undefined, { sandboxPaths: [toolchain.path] })).open();
  expect(await runInShell(workspace, `tool; cat ${toolchain.path}/credentials.toml`)).toBe('ran\n');
  expect(await runInShell(workspace, `touch ${toolchain.path}/x`)).toMatch(/Read-only/);
});

test("puts nvm's default version on PATH", async () => {
  const createNodeVersion = (name: string) => ({
    [`versions/node/${name}/bin/tool`]: { executable: `#!/bin/sh\necho ${name}\n` },
  });
  const nvm = await createRepository({
    'nvm.sh': '',
    'alias/default': '20\n',
    ...createNodeVersion('v20.9.0'),
    ...createNodeVersion('v20.10.0'),
    ...createNodeVersion('v22.0.0'),
  });
  const workspace = await (await seedFixture(undefined, { sandboxPaths: [nvm.path] })).open();
  expect(await runInShell(workspace, 'tool')).toBe('v20.10.0\n');
});

test('rejects a setting that is invalid or would expose a secret, and names it', async () => {
  const [toolchain, dataDir] = [await createTemporaryDirectory(), await createTemporaryDirectory()];
  await fs.writeFile(`${toolchain}/key.pem`, 'key');
  await fs.symlink(`${toolchain}/key.pem`, `${dataDir}/key.pem`);
  const openManager = (overrides: object) =>
    WorkspaceManager.open({ dataDir, sandboxPaths: [toolchain], sandboxHosts: [], ...overrides });
  await expect(openManager({ dataDir: `${toolchain}/data` })).rejects.toThrow(/DATA_DIR .* every sandbox can read/);
  await expect(openManager({ secretPaths: [`${dataDir}/key.pem`] })).rejects.toThrow(/key\.pem is inside/);
  await expect(openManager({ sandboxPaths: ['/'] })).rejects.toThrow(/SANDBOX_PATHS cannot hold/);
  await expect(openManager({ sandboxPaths: [`${toolchain}/none`] })).rejects.toThrow(/SANDBOX_PATHS .* does not exist/);
  await expect(openManager({ sandboxHosts: ['two words'] })).rejects.toThrow(/SANDBOX_HOSTS/);
});

test('rejects a missing or unusable bubblewrap and explains the fix', async () => {
  const [bin, dataDir] = [await createTemporaryDirectory(), await createTemporaryDirectory()];
  const openManager = () => WorkspaceManager.open({ dataDir, sandboxPaths: [], sandboxHosts: [] });
  const { PATH } = process.env;
  try {
    process.env.PATH = bin;
    await expect(openManager()).rejects.toThrow(/apt install bubblewrap/);
    await fs.writeFile(`${bin}/bwrap`, '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1', {
      mode: 0o755,
    });
    process.env.PATH = `${bin}:${PATH}`;
    await expect(openManager()).rejects.toThrow(/Permission denied[^]*AppArmor[^]*container/);
  } finally {
    process.env.PATH = PATH;
  }
});

test.each(['GET', 'CONNECT'])('the proxy forwards %s to allowed hosts and reports refused hosts', async (method) => {
  let requestCount = 0;
  const allowedHost = await startHttpServer((_, response) => response.end('package'));
  const refusedHost = await startHttpServer((_, response) => response.end(String(++requestCount)));
  const { open, base } = await seedFixture({ 'client.cjs': PROXY_CLIENT_SOURCE }, { sandboxHosts: [allowedHost] });
  const workspace = await open();
  expect(await workspace.exec(`node client.cjs ${method} ${allowedHost}`, INSTALL_OPTIONS)).toMatchObject({
    output: expect.stringMatching(/package$/),
    refusedHosts: [],
  });
  expect((await workspace.exec(`node client.cjs ${method} ${allowedHost}`, LONG_TIMEOUT)).exitCode).toBe(1);
  const failedResult = await base({ setup: `node client.cjs ${method} ${refusedHost}; false` });
  expect(failedResult).toMatchObject({ kind: 'failed', refusedHosts: [refusedHost] });
  expect(requestCount).toBe(0);
});

test.each([true, false])('writes the package cache only during base setup (overlay %s)', async (overlay) => {
  const { base, commit } = await seedFixture(undefined, { overlay });
  const setup = 'echo x >>/cache/count; mkdir -p ~/.cargo/registry/cache; echo x >>~/.cargo/registry/cache/count';
  const snapshot = assertReady(await base({ setup }));
  assertReady(await snapshot.deriveSnapshot(commit, setup));
  const workspace = await snapshot.openWorkspace('builder');
  expect((await workspace.exec(`${setup}; cat /cache/count`, INSTALL_OPTIONS)).output).toBe('x\nx\n');
  const nextResult = await base({ setup: 'cat /cache/count ~/.cargo/registry/cache/count; false' });
  expect(nextResult).toMatchObject({ output: 'x\nx\n' });
});

test.each([
  [{ processes: 30 }, 'for k in {1..40}; do sleep 30 & done; wait', /more than 30 processes/],
  [{ memoryBytes: 50 * MIB }, `node -e 'kept = Buffer.alloc(8e7, 1); setTimeout(() => kept, 3e4)'`, /50 MB of memory/],
  [{ outputBytes: MIB }, 'seq 1000000', /printed more than 1 MB/],
  [{ diskBytes: 5 * MIB }, 'for k in {1..300}; do head -c 1M /dev/zero >$k; sleep 0.05; done', /5 MB to disk/],
])('stops a command that exceeds the limit %j and keeps the workspace usable', async (limits, command, message) => {
  const workspace = await (await seedFixture(undefined, { limits })).open();
  const outcome = await workspace.exec(command, LONG_TIMEOUT);
  expect(outcome).toMatchObject({ exitCode: null, timedOut: false, output: expect.stringMatching(message) });
  expect(await runInShell(workspace, 'cat a.txt')).toBe('a\n');
});

test('throws DiskFullError and discards the base when the disk is full', async () => {
  const { base, options } = await seedFixture();
  const diskFullManager = await WorkspaceManager.open({
    ...options,
    limits: { reserveBytes: Number.MAX_SAFE_INTEGER },
  });
  await expect(base({ setup: 'touch made' }, diskFullManager)).rejects.toThrow(DiskFullError);
  expect(await fs.readdir(`${options.dataDir}/cache/bases`)).toEqual([]);
});
