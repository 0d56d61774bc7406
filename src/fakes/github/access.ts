import { randomBytes, verify } from 'node:crypto';
import { z } from 'zod';
import type { App, Installation } from './entities.ts';
import { throwHttpError, throwNotFound } from './http-error.ts';
import type { RepositoryState, ServerState, Token } from './state.ts';

const TOKEN_TTL_MS = 3_600_000;
const JWT_TTL_SECONDS = 600;

const jwtClaimsSchema = z.object({ iss: z.coerce.string(), iat: z.int(), exp: z.int() });

export const tokenRequestSchema = z.object({
  repository_ids: z.array(z.int()).max(500).optional(),
  repositories: z.array(z.string()).max(500).optional(),
  permissions: z.record(z.string(), z.enum(['read', 'write'])).optional(),
});

export function verifyJwt({ app }: ServerState, authorization: string | undefined): void {
  const [, signingInput = '', payload = '', signature = ''] =
    /^bearer ([\w-]+\.([\w-]+))\.([\w-]+)$/i.exec(authorization ?? '') ?? [];
  if (!verify('sha256', Buffer.from(signingInput), app.privateKey, Buffer.from(signature, 'base64url'))) {
    throwHttpError(401, 'A JSON web token could not be decoded');
  }
  const { iss, iat, exp } =
    jwtClaimsSchema.safeParse(JSON.parse(Buffer.from(payload, 'base64url').toString())).data ??
    throwHttpError(401, 'A JSON web token needs the claims iss, iat and exp');
  const now = Date.now() / 1000;
  if (iss !== String(app.id)) throwHttpError(404, 'Integration not found');
  if (iat > now) throwHttpError(401, "'Issued at' claim ('iat') must not be in the future");
  if (exp <= now) throwHttpError(401, "'Expiration time' claim ('exp') must be in the future");
  if (exp > now + JWT_TTL_SECONDS) throwHttpError(401, "'Expiration time' claim ('exp') is too far in the future");
}

function assertActive({ suspendedAt }: Installation): void {
  if (suspendedAt !== null) throwHttpError(403, 'This installation has been suspended');
}

export function createToken(
  state: ServerState,
  installation: Installation,
  request: z.infer<typeof tokenRequestSchema>,
): [string, Token] {
  assertActive(installation);
  const selectedRepositories = (request.repositories ?? []).map(
    (name) => state.findRepository(`${installation.account}/${name}`)?.id ?? 0,
  );
  const ids = [...(request.repository_ids ?? []), ...selectedRepositories];
  if (!ids.every((id) => installation.repositoryIds.has(id))) {
    throwHttpError(
      422,
      'There is at least one repository that does not exist or is not accessible to the parent installation.',
    );
  }
  if (!Object.entries(request.permissions ?? {}).every(([name, level]) => hasPermission(state.app, name, level))) {
    throwHttpError(422, 'The permissions requested are not granted to this installation.');
  }

  // Has the length, dots and dashes of a real token, so that tests detect a redaction that stops at one of them.
  const parts = [30, 280, 64].map((size) => randomBytes(size).toString('base64url'));
  const secret = `ghs_${state.app.id}_${parts.join('.')}`;
  const token = {
    installation,
    repositoryIds: ids.length > 0 ? ids : null,
    permissions: { ...(request.permissions ?? state.app.permissions), metadata: 'read' },
    expiresAt: Date.now() + TOKEN_TTL_MS,
  };
  state.tokensBySecret.set(secret, token);
  return [secret, token];
}

export function parseBearerToken(authorization: string | undefined): string {
  return /^(?:token|bearer) (.+)$/i.exec(authorization ?? '')?.[1] ?? '';
}

export function authenticateToken(state: ServerState, secret: string): Token {
  const token = state.tokensBySecret.get(secret);
  if (!token || token.expiresAt <= Date.now() || !state.installations.has(token.installation.id)) {
    throwHttpError(401, 'Bad credentials');
  }
  assertActive(token.installation);
  return token;
}

export function canAccess({ installation, repositoryIds }: Token, { id }: RepositoryState): boolean {
  return installation.repositoryIds.has(id) && (repositoryIds?.includes(id) ?? true);
}

/** Throws 404 if `repository` is undefined or `token` cannot access it, as GitHub does for private repositories. */
export function assertVisible(token: Token, repository: RepositoryState | undefined): RepositoryState {
  return repository && canAccess(token, repository) ? repository : throwNotFound();
}

export function hasPermission({ permissions }: App | Token, name: string, level: 'read' | 'write'): boolean {
  return permissions[name] === 'write' || permissions[name] === level;
}

export function assertPermission(token: Token, acceptedPermissions: string[], level: 'read' | 'write'): void {
  if (!acceptedPermissions.some((name) => hasPermission(token, name, level)))
    throwHttpError(403, 'Resource not accessible by integration');
}
