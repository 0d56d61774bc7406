import { z } from 'zod';
import { ApiError, throwInvalidRequest } from './api-error.ts';

const MAX_BODY_BYTES = 32 * 1024 * 1024;

const jsonObjectSchema = z.record(z.string(), z.unknown());
const cacheControlFields = {
  cache_control: z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() }).nullish(),
};

const textBlockSchema = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must contain non-whitespace text'),
  citations: z.array(jsonObjectSchema).nullish(),
  ...cacheControlFields,
});

const imageBlockSchema = z.strictObject({
  type: z.literal('image'),
  source: z.strictObject({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
  ...cacheControlFields,
});

/** The API treats string `content` as a single text block. */
const toBlocks = (content: unknown): unknown =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

const blockSchema = z.discriminatedUnion('type', [
  textBlockSchema,
  imageBlockSchema,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({
    type: z.literal('tool_use'),
    id: z.string(),
    name: z.string(),
    input: jsonObjectSchema,
    caller: jsonObjectSchema.optional(),
    ...cacheControlFields,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: z.preprocess(
      (content) => toBlocks(content || []),
      z.array(z.discriminatedUnion('type', [textBlockSchema, imageBlockSchema])).default([]),
    ),
    is_error: z.boolean().optional(),
    ...cacheControlFields,
  }),
  z.strictObject({
    type: z.literal('compaction'),
    content: z.string().nullish(),
    encrypted_content: z.string().nullish(),
    ...cacheControlFields,
  }),
]);

const commonToolFields = { strict: z.boolean().optional(), ...cacheControlFields };
const toolSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('bash_20250124'), name: z.literal('bash'), ...commonToolFields }),
  z.strictObject({
    type: z.literal('text_editor_20250728'),
    name: z.literal('str_replace_based_edit_tool'),
    max_characters: z.int().positive().nullish(),
    ...commonToolFields,
  }),
  z.strictObject({
    type: z.literal('custom').nullish(),
    name: z.string().regex(/^[\w-]{1,128}$/),
    description: z.string().optional(),
    input_schema: z.looseObject({ type: z.literal('object') }),
    ...commonToolFields,
  }),
]);

const contextEditSchema = z.looseObject({
  type: z.enum(['clear_tool_uses_20250919', 'clear_thinking_20251015', 'compact_20260112']),
  trigger: z.object({ type: z.string(), value: z.int() }).nullish(),
});

/** Rejects unknown keys, as the API does. These include `temperature`, `top_p` and `top_k`. */
const requestBodySchema = z.strictObject({
  model: z.string(),
  max_tokens: z.int().min(1).max(128_000),
  system: z.preprocess(toBlocks, z.array(textBlockSchema)).default([]),
  tools: z.array(toolSchema).default([]),
  messages: z
    .array(
      z.strictObject({
        role: z.enum(['user', 'assistant', 'system']),
        content: z.preprocess(toBlocks, z.array(blockSchema).min(1)),
      }),
    )
    .min(1),
  tool_choice: z
    .strictObject({
      type: z.enum(['auto', 'none'], 'this model does not support forced tool use'),
      disable_parallel_tool_use: z.boolean().optional(),
    })
    .optional(),
  thinking: z.looseObject({ type: z.literal('adaptive') }).optional(),
  output_config: z
    .strictObject({
      effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).nullish(),
      format: z.strictObject({ type: z.literal('json_schema'), schema: jsonObjectSchema }).nullish(),
    })
    .optional(),
  context_management: z.strictObject({ edits: z.array(contextEditSchema).default([]) }).nullish(),
  metadata: z.strictObject({ user_id: z.string().max(512).nullish() }).optional(),
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  stop_sequences: z.array(z.string()).optional(),
  stream: z.boolean().optional(),
  ...cacheControlFields,
});

/** A request body in which each string `content` has been converted to a list of blocks. */
export type RequestBody = z.infer<typeof requestBodySchema>;
export type RequestBlock = z.infer<typeof blockSchema>;

export function parseBody(bytes: Buffer): RequestBody {
  if (bytes.length > MAX_BODY_BYTES) throw new ApiError(413, 'Request exceeds the maximum size of 32 MB');
  const result = requestBodySchema.safeParse(parseJson(bytes.toString()));
  if (result.success) return result.data;
  return throwInvalidRequest(
    result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
  );
}

function parseJson(source: string): unknown {
  try {
    return JSON.parse(source, (_key, value: unknown) => {
      if (typeof value === 'string' && /\p{Surrogate}/u.test(value)) throw new Error('lone surrogate in string');
      return value;
    });
  } catch (error) {
    return throwInvalidRequest(`The request body is not valid JSON: ${String(error)}`);
  }
}

/** Returns `blocks` with each tool result followed by its nested blocks. */
export function flattenBlocks(blocks: RequestBlock[]): RequestBlock[] {
  return blocks.flatMap((block): RequestBlock[] =>
    block.type === 'tool_result' ? [block, ...block.content] : [block],
  );
}

/** Joins the text of `blocks`, including the text inside tool results. */
export function getText(blocks: RequestBlock[]): string {
  return flattenBlocks(blocks)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');
}
