import { type ProgressEvent, reduceProgress } from '../../../src/domain/run/progress-events.ts';
import { createAttempt, INITIAL_PROGRESS, Progress } from '../../../src/domain/run/progress.ts';
import { FinalStatus, getFinalStatus } from '../../../src/domain/run/run.ts';
import { createTask } from '../../support/cart.ts';

const BASE = { branch: 'main', commit: 'base' };
const PLAN = { design: 'Multiply.', criteria: [], tasks: [createTask('T1'), createTask('T2')] };
const TASKS = ['T1', 'T2'].map((id) => ({ id, status: 'pending' }));
const COMMIT = { patchId: 'patch', tree: 'tree', message: 'Fix total()', committedAt: 1 };
const LESSON = { cause: 'A quantity of 0 is falsy.', fix: 'Use `??`.' };
const FEEDBACK = { reasoning: 'It charges for a quantity of 0.', findings: [] };
const CONFLICTS = ['src/cart.js'];

const createVerdict = (readiness) => ({
  tree: 'tree',
  readiness,
  summary: null,
  envelopes: [],
  checks: [],
  criteria: [],
});
const createEscalation = (reason) => ({ reason, question: 'Which currency applies?' });
const createReview = (readiness) => ({
  plan: null,
  tasks: [],
  pullRequestNumber: 7,
  verdict: createVerdict(readiness),
  judgedCommit: 'head',
  conflicts: [],
  feedback: null,
});
const createNumberedAttempt = (number, fields = {}) =>
  createAttempt({ number, branch: `attempt-${number}`, parent: 'base', ...fields });

const FIRST_ATTEMPT = createNumberedAttempt(1, { pushed: true });
const SECOND_ATTEMPT = createNumberedAttempt(2);
const PROGRESS = {
  ...INITIAL_PROGRESS,
  plan: PLAN,
  tasks: TASKS,
  lessons: [LESSON],
  attempts: [FIRST_ATTEMPT, SECOND_ATTEMPT],
};

/** By event kind: the event's fields, and the fields that it changes in `PROGRESS`. */
const RUN_CASES = {
  phaseEntered: [{ phase: 'building' }, { phase: 'building' }],
  basePinned: [{ base: BASE }, { base: BASE }],
  planAdopted: [
    { plan: null, tasks: [] },
    { plan: null, tasks: [] },
  ],
  tasksUpdated: [{ taskIds: ['T2', 'T9'], status: 'done' }, { tasks: [TASKS[0], { id: 'T2', status: 'done' }] }],
  attemptStarted: [
    { attempt: createNumberedAttempt(3) },
    { attempts: [FIRST_ATTEMPT, SECOND_ATTEMPT, createNumberedAttempt(3)] },
  ],
  lessonLearned: [{ lesson: LESSON }, { lessons: [LESSON, LESSON] }],
  reviewCompleted: [{ review: createReview('PASS') }, { review: createReview('PASS') }],
  imagesRefused: [{}, { imagesRefused: true }],
  stopped: [{ note: { kind: 'branch_moved' } }, { note: { kind: 'branch_moved' } }],
  escalated: [{ escalation: createEscalation('ambiguous') }, { escalation: createEscalation('ambiguous') }],
  escalationResolved: [{}, { escalationResolved: true }],
  accepted: [
    { index: 0, pullRequestNumber: 8, commit: 'head', conflicts: CONFLICTS },
    {
      attempts: [
        { ...FIRST_ATTEMPT, pullRequestNumber: 8, judgedCommit: 'head', conflicts: CONFLICTS },
        SECOND_ATTEMPT,
      ],
    },
  ],
  branchCreationFailed: [
    { escalation: createEscalation('service_error') },
    { escalation: createEscalation('service_error'), attempts: [createNumberedAttempt(1), SECOND_ATTEMPT] },
  ],
};

/** By event kind: the event's fields, and the fields that it changes in `SECOND_ATTEMPT`. */
const ATTEMPT_CASES = {
  builderFinished: [
    { threadId: 'builder-1', title: 'Title', summary: 'Summary', commit: COMMIT },
    { threadId: 'builder-1', title: 'Title', summary: 'Summary', commits: [COMMIT] },
  ],
  workReplaced: [{ work: { commits: [COMMIT] } }, { commits: [COMMIT] }],
  draftPushed: [
    { number: 5, branch: 'attempt-5' },
    { number: 5, branch: 'attempt-5', pushed: true, plan: PLAN, tasks: TASKS },
  ],
  pullRequestOpened: [{ pullRequestNumber: 7 }, { pullRequestNumber: 7 }],
  revisionBuilt: [{ diffPreview: '+line' }, { diffPreview: '+line' }],
  revisionPushed: [{}, { pushed: true }],
  attemptJudged: [{ verdict: createVerdict('FAIL') }, { verdict: createVerdict('FAIL') }],
  attemptRejected: [
    { feedback: FEEDBACK, lesson: LESSON },
    { feedback: FEEDBACK, lesson: LESSON },
  ],
  verdictAttached: [{ commit: 'draft' }, { judgedCommit: 'draft' }],
  attemptReleased: [
    { commit: 'head', conflicts: CONFLICTS },
    { pushed: true, judgedCommit: 'head', conflicts: CONFLICTS },
  ],
};

function freezeDeeply<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freezeDeeply);
  return value;
}

describe('reduceProgress', () => {
  test.each(Object.entries(RUN_CASES))('applies %s to the run', (kind, [fields, expected]) => {
    expect(reduceProgress(PROGRESS, { kind, ...fields })).toEqual({ ...PROGRESS, ...expected });
  });

  test.each(Object.entries(ATTEMPT_CASES))(
    'applies %s to the last attempt, which must exist',
    (kind, [fields, expected]) => {
      expect(reduceProgress(PROGRESS, { kind, ...fields })).toEqual({
        ...PROGRESS,
        attempts: [FIRST_ATTEMPT, { ...SECOND_ATTEMPT, ...expected }],
      });
      expect(() => reduceProgress(INITIAL_PROGRESS, { kind, ...fields })).toThrow('`progress.attempts` is empty');
    },
  );

  test('keeps the first title and appends the summaries and commits of several builders', () => {
    const events = [
      { threadId: 'builder-1', title: 'First', summary: 'One.', commit: COMMIT },
      { threadId: 'builder-2', title: 'Second', summary: '', commit: null },
      { threadId: 'builder-3', title: 'Third', summary: 'Three.', commit: { ...COMMIT, tree: 'last' } },
    ].map((fields) => ({ kind: 'builderFinished', ...fields }));

    expect(events.reduce(reduceProgress, PROGRESS).attempts.at(-1)).toMatchObject({
      threadId: 'builder-3',
      title: 'First',
      summary: 'One.\n\nThree.',
      commits: [{ tree: 'tree' }, { tree: 'last' }],
    });
  });

  test('applies accepted to the review of a review job', () => {
    const progress = { ...INITIAL_PROGRESS, review: createReview('WAITING') };
    const event = { kind: 'accepted', index: 0, pullRequestNumber: 7, commit: 'released', conflicts: CONFLICTS };

    expect(reduceProgress(progress, event).review).toEqual({
      ...progress.review,
      judgedCommit: 'released',
      conflicts: CONFLICTS,
    });
  });

  test.each([1, 2, 3, 4, 5])('never mutates its input and always returns a valid Progress (seed %i)', (seed) => {
    const events: ProgressEvent[] = Object.entries({ ...RUN_CASES, ...ATTEMPT_CASES }).map(([kind, [fields]]) => ({
      kind,
      ...fields,
    }));
    events.push({ kind: 'planAdopted', plan: PLAN, tasks: TASKS });
    let randomState = seed;
    let progress = INITIAL_PROGRESS;

    for (let eventCount = 0; eventCount < 150; eventCount++) {
      // The Park-Miller generator.
      randomState = (randomState * 48_271) % 2_147_483_647;
      const event = events[randomState % events.length];
      if (event.kind in ATTEMPT_CASES && progress.attempts.length === 0) continue;

      // Modules are in strict mode, so a write to a frozen object throws.
      progress = reduceProgress(freezeDeeply(progress), freezeDeeply(event));

      expect(Progress.parse(JSON.parse(JSON.stringify(progress)))).toEqual(progress);
      expect(FinalStatus.options).toContain(getFinalStatus(progress));
    }
    expect(progress.attempts.length).toBeGreaterThan(0);
  });
});

describe('getFinalStatus', () => {
  test.each([
    ['approved', ['PASS'], null, null],
    ['approved', ['FAIL', 'WARN'], null, null],
    ['waiting', ['WAITING'], null, null],
    ['rejected', ['FAIL'], null, null],
    ['rejected', ['FAIL'], 'attempts_exhausted', null],
    ['blocked', [], 'ambiguous', null],
    ['blocked', ['FAIL', null], 'limit_reached', null],
    ['blocked', ['PASS'], 'policy_violation', null],
    ['error', ['FAIL'], 'service_error', null],
    ['error', ['PASS'], 'service_error', null],
    ['cancelled', ['PASS'], null, 'cancelled'],
    ['cancelled', ['PASS'], null, 'pull_request_closed'],
    ['waiting', ['PASS'], null, 'branch_moved'],
    ['blocked', [], null, 'ci_passed'],
    ['blocked', [], null, 'ci_unrelated'],
  ])('returns %s for verdicts %j, escalation %s and note %s', (expected, readinessValues, reason, noteKind) => {
    const attempts = readinessValues.map((readiness, index) =>
      createNumberedAttempt(index + 1, { verdict: readiness && createVerdict(readiness) }),
    );
    const escalation = reason && createEscalation(reason);

    expect(getFinalStatus({ ...INITIAL_PROGRESS, attempts, escalation, note: noteKind && { kind: noteKind } })).toBe(
      expected,
    );
  });

  test.each([
    ['approved', 'PASS'],
    ['approved', 'WARN'],
    ['waiting', 'WAITING'],
    ['rejected', 'FAIL'],
  ])('returns %s for a review whose verdict is %s', (expected, readiness) => {
    expect(getFinalStatus({ ...INITIAL_PROGRESS, review: createReview(readiness) })).toBe(expected);
  });
});
