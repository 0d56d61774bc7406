import { createHash } from 'node:crypto';
import type { Installation } from '../entities.ts';
import type { RepositoryState, ServerState } from '../state.ts';

type JsonWithId = { id: number; [field: string]: unknown };

export function createNodeId(kind: string, id: number): string {
  return `${kind}_${Buffer.from(String(id)).toString('base64url')}`;
}

function deriveId(name: string): number {
  return createHash('sha256').update(name).digest().readUIntBE(0, 3);
}

/** Accepts any `login`. The owner of the App or of an installation has the type `Organization`. */
export function serializeUser(state: ServerState, login: string): object {
  const isOwner = [...state.installations.values()].some(({ account }) => account === login);
  return {
    login,
    id: deriveId(login),
    node_id: createNodeId('U', deriveId(login)),
    type: login.endsWith('[bot]') ? 'Bot' : isOwner || login === state.app.owner ? 'Organization' : 'User',
    site_admin: false,
    url: `${state.apiUrl}/users/${encodeURIComponent(login)}`,
    html_url: `${state.url}/${encodeURIComponent(login)}`,
  };
}

export function serializeApp(state: ServerState, { id, slug }: { id: number; slug: string } = state.app): object {
  const isOwnApp = id === state.app.id;
  return {
    id,
    slug,
    node_id: createNodeId('A', id),
    name: slug,
    owner: serializeUser(state, isOwnApp ? state.app.owner : 'github'),
    html_url: `${state.url}/github-apps/${slug}`,
  };
}

export function serializeInstallation(state: ServerState, installation: Installation): JsonWithId {
  return {
    id: installation.id,
    app_id: state.app.id,
    app_slug: state.app.slug,
    account: serializeUser(state, installation.account),
    target_id: deriveId(installation.account),
    target_type: 'Organization',
    repository_selection: 'selected',
    permissions: state.app.permissions,
    events: state.app.events,
    html_url: `${state.url}/organizations/${installation.account}/settings/installations/${installation.id}`,
    created_at: installation.createdAt,
    suspended_at: installation.suspendedAt,
  };
}

/** The short form of a repository that installation events use. */
export function serializeRepositoryName({ id, name, fullName }: RepositoryState): JsonWithId {
  return { id, node_id: createNodeId('R', id), name, full_name: fullName, private: true };
}

export function serializeRepository(repository: RepositoryState): JsonWithId {
  return {
    ...serializeRepositoryName(repository),
    owner: serializeUser(repository.state, repository.owner),
    fork: false,
    archived: false,
    visibility: 'private',
    default_branch: repository.defaultBranch,
    url: repository.apiUrl,
    html_url: repository.htmlUrl,
    clone_url: repository.cloneUrl,
    created_at: repository.createdAt,
  };
}

/** The App is not installed on forks, so it cannot access any of these URLs. */
export function serializeFork(repository: RepositoryState, login: string): object {
  const { state, name } = repository;
  const fullName = `${login}/${name}`;
  return {
    ...serializeRepository(repository),
    id: deriveId(fullName),
    node_id: createNodeId('R', deriveId(fullName)),
    full_name: fullName,
    owner: serializeUser(state, login),
    fork: true,
    url: `${state.apiUrl}/repos/${fullName}`,
    html_url: `${state.url}/${fullName}`,
    clone_url: `${state.url}/${fullName}.git`,
  };
}

/** `author_association` does not imply write access: a user with the triage role is also a `COLLABORATOR`. */
export function serializeAuthor(repository: RepositoryState, login: string): object {
  return {
    user: serializeUser(repository.state, login),
    author_association: login in repository.collaborators ? 'COLLABORATOR' : 'NONE',
  };
}
