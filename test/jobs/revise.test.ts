import { createFinding, createReviewerReply } from '../support/cart.ts';
import { createRevisionScript, startMinimalApp } from '../support/minimal-app.ts';

test('adds one judged commit on "Request changes", using the inline comments and their diff hunks', async () => {
  const warning = createFinding({ severity: 'warning', what: 'The default is not explained.', repro: null });
  const app = await startMinimalApp({
    script: {
      ...createRevisionScript(),
      reviewer: ({ ordinal }) => [createReviewerReply(ordinal === 0 ? [warning] : [])],
    },
  });
  const { repo, maintainer } = app;
  await app.buildIssue();
  const approvedSha = repo.getPullRequest(2).headSha;

  await maintainer.submitReview(2, {
    event: 'REQUEST_CHANGES',
    comments: [{ path: 'src/cart.js', line: 1, body: 'Say why the default is 1.' }],
  });
  await app.waitUntilIdle();

  const pullRequest = repo.getPullRequest(2);
  expect(app.listPrompts('builder')[1]).toMatch(
    /<revision>[^]*src\/cart\.js[^]*\+.*item\.qty \?\? 1[^]*Say why the default is 1\./,
  );
  expect(app.listPrompts('builder')[1]).toContain(warning.what);
  expect(app.listPrompts('reviewer')[1]).toContain('Say why the default is 1.');
  expect(await repo.git.readOutput('rev-parse', `${pullRequest.headSha}^`)).toBe(approvedSha);
  expect(repo.pushes.at(-1)).toMatchObject({ after: pullRequest.headSha, startedCi: true });
  expect(repo.pullRequests).toMatchObject([{ state: 'open', draft: false, reactions: [{ content: 'eyes' }] }]);
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'success' }]);
  expect(app.listStatusComments(2)).toEqual([expect.stringMatching(/^\*\*Revised\*\*/)]);

  await maintainer.submitReview(2, { event: 'COMMENT', comments: [{ path: 'NOTES.md', line: 1, body: 'Thanks.' }] });
  await app.waitUntilIdle();
  expect(await app.listRuns()).toHaveLength(2);

  await maintainer.submitReview(2, {
    event: 'COMMENT',
    comments: [{ path: 'NOTES.md', line: 1, body: '/revise Be briefer.' }],
  });
  await app.waitUntilIdle();
  const [revision] = /<revision>[^]*<\/revision>/.exec(app.listPrompts('builder')[2])!;
  expect(revision).toMatch(/NOTES\.md[^]*\nBe briefer\./);
  expect(revision).not.toContain('Say why');
  expect(await repo.readFile(repo.getPullRequest(2).headSha, 'NOTES.md')).toBe('Revision 2\n');
});
