import { type Budget, type BudgetStatus, checkBudget, type RunUsage } from '../domain/run/budget.ts';
import { EscalationError } from '../domain/run/escalation.ts';
import type { ContentBlock, ReplyTurn, ThreadSetup, Turn } from '../domain/run/transcript.ts';
import type { ModelClient, ModelRequest } from './client/model-client.ts';

/** A run's budget and usage, and the methods that persist the turns and costs of its threads. */
export interface UsageTracker {
  budget: Budget;
  getUsage(): Promise<RunUsage>;
  recordTurn(location: { threadId: string; position: number }, turn: Turn): Promise<void>;
  recordFailedCost(usd: number): Promise<void>;
}

export interface ThreadState {
  id: string;
  setup: ThreadSetup;
  /** The data of `setup.images`, as image content blocks. */
  images: ContentBlock[];
  turns: Turn[];
}

/** The compaction beta is enabled only above this context size. The API compacts at 150,000 tokens. */
const COMPACTION_THRESHOLD_TOKENS = 100_000;
const NEAR_LIMIT_PROMPT = 'You are close to a limit. Wrap up now and give your final answer.';
const USABLE_STOP_REASONS = new Set(['end_turn', 'stop_sequence', 'tool_use', 'pause_turn', 'compaction']);

/** False for a truncated or empty reply, which may have a partial tool call. It is stored but never resent. */
export function isUsableReply(reply: ReplyTurn): boolean {
  return USABLE_STOP_REASONS.has(reply.stop) && reply.content.some(({ type }) => !type.includes('thinking'));
}

/** One conversation with the model. `turns` is append-only, and each turn is stored before it is acted on. */
export class Thread {
  readonly turns: Turn[];
  readonly #state: ThreadState;
  readonly #usageTracker: UsageTracker;

  constructor(state: ThreadState, usageTracker: UsageTracker) {
    this.turns = state.turns;
    this.#state = state;
    this.#usageTracker = usageTracker;
  }

  get #replies(): ReplyTurn[] {
    return this.turns.filter((turn) => turn.kind === 'reply');
  }

  async requestReply(modelClient: ModelClient, signal: AbortSignal): Promise<void> {
    const status = await this.#checkBudget();
    if (status.kind === 'exhausted')
      throw new EscalationError({ code: 'budget_exhausted', limit: status.limit, value: status.value });
    const reply = await modelClient.createMessage({
      threadId: this.#state.id,
      setup: this.#state.setup,
      messages: this.#buildMessages(),
      compact: this.#replies.some(
        ({ contextTokens, stop }) =>
          contextTokens > COMPACTION_THRESHOLD_TOKENS || stop === 'model_context_window_exceeded',
      ),
      signal,
      recordFailedCost: (usd) => this.#usageTracker.recordFailedCost(usd),
    });
    await this.#appendTurn(reply);
  }

  async appendUserTurn(kind: Exclude<Turn['kind'], 'reply'>, blocks: ContentBlock[], ms = 0): Promise<void> {
    const isNearLimit = (await this.#checkBudget()).kind === 'near_limit';
    const content = isNearLimit ? [...blocks, createTextBlock(NEAR_LIMIT_PROMPT)] : blocks;
    await this.#appendTurn({ kind, content, usd: 0, ms });
  }

  async #appendTurn(turn: Turn): Promise<void> {
    await this.#usageTracker.recordTurn({ threadId: this.#state.id, position: this.turns.length }, turn);
    this.turns.push(turn);
  }

  async #checkBudget(): Promise<BudgetStatus> {
    const replies = this.#replies;
    const tokens = replies.reduce((sum, reply) => sum + reply.tokens, 0);
    const runUsage = await this.#usageTracker.getUsage();
    return checkBudget(this.#usageTracker.budget, { ...runUsage, turns: replies.length, tokens });
  }

  #buildMessages(): ModelRequest['messages'] {
    const { setup, images } = this.#state;
    const usableTurns = this.turns.filter((turn) => turn.kind !== 'reply' || isUsableReply(turn));
    return [
      { role: 'user', content: [...images, createTextBlock(setup.prompt)] },
      ...usableTurns.map(({ kind, content }) => ({ role: kind === 'reply' ? 'assistant' : 'user', content }) as const),
    ];
  }
}

export function createTextBlock(text: string): ContentBlock {
  return { type: 'text', text: text.toWellFormed() };
}
