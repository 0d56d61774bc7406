import type { z } from 'zod';
import type { RequestImage } from '../domain/request.ts';
import type { Tier } from '../domain/run/directive.ts';
import type { ThreadSetup } from '../domain/run/transcript.ts';

export type Effort = NonNullable<ThreadSetup['effort']>;
export type ToolName = 'bash' | 'editor' | 'install';

/** The configuration of one thread: a role's prompts, tools and answer schema for a given input. */
export interface AgentSpec<Answer> {
  role: string;
  tier: Tier;
  effort: Effort;
  tools: ToolName[];
  system: string;
  prompt: string;
  images?: RequestImage[];
  /** The number of turns after which the model is told to finish. Set for tasks that should be short. */
  softTurnLimit?: number;
  /** Content that is too long for the prompt, keyed by the workspace path that it is written to. */
  files?: Record<string, string>;
  answerSchema: z.ZodType<Answer>;
}
