import { createHash } from 'node:crypto';
import { throwInvalidRequest } from './api-error.ts';
import type { RequestBody } from './request-body.ts';

const TOKENS_PER_IMAGE = 1600;
const MIN_CACHEABLE_TOKENS = 512;
const LOOKBACK_BLOCKS = 20;

/** The prompt up to and including one tool or block. */
export interface PromptPrefix {
  digest: string;
  tokens: number;
  breakpoint: { ttl?: '5m' | '1h' } | null | undefined;
}

export interface Prompt {
  prefixes: PromptPrefix[];
  full: PromptPrefix;
  /** The token count of the tools and the system prompt, which compaction does not remove. */
  fixedTokens: number;
}

export function estimateTokenCount(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** The signature records `isPaused`, because a request may end with an assistant message only if it was paused. */
export function signThinking(prefix: PromptPrefix, isPaused: boolean): string {
  return `${isPaused ? 'paused' : 'ended'}.${prefix.digest}`;
}

/** Computes the digest and token count of every prefix, in the API's order. Throws if the history was edited. */
export function measurePrompt(body: RequestBody): Prompt {
  const prefixes: PromptPrefix[] = [];
  let full: PromptPrefix = { digest: '', tokens: 0, breakpoint: null };
  const appendPart = (role: string, part: object, tokensBefore = full.tokens): void => {
    full = {
      digest: createHash('sha256').update(full.digest).update(role).update(toCanonicalJson(part)).digest('base64'),
      tokens: tokensBefore + countPartTokens(part),
      breakpoint: (part as { cache_control?: PromptPrefix['breakpoint'] }).cache_control,
    };
    prefixes.push(full);
  };

  for (const part of [...body.tools, ...body.system]) appendPart('system', part);
  const fixedTokens = full.tokens;

  for (const [index, { role, content }] of body.messages.entries()) {
    if (role === 'assistant') {
      const thinking = content.find((block) => block.type === 'thinking');
      const isPaused = thinking?.signature === signThinking(full, true);
      if (index === body.messages.length - 1 && !isPaused) {
        throwInvalidRequest(
          'This model does not support assistant prefill. The conversation must end with a user message.',
        );
      }
      if (!thinking) throwInvalidRequest(`messages.${index}: the thinking block of this reply was dropped`);
      if (thinking.thinking !== '' || (!isPaused && thinking.signature !== signThinking(full, false))) {
        throwInvalidRequest(
          `messages.${index}: invalid signature in thinking block: it or what precedes it was edited`,
        );
      }
    }
    for (const block of content) appendPart(role, block, block.type === 'compaction' ? fixedTokens : full.tokens);
  }
  full.breakpoint ??= body.cache_control;
  return { prefixes, full, fixedTokens };
}

/** Sorts keys and drops `cache_control` and null values, none of which change the model's input. */
function toCanonicalJson(part: object): string {
  return JSON.stringify(part, (key, value: unknown) => {
    if (key === 'cache_control' || value === null) return undefined;
    if (typeof value !== 'object' || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

function countPartTokens(part: object): number {
  let imageCount = 0;
  const text = JSON.stringify(part, (key, value: unknown) => {
    if (key === 'source' && typeof value === 'object') imageCount += 1;
    else if (key !== 'cache_control' && key !== 'signature') return value;
    return undefined;
  });
  return estimateTokenCount(text) + imageCount * TOKENS_PER_IMAGE;
}

export interface InputUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

/** Divides a prompt's tokens into uncached, cache-read and cache-write counts. Entries never expire. */
export class PromptCache {
  readonly #stored = new Set<string>();

  computeUsage(model: string, { prefixes, full }: Prompt): InputUsage {
    let readTokens = 0;
    let cachedTokens = 0;
    for (const [index, prefix] of prefixes.entries()) {
      if (!prefix.breakpoint || prefix.tokens < MIN_CACHEABLE_TOKENS) continue;
      const hit = prefixes
        .slice(Math.max(0, index - LOOKBACK_BLOCKS), index + 1)
        .findLast(({ digest, tokens }) => tokens <= prefix.tokens && this.#stored.has(model + digest));
      readTokens = Math.max(readTokens, hit?.tokens ?? 0);
      cachedTokens = Math.min(prefix.tokens, full.tokens);
    }
    for (const { breakpoint, digest, tokens } of prefixes) {
      if (breakpoint && tokens >= MIN_CACHEABLE_TOKENS) this.#stored.add(model + digest);
    }
    readTokens = Math.min(readTokens, cachedTokens);
    return {
      input_tokens: full.tokens - cachedTokens,
      cache_read_input_tokens: readTokens,
      cache_creation_input_tokens: cachedTokens - readTokens,
    };
  }
}
