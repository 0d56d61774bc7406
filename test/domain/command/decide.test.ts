import { Intent, isPassive } from '../../../src/domain/command/command.ts';
import { decideCommand, isDuplicateLabelEvent, requiresAuthorization } from '../../../src/domain/command/decide.ts';
import { renderRefusalReply } from '../../../src/reports/replies.ts';

const ISSUE_NUMBER = 1;
const OLD_PULL_REQUEST = 2;
const PULL_REQUEST = 3;
const NOW = 50_000;

const INTENTS = {
  label: { label: 'Build', fromOpenedEvent: false },
  build: { directive: null, parameters: {} },
  retry: { text: '' },
  revise: { text: 'More.' },
  changes_requested: { text: 'More.' },
  accept: { text: '' },
  ready: {},
  review: {},
  rerun: {},
  cancel: {},
  unlabel: { label: 'build' },
  closed: {},
  ci_failed: { commit: 'ours' },
  changed: {},
  commented: {},
  removed: {},
  help: {},
  malformed: { problem: 'Two commands.' },
};

const createCommand = (kind, overrides = {}): any => ({
  issuedAt: NOW,
  subject: { kind: 'issue', number: ISSUE_NUMBER },
  issueNumber: ISSUE_NUMBER,
  checkRunCommit: null,
  intent: { kind, ...INTENTS[kind] },
  ...overrides,
});
const createPullRequest = (state, headStatus, foreignHead: string | null = null) => ({
  number: PULL_REQUEST,
  commit: 'ours',
  state,
  headStatus,
  foreignHead,
});
const createActiveRun = (pullRequestNumber: number | null = null) => ({
  requestedAt: NOW - 1,
  label: 'build',
  pullRequest: pullRequestNumber,
});
const createState = (overrides = {}): any => ({
  subject: 'open',
  labels: ['build'],
  active: null,
  pullRequest: null,
  hasPendingRevision: false,
  ci: { diagnosed: [], revisions: 0 },
  history: [],
  ...overrides,
});

function getOutcome(subjectState, command) {
  const decision: any = decideCommand(subjectState, command);
  return (
    decision.job?.toUpperCase() ?? decision.refusal ?? (decision.kind === 'ignore' ? '-' : decision.kind.toUpperCase())
  );
}

const STATES = {
  new: {},
  closed: { subject: 'closed' },
  building: { active: createActiveRun() },
  judging: { active: createActiveRun(PULL_REQUEST), pullRequest: createPullRequest('draft', 'unjudged') },
  rebuilding: { active: createActiveRun(PULL_REQUEST), pullRequest: createPullRequest('scrapped', 'FAIL') },
  unjudged: { pullRequest: createPullRequest('draft', 'unjudged') },
  rejected: { pullRequest: createPullRequest('draft', 'FAIL') },
  waiting: { pullRequest: createPullRequest('draft', 'WAITING') },
  released: { pullRequest: createPullRequest('released', 'PASS') },
  revising: { active: createActiveRun(PULL_REQUEST), pullRequest: createPullRequest('released', 'PASS') },
  revisionPending: { pullRequest: createPullRequest('released', 'PASS'), hasPendingRevision: true },
  releasedFailing: { pullRequest: createPullRequest('released', 'FAIL') },
  stale: { pullRequest: createPullRequest('released', 'unjudged', 'theirs') },
  pullRequestClosed: { pullRequest: createPullRequest('closed', 'PASS') },
  merged: { subject: 'closed', pullRequest: createPullRequest('merged', 'PASS') },
};

const parseCells = (text) =>
  text
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/));

/** Uppercase is an action, `-` is `ignore`, lowercase is a refusal. Commands target the pull request if one exists. */
const DECISION_TABLE = parseCells(`
  .                  build                retry                revise               accept               review               rerun                cancel           ci_failed
  new                BUILD                RETRY                no_pull_request      no_pull_request      no_pull_request      no_pull_request      nothing_running  -
  closed             subject_closed       subject_closed       no_pull_request      no_pull_request      no_pull_request      no_pull_request      nothing_running  -
  building           busy                 RETRY                busy                 busy                 busy                 busy                 STOP             DEFER
  judging            busy                 RETRY                busy                 busy                 busy                 busy                 STOP             DEFER
  rebuilding         busy                 RETRY                RETRY                busy                 busy                 RETRY                STOP             DEFER
  unjudged           pull_request_open    RETRY                REVISE               ACCEPT               REVIEW               REVIEW               nothing_running  -
  rejected           pull_request_open    RETRY                RETRY                ACCEPT               REVIEW               RETRY                nothing_running  -
  waiting            pull_request_open    RETRY                REVISE               ACCEPT               REVIEW               REVIEW               nothing_running  -
  released           pull_request_open    RETRY                REVISE               already_released     REVIEW               REVIEW               nothing_running  REVISE
  revising           busy                 RETRY                busy                 busy                 busy                 busy                 STOP             DEFER
  revisionPending    pull_request_open    RETRY                REVISE               ACCEPT               REVIEW               REVIEW               nothing_running  REVISE
  releasedFailing    pull_request_open    RETRY                REVISE               ACCEPT               REVIEW               REVIEW               nothing_running  REVISE
  stale              pull_request_open    RETRY                REVISE               branch_moved         REVIEW               REVIEW               nothing_running  -
  pullRequestClosed  BUILD                RETRY                pull_request_closed  pull_request_closed  pull_request_closed  pull_request_closed  nothing_running  -
  merged             pull_request_merged  pull_request_merged  pull_request_merged  pull_request_merged  pull_request_merged  pull_request_merged  nothing_running  -
`);

test('decides each command in each named state as in DECISION_TABLE', () => {
  const [header] = DECISION_TABLE;
  const actualRows = Object.entries<any>(STATES).map(([name, overrides]) => [
    name,
    ...header
      .slice(1)
      .map((kind) =>
        getOutcome(
          createState(overrides),
          createCommand(kind, { issueNumber: overrides.pullRequest ? PULL_REQUEST : ISSUE_NUMBER }),
        ),
      ),
  ]);
  expect([header, ...actualRows]).toEqual(DECISION_TABLE);
});

test('decides each command on a pull request that Mulligan did not open', () => {
  const table = parseCells(`
    .       build         retry           revise     accept     review          rerun
    open    not_an_issue  RETRY           not_owned  not_owned  REVIEW          REVIEW
    closed  not_an_issue  RETRY           not_owned  not_owned  subject_closed  subject_closed
    merged  not_an_issue  subject_merged  not_owned  not_owned  subject_merged  subject_merged
  `);
  const [header, ...rows] = table;
  const onForeignPullRequest = { subject: { kind: 'pull_request', number: ISSUE_NUMBER } };
  const actualRows = rows.map(([subject]) => [
    subject,
    ...header.slice(1).map((kind) => getOutcome(createState({ subject }), createCommand(kind, onForeignPullRequest))),
  ]);
  expect([header, ...actualRows]).toEqual(table);
});

describe('for every combination of state and command', () => {
  const createCartesianProduct = (axes) =>
    Object.entries<any[]>(axes).reduce<any[]>(
      (combinations, [key, values]) =>
        combinations.flatMap((combination) => values.map((value) => ({ ...combination, [key]: value }))),
      [{}],
    );
  const pullRequests = createCartesianProduct({
    state: ['draft', 'released', 'scrapped', 'retained', 'closed', 'merged'],
    headStatus: ['PASS', 'WARN', 'WAITING', 'FAIL', 'accepted', 'unjudged'],
    foreignHead: [null, 'theirs'],
  }).map((overrides) => createPullRequest(overrides.state, overrides.headStatus, overrides.foreignHead));
  const states = createCartesianProduct({
    subject: ['open', 'closed', 'merged'],
    active: [null, createActiveRun(), createActiveRun(PULL_REQUEST)],
    pullRequest: [null, ...pullRequests],
    hasPendingRevision: [false, true],
  }).map(createState);
  const targets = createCartesianProduct({
    subject: [
      { kind: 'issue', number: ISSUE_NUMBER },
      { kind: 'pull_request', number: ISSUE_NUMBER },
    ],
    issueNumber: [ISSUE_NUMBER, OLD_PULL_REQUEST, PULL_REQUEST],
  });
  const commands = targets.flatMap((target) => Object.keys(INTENTS).map((kind) => createCommand(kind, target)));

  function findCounterexample(violatesInvariant) {
    for (const subjectState of states) {
      for (const command of commands) {
        if (
          (subjectState.pullRequest || command.issueNumber === ISSUE_NUMBER) &&
          violatesInvariant(decideCommand(subjectState, command), subjectState, command)
        )
          return { subjectState, command };
      }
    }
    return null;
  }

  test('INTENTS covers every intent kind', () => {
    expect(Object.keys(INTENTS).toSorted()).toEqual(Intent.options.map(({ shape }) => shape.kind.value).toSorted());
  });

  test('never ignores or defers a user request', () => {
    const isDropped = ({ kind }, subjectState, { intent }) =>
      (kind === 'ignore' || kind === 'defer') &&
      !isPassive(intent) &&
      !(intent.kind === 'ready' && subjectState.pullRequest.state === 'released');
    expect(findCounterexample(isDropped)).toBeNull();
  });

  test('renders a one-line reply without undefined values for every refusal', () => {
    const lacksReply = ({ kind, refusal }, subjectState, command) =>
      kind === 'refuse' &&
      !/^(?!.*undefined).{20,200}$/.test(
        renderRefusalReply(refusal, {
          command,
          history: { runs: [], pullRequests: subjectState.pullRequest ? [subjectState.pullRequest] : [] },
        }),
      );
    expect(findCounterexample(lacksReply)).toBeNull();
  });

  test('starts only a retry while a run is active, and stops only an active run', () => {
    const violatesInvariant = ({ kind, job }, { active }) =>
      active ? kind === 'accept' || (kind === 'start' && job !== 'retry') : kind === 'stop';
    expect(findCounterexample(violatesInvariant)).toBeNull();
  });

  test('revises or accepts only an open pull request that Mulligan opened', () => {
    const violatesInvariant = ({ kind, job }, subjectState, { intent, subject, issueNumber }) => {
      const isOwnPullRequest =
        intent.kind === 'ci_failed' ||
        issueNumber === PULL_REQUEST ||
        (issueNumber === ISSUE_NUMBER && subject.kind === 'issue');
      return (
        (kind === 'accept' || job === 'revise') &&
        !(isOwnPullRequest && ['draft', 'released'].includes(subjectState.pullRequest?.state))
      );
    };
    expect(findCounterexample(violatesInvariant)).toBeNull();
  });

  test('scraps work that was not rejected only for /retry', () => {
    const violatesInvariant = ({ job }, subjectState, { intent }) =>
      job === 'retry' &&
      intent.kind !== 'retry' &&
      subjectState.pullRequest.state !== 'scrapped' &&
      (subjectState.pullRequest.headStatus !== 'FAIL' || subjectState.pullRequest.state === 'released');
    expect(findCounterexample(violatesInvariant)).toBeNull();
  });
});

const createPastCommand = (kind, issuedAt, authorized = true) => ({
  intent: createCommand(kind).intent,
  issuedAt,
  authorized,
});
const onPullRequest = { issueNumber: PULL_REQUEST };

test.each([
  ['ignores a label that has since been removed', { labels: [] }, createCommand('label'), '-'],
  ['stops the run when its label is removed', STATES.building, createCommand('unlabel'), 'STOP'],
  [
    'ignores the removal of another label',
    STATES.building,
    createCommand('unlabel', { intent: { kind: 'unlabel', label: 'bug' } }),
    '-',
  ],
  [
    'ignores a label removal in the same second as the label was added again',
    STATES.building,
    createCommand('unlabel', { issuedAt: NOW - 1 }),
    '-',
  ],
  [
    'refuses /review on a retained pull request',
    { pullRequest: createPullRequest('retained', 'PASS', 'theirs') },
    createCommand('review', onPullRequest),
    'pull_request_retained',
  ],
  [
    'stops the run when the issue is closed',
    { ...STATES.building, subject: 'closed' },
    createCommand('closed'),
    'STOP',
  ],
  ['ignores a closed event when the issue has been reopened', STATES.building, createCommand('closed'), '-'],
  [
    'stops the run when its pull request is closed',
    { active: createActiveRun(PULL_REQUEST), pullRequest: createPullRequest('closed', 'unjudged') },
    createCommand('closed', onPullRequest),
    'STOP',
  ],
  [
    'ignores the closing of the pull request that a retry replaces',
    { active: createActiveRun(), pullRequest: createPullRequest('closed', 'PASS') },
    createCommand('closed', onPullRequest),
    '-',
  ],
  [
    'stops a retry when the pull request that it replaces is merged',
    { active: createActiveRun(), pullRequest: createPullRequest('merged', 'PASS') },
    createCommand('closed', onPullRequest),
    'STOP',
  ],
  ['refuses a /cancel older than the run', STATES.building, createCommand('cancel', { issuedAt: 0 }), 'superseded'],
  ['refuses a /retry older than the run', STATES.building, createCommand('retry', { issuedAt: 0 }), 'superseded'],
  [
    'refuses a /revise older than a /cancel',
    { ...STATES.released, history: [createPastCommand('cancel', NOW + 1)] },
    createCommand('revise'),
    'superseded',
  ],
  [
    'starts a /build older than an unauthorized /cancel',
    { history: [createPastCommand('cancel', NOW + 1, false)] },
    createCommand('build'),
    'BUILD',
  ],
  [
    'refuses /revise on a replaced pull request',
    STATES.rejected,
    createCommand('revise', { issueNumber: OLD_PULL_REQUEST }),
    'pull_request_replaced',
  ],
  [
    'refuses the Accept button on an earlier commit',
    STATES.waiting,
    createCommand('accept', { ...onPullRequest, checkRunCommit: 'earlier' }),
    'old_commit',
  ],
  [
    'refuses the Accept button while a revision is pending',
    STATES.revisionPending,
    createCommand('accept', { ...onPullRequest, checkRunCommit: 'ours' }),
    'already_released',
  ],
  [
    'ignores a CI failure on an earlier commit',
    STATES.released,
    createCommand('ci_failed', { intent: { kind: 'ci_failed', commit: 'earlier' } }),
    '-',
  ],
  [
    'ignores a CI failure that was already diagnosed',
    { ...STATES.released, ci: { diagnosed: ['ours'], revisions: 0 } },
    createCommand('ci_failed'),
    '-',
  ],
  [
    'refuses a CI failure after two revisions',
    { ...STATES.released, ci: { diagnosed: [], revisions: 2 } },
    createCommand('ci_failed'),
    'ci_exhausted',
  ],
  [
    'ignores a CI failure that was already handled',
    { ...STATES.released, history: [createPastCommand('ci_failed', 0)] },
    createCommand('ci_failed'),
    '-',
  ],
])('%s', (_name, overrides, command, expected) => expect(getOutcome(createState(overrides), command)).toBe(expected));

test('requires authorization except for ci_failed, removed and a merge', () => {
  const listUnrestrictedIntents = (overrides) =>
    Object.keys(INTENTS).filter(
      (kind) => !requiresAuthorization(createState(overrides), createCommand(kind, onPullRequest)),
    );
  expect(listUnrestrictedIntents(STATES.pullRequestClosed)).toEqual(['ci_failed', 'removed']);
  expect(listUnrestrictedIntents(STATES.merged)).toEqual(['closed', 'ci_failed', 'removed']);
});

test('treats opened and labeled events for one label as duplicates, unless it was removed or added later', () => {
  const openedEvent = {
    intent: { kind: 'label', label: 'build', fromOpenedEvent: true } as const,
    issuedAt: NOW,
    authorized: false,
  };
  expect(isDuplicateLabelEvent([openedEvent], createCommand('label'))).toBe(true);
  expect(isDuplicateLabelEvent([openedEvent, createPastCommand('unlabel', NOW)], createCommand('label'))).toBe(false);
  expect(isDuplicateLabelEvent([openedEvent], createCommand('label', { issuedAt: NOW + 60_000 }))).toBe(false);
});
