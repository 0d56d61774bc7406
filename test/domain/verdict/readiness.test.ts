import fc from 'fast-check';
import { computeReadiness } from '../../../src/domain/verdict/readiness.ts';
import { CheckReport, createEnvelope, CriterionReport, LayerName } from '../../../src/domain/verdict/verdict.ts';

const READINESS_ORDER = ['PASS', 'WARN', 'WAITING', 'FAIL'];
const FINDING = { what: 'Something.' };

const sparseFindings = fc.constantFrom([], [], [], [], [], [], [], [FINDING]);
const envelopeArbitrary = fc.record({
  layer: fc.constantFrom(...LayerName.options),
  blockers: sparseFindings,
  manual: sparseFindings,
  warnings: sparseFindings,
  notes: sparseFindings,
});
const createCheck = (overrides) => ({ name: 'test', run: 'test', seconds: 0, output: '', ...overrides });
const createCriterion = (status) => ({ id: 'AC1', text: '', evidence: '', status });
const evidenceArbitrary = fc.record({
  envelopes: fc.array(
    envelopeArbitrary.map(({ layer, ...overrides }) => createEnvelope(layer, overrides)),
    { maxLength: 4 },
  ),
  checks: fc.array(
    fc
      .record({ required: fc.boolean(), outcome: fc.constantFrom(...CheckReport.shape.outcome.options) })
      .map(createCheck),
    { maxLength: 4 },
  ),
  criteria: fc.array(fc.constantFrom(...CriterionReport.shape.status.options).map(createCriterion), { maxLength: 3 }),
});

const assertProperty = (predicate) => fc.assert(fc.property(evidenceArbitrary, predicate), { seed: 3, numRuns: 1000 });
const addEnvelope = (input, overrides) => ({
  ...input,
  envelopes: [...input.envelopes, createEnvelope('reviewer', overrides)],
});

test('returns FAIL if and only if there is a blocker', () => {
  assertProperty((input) => {
    expect(computeReadiness(input) === 'FAIL').toBe(input.envelopes.some(({ blockers }) => blockers.length > 0));
  });
});

test('approves only when a required check passed, no manual item exists and every criterion is answered', () => {
  let approvalCount = 0;
  assertProperty((input) => {
    if (!['PASS', 'WARN'].includes(computeReadiness(input))) return;
    approvalCount += 1;
    const requiredOutcomes = input.checks.filter((check) => check.required).map(({ outcome }) => outcome);
    expect(requiredOutcomes.join()).toMatch(/passed|flaky/);
    expect(input.envelopes.flatMap(({ manual }) => manual)).toEqual([]);
    if (!input.envelopes.some(({ layer }) => layer === 'verifier')) return;
    const statuses = input.criteria.map(({ status }) => status);
    expect([statuses.includes('satisfied'), statuses.includes('unanswered')]).toEqual([true, false]);
  });
  expect(approvalCount).toBeGreaterThan(50);
});

test.each([
  ['notes', 'PASS'],
  ['warnings', 'WARN'],
  ['manual', 'WAITING'],
  ['blockers', 'FAIL'],
])('adding a finding to %s gives %s unless the readiness is already worse', (kind, minimum) => {
  assertProperty((input) => {
    const expected = Math.max(READINESS_ORDER.indexOf(computeReadiness(input)), READINESS_ORDER.indexOf(minimum));
    expect(computeReadiness(addEnvelope(input, { [kind]: [FINDING] }))).toBe(READINESS_ORDER[expected]);
  });
});

test('does not depend on the order of envelopes, checks or criteria', () => {
  assertProperty((input) => {
    const { envelopes, checks, criteria } = input;
    const reversedEvidence = {
      envelopes: envelopes.toReversed(),
      checks: checks.toReversed(),
      criteria: criteria.toReversed(),
    };
    expect(computeReadiness(reversedEvidence)).toBe(computeReadiness(input));
  });
});
