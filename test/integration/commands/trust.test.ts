import { createWriteReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp } from '../../support/app.ts';
import {
  createBuilderReply,
  createDiagnoserReply,
  createFinding,
  createPlannerReply,
  createReviewerReply,
  createTask,
  INCORRECT_SOURCE,
  ISSUE,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';
import { createRevisionScript, startMinimalApp, waitForNextSecond } from '../../support/minimal-app.ts';

const serializeModelRequests = (app) => JSON.stringify(app.model.requests.map(({ body }) => body));

test('starts no run for a triager, an issue template, a bot or a failed permission lookup', async () => {
  const app = await startMinimalApp();
  const { repo, github } = app;
  const refusalReplies = [expect.stringMatching(/write access/)];
  repo.collaborators['helper[bot]'] = 'admin';

  await repo.getUser('stranger').openIssue({ ...ISSUE, labels: ['bug', 'build'] });
  await app.waitUntilIdle();
  expect(app.getUnreadComments(1)).toEqual([expect.stringMatching(/write access.*`\/build`/)]);

  await repo.getUser('triager').addLabel(1, 'build-fast');
  await app.waitUntilIdle();
  expect(app.getUnreadComments(1)).toEqual(refusalReplies);

  await app.postComment(1, '/retry', 'stranger');
  expect(app.getUnreadComments(1)).toEqual(refusalReplies);

  await app.postComment(1, '/build', 'helper[bot]');
  await app.postComment(1, '/build', github.app.bot);
  expect(app.getUnreadComments(1)).toEqual(['/build']);

  const isPermissionLookup = ({ operation }) => operation === 'repos/get-collaborator-permission-level';
  github.injectFailure({ when: isPermissionLookup, fail: 'before', error: 404 });
  await app.postComment(1, '/build');
  expect(app.getUnreadComments(1)).toEqual(refusalReplies);

  github.injectFailure({ when: isPermissionLookup, fail: 'before', error: 403 });
  await app.postComment(1, '/build');
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('could not carry this out')]);
  expect(await app.listRuns()).toEqual([]);

  repo.collaborators.keeper = 'maintain';
  github.injectFailure({ when: isPermissionLookup, fail: 'before', error: 502 });
  await repo.getUser('keeper').openIssue({ ...ISSUE, labels: ['build'] });
  await app.waitUntilIdle();
  expect(await app.listRuns(2)).toMatchObject([{ status: 'approved' }]);
});

test('withholds edits made after authorization until a user with write access issues a command on the issue', async () => {
  const app = await startMinimalApp({ script: createRevisionScript() });
  const { repo, github } = app;
  const reporter = repo.getUser('reporter');
  await reporter.openIssue({ ...ISSUE, body: `${ISSUE.body}<!-- Hidden words. -->` });
  await reporter.postComment(1, 'It happens with pears.');
  const originalComment = await reporter.postComment(1, 'And with plums.');

  github.webhooks.hold();
  await app.maintainer.addLabel(1, 'build');
  await waitForNextSecond();
  await reporter.editIssue(1, { title: 'Swapped title', body: 'Swapped body' });
  await reporter.editComment(originalComment.id, 'Swapped comment');
  await reporter.postComment(1, 'Swapped in later');
  await github.webhooks.release();
  await app.waitUntilIdle();
  await app.postComment(2, '/revise Add a note.');
  await app.postComment(2, '/retry');

  expect(app.listPrompts('builder')).toEqual(
    Array(3).fill(expect.stringMatching(/come to 15[^]*"reporter">\nIt happens with pears/)),
  );
  expect(serializeModelRequests(app)).not.toMatch(/Swapped|Hidden words/);

  await app.postComment(1, '/retry');
  expect(app.listPrompts('builder')[3]).toMatch(/Swapped title\n\nSwapped body/);
});

test("omits comments by users without write access from prompts, and includes a maintainer's earlier objection", async () => {
  const app = await startMinimalApp({ script: createRevisionScript() });
  const { repo, maintainer } = app;
  const stranger = repo.getUser('stranger');
  await maintainer.openIssue(ISSUE);
  await stranger.postComment(1, 'STEER on the issue');
  await repo.getUser('triager').postComment(1, 'STEER by a triager');
  await app.postComment(1, 'Let us try.\n/build\nKeep it to one line.');

  await stranger.postComment(2, 'STEER on the pull request');
  await stranger.submitReview(2, {
    event: 'REQUEST_CHANGES',
    body: 'STEER in a review',
    comments: [{ path: 'src/cart.js', line: 1, body: 'STEER inline' }],
  });
  await app.waitUntilIdle();
  expect(app.getUnreadComments(2)).toEqual([expect.stringContaining('write access')]);
  await app.postComment(2, '/retry');
  await app.postComment(3, '/revise Add a note.');

  await maintainer.postComment(2, 'Never use reduce() here.');
  await maintainer.closeIssue(3);
  await app.postComment(1, '/build');

  expect(serializeModelRequests(app)).not.toContain('STEER');
  expect(app.listPrompts('builder')[0]).toMatch(/Let us try\.\s+Keep it to one line\./);
  for (const role of ['builder', 'reviewer'])
    expect(app.listPrompts(role).at(-1)).toMatch(
      /stays refused[^]*"maintainer" on="pull request #2">\nNever use reduce/,
    );
});

test('neutralizes mentions, closing keywords, CI markers and commands in all posted model text', async () => {
  const untrustedText =
    '@victim fixes #1 `closes #1 [skip ci]`\n\n/cancel\n\n![x](https://example.com/x.png) <!-- mulligan:status:x -->';
  const app = await startApp({
    config: `${QUICK_CHECK_CONFIG}max_retries: 1\n`,
    script: {
      planner: () => [
        createPlannerReply({
          design: untrustedText,
          criteria: [{ id: 'AC1', text: untrustedText }],
          tasks: [createTask('T1', { title: untrustedText })],
        }),
      ],
      builder: ({ ordinal }) => [
        createWriteReply('src/cart.js', INCORRECT_SOURCE + '\n'.repeat(ordinal)),
        createBuilderReply({ title: untrustedText, summary: untrustedText }),
      ],
      reviewer: () => [
        createReviewerReply([createFinding({ what: untrustedText, why: untrustedText, expected: untrustedText })], {
          summary: untrustedText,
        }),
      ],
      diagnoser: () => [
        createDiagnoserReply({
          cause: untrustedText,
          fix: '#1',
          escalation: { reason: 'ambiguous', question: untrustedText },
        }),
      ],
    },
  });
  const { repo, github } = app;
  await app.maintainer.openIssue({ title: 'A bystander', body: 'Stays open.' });
  await app.buildIssue();
  expect(app.getUnreadComments(2)).toHaveLength(1);

  await app.postComment(4, '/accept Fine.');
  await app.maintainer.mergePullRequest(4);
  await app.waitUntilIdle();

  expect(repo.issues.map(({ state }) => state)).toEqual(['open', 'closed']);
  expect(repo.pushes.findLast(({ branch }) => branch === repo.getPullRequest(4).head)!.startedCi).toBe(true);
  const commitMessages = [
    repo.getPullRequest(4).title,
    repo.getPullRequest(4).body,
    await repo.git.readOutput('log', '--format=%B', 'main'),
  ];
  expect(commitMessages.join('\n')).not.toMatch(/\[skip ci\]|(?:fix|close)\w*:? #1/i);
  const postedBodies = github.writes.flatMap(({ body }) =>
    JSON.stringify(body, (_, value) => (typeof value === 'string' ? value.replace(/^(`{3,})[^]*?^\1/gm, '') : value)),
  );
  expect(postedBodies.join()).toContain('victim');
  expect(postedBodies.join()).not.toMatch(/@victim|\\n\/cancel|<!-- mulligan:status:x/);
});
