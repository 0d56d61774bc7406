import { BudgetLimit } from '../../src/domain/run/budget.ts';
import { Escalation, EscalationDetails, EscalationReason } from '../../src/domain/run/escalation.ts';
import { renderEscalation } from '../../src/reports/escalation-questions.ts';

/** A value for every parameter of every code. Parsing keeps those that the code declares. */
const PARAMETERS = {
  reason: 'ambiguous',
  question: 'Which currency applies?',
  limit: 'usd',
  value: 17,
  category: 'cyber',
  crashCount: 23,
  branch: 'release-2',
  branchPrefix: 'mulligan/42',
  program: 'protoc',
  hosts: ['a.example.com', 'b.example.com'],
  artifactsDirectory: '/data/artifacts/run',
};
const CODES = EscalationDetails.options.flatMap(({ shape: { code } }) =>
  'options' in code ? code.options : [code.value],
);

test.each(CODES)('gives %s a reason and a question that includes its parameters', (code) => {
  const details = EscalationDetails.parse({ code, ...PARAMETERS });

  const escalation = renderEscalation(details);

  expect(escalation).toStrictEqual({ reason: expect.any(String), question: expect.stringMatching(/\w.*[.?]$/) });
  expect(Escalation.parse(escalation)).toEqual(escalation);
  expect(escalation.question).not.toMatch(/undefined|\[object/);
  const parameters = Object.entries(details).filter(([name]) => name !== 'code' && name !== 'reason');
  for (const value of parameters.flatMap(([, parameter]) => parameter))
    expect(escalation.question).toContain(String(value));
  expect(renderEscalation({ ...details, output: 'stderr' })).toEqual({ ...escalation, output: 'stderr' });
});

test('gives each code its own question', () => {
  const questions = CODES.map((code) => renderEscalation({ code, ...PARAMETERS }).question);

  expect(new Set(questions).size).toBe(CODES.length);
});

test.each(BudgetLimit.options)('names the setting that raises the %s limit', (limit) => {
  expect(renderEscalation({ code: 'budget_exhausted', limit, value: 17 })).toEqual({
    reason: 'limit_reached',
    question: expect.stringContaining(limit === 'dailyUsd' ? '`MAX_DAILY_USD`' : `\`limits.${limit}\``),
  });
});

test.each(EscalationReason.options)("keeps an agent's reason %s, and replaces an empty question", (reason) => {
  expect(renderEscalation({ code: 'agent_question', reason, question: '' })).toEqual({
    reason,
    question: 'What should the next attempt do differently?',
  });
});

test('omits the category of a model refusal when it is null', () => {
  expect(renderEscalation({ code: 'model_refused', category: null }).question).not.toMatch(/category|null/);
});
