import type { ReviewerAnswer, ReviewerInput } from '../../agents/roles/reviewer.ts';
import type { TestProbe } from '../../checks/integrity/integrity.ts';
import type { Directive } from '../../domain/run/directive.ts';
import type { Plan } from '../../domain/run/plan.ts';
import type { Unit } from '../../domain/run/units.ts';
import type { ValidationEnvelope, Verdict } from '../../domain/verdict/verdict.ts';
import type { RunEnvironment } from '../environment.ts';

export interface JudgeInput {
  from: string;
  tree: string;
  plan: Plan | null;
  /** Set if the change is one unit of several. */
  unit: Unit | null;
  /** The cleaner's result, if it ran. */
  cleanup: ValidationEnvelope | null;
}

/** What the layers have established so far about `JudgeInput.tree`. */
export interface Evidence extends Omit<Verdict, 'tree' | 'readiness'> {
  testProbe?: TestProbe;
  newTestsFailOnBase?: boolean | null;
  review?: ReviewerAnswer & Pick<ReviewerInput, 'priorRepros'>;
}

/** Returns the fields to set on the evidence and, in one hook of each layer, the layer's envelope. */
export type LayerHook = (
  environment: RunEnvironment,
  input: JudgeInput,
  evidence: Evidence,
) => LayerResult | Promise<LayerResult>;

export type LayerResult = Partial<Omit<Evidence, 'envelopes'>> & { envelope?: ValidationEnvelope | null };

/** One source of evidence. Each hook is called for every applicable layer before the next hook is called for any. */
export interface EvidenceLayer {
  appliesTo(input: JudgeInput, directive: Directive): boolean;
  /** Runs in list order, before any model is called. A blocker ends the judging. */
  prepare?: LayerHook;
  /** Runs concurrently with the other layers' `gather`. */
  gather?: LayerHook;
  /** Runs in list order, with everything that was gathered. */
  evaluate?: LayerHook;
}
