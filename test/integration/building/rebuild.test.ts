import { createBashReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { startApp } from '../../support/app.ts';
import {
  BROKEN_SOURCE,
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createBuildTurns,
  createCartTurns,
  createDiagnoserReply,
  createFinding,
  createReviewerReply,
  INCORRECT_SOURCE,
} from '../../support/cart.ts';

test('withholds rejected code from the next builder when the reviewer and the diagnoser quote it', async () => {
  const line = INCORRECT_SOURCE.trim();
  const findingWithCode = createFinding({
    quote: line,
    what: `The line ${line} charges for a quantity of 0.`,
    why: `See:\n\`\`\`js\n${line}\n\`\`\``,
    expected: 'Not `amount  +  entry.price * (entry.qty || 1)`: it adds nothing.',
  });
  const searchCommands = [
    'git for-each-ref; git reflog --all; git stash list',
    'git cat-file --batch-all-objects --batch | grep -ac "entry\\.pri[c]e"',
    'grep -rsl "entry\\.pri[c]e" . ~ /tmp | wc -l',
    'ls leftover.txt ignored.log ~/left /tmp/left 2>/dev/null | wc -l',
  ];
  const app = await startApp({
    files: { '.gitignore': '*.log\n' },
    script: {
      builder: ({ ordinal }) =>
        ordinal === 0
          ? [createBashReply('touch leftover.txt ignored.log ~/left /tmp/left'), ...createCartTurns(INCORRECT_SOURCE)]
          : [createBashReply(searchCommands.join('; ')), ...createCartTurns(CORRECT_SOURCE)],
      reviewer: ({ ordinal }) => [
        ordinal === 0 ? createReviewerReply([findingWithCode], { summary: `It has ${line}` }) : createReviewerReply(),
      ],
      diagnoser: () => [
        createDiagnoserReply({ cause: `It wrote ${line}`, fix: `Do not write \`${line}\`. Mind a quantity of 0.` }),
      ],
    },
  });

  await app.buildIssue();

  const [firstRequest, secondRequest] = app.model.requests.filter(
    ({ role, ordinal }) => role === 'builder' && ordinal === 1,
  );
  const requestJson = JSON.stringify(firstRequest.body);
  expect(requestJson).toContain('charges for a quantity of 0');
  expect(requestJson).toContain('Mind a quantity of 0.');
  expect(requestJson).not.toMatch(/entry\.(?:price|qty)|total is/);
  expect(secondRequest.lastText).not.toContain('attempt');
  expect(secondRequest.lastText.trim().split('\n').slice(-3)).toEqual(['0', '0', '0']);
  expect(app.repo.getPullRequest(3).draft).toBe(false);
});

test('rejects an attempt without calling the reviewer when a check fails', async () => {
  const app = await startApp({
    script: { builder: ({ ordinal }) => createCartTurns(ordinal === 0 ? BROKEN_SOURCE : CORRECT_SOURCE) },
  });

  await app.buildIssue();

  expect(app.repo.pullRequests).toMatchObject([{ state: 'closed' }, { draft: false }]);
  expect(app.listPrompts('reviewer')).toHaveLength(1);
  expect(app.listPrompts('diagnoser')[0]).toContain('NaN');
  expect(app.listPrompts('builder')[1]).toContain('The `test` check fails');
});

test('starts every attempt from the pinned base commit, with all earlier lessons', async () => {
  const deferredDiagnosis = deferReply(createDiagnoserReply({ cause: 'The first cause.' }));
  const app = await startApp({
    script: {
      builder: ({ ordinal }) =>
        createBuildTurns({
          'src/cart.js': ordinal < 2 ? `${INCORRECT_SOURCE}${'\n'.repeat(ordinal)}` : CORRECT_SOURCE,
        }),
      diagnoser: ({ ordinal }) => [
        ordinal === 0 ? deferredDiagnosis.turn : createDiagnoserReply({ cause: 'The second cause.' }),
      ],
    },
  });
  const pinnedCommit = app.repo.heads.get('main');

  await app.requestBuild();
  await deferredDiagnosis.requested;
  await app.maintainer.pushCommit('main', { 'README.md': '# cart, later\n' });
  deferredDiagnosis.release();
  await app.waitUntilIdle();

  expect(app.listPrompts('builder')[2]).toMatch(/The first cause\.[^]*The second cause\./);
  expect(await app.repo.git.readOutput('rev-parse', `${app.repo.getPullRequest(4).headSha}^`)).toBe(pinnedCommit);
});

test('keeps a rejected branch and its pull request when a user has pushed to it, and starts the next attempt', async () => {
  const deferredDiagnosis = deferReply(createDiagnoserReply());
  const app = await startApp({ script: { ...CORRECT_ON_RETRY_SCRIPT, diagnoser: () => [deferredDiagnosis.turn] } });

  await app.requestBuild();
  await deferredDiagnosis.requested;
  const userCommitSha = await app.maintainer.pushCommit('mulligan/1-attempt-1', { 'notes.txt': 'mine\n' });
  deferredDiagnosis.release();
  await app.waitUntilIdle();

  expect(app.repo.getPullRequest(2)).toMatchObject({ state: 'open', headSha: userCommitSha });
  expect(app.repo.getPullRequest(3)).toMatchObject({ head: 'mulligan/1-attempt-2', draft: false });
});

test('keeps a commit that is pushed between closing the pull request and deleting its branch', async () => {
  const app = await startApp({ script: CORRECT_ON_RETRY_SCRIPT });
  let userCommitSha;
  app.github.injectFailure({
    when: ({ operation, body }) => operation === 'pulls/update' && JSON.stringify(body).includes('"closed"'),
    after: async () =>
      (userCommitSha = await app.maintainer.pushCommit('mulligan/1-attempt-1', { 'notes.txt': 'mine\n' })),
  });

  await app.buildIssue();

  expect(app.repo.heads.get('mulligan/1-attempt-1')).toBe(userCommitSha);
  expect(app.repo.getPullRequest(2).state).toBe('open');
  expect(app.repo.getPullRequest(3).draft).toBe(false);
});
