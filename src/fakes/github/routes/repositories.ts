import { posix } from 'node:path';
import { throwHttpError, throwNotFound } from '../http-error.ts';
import { createNodeId, serializeRepository, serializeUser } from '../payloads/accounts.ts';
import type { RepositoryState } from '../state.ts';
import type { ApiRequest, RepositoryRoute, RepositoryScope } from './route.ts';

const PERMISSION_BY_ROLE = {
  admin: 'admin',
  maintain: 'write',
  write: 'write',
  triage: 'read',
  read: 'read',
  none: 'none',
};
const MAX_INLINE_BYTES = 1024 * 1024;

interface ContentEntry {
  type: 'dir' | 'file';
  sha: string;
  size: number;
  path: string;
  name: string;
}

async function listTree(repository: RepositoryState, commit: string, path: string): Promise<ContentEntry[]> {
  const listing = await repository.git.readOutput('--literal-pathspecs', 'ls-tree', '-lz', commit, '--', path);
  return Array.from(
    listing.matchAll(/\d+ (\w+) (\w+) +(\S+)\t([^\0]+)/g),
    ([, kind, sha = '', size, entryPath = '']) => ({
      type: kind === 'tree' ? 'dir' : 'file',
      sha,
      size: Number(size) || 0,
      path: entryPath,
      name: posix.basename(entryPath),
    }),
  );
}

async function getContent(request: ApiRequest, { repository }: RepositoryScope): Promise<object> {
  const ref = request.getQuery('ref') ?? repository.defaultBranch;
  const commit = (await repository.git.resolveRef(ref)) ?? throwHttpError(404, `No commit found for the ref ${ref}`);
  const path = request.getParam('path');
  if (path === '') return listTree(repository, commit, '.');

  const entry =
    (await listTree(repository, commit, path)).find((candidate) => candidate.path === path) ?? throwNotFound();
  if (entry.type === 'dir') return listTree(repository, commit, `${path}/`);

  const bytes = await repository.git.runGit(['cat-file', 'blob', entry.sha]);
  if (request.mediaType === 'raw') {
    return new Response(bytes, { headers: { 'content-type': 'application/vnd.github.raw; charset=utf-8' } });
  }
  if (bytes.length > MAX_INLINE_BYTES) return { ...entry, encoding: 'none', content: '' };
  return { ...entry, encoding: 'base64', content: bytes.toString('base64').replaceAll(/.{1,60}/g, '$&\n') };
}

export const repositoryRoutes: RepositoryRoute[] = [
  {
    operation: 'repos/get',
    route: 'GET ',
    requiredPermissions: ['metadata'],
    handle: (_, { repository }) => serializeRepository(repository),
  },
  {
    operation: 'repos/get-collaborator-permission-level',
    route: 'GET /collaborators/:login/permission',
    requiredPermissions: ['metadata'],
    handle(request, { repository }) {
      const login = request.getParam('login');
      const role = repository.collaborators[login] ?? (login.endsWith('[bot]') ? 'none' : 'read');
      return { permission: PERMISSION_BY_ROLE[role], role_name: role, user: serializeUser(request.state, login) };
    },
  },
  ...['', '/', '/:path{.+}'].map((path) => ({
    operation: 'repos/get-content',
    route: `GET /contents${path}`,
    requiredPermissions: ['contents'],
    handle: getContent,
  })),
  {
    operation: 'git/get-ref',
    route: 'GET /git/ref/:ref{.+}',
    requiredPermissions: ['contents'],
    async handle(request, { repository }) {
      const ref = `refs/${request.getParam('ref')}`;
      const sha = (await repository.git.tryReadOutput('show-ref', '--verify', '--hash', ref)) ?? throwNotFound();
      const object = { type: 'commit', sha, url: `${repository.apiUrl}/git/commits/${sha}` };
      return { ref, node_id: createNodeId('REF', repository.id), url: `${repository.apiUrl}/git/${ref}`, object };
    },
  },
];
