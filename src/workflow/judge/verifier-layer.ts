import { createVerifierSpec, VerifierAnswer, type VerifierInput } from '../../agents/roles/verifier.ts';
import type { Criterion } from '../../domain/run/plan.ts';
import { isVerified } from '../../domain/verdict/readiness.ts';
import { createEnvelope, type CriterionReport, listFindings, listUnmetCriteria } from '../../domain/verdict/verdict.ts';
import { defineAgentStep } from '../engine/workspace-step.ts';
import type { RunEnvironment } from '../environment.ts';
import type { EvidenceLayer } from './evidence-layer.ts';
import { partitionValidations, validateBlockers } from './validate-findings.ts';

const MANUAL_CHECK_ADVICE = 'Try it yourself.';
const ARBITER_SKIPPED = 'No arbiter was asked, since the change is rejected already.';

const runVerifier = defineAgentStep({
  getName: ({ tree }) => `verify ${tree}`,
  phase: 'reviewing',
  schema: VerifierAnswer,
  createSpec: async (
    { promptContext, getChange }: RunEnvironment,
    input: Pick<VerifierInput, 'criteria' | 'checks'> & { from: string; tree: string },
  ) => createVerifierSpec({ ...input, promptContext, change: await getChange(input.from, input.tree) }),
});

export const verifierLayer: EvidenceLayer = {
  appliesTo: ({ unit }, { stages }) => !unit && stages.includes('verifier'),

  async gather(environment, { from, tree, plan }, { checks }) {
    const text = `The change does what the request asks: ${environment.run.spec.request.title}`;
    const criteria = plan?.criteria ?? [{ id: 'AC1', text }];
    const answer = await runVerifier(environment, { from, tree, criteria, checks });
    return { criteria: criteria.map((criterion) => toCriterionReport(criterion, answer)) };
  },

  /** A blocked criterion that the arbiter does not uphold becomes a manual item. */
  async evaluate(environment, input, evidence) {
    const { criteria } = evidence;
    const filterByStatus = (expected: CriterionReport['status']): CriterionReport[] =>
      criteria.filter(({ status }) => status === expected);
    const blocked = filterByStatus('blocked');
    // If another layer has a blocker, no ruling can change the verdict, so the arbiter is not called.
    const isRejected = listFindings(evidence, 'blockers').length > 0;
    const validations = isRejected
      ? listUnmetCriteria(blocked).map((finding) => ({
          isUpheld: false,
          finding: { ...finding, proof: ARBITER_SKIPPED },
        }))
      : await validateBlockers(environment, input, blocked);
    const { upheld, unproved } = partitionValidations(validations);
    const manual = [
      ...filterByStatus('manual').map(({ id, text, evidence: proof }) => ({
        what: `${id} needs a person: ${text}`,
        proof,
      })),
      ...filterByStatus('unanswered').map(({ id, text }) => ({
        what: `${id} was not verified: ${text}`,
        proof: MANUAL_CHECK_ADVICE,
      })),
      ...unproved,
    ];
    if (!isVerified(criteria) && upheld.length + manual.length === 0)
      manual.push({ what: 'No acceptance criterion was shown to be met.', proof: MANUAL_CHECK_ADVICE });
    const summary = `${filterByStatus('satisfied').length} of ${criteria.length} criteria satisfied.`;
    const overruled = isRejected ? [] : blocked.filter((_, index) => !validations[index]?.isUpheld);
    return {
      envelope: createEnvelope('verifier', { blockers: upheld, manual, evidence: [summary] }),
      criteria: criteria.map((criterion) =>
        overruled.includes(criterion) ? { ...criterion, status: 'manual' } : criterion,
      ),
    };
  },
};

/** Of several answers for one id, the first that is not `satisfied` applies. `satisfied` requires evidence. */
function toCriterionReport({ id, text }: Criterion, { criteria }: VerifierAnswer): CriterionReport {
  const answers = criteria.filter((answer) => answer.id.trim().toLowerCase() === id.toLowerCase());
  const { status = 'unanswered', evidence = '' } =
    answers.find((answer) => answer.status !== 'satisfied') ?? answers[0] ?? {};
  return { id, text, status: status === 'satisfied' && evidence.trim() === '' ? 'unanswered' : status, evidence };
}
