import type { SpendLimit } from '../../domain/run/budget.ts';
import type { Tier } from '../../domain/run/directive.ts';
import { DEFAULT_MODELS, KNOWN_PRICES, type Models } from '../../domain/run/prices.ts';
import { type Environment, readList, readNumber, readRequired, readUrl } from './environment.ts';
import { SettingError } from './setting-error.ts';

export interface ModelSettings {
  apiKey: string;
  baseUrl: string;
  models: Models;
}

export function readModelSettings(env: Environment): ModelSettings {
  return {
    apiKey: readApiKey(env),
    baseUrl: readUrl(env, 'ANTHROPIC_BASE_URL', 'https://api.anthropic.com'),
    models: { deep: readModel(env, 'deep'), general: readModel(env, 'general'), fast: readModel(env, 'fast') },
  };
}

/** Rejects a key that is not a valid header value, because the request error would be retried as an outage. */
function readApiKey(env: Environment): string {
  const key = readRequired(
    env,
    'ANTHROPIC_API_KEY',
    'Create a key in the Anthropic console, then: export ANTHROPIC_API_KEY=...',
  );
  if (/^[!-~]+$/.test(key) && !/["'<>]|\.\.\./.test(key)) return key;
  throw new SettingError(
    'ANTHROPIC_API_KEY is a placeholder, or has spaces or quotes in it. Copy the whole key again.',
  );
}

export function readSpendLimit(env: Environment): SpendLimit {
  return { usd: readNumber(env, 'MAX_RUN_USD', 25), dailyUsd: readNumber(env, 'MAX_DAILY_USD', 100) };
}

/** Throws if the model's price is unknown, because spend limits could not be enforced. */
function readModel(env: Environment, tier: Tier): Models[Tier] {
  const modelVariable = `${tier.toUpperCase()}_MODEL`;
  const priceVariable = `${tier.toUpperCase()}_PRICE`;
  const id = env[modelVariable] ?? DEFAULT_MODELS[tier];
  const advice = `Set ${priceVariable} to its dollars per million input, output and cache-read tokens, such as 4,20,0.2.`;
  if (env[priceVariable] === undefined) {
    const price = KNOWN_PRICES.get(id);
    if (!price) throw new SettingError(`${modelVariable} is "${id}", whose price is not known. ${advice}`);
    return { id, price };
  }
  const rates = readList(env, priceVariable).map(Number);
  const [input = 0, output = 0, cacheRead = 0] = rates;
  if (rates.length !== 3 || output === 0 || !rates.every((rate) => rate >= 0 && Number.isFinite(rate))) {
    throw new SettingError(`${priceVariable} is "${env[priceVariable]}". ${advice}`);
  }
  return { id, price: { input, output, cacheRead } };
}
