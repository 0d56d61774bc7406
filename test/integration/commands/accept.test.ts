import {
  createCartTurns,
  createFinding,
  createReviewerReply,
  INCORRECT_SOURCE,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';
import { createManualCriterionTurns, createRevisionScript, startMinimalApp } from '../../support/minimal-app.ts';

const VERIFIER_CONFIG = `${QUICK_CHECK_CONFIG}directives:\n  build:\n    stages: [verifier]\n`;
const getTree = (repo, commit) => repo.git.readOutput('rev-parse', `${commit}^{tree}`);

test('/accept records the user and the evidence, and applies only to the accepted tree', async () => {
  const app = await startMinimalApp({
    config: VERIFIER_CONFIG,
    script: { ...createRevisionScript(), verifier: createManualCriterionTurns },
  });
  const { repo } = app;
  await app.buildIssue();
  const draftSha = repo.getPullRequest(2).headSha;
  expect(repo.getPullRequest(2)).toMatchObject({
    draft: true,
    reviews: [{ body: expect.stringMatching(/real invoice[^]*`\/accept /) }],
  });
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'action_required' }]);

  const comment = await app.postComment(2, '/accept Invoice 1042 adds up.');

  const releasedSha = repo.getPullRequest(2).headSha;
  const acceptedBody = expect.stringMatching(/^\*\*Accepted\*\*: @maintainer vouched .* Invoice 1042 adds up\./);
  expect(comment.reactions).toHaveLength(1);
  expect(repo.getPullRequest(2)).toMatchObject({ draft: false, body: acceptedBody });
  expect(repo.getPullRequest(2).reviews.at(-1)).toMatchObject({ commit: releasedSha, body: acceptedBody });
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success', summary: acceptedBody, actions: [] }]);
  expect(await getTree(repo, releasedSha)).toBe(await getTree(repo, draftSha));
  expect(repo.pushes.filter(({ startedCi }) => startedCi)).toMatchObject([{ after: releasedSha }]);
  expect(app.listStatusComments(1)).toEqual([expect.stringMatching(/^\*\*Accepted\*\* by maintainer/)]);

  await app.postComment(2, '/accept');
  expect(app.getUnreadComments(2)).toEqual([expect.stringContaining('nothing left to accept')]);

  await app.postComment(2, '/revise Add a note.');
  expect(app.getUnreadComments(2)).toEqual([
    expect.stringMatching(/not pushed[^]*real invoice[^]*\+Revision 1[^]*`\/accept /),
  ]);
  expect(repo.getPullRequest(2).headSha).toBe(releasedSha);

  await app.postComment(2, '/accept So does invoice 1043.');
  expect(await repo.git.readOutput('rev-parse', `${repo.getPullRequest(2).headSha}^`)).toBe(releasedSha);
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success', summary: expect.stringContaining('1043') }]);
});

test('revises a waiting draft, and removes the CI marker from every commit when it is marked ready', async () => {
  const app = await startMinimalApp({
    config: VERIFIER_CONFIG,
    script: { ...createRevisionScript(), verifier: createManualCriterionTurns },
  });
  const { repo } = app;
  await app.buildIssue();

  await app.postComment(2, '/revise Add a note.');
  expect(repo.getPullRequest(2).draft).toBe(true);
  expect(await repo.readFile(repo.getPullRequest(2).headSha, 'NOTES.md')).toBe('Revision 1\n');
  expect(repo.pushes.filter(({ startedCi }) => startedCi)).toEqual([]);

  await app.maintainer.markReady(2);
  await app.waitUntilIdle();
  const messages = await repo.git.readOutput('log', '--format=%B', `main..${repo.getPullRequest(2).headSha}`);
  expect(messages.match(/Count quantities/g)).toHaveLength(2);
  expect(messages).not.toContain('skip ci');
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success', title: 'Accepted by maintainer' }]);
});

test('/accept on a rejection resolves the escalation without duplicating inline comments', async () => {
  const app = await startMinimalApp({ script: { builder: () => createCartTurns(INCORRECT_SOURCE) } });
  const { repo } = app;
  await app.buildIssue();
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('`/accept <why>`')]);

  repo.ruleset = { forcePush: true };
  app.allowedRefusals.push(/rule violations/);
  await app.postComment(1, '/accept No cart holds a quantity of 0.');
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('`hold_ci: false`')]);
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'failure' }]);

  repo.ruleset = {};
  await app.postComment(1, '/accept No cart holds a quantity of 0.');
  expect(repo.getPullRequest(2)).toMatchObject({
    draft: false,
    body: expect.stringContaining('@maintainer overruled the rejection'),
  });
  expect(repo.getPullRequest(2).reviews.flatMap(({ comments }) => comments)).toHaveLength(1);
  expect(repo.getIssue(1).labels).toEqual(['build']);
});

test('replaces the earlier verdict on the same commit, and allows the new verdict to be overruled', async () => {
  const blockingFinding = createFinding({
    what: 'It rounds nothing.',
    repro: { script: 'echo $((6 * 7)); exit 1', fails_with: '42' },
  });
  const app = await startMinimalApp({
    config: QUICK_CHECK_CONFIG,
    script: { reviewer: ({ ordinal }) => [createReviewerReply(ordinal === 1 ? [blockingFinding] : [])] },
  });
  const { repo, maintainer } = app;
  await app.buildIssue();
  const { headSha } = repo.getPullRequest(2);

  await app.postComment(2, '/review');

  expect(app.listPrompts('verifier')[1]).toContain('AC1: Three items at 5 come to 15.');
  const failedBody = expect.stringMatching(/^\*\*FAIL\*\*/);
  expect(repo.getPullRequest(2)).toMatchObject({
    headSha,
    draft: false,
    body: failedBody,
    reviews: [{ body: failedBody }],
  });
  expect(repo.getPullRequest(2).reviews[0].body).toMatch(/replaces an earlier verdict[^]*It rounds nothing\./);
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'failure' }]);
  expect(app.listStatusComments(1)[0]).not.toContain('Approved');

  await maintainer.pressButton(app.listCheckRuns(2)[0], 'Accept');
  await app.waitUntilIdle();
  expect(repo.getPullRequest(2)).toMatchObject({ headSha, reviews: [{ body: expect.stringContaining('overruled') }] });
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success' }]);
});
