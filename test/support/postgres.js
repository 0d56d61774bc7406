import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';

const DEBIAN_DIRECTORY = '/usr/lib/postgresql';

/** Debian installs the PostgreSQL server binaries outside PATH. */
function findProgram(name) {
  const [newestVersion] = existsSync(DEBIAN_DIRECTORY)
    ? readdirSync(DEBIAN_DIRECTORY).sort((a, b) => Number(b) - Number(a))
    : [];
  return newestVersion ? path.join(DEBIAN_DIRECTORY, newestVersion, 'bin', name) : name;
}

/** Returns the uid and gid of `nobody` when running as root, which PostgreSQL does not allow. */
function getAccount() {
  const readId = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid() === 0 ? { uid: readId('-u'), gid: readId('-g') } : {};
}

/** Creates an empty database on the server at `url`, and returns its URL. */
export async function createDatabase(url) {
  const name = `mulligan_${randomBytes(6).toString('hex')}`;
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`create database ${name}`).finally(() => client.end());
  return Object.assign(new URL(url), { pathname: name }).href;
}

/** Starts PostgreSQL in a temporary directory. It listens only on a Unix socket in that directory. */
export async function startPostgres({ fsync = false } = {}) {
  const directory = mkdtempSync(path.join(os.tmpdir(), 'mulligan-pg-'));
  const options = { ...getAccount(), cwd: directory, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  if (options.uid) chownSync(directory, options.uid, options.gid);
  const initArgs = ['-D', 'data', '-U', 'mulligan', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(findProgram('initdb'), initArgs, options);
  const settings = ['listen_addresses=', 'max_connections=200', `fsync=${fsync}`];
  let server;

  async function start() {
    const args = ['-D', 'data', '-k', directory, ...settings.flatMap((setting) => ['-c', setting])];
    server = spawn(findProgram('postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    await new Promise((resolve, reject) => {
      let output = '';
      server.once('exit', () => reject(new Error(`PostgreSQL did not start:\n${output}`)));
      server.stderr.on('data', function handleOutput(text) {
        output += text;
        if (output.includes('ready to accept connections')) resolve(server.stderr.off('data', handleOutput).resume());
      });
    });
  }

  /** Immediate shutdown: closes every connection without writing a checkpoint. */
  async function crash() {
    if (server.kill('SIGQUIT')) await once(server, 'exit');
  }

  await start();
  return {
    url: `postgres://mulligan@localhost/postgres?host=${encodeURIComponent(directory)}`,
    start,
    crash,
    async remove() {
      await crash();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
