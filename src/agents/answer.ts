import { zodOutputFormat } from '@anthropic-ai/sdk/helpers/zod';
import { z } from 'zod';
import { AGENT_REASONS } from '../domain/run/escalation.ts';
import type { ContentBlock } from '../domain/run/transcript.ts';

/** The `escalation` field of a planner's or builder's answer. */
export const AgentEscalation = z.object({ reason: z.enum(AGENT_REASONS), question: z.string() }).nullable();

type ParsedOutput<Answer> = { kind: 'answer'; answer: Answer } | { kind: 'invalid'; problem: string };

/** Returns only the JSON Schema, without the SDK's parser, which discards the stop reason and the usage on failure. */
export function toOutputSchema(answerSchema: z.ZodType): Record<string, unknown> {
  return zodOutputFormat(answerSchema).schema;
}

export function parseAnswer<Answer>(content: ContentBlock[], schema: z.ZodType<Answer>): ParsedOutput<Answer> {
  const text = content.findLast((block) => block.type === 'text')?.text;
  let json: unknown;
  try {
    json = JSON.parse(String(text));
  } catch {
    return { kind: 'invalid', problem: 'It is not JSON.' };
  }
  let parseResult = schema.safeParse(json);
  if (!parseResult.success) {
    for (const issue of parseResult.error.issues) if (issue.code === 'invalid_value') lowercaseValue(json, issue.path);
    parseResult = schema.safeParse(json);
  }
  return parseResult.success
    ? { kind: 'answer', answer: parseResult.data }
    : { kind: 'invalid', problem: z.prettifyError(parseResult.error) };
}

/** Lowercases the string at the given path in place. Structured output does not guarantee an enum value's case. */
function lowercaseValue(container: unknown, [key, ...rest]: PropertyKey[]): void {
  if (key === undefined || typeof container !== 'object' || container === null) return;
  const value: unknown = Reflect.get(container, key);
  if (rest.length > 0) lowercaseValue(value, rest);
  else if (typeof value === 'string') Reflect.set(container, key, value.toLowerCase());
}
