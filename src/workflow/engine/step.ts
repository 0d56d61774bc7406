import { z } from 'zod';
import { EscalationDetails, EscalationError, toEscalationDetails } from '../../domain/run/escalation.ts';
import type { RunPhase } from '../../domain/run/progress.ts';
import { StaleClaimError } from '../../store/claim.ts';
import { StoreOutageError } from '../../store/outage.ts';
import { createShortId } from '../../text/short-id.ts';
import type { RunContext } from './context.ts';

export interface StepDeclaration<Input, Value> {
  /** The readable part of the checkpoint key. */
  getName: (input: Input) => string;
  /**
   * Fields, at any depth, that hold text which Mulligan rendered from earlier checkpoints. They are omitted from
   * the key, so that a release that rewords the text still finds the checkpoint. The name and the other fields must
   * identify the step.
   */
  renderedFields?: string[];
  phase: RunPhase;
  /** Parses the step's value, when it is first returned and on every replay. */
  schema: z.ZodType<Value>;
}

export type Step<Context, Input, Value> = (context: Context, input: Input) => Promise<Value>;

/**
 * Declares a step that runs once per run and input: the checkpoint key includes a hash of `input`, which must be
 * JSON. `run` may read only `input` and values that are fixed for the run, never the progress.
 * An error is checkpointed as an escalation, unless `isInterruption` is true for it.
 */
export function defineStep<Context extends RunContext, Input, Value>(
  step: StepDeclaration<Input, Value> & { run: (context: Context, input: Input, key: string) => Promise<Value> },
): Step<Context, Input, Value> {
  const Checkpoint = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('value'), value: step.schema }),
    z.object({ kind: z.literal('escalation'), details: EscalationDetails }),
  ]);
  return async (context, input) => {
    const inputJson = JSON.stringify(input, (field, value: unknown) =>
      step.renderedFields?.includes(field) ? undefined : value,
    );
    const key = `${step.getName(input)} #${createShortId(inputJson)}`;
    const json = await context.ensureCheckpoint(key, step.phase, async () => {
      try {
        return JSON.stringify({ kind: 'value', value: await step.run(context, input, key) });
      } catch (error) {
        context.signal.throwIfAborted();
        if (isInterruption(error)) throw error;
        context.log.warn({ step: key, err: error }, 'step halted');
        return JSON.stringify({ kind: 'escalation', details: toEscalationDetails(error) });
      }
    });
    const { data, error } = Checkpoint.safeParse(JSON.parse(json));
    if (error) throw new Error(`Checkpoint \`${key}\` does not match its schema: ${z.prettifyError(error)}`);
    if (data.kind === 'escalation') throw new EscalationError(data.details);
    return data.value;
  };
}

/** True for `StaleClaimError` and `StoreOutageError`. No checkpoint is written; the next worker reruns the step. */
export function isInterruption(error: unknown): boolean {
  return error instanceof StaleClaimError || error instanceof StoreOutageError;
}
