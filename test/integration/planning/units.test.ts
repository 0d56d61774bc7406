import { createBashReply, deferReply } from '../../../src/fakes/anthropic/script.ts';
import { renderArtifacts } from '../../../src/reports/artifacts.ts';
import { startApp, waitUntil } from '../../support/app.ts';
import {
  BROKEN_SOURCE,
  CORRECT_ON_RETRY_SCRIPT,
  CORRECT_SOURCE,
  createBuilderReply,
  createBuildTurns,
  createCartTurns,
  createDiagnoserReply,
  createFinding,
  createPlannerReply,
  createReviewerReply,
  createTask,
  INCORRECT_SOURCE,
} from '../../support/cart.ts';

const parseAssignedTasks = (prompt) => /Build only ([^;]+);/.exec(prompt)?.[1];
const parseReviewedTasks = (prompt) => /meant to do only ([^.]+)\./.exec(prompt)?.[1] ?? 'all';

test('builds six tasks as four commits, rebuilds only the rejected unit, and defers a docs task outside the docs globs', async () => {
  const tasks = [
    createTask('T1', { complexity: 'simple', target: 'src/a.js' }),
    createTask('T2', { complexity: 'simple', target: 'src/b.js' }),
    createTask('T3', { complexity: 'complex', dependencies: ['T1'] }),
    createTask('T4', { target: 'src/d.js', dependencies: ['T3'] }),
    createTask('T5', { type: 'docs', complexity: 'simple', target: 'README.md' }),
    createTask('T6', { type: 'docs', complexity: 'simple', target: 'site/index.html' }),
  ];
  const deferredFourthTask = deferReply(createBashReply('cat src/a.js src/cart.js'));
  const app = await startApp({
    intervals: { forge: { outageMs: 60_000, progressMs: 20 } },
    script: {
      planner: () => [createPlannerReply({ tasks })],
      builder: ({ prompt }) =>
        ({
          'T1, T2': createBuildTurns({ 'src/a.js': 'exports.a = 1;\n', 'src/b.js': 'exports.b = 2;\n' }),
          T3: CORRECT_ON_RETRY_SCRIPT.builder({ prompt }),
          T4: [deferredFourthTask.turn, ...createBuildTurns({ 'src/d.js': 'exports.d = 4;\n' })],
          T5: createBuildTurns({ 'README.md': '# cart\n\nQuantities count.\n' }),
        })[parseAssignedTasks(prompt)!],
    },
  });
  const { repo, model } = app;

  await app.requestBuild();
  await deferredFourthTask.requested;
  await waitUntil(
    () => /T3 .*: done\n- T4 .*building.*\n- T5 .*: to do\n- T6 .*follow-up/.test(app.listStatusComments(1)[0]),
    'live task status',
  );
  deferredFourthTask.release();
  await app.waitUntilIdle();

  expect(app.listPrompts('builder').map(parseAssignedTasks)).toEqual(['T1, T2', 'T3', 'T3', 'T4', 'T5']);
  expect(app.listPrompts('builder')[2]).not.toContain('entry.qty');
  expect(
    model.requests.find(({ role, ordinal, turn }) => role === 'builder' && ordinal === 3 && turn === 1)!.lastText,
  ).toBe(`exports.a = 1;\n${CORRECT_SOURCE}`);
  const reviews = model.requests.filter(({ role }) => role === 'reviewer');
  expect(
    reviews.map(({ lastText, body }) => `${parseReviewedTasks(lastText)}: ${body!.output_config!.effort}`),
  ).toEqual(['T1, T2: low', 'T3: high', 'T3: high', 'T4: medium', 'T5: low', 'all: high']);
  expect(reviews[1].lastText).toContain('Try to break it');

  const [pullRequest, ...otherPullRequests] = repo.pullRequests;
  expect(otherPullRequests).toEqual([]);
  expect(pullRequest).toMatchObject({ draft: false, body: expect.stringMatching(/^\*\*WARN\*\*/) });
  const changedPaths = await repo.git.readOutput(
    'log',
    '--reverse',
    '--format=',
    '--name-only',
    `main..${pullRequest.headSha}`,
  );
  expect(changedPaths.split('\n')).toEqual(['src/a.js', 'src/b.js', 'src/cart.js', 'src/d.js', 'README.md']);
  expect(await repo.git.readOutput('rev-list', '--count', `main..${pullRequest.headSha}`)).toBe('4');

  const artifacts = renderArtifacts(await app.getLastRun());
  expect(JSON.parse(artifacts['tasks.json']).tasks.map(({ status }) => status)).toEqual([
    ...Array(5).fill('done'),
    'follow_up',
  ]);
  expect(artifacts['tasks.md'].match(/^- T\d/gm)).toHaveLength(6);
  expect(artifacts['build-readiness.md']).toMatch(/Follow-ups\n\n- .*T6/);
});

test('judges a plan with one unit once', async () => {
  const tasks = ['T1', 'T2', 'T3'].map((id) => createTask(id, { complexity: 'simple' }));
  const app = await startApp({ script: { planner: () => [createPlannerReply({ tasks })] } });

  await app.buildIssue();

  expect(
    app.model.requests
      .filter(({ turn }) => turn === 0)
      .map(({ role }) => role)
      .toSorted(),
  ).toEqual(['builder', 'planner', 'reviewer', 'verifier']);
  expect(app.repo.getPullRequest(2).draft).toBe(false);
});

test('ends the run and retains earlier units when a complex unit fails its checks twice', async () => {
  const tasks = [
    createTask('T1', { target: 'src/a.js' }),
    createTask('T2', { complexity: 'complex' }),
    createTask('T3', { dependencies: ['T2'] }),
  ];
  const app = await startApp({
    script: {
      planner: () => [createPlannerReply({ tasks })],
      builder: ({ ordinal }) =>
        ordinal === 0
          ? createBuildTurns({ 'src/a.js': 'exports.a = 1;\n' })
          : createCartTurns(BROKEN_SOURCE + '\n'.repeat(ordinal)),
    },
  });

  await app.buildIssue();

  expect(app.listPrompts('builder').map(parseAssignedTasks)).toEqual(['T1', 'T2', 'T2']);
  expect(await app.getLastRun()).toMatchObject({
    status: 'rejected',
    progress: { escalation: { reason: 'attempts_exhausted' } },
  });
  expect(app.getUnreadComments(1)).toEqual([expect.stringMatching(/T2[^]*`test` check fails/)]);
  expect(app.repo.pullRequests).toMatchObject([{ state: 'open', draft: true }]);
  expect(await app.repo.readFile(app.repo.getPullRequest(2).headSha, 'src/a.js')).toBe('exports.a = 1;\n');
  expect(app.listCheckRuns(2)).toMatchObject([{ conclusion: 'failure' }]);
});

test('restricts a docs unit to the docs globs', async () => {
  const tasks = [createTask('T1'), createTask('T2', { type: 'docs', target: 'README.md' })];
  const docsTurns = [
    ...createBuildTurns({ 'README.md': '# cart!\n', 'src/extra.js': '1;\n' }).slice(0, -1),
    createBashReply('rm src/extra.js'),
    createBuilderReply(),
  ];
  const app = await startApp({
    script: {
      planner: () => [createPlannerReply({ tasks })],
      builder: ({ ordinal }) => (ordinal === 0 ? createCartTurns(CORRECT_SOURCE) : docsTurns),
    },
  });

  await app.buildIssue();

  expect(
    app.model.requests.find(({ role, ordinal, turn }) => role === 'builder' && ordinal === 1 && turn === 3)!.lastText,
  ).toContain('src/extra.js');
  expect(await app.repo.git.readOutput('diff', '--name-only', 'main', app.repo.getPullRequest(2).headSha)).toBe(
    'README.md\nsrc/cart.js',
  );
});

test('keeps the original criteria when the diagnoser requests a new plan', async () => {
  const weakenedPlan = { design: 'Handle 0 first.', criteria: [{ id: 'AC1', text: 'Anything goes.' }] };
  const app = await startApp({
    script: {
      planner: ({ ordinal }) => [createPlannerReply(ordinal === 0 ? {} : weakenedPlan)],
      builder: ({ ordinal }) => createCartTurns(ordinal === 0 ? INCORRECT_SOURCE : CORRECT_SOURCE),
      reviewer: ({ ordinal }) => [createReviewerReply(ordinal === 0 ? [createFinding()] : [])],
      diagnoser: () => [createDiagnoserReply({ next: 'replan' })],
    },
  });

  await app.buildIssue();

  expect(app.listPrompts('planner')[1]).toContain('A quantity of 0 was treated as missing.');
  expect(app.listPrompts('builder')[1]).toMatch(/Handle 0 first\.[^]*Three items at 5 come to 15\./);
  expect(app.listPrompts('verifier')[1]).not.toContain('Anything goes.');
  expect(app.repo.pullRequests.map(({ body }) => body!.includes('Handle 0 first.'))).toEqual([false, true]);
});
