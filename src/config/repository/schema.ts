import { z } from 'zod';
import { DEFAULT_CHECK_TIMEOUT_MINUTES } from '../../domain/project.ts';
import { Stage, Tier } from '../../domain/run/directive.ts';

export const MAX_RETRIES = 10;

/** The rules of `git check-ref-format --branch`. */
export const BranchName = z
  .string()
  .max(250)
  .regex(
    // oxlint-disable-next-line no-control-regex -- git forbids them
    /^(?![-/.]|@$|HEAD$)(?!.*(?:\.\.|\/[/.]|@\{|\.lock(?:\/|$)|[/.]$))[^\x00-\x20\x7f~^:?*[\\]+$/,
    'must be a branch name, such as develop',
  );

const NonBlankText = z.string().regex(/\S/, 'must not be empty');
const Globs = z.array(NonBlankText.max(1000));
const RetryCount = z.int().min(0).max(MAX_RETRIES);
const Identifier = z
  .string()
  .regex(/^[a-z][a-z\d_-]*$/, 'must be named with lower-case letters, digits, - and _, starting with a letter');

const limitSchemas = {
  usd: z.number().positive().describe("US dollars for one run. The operator's limit wins if it is lower."),
  minutes: z.number().positive().describe('Minutes of agent time for one run.'),
  threads: z.int().positive().describe('Agent conversations in one run.'),
  turns: z.int().positive().describe('Model calls in one thread.'),
  tokens: z.int().positive().describe('Input, cache and output tokens of all the calls in one thread.'),
};

const CheckConfig = z.strictObject({
  run: NonBlankText.describe('The shell command. Exit status 0 passes.'),
  required: z.boolean().default(true).describe('Whether breaking this check rejects the change.'),
  timeout_minutes: z
    .number()
    .positive()
    .max(24 * 60)
    .default(DEFAULT_CHECK_TIMEOUT_MINUTES)
    .describe('How long the command may take.'),
  paths: Globs.min(1).optional().describe('Run the check only when a changed path matches.'),
});

const ParameterConfig = z.strictObject({
  required: z.boolean().optional().describe('Whether a run needs a value, given or default.'),
  default: z.string().optional().describe('The value when none is given.'),
  description: z.string().optional().describe('Shown to someone who leaves out a required value.'),
});

const DirectiveConfig = z.strictObject({
  extends: NonBlankText.optional().describe('A directive to inherit everything from, apart from its label.'),
  label: NonBlankText.max(50).nullable().optional().describe('The issue label that starts it, or null for none.'),
  instructions: z.string().optional().describe("Added to the request. {name} is a parameter's value."),
  parameters: z.record(Identifier, ParameterConfig).optional().describe('Values given as name=value.'),
  stages: z.array(Stage).optional().describe('The optional stages to run. All three, unless inherited.'),
  tier: Tier.optional().describe("The builder's model tier: deep, unless inherited."),
  max_retries: RetryCount.optional().describe('Replaces the top-level max_retries.'),
  limits: z.strictObject(limitSchemas).partial().optional().describe('Replaces top-level limits, one by one.'),
  paths: Globs.min(1).optional().describe('The only paths that a change may touch.'),
  base: BranchName.optional().describe('Replaces the top-level base.'),
});
export type DirectiveConfig = z.infer<typeof DirectiveConfig>;

/** The schema of `mulligan.yml`. It has no transforms, so its output is also valid input. */
export const Config = z.strictObject({
  max_retries: RetryCount.default(2).describe('How often a rejected attempt is rebuilt.'),
  base: BranchName.optional().describe('The branch to build on and merge into. Unset: the default branch.'),
  setup: z
    .union([NonBlankText, z.literal(false), z.null()], 'must be a command, or false for none')
    .optional()
    .describe('The command that installs dependencies, or false for none. Unset: detected.'),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/, 'must be named with letters, digits and _'), z.string())
    .default({})
    .describe('Variables for setup, checks and agents. No secrets: repository code and agents read them.'),
  checks: z
    .record(
      z.string().regex(/^[A-Za-z\d][\w :./-]{0,49}$/, 'must have a short name, such as test or lint:css'),
      z.union([NonBlankText, z.literal(false), CheckConfig], 'must be a command, a mapping with run, or false'),
    )
    .default({})
    .describe('Each replaces the detected check of its name. false turns that check off.'),
  tests: z
    .strictObject({
      files: Globs.optional().describe('Which files are tests. Unset: detected.'),
      run: z
        .string()
        .regex(/\{files\}/, 'must have {files} where the test files go, as in "npx jest {files}"')
        .optional()
        .describe('Runs only the test files put at {files}. Unset: detected, or else the test check.'),
    })
    .default({})
    .describe('How test integrity finds and runs tests.'),
  docs: Globs.optional().describe('The paths that a docs task may touch. Unset: detected.'),
  signoff: z.boolean().default(false).describe('Add a Signed-off-by trailer to commits.'),
  hold_ci: z.boolean().default(true).describe('Push attempts with [skip ci] until they are released.'),
  limits: z
    .strictObject({
      usd: limitSchemas.usd.default(10),
      minutes: limitSchemas.minutes.default(60),
      threads: limitSchemas.threads.default(40),
      turns: limitSchemas.turns.default(100),
      // Cached history is counted again on every call. This allows 100 turns that average 200,000 tokens.
      tokens: limitSchemas.tokens.default(20_000_000),
    })
    .prefault({})
    .describe('A run that reaches a limit stops and keeps its work.'),
  directives: z
    .record(Identifier, DirectiveConfig)
    .default({})
    .describe('Named recipes. build and build-fast exist already, and can be adjusted here.'),
});
export type Config = z.infer<typeof Config>;
