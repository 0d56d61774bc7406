import type { Tier } from './directive.ts';

/** Dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead: number;
  /** Every rate is multiplied by `multiplier` for a prompt of more than `threshold` tokens. */
  longContext?: { threshold: number; multiplier: number };
}

export interface TokenUsage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export type Models = Record<Tier, { id: string; price: Price }>;

export const DEFAULT_MODELS: Record<Tier, string> = {
  deep: 'claude-opus-5-6',
  general: 'claude-sonnet-5-6',
  fast: 'claude-haiku-5-5',
};

// Where sources disagree on a rate, the higher one is used, so that a spend limit is reached early rather than late.
export const KNOWN_PRICES = new Map<string, Price>([
  ['claude-opus-5-6', { input: 4, output: 20, cacheRead: 0.2 }],
  ['claude-opus-5-5', { input: 4, output: 20, cacheRead: 0.2 }],
  ['claude-sonnet-5-6', { input: 2, output: 10, cacheRead: 0.1 }],
  ['claude-sonnet-5-5', { input: 2, output: 10, cacheRead: 0.2 }],
  [
    'claude-haiku-5-5',
    { input: 0.1, output: 0.5, cacheRead: 0.01, longContext: { threshold: 100_000, multiplier: 5 } },
  ],
  ['claude-fable-5-1', { input: 10, output: 50, cacheRead: 0.25 }],
]);

/** The multiplier on the input rate for writes to the five-minute cache, the only TTL that Mulligan requests. */
const CACHE_WRITE_MULTIPLIER = 1.25;

export function getPromptTokens(tokens: TokenUsage): number {
  return tokens.input + tokens.cacheRead + tokens.cacheWrite;
}

export function calculateCost(tokens: TokenUsage, price: Price): number {
  const { longContext } = price;
  const multiplier = longContext && getPromptTokens(tokens) > longContext.threshold ? longContext.multiplier : 1;
  const inputCost = (tokens.input + tokens.cacheWrite * CACHE_WRITE_MULTIPLIER) * price.input;
  return (multiplier * (inputCost + tokens.cacheRead * price.cacheRead + tokens.output * price.output)) / 1e6;
}
