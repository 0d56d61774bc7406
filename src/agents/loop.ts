import type { z } from 'zod';
import { EscalationError } from '../domain/run/escalation.ts';
import type { ReplyTurn } from '../domain/run/transcript.ts';
import { parseAnswer } from './answer.ts';
import type { ModelClient } from './client/model-client.ts';
import { createTextBlock, isUsableReply, type Thread } from './thread.ts';
import { runTools } from './tools/registry.ts';
import type { ToolHost } from './tools/tool.ts';

const TRUNCATED_REPLY_REMINDER = 'Your last reply was cut short and nothing in it was run. Go on, in smaller steps.';

export interface AgentLoopOptions<Answer> {
  modelClient: ModelClient;
  tools: ToolHost | null;
  answerSchema: z.ZodType<Answer>;
  /** Returns a correction message for an invalid `answer`, or null. Not called again after it returns a correction. */
  validate?: (answer: Answer) => Promise<string | null>;
  signal: AbortSignal;
}

/** Runs `thread` from its last stored turn until the model returns a final answer. */
export async function runAgentLoop<Answer>(thread: Thread, options: AgentLoopOptions<Answer>): Promise<Answer> {
  const { modelClient, tools, answerSchema, validate, signal } = options;
  const resumedTurn = thread.turns.at(-1);
  for (;;) {
    signal.throwIfAborted();
    const lastTurn = thread.turns.at(-1);
    if (lastTurn?.kind !== 'reply') {
      await thread.requestReply(modelClient, signal);
    } else if (lastTurn.stop === 'refusal') {
      throw new EscalationError({ code: 'model_refused', category: lastTurn.refusal });
    } else if (!isUsableReply(lastTurn)) {
      await sendReminder(thread, lastTurn, TRUNCATED_REPLY_REMINDER);
    } else if (lastTurn.stop === 'pause_turn' || lastTurn.stop === 'compaction') {
      await thread.requestReply(modelClient, signal);
    } else if (lastTurn.content.some(({ type }) => type === 'tool_use')) {
      const startedAt = performance.now();
      const results = await runTools(lastTurn.content, tools, { isResumed: lastTurn === resumedTurn });
      await thread.appendUserTurn('results', results, performance.now() - startedAt);
    } else {
      const parsed = parseAnswer(lastTurn.content, answerSchema);
      if (parsed.kind === 'invalid') {
        const reminder = `Give your final answer as JSON in the required format. ${parsed.problem}`;
        await sendReminder(thread, lastTurn, reminder);
        continue;
      }
      const isCorrected = thread.turns.some(({ kind }) => kind === 'correction');
      const correction = isCorrected ? null : await validate?.(parsed.answer);
      if (!correction) return parsed.answer;
      await thread.appendUserTurn('correction', [createTextBlock(correction)]);
    }
  }
}

/** Appends `reminder` to `thread`. Throws `EscalationError` if `reply` is the second unusable reply in a row. */
async function sendReminder(thread: Thread, reply: ReplyTurn, reminder: string): Promise<void> {
  if (thread.turns.at(-2)?.kind !== 'reminder') return thread.appendUserTurn('reminder', [createTextBlock(reminder)]);
  const isContextExceeded = reply.stop === 'max_tokens' || reply.stop === 'model_context_window_exceeded';
  throw new EscalationError({ code: isContextExceeded ? 'context_exceeded' : 'model_answer_unusable' });
}
