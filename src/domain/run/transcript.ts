import { z } from 'zod';
import { RequestImage } from '../request.ts';
import { Tier } from './directive.ts';

/** A Messages API content block, stored exactly as it was sent or received. */
export const ContentBlock = z.looseObject({ type: z.string() });
export type ContentBlock = z.infer<typeof ContentBlock>;

/** The request prefix before a thread's first reply. It is immutable, because the replies' signatures cover it. */
export const ThreadSetup = z.object({
  tier: Tier,
  model: z.string(),
  effort: z.enum(['low', 'medium', 'high']).nullable(),
  system: z.string(),
  tools: z.array(z.record(z.string(), z.unknown())),
  schema: z.record(z.string(), z.unknown()),
  prompt: z.string(),
  images: z.array(RequestImage),
});
export type ThreadSetup = z.infer<typeof ThreadSetup>;

const turnFields = { content: z.array(ContentBlock), usd: z.number(), ms: z.number() };

export const Turn = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('reply'),
    stop: z.string(),
    /** The refusal category, if the API returned one. */
    refusal: z.string().nullable(),
    tokens: z.number(),
    contextTokens: z.number(),
    ...turnFields,
  }),
  /** A `correction` follows an answer that failed validation; a `reminder` follows a truncated or unparsable reply. */
  z.object({ kind: z.enum(['results', 'correction', 'reminder']), ...turnFields }),
]);
export type Turn = z.infer<typeof Turn>;
export type ReplyTurn = Extract<Turn, { kind: 'reply' }>;
