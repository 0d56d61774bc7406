import { gunzipSync } from 'node:zlib';
import { type Context, Hono } from 'hono';
import { GitError } from '../../../git/run-git.ts';
import { assertPermission, assertVisible, authenticateToken } from '../access.ts';
import { HttpError, throwHttpError } from '../http-error.ts';
import { encodePacketLine, parsePushRequest, receivePack } from '../receive-pack.ts';
import type { RequestLog } from '../request-log.ts';
import type { RepositoryState, ServerState, Token } from '../state.ts';

const AUTH_CHALLENGE_HEADERS = { 'www-authenticate': 'Basic realm="GitHub"' };

/** Serves git's smart HTTP protocol, authenticated by installation tokens. */
export function createGitRoutes(state: ServerState, requestLog: RequestLog): Hono {
  const hono = new Hono();
  const pathPrefix = '/:owner/:repo';

  const authorizeRequest = (context: Context, service: string): { repository: RepositoryState; token: Token } => {
    const encodedCredentials = /^basic (.+)$/i.exec(context.req.header('authorization') ?? '')?.[1] ?? '';
    const secret = /^x-access-token:(.+)$/.exec(Buffer.from(encodedCredentials, 'base64').toString())?.[1];
    if (secret === undefined)
      throw new HttpError(401, 'Invalid username or token.', { headers: AUTH_CHALLENGE_HEADERS });
    const token = authenticateToken(state, secret);
    const name = `${context.req.param('owner')}/${context.req.param('repo')}`.replace(/\.git$/, '');
    const repository = assertVisible(token, state.findRepository(name));
    assertPermission(token, ['contents'], service === 'receive-pack' ? 'write' : 'read');
    return { repository, token };
  };

  hono.get(`${pathPrefix}/info/refs`, (context) => {
    // Git's first request has no credentials unless they are configured as a header, so this 401 is not recorded.
    if (!context.req.header('authorization')) return context.text('Unauthorized', 401, AUTH_CHALLENGE_HEADERS);
    return requestLog.handleRequest(describeCall(context, 'git/refs'), async () => {
      const service =
        /^git-(upload-pack|receive-pack)$/.exec(context.req.query('service') ?? '')?.[1] ??
        throwHttpError(403, 'Only the smart protocol is served');
      const { git } = authorizeRequest(context, service).repository;
      const refs = await git.runGit([service, '--stateless-rpc', '--advertise-refs', '.'], '', getProtocolEnv(context));
      const preamble = Buffer.from(`${encodePacketLine(`# service=git-${service}\n`)}0000`);
      return createResponse(`${service}-advertisement`, Buffer.concat([preamble, refs]));
    });
  });

  hono.post(`${pathPrefix}/git-upload-pack`, async (context) => {
    const body = await readBody(context);
    return requestLog.handleRequest(describeCall(context, 'git/fetch'), async () => {
      const { git } = authorizeRequest(context, 'upload-pack').repository;
      const pack = await git
        .runGit(['upload-pack', '--stateless-rpc', '.'], body, getProtocolEnv(context))
        .catch(encodeError);
      return createResponse('upload-pack-result', pack);
    });
  });

  hono.post(`${pathPrefix}/git-receive-pack`, async (context) => {
    const push = parsePushRequest(await readBody(context));
    // Before a large push, git sends a probe request with no ref updates.
    if (push.updates.length === 0) return createResponse('receive-pack-result', '');
    return requestLog.handleRequest(
      { ...describeCall(context, 'git/push'), body: push.updates, write: true },
      async () => {
        const { repository, token } = authorizeRequest(context, 'receive-pack');
        return createResponse('receive-pack-result', await receivePack(repository, token, push));
      },
    );
  });

  return hono;
}

function describeCall({ req }: Context, operation: string): Parameters<RequestLog['handleRequest']>[0] {
  return { operation, method: req.method, path: req.path, body: undefined, write: false };
}

function getProtocolEnv({ req }: Context): Record<string, string> {
  return { GIT_PROTOCOL: req.header('git-protocol') ?? '' };
}

async function readBody({ req }: Context): Promise<Buffer> {
  const bytes = Buffer.from(await req.arrayBuffer());
  return req.header('content-encoding') === 'gzip' ? gunzipSync(bytes) : bytes;
}

/** For a missing object, `git upload-pack` writes an `ERR` packet for the client and then exits with an error. */
function encodeError(error: unknown): string {
  if (error instanceof GitError && error.stdout.includes('ERR ')) return error.stdout;
  throw error;
}

function createResponse(kind: string, body: Buffer | string): Response {
  return new Response(body, { headers: { 'content-type': `application/x-git-${kind}`, 'cache-control': 'no-cache' } });
}
