import {
  createBashReply,
  createRefusalReply,
  createTextReply,
  createWriteReply,
} from '../../../src/fakes/anthropic/script.ts';
import { startApp } from '../../support/app.ts';
import {
  ALWAYS_INCORRECT_SCRIPT,
  CORRECT_SOURCE,
  createBuilderReply,
  createBuildTurns,
  createCartTurns,
  createCommandTurns,
  createDiagnoserReply,
  createPlannerReply,
  createTask,
  INCORRECT_SOURCE,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';

const createEscalation = (reason, question = 'Per item or per order?') => ({ escalation: { reason, question } });

test('retains the last draft and asks the requester one question when every attempt is rejected', async () => {
  const question = 'Should a quantity of 0 be allowed at all?';
  const app = await startApp({
    script: {
      ...ALWAYS_INCORRECT_SCRIPT,
      diagnoser: ({ prompt }) => [
        createDiagnoserReply(prompt.includes('No retry is left') ? createEscalation('ambiguous', question) : {}),
      ],
    },
  });

  await app.buildIssue();

  expect(app.repo.pullRequests).toMatchObject([
    { state: 'closed' },
    { state: 'closed' },
    { state: 'open', draft: true },
  ]);
  expect(app.repo.branches).toEqual(['main', 'mulligan/1-attempt-3']);
  expect(app.repo.getIssue(1).labels).toContain('needs-human');
  expect(await app.getLastRun()).toMatchObject({
    status: 'rejected',
    progress: { escalation: { reason: 'attempts_exhausted' } },
  });
  const [comment, ...otherComments] = app.getUnreadComments(1);
  expect(otherComments).toEqual([]);
  expect(comment).toMatch(
    /^@maintainer [^]*Should a quantity of 0 be allowed at all\?[^]*#2[^]*#3[^]*#4[^]*\$\d[^]*`\/retry /,
  );
});

const SOURCE_WITH_SECRET = `const token = '${'ghp_'}${'a1B2c3D4e5F6'.repeat(3)}';\n`;

interface EscalationCase {
  when: string;
  reason: string;
  status: string;
  script?: object;
  config?: string;
  expectedText: string;
  /** The role of each thread that is started, separated by spaces. */
  expectedRoles: string;
  /** The state of each pull request. */
  pullRequests?: string[];
}

const CASES: EscalationCase[] = [
  {
    when: 'the planner finds the request ambiguous',
    reason: 'ambiguous',
    status: 'blocked',
    script: { planner: () => [createPlannerReply({ criteria: [], tasks: [], ...createEscalation('ambiguous') })] },
    expectedText: 'Per item or per order?',
    expectedRoles: 'planner',
  },
  {
    when: 'the builder reports missing information after editing a file',
    reason: 'missing_information',
    status: 'blocked',
    script: {
      builder: () => [
        createWriteReply('src/cart.js', CORRECT_SOURCE),
        createBuilderReply(createEscalation('missing_information')),
      ],
    },
    expectedText: 'Per item or per order?',
    expectedRoles: 'planner builder',
    pullRequests: ['draft'],
  },
  {
    when: 'the diagnoser reports that no rebuild can succeed',
    reason: 'missing_capability',
    status: 'rejected',
    script: {
      ...ALWAYS_INCORRECT_SCRIPT,
      diagnoser: () => [
        createDiagnoserReply({ next: 'escalate', ...createEscalation('missing_capability', 'Can you add a fixture?') }),
      ],
    },
    expectedText: 'Can you add a fixture?',
    expectedRoles: 'planner builder reviewer verifier diagnoser',
    pullRequests: ['draft'],
  },
  {
    when: 'a new builder produces an already rejected tree',
    reason: 'repeated_failure',
    status: 'rejected',
    script: { builder: () => createCartTurns(INCORRECT_SOURCE) },
    expectedText: 'rejected before',
    expectedRoles: 'planner builder reviewer verifier diagnoser builder',
    pullRequests: ['closed', 'draft'],
  },
  {
    when: 'the plan is still invalid after its correction',
    reason: 'invalid_plan',
    status: 'blocked',
    script: {
      planner: () => [1, 2].map(() => createPlannerReply({ tasks: [createTask('T1', { dependencies: ['T9'] })] })),
    },
    expectedText: 'T9',
    expectedRoles: 'planner',
  },
  {
    when: 'the builder changes nothing',
    reason: 'no_change',
    status: 'blocked',
    script: { builder: () => [createBuilderReply({ summary: 'Quantities count already.' })] },
    expectedText: 'Quantities count already.',
    expectedRoles: 'planner builder',
  },
  {
    when: 'the builder still changes a workflow file after its correction',
    reason: 'policy_violation',
    status: 'blocked',
    script: {
      builder: () => createBuildTurns({ 'src/cart.js': CORRECT_SOURCE, '.github/workflows/ci.yml': 'on: push\n' }),
    },
    expectedText: '.github/workflows/ci.yml',
    expectedRoles: 'planner builder',
  },
  {
    when: 'the change contains a secret',
    reason: 'policy_violation',
    status: 'blocked',
    script: { builder: () => createBuildTurns({ 'src/token.js': SOURCE_WITH_SECRET }) },
    expectedText: 'src/token.js',
    expectedRoles: 'planner builder',
  },
  {
    when: 'the change is too large',
    reason: 'policy_violation',
    status: 'blocked',
    script: { builder: () => createCommandTurns('head -c 6000000 /dev/urandom > blob.bin') },
    expectedText: '5 MB',
    expectedRoles: 'planner builder',
  },
  {
    when: 'setup fails',
    reason: 'setup_failed',
    status: 'blocked',
    config: `${QUICK_CHECK_CONFIG}setup: echo "the lockfile is stale" && false\n`,
    expectedText: 'the lockfile is stale',
    expectedRoles: '',
  },
  {
    when: 'the base branch does not exist',
    reason: 'setup_failed',
    status: 'blocked',
    config: `${QUICK_CHECK_CONFIG}base: develop\n`,
    expectedText: '`develop`',
    expectedRoles: '',
  },
  {
    when: 'the model refuses',
    reason: 'model_refused',
    status: 'blocked',
    script: { builder: () => [createRefusalReply('cyber')] },
    expectedText: 'cyber',
    expectedRoles: 'planner builder',
  },
  {
    when: 'the reviewer returns no valid answer',
    reason: 'service_error',
    status: 'error',
    script: { reviewer: () => [createTextReply('Looks fine.'), createTextReply('{"summary": 1}')] },
    expectedText: 'unusable answer',
    expectedRoles: 'planner builder reviewer verifier',
    pullRequests: ['draft'],
  },
];

test.each(CASES)(
  'escalates as $reason when $when',
  async ({ reason, status, script, config, expectedText, expectedRoles, pullRequests = [] }) => {
    const app = await startApp({ script, config });

    await app.buildIssue();

    expect(await app.getLastRun()).toMatchObject({ status, progress: { escalation: { reason } } });
    const comments = app.getUnreadComments(1);
    expect(comments).toEqual([expect.stringContaining(expectedText)]);
    expect(comments[0]).not.toContain('a1B2c3D4e5F6');
    expect(app.repo.getIssue(1).labels).toContain('needs-human');
    expect(app.repo.pullRequests.map(({ state, draft }) => (state === 'open' && draft ? 'draft' : state))).toEqual(
      pullRequests,
    );
    expect(app.repo.branches).toHaveLength(1 + Math.min(pullRequests.length, 1));
    const threadRoles = app.model.requests.filter(({ turn }) => turn === 0).map(({ role }) => role);
    expect(threadRoles.toSorted()).toEqual(expectedRoles.split(' ').filter(Boolean).toSorted());
  },
);

test('corrects a forbidden path and an invalid plan once each, without using an attempt', async () => {
  const app = await startApp({
    script: {
      planner: () => [createPlannerReply({ tasks: [createTask('T1', { acceptance_refs: [] })] }), createPlannerReply()],
      builder: () => [
        createWriteReply('src/cart.js', CORRECT_SOURCE),
        createWriteReply('.github/mulligan.yml', 'checks: {}\n'),
        createBuilderReply(),
        createBashReply('git checkout .github'),
        createBuilderReply(),
      ],
    },
  });

  await app.buildIssue();

  const getLastText = (role, turn) =>
    app.model.requests.find((request) => request.role === role && request.turn === turn)!.lastText;
  expect(getLastText('planner', 1)).toContain('AC1');
  expect(getLastText('builder', 3)).toContain('.github/mulligan.yml');
  expect(app.repo.pullRequests).toMatchObject([{ draft: false }]);
});
