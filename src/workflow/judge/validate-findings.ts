import { ArbiterAnswer, createArbiterSpec } from '../../agents/roles/arbiter.ts';
import { runRepro } from '../../checks/repro.ts';
import {
  type CriterionReport,
  type Finding,
  type Repro,
  toUnmetCriterionFinding,
} from '../../domain/verdict/verdict.ts';
import { defineAgentStep } from '../engine/workspace-step.ts';
import type { RunEnvironment } from '../environment.ts';
import type { JudgeInput } from './evidence-layer.ts';

export interface FindingValidation {
  isUpheld: boolean;
  finding: Finding;
}

/** A model's blocker as the model gave it. The checkpoint key hashes this, and not Mulligan's wording of it. */
type BlockerClaim = Finding | CriterionReport;

const MAX_REPROS = 20;
const MAX_ARBITERS = 5;

const runArbiter = defineAgentStep({
  getName: ({ tree }) => `arbitrate on ${tree}`,
  phase: 'reviewing',
  schema: ArbiterAnswer,
  async createSpec(
    environment: RunEnvironment,
    { from, tree, claim, repro }: { from: string; tree: string; claim: BlockerClaim; repro: Repro | undefined },
  ) {
    const result = repro && (await runRepro(environment, tree, repro));
    return createArbiterSpec({
      promptContext: environment.promptContext,
      change: await environment.getChange(from, tree),
      claim: toFinding(claim),
      reproFailure: result?.kind === 'unproved' ? result.reason : null,
    });
  },
});

/** A blocker is upheld only if its repro fails as predicted or the arbiter confirms it. Results are in claim order. */
export async function validateBlockers(
  environment: RunEnvironment,
  { from, tree }: JudgeInput,
  claims: BlockerClaim[],
): Promise<FindingValidation[]> {
  const validations: FindingValidation[] = [];
  let reproCount = 0;
  let arbiterCount = 0;
  for (const claim of claims) {
    const { repro: claimedRepro, ...finding } = toFinding(claim);
    const repro = claimedRepro && reproCount++ < MAX_REPROS ? claimedRepro : undefined;
    const result = repro && (await runRepro(environment, tree, repro));
    if (result?.kind === 'proved') {
      const proof = 'Mulligan ran the repro, and it failed as predicted.';
      validations.push({ isUpheld: true, finding: { ...finding, repro, output: result.output, proof } });
    } else if (arbiterCount++ < MAX_ARBITERS) {
      const { upheld, reason } = await runArbiter(environment, { from, tree, claim, repro });
      const proof = upheld
        ? `The arbiter upheld it: ${reason}`
        : `Not proved, so check it yourself. ${result ? `${result.reason} ` : ''}The arbiter did not uphold it: ${reason}`;
      validations.push({ isUpheld: upheld, finding: { ...finding, proof } });
    } else {
      const proof = 'Not examined: there were too many claims. Check it yourself.';
      validations.push({ isUpheld: false, finding: { ...finding, proof } });
    }
  }
  return validations;
}

export function partitionValidations(validations: FindingValidation[]): { upheld: Finding[]; unproved: Finding[] } {
  return {
    upheld: validations.filter(({ isUpheld }) => isUpheld).map(({ finding }) => finding),
    unproved: validations.filter(({ isUpheld }) => !isUpheld).map(({ finding }) => finding),
  };
}

function toFinding(claim: BlockerClaim): Finding {
  return 'status' in claim ? toUnmetCriterionFinding(claim) : claim;
}
