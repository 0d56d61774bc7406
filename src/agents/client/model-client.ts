import Anthropic from '@anthropic-ai/sdk';
import type { BetaMessage, BetaMessageParam, BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { ModelSettings } from '../../config/environment/model.ts';
import { calculateCost, getPromptTokens, type Models, type Price, type TokenUsage } from '../../domain/run/prices.ts';
import type { ContentBlock, ReplyTurn, ThreadSetup } from '../../domain/run/transcript.ts';
import { getBackoffMs, retryOperation } from '../../system/retry.ts';
import { getErrorMessage } from '../../text/error-message.ts';
import { getRetryAfterMs, isTransientModelError, toModelError } from './errors.ts';

export interface ModelClientOptions extends ModelSettings {
  /** `idleMs` is the maximum time between stream events; `outageMs` is the maximum time spent on retries. */
  timeouts?: { idleMs: number; outageMs: number };
  /** Called before each retry with the error message and the delay. */
  onRetry?: (reason: string, delayMs: number, threadId: string) => void;
}

export interface ModelRequest {
  threadId: string;
  setup: ThreadSetup;
  messages: Array<{ role: 'user' | 'assistant'; content: ContentBlock[] }>;
  /** Enables server-side compaction of the history. The stored turns are not modified. */
  compact: boolean;
  signal: AbortSignal;
  /** Called with the cost of a request that failed after its stream started. */
  recordFailedCost: (usd: number) => Promise<void>;
}

type ModelAccess = { kind: 'granted' | 'key_refused' | 'no_such_model' } | { kind: 'failed'; error: unknown };

const MAX_OUTPUT_TOKENS = 64_000;
const DEFAULT_TIMEOUTS = { idleMs: 3 * 60_000, outageMs: 30 * 60_000 };

/** A client for the Messages API. It streams each reply and calculates its cost from the reported usage. */
export class ModelClient {
  readonly models: Models;
  readonly #client: Anthropic;
  readonly #outageMs: number;
  readonly #onRetry: ModelClientOptions['onRetry'];

  constructor({ apiKey, baseUrl, models, timeouts = DEFAULT_TIMEOUTS, onRetry }: ModelClientOptions) {
    this.models = models;
    this.#outageMs = timeouts.outageMs;
    this.#onRetry = onRetry;
    // The SDK does not retry a stream that fails after it starts, so `createMessage` performs all retries.
    this.#client = new Anthropic({
      apiKey,
      authToken: null,
      baseURL: baseUrl,
      maxRetries: 0,
      streamIdleTimeout: timeouts.idleMs,
      openTelemetry: false,
    });
  }

  /** Whether the API key may use `modelId`. The request is not billed. */
  async checkAccess(modelId: string): Promise<ModelAccess> {
    try {
      await this.#client.models.retrieve(modelId, {}, { timeout: 15_000 });
      return { kind: 'granted' };
    } catch (error) {
      const status: unknown = error instanceof Anthropic.APIError && error.status;
      if (status === 401 || status === 403) return { kind: 'key_refused' };
      return status === 404 ? { kind: 'no_such_model' } : { kind: 'failed', error };
    }
  }

  async createMessage(request: ModelRequest): Promise<ReplyTurn> {
    const { signal, threadId } = request;
    try {
      return await retryOperation(() => this.#streamMessage(request), {
        signal,
        isTransient: isTransientModelError,
        timeoutMs: this.#outageMs,
        getDelayMs: (error, failureCount) => Math.max(getRetryAfterMs(error), getBackoffMs(failureCount)),
        onRetry: (error, delayMs) => this.#onRetry?.(getErrorMessage(error), delayMs, threadId),
      });
    } catch (error) {
      signal.throwIfAborted();
      throw toModelError(error);
    }
  }

  async #streamMessage(request: ModelRequest): Promise<ReplyTurn> {
    const { threadId, setup, messages, compact, signal, recordFailedCost } = request;
    const { price } = this.models[setup.tier];
    const startedAt = performance.now();
    const stream = this.#client.beta.messages.stream(
      {
        model: setup.model,
        max_tokens: MAX_OUTPUT_TOKENS,
        metadata: { user_id: threadId },
        cache_control: { type: 'ephemeral' },
        system: [{ type: 'text', text: setup.system, cache_control: { type: 'ephemeral' } }],
        ...(setup.tools.length > 0 && { tools: setup.tools as unknown as BetaToolUnion[] }),
        output_config: {
          format: { type: 'json_schema', schema: setup.schema },
          ...(setup.effort && { effort: setup.effort }),
        },
        messages: messages as BetaMessageParam[],
        ...(compact && {
          betas: ['compact-2026-01-12'],
          context_management: { edits: [{ type: 'compact_20260112' }] },
        }),
      },
      { signal },
    );
    let partialMessage: BetaMessage | undefined;
    stream.on('streamEvent', (_event, snapshot) => (partialMessage = snapshot));
    try {
      return toReplyTurn(await stream.finalMessage(), price, performance.now() - startedAt);
    } catch (error) {
      if (partialMessage) await recordFailedCost(toReplyTurn(partialMessage, price, 0).usd);
      throw error;
    }
  }
}

type ApiUsage = Pick<
  BetaMessage['usage'],
  'input_tokens' | 'output_tokens' | 'cache_read_input_tokens' | 'cache_creation_input_tokens'
>;

function toTokenUsage(usage: ApiUsage): TokenUsage {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
  };
}

function toReplyTurn(message: BetaMessage, price: Price, ms: number): ReplyTurn {
  const { content, stop_reason, stop_details, usage } = message;
  const usageTokens = toTokenUsage(usage);
  // Compaction iterations are billed, but the top-level `usage` does not include them.
  const compactions = (usage.iterations ?? []).filter(({ type }) => type === 'compaction');
  const billedTokens = [usageTokens, ...compactions.map(toTokenUsage)];
  return {
    kind: 'reply',
    content: content.map((block) => ({ ...block })),
    stop: stop_reason ?? 'none',
    refusal: stop_details && 'category' in stop_details ? stop_details.category : null,
    tokens: billedTokens.reduce((sum, tokens) => sum + getPromptTokens(tokens) + tokens.output, 0),
    contextTokens: getPromptTokens(usageTokens) + usageTokens.output,
    usd: billedTokens.reduce((sum, tokens) => sum + calculateCost(tokens, price), 0),
    ms,
  };
}
