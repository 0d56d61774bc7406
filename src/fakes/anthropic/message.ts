import { createHash } from 'node:crypto';
import { throwInvalidRequest } from './api-error.ts';
import { validateAnswer } from './output-schema.ts';
import { estimateTokenCount, type InputUsage, type Prompt, signThinking } from './prompt.ts';
import type { RequestBody } from './request-body.ts';
import type { ReplyPart, Reply, StopReason, Usage } from './script.ts';

const DEFAULT_COMPACTION_TRIGGER = 150_000;
const COMPACTION_SUMMARY = 'A summary of the conversation so far.';
const ZERO_USAGE = { input_tokens: 0, output_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };

export type ResponseBlock =
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'text'; text: string; citations: null }
  | { type: 'tool_use'; id: string; name: string; input: object; caller: { type: 'direct' } }
  | { type: 'compaction'; content: string; encrypted_content: null };

export interface Message {
  id: string;
  type: 'message';
  role: 'assistant';
  model: string;
  content: ResponseBlock[];
  stop_reason: StopReason;
  stop_sequence: null;
  stop_details: object | null;
  usage: Usage & { cache_creation: object; iterations?: object[] };
}

/** Deterministic: the same request always produces the same message, including its ids. */
export function toMessage(reply: Reply, body: RequestBody, prompt: Prompt, inputUsage: InputUsage): Message {
  const id = createHash('sha256').update(prompt.full.digest).digest('hex').slice(0, 22);
  const hasToolCalls = reply.parts.some((part) => part.type === 'tool_use');
  const stopReason = reply.stopReason ?? (hasToolCalls ? 'tool_use' : 'end_turn');
  const isPaused = stopReason === 'pause_turn' || stopReason === 'compaction';
  const parts = reply.parts.map((part, index) => toResponseBlock(part, `toolu_${id}${index}`, body));

  const output_tokens = estimateTokenCount(JSON.stringify(parts));
  const usage = addCacheBreakdown(
    prompt,
    reply.usage ? { ...ZERO_USAGE, ...reply.usage } : { ...inputUsage, output_tokens },
  );
  const message: Message = {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content: [{ type: 'thinking', thinking: '', signature: signThinking(prompt.full, isPaused) }, ...parts],
    stop_reason: stopReason,
    stop_sequence: null,
    stop_details:
      stopReason === 'refusal' ? { type: 'refusal', category: reply.refusalCategory ?? null, explanation: null } : null,
    usage,
  };
  if (!shouldCompact(stopReason, body, prompt)) return message;

  // The API reports the token usage of the compaction step only under `iterations`.
  const usageAfterCompaction = addCacheBreakdown(prompt, {
    ...ZERO_USAGE,
    input_tokens: prompt.fixedTokens + estimateTokenCount(COMPACTION_SUMMARY),
    output_tokens,
  });
  const iterations = [
    { type: 'compaction', ...usage },
    { type: 'message', model: body.model, ...usageAfterCompaction },
  ];
  return {
    ...message,
    content: [{ type: 'compaction', content: COMPACTION_SUMMARY, encrypted_content: null }, ...message.content],
    usage: { ...usageAfterCompaction, iterations },
  };
}

function toResponseBlock(part: ReplyPart, id: string, body: RequestBody): ResponseBlock {
  if (part.type === 'tool_use') return { ...part, id, caller: { type: 'direct' } };
  if (part.type === 'text') return { ...part, citations: null };
  validateAnswer(part.answer, body.output_config?.format?.schema);
  return { type: 'text', text: JSON.stringify(part.answer), citations: null };
}

function shouldCompact(stopReason: StopReason, body: RequestBody, prompt: Prompt): boolean {
  const edit = body.context_management?.edits.find(({ type }) => type === 'compact_20260112');
  if (stopReason === 'compaction' && !edit)
    throwInvalidRequest('The scripted stopReason is "compaction", but context_management has no compact_20260112 edit');
  if (!edit) return false;
  return stopReason === 'compaction' || prompt.full.tokens > (edit.trigger?.value ?? DEFAULT_COMPACTION_TRIGGER);
}

function addCacheBreakdown(prompt: Prompt, usage: Usage): Message['usage'] {
  const hasOneHourTtl = prompt.prefixes.findLast((prefix) => prefix.breakpoint)?.breakpoint?.ttl === '1h';
  const cacheWriteTokens = usage.cache_creation_input_tokens;
  return {
    ...usage,
    cache_creation: {
      ephemeral_5m_input_tokens: hasOneHourTtl ? 0 : cacheWriteTokens,
      ephemeral_1h_input_tokens: hasOneHourTtl ? cacheWriteTokens : 0,
    },
  };
}
