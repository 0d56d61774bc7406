import PQueue from 'p-queue';
import type { Command } from '../domain/command/command.ts';
import { extractCommentText } from '../domain/command/slash-command.ts';
import { listRequestTexts, type Request, type RequestComment } from '../domain/request.ts';
import type { InlineComment } from '../domain/run/spec.ts';
import { getSubjectKey } from '../domain/subject.ts';
import { findImageLinks } from '../text/markdown/image-links.ts';
import { extractVisibleText } from '../text/markdown/visible-text.ts';
import type { CommandContext, CommandServices } from './context.ts';
import type { RepositoryClient, UserComment } from './repository-client.ts';

const LOOKUP_CONCURRENCY = 8;
const MAX_HUNK_LINES = 12;
const MAX_PULL_REQUESTS_READ = 10;
/** Six images of the maximum size fit in one model request. */
const MAX_IMAGES = 6;
const MAX_LINKS = 20;

type LocatedComment = UserComment & { issueNumber: number };

/**
 * A command on the subject snapshots `command.subjectText` and the comments by the subject's author. Any other command
 * extends the previous snapshot. Both add comments by users with write access, and ignore all other comments.
 */
export async function snapshotRequest(
  services: CommandServices,
  context: CommandContext,
): Promise<{ request: Request; comments: InlineComment[] }> {
  const { command, repositoryClient, history, issue } = context;
  const { subject, subjectText, issuedAt } = command;
  const previousRequest = history.runs.at(-1)?.spec.request;
  const comments = (await fetchComments(context)).filter(({ createdAt }) => createdAt <= issuedAt);
  const writers = await findWriters(
    repositoryClient,
    comments.map(({ author }) => author),
    command,
  );
  const isBySubjectAuthor = ({ author, issueNumber, updatedAt }: LocatedComment): boolean =>
    subjectText !== null && author === issue.author && issueNumber === subject.number && updatedAt <= issuedAt;
  const trustedComments = comments.filter((comment) => writers.has(comment.author) || isBySubjectAuthor(comment));

  const sourceNumbers = listSourceNumbers(context);
  const retained = (previousRequest?.comments ?? []).filter(
    ({ pullRequestNumber }) =>
      subjectText === null || (pullRequestNumber !== undefined && !sourceNumbers.includes(pullRequestNumber)),
  );
  const retainedIds = new Set(retained.map(({ id }) => id));
  const newComments = trustedComments
    .filter(({ id }) => !retainedIds.has(id))
    .map((comment) => toRequestComment(comment, writers.has(comment.author), subject.number));
  const requestComments = addTriggerComment(
    [...retained, ...newComments].filter((comment) => comment.text !== ''),
    command,
  ).toSorted((left, right) => left.createdAt - right.createdAt);

  const content = {
    title: subjectText ? extractVisibleText(subjectText.title).trim() : (previousRequest?.title ?? ''),
    body: subjectText ? extractVisibleText(subjectText.body).trim() : (previousRequest?.body ?? ''),
    comments: requestComments,
  };
  const html = [issue.html, ...trustedComments.map((comment) => comment.html)].join('\n');
  const images = await collectImages(services, context, content, html);
  return { request: { ...content, ...images }, comments: listNewInlineComments(context, trustedComments) };
}

/** Includes earlier pull requests, because a maintainer may have rejected an approach on a scrapped one. */
function listSourceNumbers({ command, history }: CommandContext): number[] {
  const pullRequestNumbers = history.pullRequests.slice(-MAX_PULL_REQUESTS_READ).map(({ number }) => number);
  return [...new Set([command.subject.number, ...pullRequestNumbers, command.issueNumber])];
}

async function fetchComments(context: CommandContext): Promise<LocatedComment[]> {
  const { subject } = context.command;
  const commentLists = await Promise.all(
    listSourceNumbers(context).map(async (issueNumber) => {
      const comments = await context.repositoryClient.listUserComments(
        issueNumber,
        issueNumber === subject.number && subject.kind === 'issue' ? 'issue' : 'pull_request',
      );
      return comments.map((comment) => ({ ...comment, issueNumber }));
    }),
  );
  return commentLists.flat().toSorted((left, right) => left.createdAt - right.createdAt);
}

async function findWriters(
  repositoryClient: RepositoryClient,
  authors: string[],
  { sender, intent }: Command,
): Promise<Set<string>> {
  const writers = new Set(intent.kind === 'ci_failed' ? [] : [sender.login]);
  const uncheckedLogins = [...new Set(authors)].filter((login) => !writers.has(login));
  await new PQueue({ concurrency: LOOKUP_CONCURRENCY }).addAll(
    uncheckedLogins.map((login) => async () => (await repositoryClient.hasWriteAccess(login)) && writers.add(login)),
  );
  return writers;
}

function toRequestComment(
  { id, author, body, issueNumber, inline, createdAt }: LocatedComment,
  hasWriteAccess: boolean,
  subjectNumber: number,
): RequestComment {
  return {
    id,
    author,
    hasWriteAccess,
    createdAt,
    text: extractCommentText(body),
    ...(issueNumber !== subjectNumber && { pullRequestNumber: issueNumber }),
    ...(inline && { path: inline.path, line: inline.line }),
  };
}

/** Adds the comment that started the run if it was deleted or does not yet appear in GitHub's list. */
function addTriggerComment(
  requestComments: RequestComment[],
  { source, intent, sender, issuedAt }: Command,
): RequestComment[] {
  if (!source || !('text' in intent) || intent.text === '') return requestComments;
  const id = `${source.kind}:${source.id}`;
  const isListed = requestComments.some(
    (comment) => comment.id === id || (comment.hasWriteAccess && comment.text.includes(intent.text)),
  );
  const trigger = { id, author: sender.login, hasWriteAccess: true, createdAt: issuedAt, text: intent.text };
  return isListed ? requestComments : [...requestComments, trigger];
}

/** Lists the inline comments on the newest pull request that no pushed revision has handled. */
function listNewInlineComments({ history }: CommandContext, trustedComments: LocatedComment[]): InlineComment[] {
  const pullRequest = history.pullRequests.at(-1);
  const lastRevision = history.runs.findLast(
    ({ spec: { job }, progress }) =>
      job.kind === 'revise' && !job.failedCiCommit && progress.attempts.some(({ pushed }) => pushed),
  );
  const handledIds = new Set(lastRevision?.spec.request.comments.map(({ id }) => id));
  return trustedComments.flatMap(({ id, issueNumber, inline, body }) =>
    inline && issueNumber === pullRequest?.number && !handledIds.has(id)
      ? [
          {
            path: inline.path,
            hunk: inline.hunk.split('\n').slice(-MAX_HUNK_LINES).join('\n'),
            text: extractCommentText(body),
          },
        ]
      : [],
  );
}

/** Downloads the images in `content` before their signed URLs expire. Failures are listed in `skippedImages`. */
async function collectImages(
  { store }: CommandServices,
  { command, repositoryClient, history }: CommandContext,
  content: Pick<Request, 'title' | 'body' | 'comments'>,
  html: string,
): Promise<Pick<Request, 'images' | 'skippedImages'>> {
  const subjectKey = getSubjectKey(command.subject);
  const previousRequest = history.runs.at(-1)?.spec.request;
  const images: Request['images'] = [];
  const skippedImages: Request['skippedImages'] = [];
  for (const link of [...new Set(listRequestTexts(content).flatMap(findImageLinks))].slice(0, MAX_LINKS)) {
    if (images.length >= MAX_IMAGES) {
      skippedImages.push({ link, reason: `Only the first ${MAX_IMAGES} images are read.` });
      continue;
    }
    const storedImage = previousRequest?.images.find((image) => image.link === link);
    if (storedImage && (await store.blobs.get(subjectKey, storedImage.blob))) {
      images.push(storedImage);
      continue;
    }
    // A link's target can change, so a skipped image is retried only when `subjectText` is snapshotted again.
    const skippedImage =
      command.subjectText === null && previousRequest?.skippedImages.find((image) => image.link === link);
    if (skippedImage) {
      skippedImages.push(skippedImage);
      continue;
    }
    const fetched = await repositoryClient.fetchImage(link, html);
    if (fetched.kind === 'skipped') skippedImages.push({ link, reason: fetched.reason });
    else images.push({ link, mediaType: fetched.mediaType, blob: await store.blobs.put(subjectKey, fetched.bytes) });
  }
  return { images, skippedImages };
}
