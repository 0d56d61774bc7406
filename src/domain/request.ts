import { z } from 'zod';

/** The maximum combined size of a request's title, body and comments. */
export const MAX_REQUEST_BYTES = 400_000;

/** A trusted comment: one by the subject's author or by a user with write access. */
export const RequestComment = z.object({
  id: z.string(),
  author: z.string(),
  hasWriteAccess: z.boolean(),
  createdAt: z.number(),
  text: z.string(),
  /** The pull request that the comment was posted on. Absent if it was posted on the subject. */
  pullRequestNumber: z.number().optional(),
  path: z.string().optional(),
  line: z.number().optional(),
});
export type RequestComment = z.infer<typeof RequestComment>;

export const RequestImage = z.object({
  link: z.string(),
  blob: z.string(),
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
});
export type RequestImage = z.infer<typeof RequestImage>;

/** An immutable snapshot of the text and images that describe what to build. */
export const Request = z.object({
  title: z.string(),
  body: z.string(),
  comments: z.array(RequestComment),
  images: z.array(RequestImage),
  skippedImages: z.array(z.object({ link: z.string(), reason: z.string() })),
});
export type Request = z.infer<typeof Request>;

export function listRequestTexts(request: Pick<Request, 'title' | 'body' | 'comments'>): string[] {
  return [request.title, request.body, ...request.comments.map((comment) => comment.text)];
}

export function isRequestTooLarge(request: Pick<Request, 'title' | 'body' | 'comments'>): boolean {
  const byteCount = listRequestTexts(request).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  return byteCount > MAX_REQUEST_BYTES;
}
