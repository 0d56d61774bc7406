import { listDirectives } from '../../src/config/repository/directives.ts';
import { Config } from '../../src/config/repository/schema.ts';
import { EscalationReason } from '../../src/domain/run/escalation.ts';
import { renderArtifacts } from '../../src/reports/artifacts.ts';
import * as replies from '../../src/reports/replies.ts';
import { createCases, renderReports } from './cases.ts';

// Serializes strings without quotes, so that the snapshots are raw Markdown.
expect.addSnapshotSerializer({ test: (value) => typeof value === 'string', print: String });

const { escalations, ...otherCases } = createCases();
const getFirstLine = (text) => text.split('\n')[0];

test.each(EscalationReason.options)('renders the escalation comment for %s', (reason) => {
  expect(renderReports(escalations[reason]).outcome).toMatchSnapshot();
});

test('renders the pull request description of an approved rebuild', () => {
  expect(renderReports(otherCases.approved).description).toMatchSnapshot();
});

test('starts the pull request description with the status of its head commit', () => {
  const { waiting, accepted, stale, conflicting } = otherCases;
  const { attempts_exhausted: rejected, limit_reached: unfinished } = escalations;
  const firstLines = Object.entries({ waiting, accepted, stale, conflicting, rejected, unfinished }).map(
    ([name, history]) => `[${name}]\n${renderReports(history).description.split('\n\nCloses')[0]}`,
  );
  expect(firstLines.join('\n\n')).toMatchSnapshot();
});

test('renders the review and the inline comment for a FAIL verdict', () => {
  const { body, comments } = renderReports(escalations.attempts_exhausted).review;
  expect(
    [body, ...comments.map((comment) => `[${comment.path}:${comment.line}]\n${comment.body}`)].join('\n\n'),
  ).toMatchSnapshot();
});

test('renders the review for a WAITING verdict', () => {
  expect(renderReports(otherCases.waiting).review.body).toMatchSnapshot();
});

test('renders the conclusion, title and actions of the check run', () => {
  const rows = [otherCases.approved, otherCases.waiting, otherCases.accepted, escalations.attempts_exhausted].map(
    (history) => {
      const { conclusion, title, actions } = renderReports(history).check;
      return [`${conclusion}: ${title}`, ...actions.map(({ label }) => `[${label}]`)].join(' ');
    },
  );
  expect(rows.join('\n')).toMatchSnapshot();
});

test.each(['inProgress', 'approved'])('renders the status comment for %s', (name) => {
  expect(renderReports(otherCases[name]).status).toMatchSnapshot();
});

test('starts the status comment of an ended run with its outcome', () => {
  const { waiting, accepted, revisionRejected, revisionPending, ciUnrelated } = otherCases;
  const endedHistories = [
    escalations.attempts_exhausted,
    waiting,
    accepted,
    revisionRejected,
    revisionPending,
    ciUnrelated,
  ];
  expect(endedHistories.map((history) => getFirstLine(renderReports(history).status)).join('\n')).toMatchSnapshot();
});

test.each(['revisionRejected', 'revisionPending', 'ciUnrelated'])('renders the outcome comment for %s', (name) => {
  expect(renderReports(otherCases[name]).outcome).toMatchSnapshot();
});

test('renders build-readiness.md', () => {
  expect(renderArtifacts(otherCases.approved.runs[0])['build-readiness.md']).toMatchSnapshot();
});

test('renders the command replies', () => {
  const context: any = { command: { subject: { number: 7 } }, history: otherCases.approved };
  const refusals =
    `busy pull_request_open subject_closed subject_merged pull_request_closed pull_request_retained pull_request_merged pull_request_replaced no_pull_request not_owned
    not_an_issue nothing_running already_released branch_moved old_commit superseded ci_exhausted`.split(/\s+/);
  const replyBodies = [
    ...refusals.map((refusal: any) => replies.renderRefusalReply(refusal, context)),
    ...['label', 'closed', 'retry'].map((kind) => replies.renderDenialReply({ kind } as any)),
    ...['issue', 'pull_request'].map((kind) => replies.renderEmptyRequestReply({ kind } as any)),
    replies.NO_INSTRUCTION_REPLY,
    replies.OVERSIZE_REQUEST_REPLY,
    replies.renderRefusedPushReply('push declined due to repository rule violations'),
    replies.renderFailureReply('Resource not accessible by integration'),
    replies.renderConfigErrorReply(['.github/mulligan.yml, line 2: max_retries must be a number.']),
  ];
  expect(replyBodies.join('\n\n')).toMatchSnapshot();
});

test('renders the /help reply', () => {
  const config = Config.parse({
    directives: { upgrade: { label: 'build:upgrade', parameters: { package: { required: true } } } },
  });
  expect(replies.renderHelpReply(listDirectives(config))).toMatchSnapshot();
});
