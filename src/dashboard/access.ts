import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { type AccessSettings, isLoopback } from '../config/environment/admin.ts';

const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'];

/** Checks the `Host` header before the token, to prevent DNS rebinding to 127.0.0.1. */
export function createAccessGuard({ token, hostNames }: AccessSettings): MiddlewareHandler {
  return async (context, next) => {
    const host = parseHostHeader(context.req.header('host') ?? '');
    const isKnownHost = isLoopback(host) || (token !== null && (isIP(host) !== 0 || hostNames.includes(host)));
    if (!isKnownHost) {
      return context.text('Unknown host. To use this name, set ADMIN_TOKEN and ADMIN_ALLOWED_HOSTS.\n', 403);
    }
    if (token === null && PROXY_HEADERS.some((name) => context.req.header(name) !== undefined)) {
      return context.text('The dashboard answers through a proxy only when ADMIN_TOKEN is set.\n', 403);
    }
    const presentedToken = parsePresentedToken(context.req.header('authorization') ?? '');
    if (token !== null && !isSameToken(presentedToken, token)) {
      context.header('www-authenticate', 'Basic realm="Mulligan", charset="UTF-8"');
      return context.text('Give ADMIN_TOKEN as the password, with any user name, or as a bearer token.\n', 401);
    }
    return next();
  };
}

/** Returns the host name without the port, which a tunnel or a container can remap. */
function parseHostHeader(header: string): string {
  return header
    .toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[(.*)\]$/, '$1');
}

function parsePresentedToken(authorization: string): string {
  const [, scheme = '', value = ''] = /^(basic|bearer) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme.toLowerCase() !== 'basic') return value;
  const credentials = Buffer.from(value, 'base64').toString();
  return credentials.slice(credentials.indexOf(':') + 1).trim();
}

/** Compares fixed-length digests, so that timing reveals neither the content nor the length of `token`. */
function isSameToken(candidate: string, token: string): boolean {
  const hashText = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hashText(candidate), hashText(token));
}
