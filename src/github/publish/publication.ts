import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { truncateMarkdown } from '../../text/truncate.ts';
import type { GitHubClient } from '../api/client.ts';
import { ignoreNotFound } from '../api/errors.ts';
import { QuotaExceededError } from '../api/rate-limiter.ts';

const MAX_BODY_BYTES = 60_000;

/** A GitHub object that must be created exactly once. */
export interface Publication {
  key: string;
  content: unknown;
  /** Finds the object after a `create` request whose outcome is unknown. */
  find(): Promise<number | undefined>;
  create(): Promise<number>;
  /** Called when the hash of `content` changes. Omitted for objects that are never edited. */
  update?: (id: number) => Promise<unknown>;
}

export function getPublicationKey({ repository }: Pick<GitHubClient, 'repository'>, key: string): string {
  return `${repository.id}/${key}`;
}

export function hashContent(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex');
}

export function truncateBody(markdown: string): string {
  return truncateMarkdown(markdown, MAX_BODY_BYTES);
}

export function renderMarker(key: string): string {
  return `<!-- mulligan:${key} -->`;
}

export function addMarker(markdown: string, key: string): string {
  return `${truncateBody(markdown)}\n\n${renderMarker(key)}`;
}

/** Any user can paste a marker, so it matches only if the App is the author of `item`. */
export function hasMarker(
  { app }: GitHubClient,
  key: string,
  item: { user: { login: string } | null; body?: string | null },
): boolean {
  return item.user?.login === app.login && (item.body?.includes(renderMarker(key)) ?? false);
}

/** Calls `find` again after `consistencyDelayMs`, because GitHub may still be processing an earlier write. */
export async function findWithRetry(
  { consistencyDelayMs, signal }: GitHubClient,
  find: Publication['find'],
): Promise<number | undefined> {
  return (await find()) ?? sleep(consistencyDelayMs, undefined, { signal }).then(find);
}

/** Creates or updates `publication` and returns its GitHub id. The caller must hold the subject's lease. */
export async function ensurePublication(client: GitHubClient, publication: Publication): Promise<number> {
  const { publications } = client.store;
  const key = getPublicationKey(client, publication.key);
  const digest = hashContent(publication.content);
  const record = await publications.get(key);
  if (record?.remoteId && (record.digest === digest || !publication.update)) return Number(record.remoteId);

  let id = record?.remoteId
    ? Number(record.remoteId)
    : record
      ? await findWithRetry(client, () => publication.find())
      : undefined;
  // An object returned by `find` has the content of the write that created it, which is `record.digest`.
  if (id !== undefined && publication.update && record?.digest !== digest) {
    // Clear the digest first: until the update is confirmed, GitHub may have either version.
    await publications.put(key, { remoteId: String(id), digest: null });
    // A 404 means that a person deleted the object, so it is created again.
    if ((await ignoreNotFound(publication.update(id))) === null) id = undefined;
  }
  if (id === undefined) {
    await publications.put(key, { remoteId: null, digest });
    id = await publication.create().catch(async (error: unknown) => {
      if (error instanceof QuotaExceededError) await publications.remove(key);
      throw error;
    });
  }
  await publications.put(key, { remoteId: String(id), digest });
  return id;
}

/** Calls `write`, which must be idempotent, if `content` differs from what was last written for `name`. */
export async function writeIfChanged(
  client: GitHubClient,
  name: string,
  content: unknown,
  write: () => Promise<unknown>,
): Promise<void> {
  const { publications } = client.store;
  const key = getPublicationKey(client, name);
  const digest = hashContent(content);
  const record = await publications.get(key);
  if (record?.digest === digest) return;
  if (record?.digest) await publications.put(key, { remoteId: null, digest: null });
  await write();
  await publications.put(key, { remoteId: null, digest });
}

export async function ensureComment(
  client: GitHubClient,
  comment: { key: string; issueNumber: number; body: string; editable?: boolean },
): Promise<void> {
  const { octokit, repo } = client;
  const { key, issueNumber: issue_number } = comment;
  const body = addMarker(comment.body, key);
  await ensurePublication(client, {
    key,
    content: body,
    async find() {
      const comments = await octokit.paginate(octokit.issues.listComments, { ...repo, issue_number, per_page: 100 });
      return comments.find((candidate) => hasMarker(client, key, candidate))?.id;
    },
    create: async () => (await octokit.issues.createComment({ ...repo, issue_number, body })).data.id,
    ...(comment.editable && { update: (comment_id) => octokit.issues.updateComment({ ...repo, comment_id, body }) }),
  });
}
