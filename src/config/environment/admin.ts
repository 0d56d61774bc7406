import { isIPv4 } from 'node:net';
import { type Environment, readInteger, readList } from './environment.ts';
import { PORT_RANGE } from './server.ts';
import { SettingError } from './setting-error.ts';

export interface AccessSettings {
  /** If null, any client that can connect to the loopback interface has access. */
  token: string | null;
  /** Allowed `Host` header names. Loopback is always allowed, and any IP address is if `token` is set. */
  hostNames: string[];
}

export interface AdminSettings extends AccessSettings {
  host: string;
  port: number;
}

const MIN_TOKEN_LENGTH = 24;
const MIN_DISTINCT_CHARACTERS = 8;
const PLACEHOLDER_PATTERN = /change.?me|example|password|placeholder|your.?(?:admin.?)?token/i;
const GENERATE_TOKEN_ADVICE = 'Make one with `openssl rand -hex 24`.';

export function readAdminSettings(env: Environment): AdminSettings {
  const host = (env.ADMIN_HOST ?? '127.0.0.1').toLowerCase().replace(/^\[(.*)\]$/, '$1');
  const hostNames = readList(env, 'ADMIN_ALLOWED_HOSTS').map(parseHostName);
  const token = readAdminToken(env);
  if (token === null && ![host, ...hostNames].every(isLoopback)) {
    const setting = isLoopback(host) ? 'ADMIN_ALLOWED_HOSTS' : `ADMIN_HOST "${host}"`;
    throw new SettingError(
      `The dashboard shows private code, so ${setting} needs an ADMIN_TOKEN. ${GENERATE_TOKEN_ADVICE}`,
    );
  }
  return { host, port: readInteger(env, 'ADMIN_PORT', 3001, PORT_RANGE), token, hostNames: [host, ...hostNames] };
}

function readAdminToken({ ADMIN_TOKEN: token }: Environment): string | null {
  if (token === undefined) return null;
  if (!/^[!-~]+$/.test(token)) {
    throw new SettingError(`ADMIN_TOKEN may hold only ASCII characters, and no spaces. ${GENERATE_TOKEN_ADVICE}`);
  }
  const isWeak = token.length < MIN_TOKEN_LENGTH || new Set(token).size < MIN_DISTINCT_CHARACTERS;
  if (isWeak || PLACEHOLDER_PATTERN.test(token)) {
    throw new SettingError(
      `ADMIN_TOKEN is too easy to guess: it needs ${MIN_TOKEN_LENGTH} or more random characters. ${GENERATE_TOKEN_ADVICE}`,
    );
  }
  return token;
}

/** `entry` may be a host name or a full URL. */
function parseHostName(entry: string): string {
  const url = entry.includes('://') ? entry : `http://${entry}`;
  if (!URL.canParse(url) || entry.includes('*')) {
    throw new SettingError(`ADMIN_ALLOWED_HOSTS has "${entry}". List whole names, such as mulligan.internal.`);
  }
  return new URL(url).hostname;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}
