import { createNodeId, serializeRepository, serializeUser } from './payloads/accounts.ts';
import type { RepositoryState, ServerState } from './state.ts';
import type { WebhookPayload } from './webhooks.ts';

/** Emits the webhook `name`, such as `issues.labeled`, if an active installation includes `repository`. */
export function emitRepositoryEvent(
  repository: RepositoryState,
  name: string,
  sender: string,
  fields: object = {},
): void {
  const { state, installation } = repository;
  if (installation.suspendedAt !== null || !installation.repositoryIds.has(repository.id)) return;
  emitEvent(state, name, sender, {
    ...fields,
    repository: serializeRepository(repository),
    installation: { id: installation.id, node_id: createNodeId('MDIz', installation.id) },
  });
}

export function emitEvent(state: ServerState, name: string, sender: string, fields: WebhookPayload): void {
  const [event = name, action] = name.split('.');
  state.webhooks.emit(event, { ...(action && { action }), ...fields, sender: serializeUser(state, sender) });
}
