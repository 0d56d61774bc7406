import type { Command, Intent } from '../../domain/command/command.ts';
import type { Repository } from '../../domain/subject.ts';
import type { GitHubServices } from '../api/client.ts';
import { findCheckRunPullRequestNumber } from '../publish/verdicts.ts';
import { type ParsedEvent, parseEvent } from './events.ts';
import { RemovalEvent, WebhookEvent } from './payloads.ts';

export interface Delivery {
  id: string;
  name: string;
  payload: unknown;
}

/** Intents that report a state change, and are therefore accepted from bots too. */
const BOT_INTENTS = new Set<Intent['kind']>(['closed', 'changed', 'ci_failed', 'removed']);
const REMOVAL_EVENTS = new Set(['installation.deleted', 'installation.suspend', 'installation_repositories.removed']);

export async function parseCommands(
  github: GitHubServices,
  allowedAccounts: Set<string>,
  { id, name, payload }: Delivery,
): Promise<Command[]> {
  const { app, log } = github;
  const event = WebhookEvent.safeParse(payload).data;
  if (!event) return [];
  const sender = { login: event.sender.login, bot: event.sender.type === 'Bot' };
  if (REMOVAL_EVENTS.has(`${name}.${event.action}`))
    return createRemovalCommands(github, { id, payload }, event, sender);
  if (!event.repository) return [];

  const { owner, clone_url: cloneUrl, default_branch: defaultBranch } = event.repository;
  const repository: Repository = {
    id: String(event.repository.id),
    owner: owner.login,
    name: event.repository.name,
    installationId: String(event.installation.id),
    cloneUrl,
    defaultBranch,
  };
  // `ci_failed` is exempt from the sender filter, because the App is the sender of CI results for its own pushes.
  const parsedEvents = parseEvent(name, event.action, payload, app.registration.id).filter(
    ({ intent }) =>
      intent.kind === 'ci_failed' || (sender.login !== app.login && (!sender.bot || BOT_INTENTS.has(intent.kind))),
  );
  if (parsedEvents.length > 0 && !allowedAccounts.has(owner.login.toLowerCase())) {
    log.warn({ account: owner.login }, 'ignored an event from an account that is not in ALLOWED_ACCOUNTS');
    return [];
  }

  const commands: Command[] = [];
  for (const [index, parsedEvent] of parsedEvents.entries()) {
    const { intent, location, issuedAt = getCurrentSecond(), source = null } = parsedEvent;
    const target = await resolveTarget(github, repository, location);
    if (target) commands.push({ id: index === 0 ? id : `${id}.${index}`, issuedAt, sender, intent, source, ...target });
  }
  return commands;
}

/** Truncated to seconds, which is the precision of GitHub's timestamps. */
function getCurrentSecond(): number {
  return Math.floor(Date.now() / 1000) * 1000;
}

type CommandTarget = Pick<Command, 'subject' | 'issueNumber' | 'subjectText' | 'checkRunCommit'>;

/** A pull request opened by Mulligan resolves to the subject that it was built for. Any other is itself a subject. */
async function resolveTarget(
  { store }: GitHubServices,
  repository: Repository,
  location: ParsedEvent['location'],
): Promise<CommandTarget | null> {
  const { id } = repository;
  const subjectText = 'title' in location ? { title: location.title, body: location.body ?? '' } : null;
  const checkRunCommit = location.kind === 'own_check' ? location.commit : null;
  let number: number | null | undefined;
  if ('number' in location) ({ number } = location);
  else if (location.kind === 'own_check')
    number = await findCheckRunPullRequestNumber(store, repository, location.commit);
  else
    number = (
      (await store.pullRequests.find(id, { commit: location.commit })) ??
      (await store.pullRequests.find(id, { nextCommit: location.commit }))
    )?.number;
  if (!number) return null;
  const kind = location.kind === 'issue' ? 'issue' : 'pull_request';
  const ownPullRequest = kind === 'issue' ? null : await store.pullRequests.find(id, { number });
  if (ownPullRequest) {
    const subject = { repository, kind: ownPullRequest.subjectKind, number: ownPullRequest.subjectNumber };
    return { subject, issueNumber: number, subjectText: null, checkRunCommit };
  }
  if (location.kind === 'own_pull_request') return null;
  return { subject: { repository, kind, number }, issueNumber: number, subjectText, checkRunCommit };
}

/** Creates a `removed` command for each open run in a repository that the App can no longer access. */
async function createRemovalCommands(
  { store }: GitHubServices,
  { id, payload }: Pick<Delivery, 'id' | 'payload'>,
  event: WebhookEvent,
  sender: Command['sender'],
): Promise<Command[]> {
  const removedIds = RemovalEvent.parse(payload).repositories_removed?.map((repository) => String(repository.id));
  const affectedRuns = (await store.runs.listOpen()).filter(
    ({ subject: { repository } }) =>
      repository.installationId === String(event.installation.id) && (removedIds?.includes(repository.id) ?? true),
  );
  const issuedAt = getCurrentSecond();
  return affectedRuns.map(({ id: runId, subject }) => ({
    id: `${id}.${runId}`,
    issuedAt,
    sender,
    intent: { kind: 'removed' },
    source: null,
    subject,
    issueNumber: subject.number,
    subjectText: null,
    checkRunCommit: null,
  }));
}
