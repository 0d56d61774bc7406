import { decideRetry } from '../../../src/domain/run/retry-decision.ts';

const ESCALATION = { reason: 'repeated_failure', question: ' Which format?\n' } as const;

test.each(['retry', 'replan'] as const)('returns %s as diagnosed when a retry remains', (next) => {
  expect(decideRetry({ next, escalation: null }, 1)).toEqual({ kind: next });
  expect(decideRetry({ next, escalation: ESCALATION }, 1)).toEqual({ kind: next });
});

test.each([
  ['escalate', 1, ESCALATION, 'repeated_failure', 'Which format?'],
  ['escalate', 0, ESCALATION, 'repeated_failure', 'Which format?'],
  ['escalate', 1, null, 'missing_information', ''],
  ['escalate', 0, null, 'attempts_exhausted', ''],
  ['retry', 0, ESCALATION, 'attempts_exhausted', 'Which format?'],
  ['replan', 0, ESCALATION, 'attempts_exhausted', 'Which format?'],
  ['retry', 0, null, 'attempts_exhausted', ''],
] as const)(
  'escalates for next=%s, remainingRetries=%d and escalation=%j with the reason %s',
  (next, remainingRetries, escalation, reason, question) => {
    expect(decideRetry({ next, escalation }, remainingRetries)).toEqual({
      kind: 'escalate',
      details: { code: 'agent_question', reason, question },
    });
  },
);
