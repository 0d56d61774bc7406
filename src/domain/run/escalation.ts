import { z } from 'zod';
import { isDiskFullError } from '../../system/disk-full.ts';
import { getErrorMessage } from '../../text/error-message.ts';
import { BudgetLimit } from './budget.ts';

/** The reasons that an agent may give in its answer. */
export const AGENT_REASONS = ['ambiguous', 'missing_information', 'missing_capability'] as const;

export const EscalationReason = z.enum([
  ...AGENT_REASONS,
  'repeated_failure',
  'attempts_exhausted',
  'invalid_plan',
  'no_change',
  'policy_violation',
  'limit_reached',
  'setup_failed',
  'model_refused',
  'service_error',
]);
export type EscalationReason = z.infer<typeof EscalationReason>;

/** An escalation as it is stored and shown. `renderEscalation` creates it from `EscalationDetails`. */
export const Escalation = z.object({
  reason: EscalationReason,
  /** The one question or action for a maintainer. */
  question: z.string(),
  /** The command output or error message that explains it. */
  output: z.string().optional(),
});
export type Escalation = z.infer<typeof Escalation>;

const Output = Escalation.pick({ output: true });

/** Why a run must stop, as a code and its parameters. */
export const EscalationDetails = z.discriminatedUnion('code', [
  Output.extend({
    code: z.enum([
      'unexpected_error',
      'disk_full',
      'workflow_upgraded',
      'repository_gone',
      'github_outage',
      'model_outage',
      'model_key_rejected',
      'model_retention_required',
      'model_request_rejected',
      'model_answer_unusable',
      'model_spend_limit',
      'context_exceeded',
      'diff_too_large',
      'setup_network_failed',
      'setup_command_failed',
      'invalid_plan',
      'only_follow_ups',
      'builder_changed_nothing',
      'empty_pull_request',
      'forbidden_change',
      'release_push_refused',
      'revision_push_refused',
      'repeated_tree',
    ]),
  }),
  Output.extend({ code: z.literal('agent_question'), reason: EscalationReason, question: z.string() }),
  Output.extend({ code: z.literal('budget_exhausted'), limit: BudgetLimit, value: z.number() }),
  Output.extend({ code: z.literal('model_refused'), category: z.string().nullable() }),
  Output.extend({ code: z.literal('repeated_crash'), crashCount: z.number() }),
  Output.extend({ code: z.enum(['branch_missing', 'unrelated_history']), branch: z.string() }),
  Output.extend({ code: z.enum(['branch_push_refused', 'branch_names_taken']), branchPrefix: z.string() }),
  Output.extend({ code: z.literal('setup_program_missing'), program: z.string() }),
  Output.extend({ code: z.literal('setup_hosts_refused'), hosts: z.array(z.string()) }),
  Output.extend({ code: z.literal('branch_creation_failed'), artifactsDirectory: z.string() }),
]);
export type EscalationDetails = z.infer<typeof EscalationDetails>;

/** Ends a run for a cause that no rebuild can fix. It never counts as a rejection. */
export class EscalationError extends Error {
  readonly details: EscalationDetails;

  constructor(details: EscalationDetails, options?: ErrorOptions) {
    super(`The run escalated with code ${details.code}.`, options);
    this.details = details;
  }
}

export function toEscalationDetails(error: unknown): EscalationDetails {
  if (error instanceof EscalationError) return error.details;
  return { code: isDiskFullError(error) ? 'disk_full' : 'unexpected_error', output: getErrorMessage(error) };
}
