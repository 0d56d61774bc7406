import { z } from 'zod';

export const Tier = z.enum(['deep', 'general', 'fast']);
export type Tier = z.infer<typeof Tier>;

/** The optional stages. The builder, checks, test integrity and reviewer always run. */
export const Stage = z.enum(['planner', 'cleaner', 'verifier']);
export type Stage = z.infer<typeof Stage>;

export const RunLimits = z.object({
  usd: z.number(),
  minutes: z.number(),
  threads: z.number(),
  turns: z.number(),
  tokens: z.number(),
});
export type RunLimits = z.infer<typeof RunLimits>;

/** A directive with its parameters interpolated and every default applied. */
export const Directive = z.object({
  name: z.string(),
  label: z.string().nullable(),
  instructions: z.string(),
  stages: z.array(Stage),
  /** The builder's model tier. */
  tier: Tier,
  maxRetries: z.number(),
  limits: RunLimits,
  /** The globs of the paths that a change may modify. Null means any path that policy allows. */
  paths: z.array(z.string()).nullable(),
  /** The base branch. Null means the default branch. */
  base: z.string().nullable(),
  signoff: z.boolean(),
  holdCi: z.boolean(),
});
export type Directive = z.infer<typeof Directive>;

/** A directive's name and parameters as the user gave them. A null `name` selects the default directive. */
export const DirectiveSelection = z.object({
  name: z.string().nullable(),
  parameters: z.record(z.string(), z.string()),
});
export type DirectiveSelection = z.infer<typeof DirectiveSelection>;
