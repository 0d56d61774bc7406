import { deferReply } from '../../../src/fakes/anthropic/script.ts';
import { createDiagnoserReply, createReviewerReply } from '../../support/cart.ts';
import { createRevisionScript, MINIMAL_CONFIG, startMinimalApp } from '../../support/minimal-app.ts';

const BRANCH = 'mulligan/1-attempt-1';

test('revises from the CI log at most twice when the change causes a CI failure', async () => {
  const app = await startMinimalApp({
    script: {
      ...createRevisionScript(),
      diagnoser: () => [createDiagnoserReply({ cause: 'The notes are missing.', fix: 'Add NOTES.md.' })],
    },
  });
  const { repo } = app;
  const token = `ghs_${'a1'.repeat(20)}`;
  const log = `${'Installing\n'.repeat(5_000)}\x1b[31mNOTES.md not found\x1b[0m with ${token}\n##[error]Exit 1\n${'Cleaning up\n'.repeat(5_000)}`;
  async function failCi() {
    const { headSha } = repo.getPullRequest(2);
    await repo.finishCi(headSha, { conclusion: 'failure', name: 'docs', log });
    await repo.setStatus(headSha, { state: 'failure' });
    await app.waitUntilIdle();
  }
  await app.buildIssue();

  await failCi();
  expect(app.listPrompts('diagnoser')).toEqual([
    expect.stringContaining('NOTES.md not found with [redacted]\n##[error]Exit 1\n</ci>'),
  ]);
  expect(app.listPrompts('builder')[1]).toMatch(/<revision>[^]*docs[^]*Add NOTES\.md\./);
  expect(await repo.readFile(repo.getPullRequest(2).headSha, 'NOTES.md')).toBe('Revision 1\n');

  await failCi();
  await failCi();
  expect(await repo.readFile(repo.getPullRequest(2).headSha, 'NOTES.md')).toBe('Revision 2\n');
  expect(app.listPrompts('diagnoser')).toHaveLength(2);
  expect(app.getUnreadComments(2)).toEqual([expect.stringContaining('red again after 2 revisions')]);
});

test('diagnoses an unrelated CI failure after the run ends, and posts one comment without revising', async () => {
  const deferredReview = deferReply(createReviewerReply());
  const flakyDiagnosis = createDiagnoserReply({
    next: 'escalate',
    cause: 'The runner lost its network.',
    fix: 'Run the job again.',
  });
  const app = await startMinimalApp({
    config: `${MINIMAL_CONFIG}hold_ci: false\n`,
    script: { reviewer: () => [deferredReview.turn], diagnoser: () => [flakyDiagnosis] },
  });
  const { repo } = app;
  await app.requestBuild();
  await deferredReview.requested;
  const { headSha } = repo.getPullRequest(2);

  await repo.finishCi(BRANCH, { conclusion: 'failure', output: { title: 'Deploy', summary: 'ECONNRESET' } });
  deferredReview.release();
  await app.waitUntilIdle();
  expect(app.listPrompts('diagnoser')).toEqual([expect.stringContaining('ECONNRESET')]);
  expect(app.getUnreadComments(2)).toEqual([
    expect.stringMatching(/^@maintainer CI is red, but not because[^]*lost its network[^]*Run the job again/),
  ]);

  await repo.finishCi(BRANCH, { conclusion: 'failure' });
  await repo.finishCi('main', { conclusion: 'failure' });
  expect(repo.getPullRequest(2).headSha).toBe(headSha);
  await app.maintainer.pushCommit(BRANCH, { 'notes.txt': 'mine\n' });
  await repo.finishCi(BRANCH, { conclusion: 'failure' });
  await app.waitUntilIdle();
  expect(await app.listRuns()).toHaveLength(2);
});
