import { startApp, type TestApp } from '../../support/app.ts';
import {
  ALWAYS_INCORRECT_SCRIPT,
  CORRECT_SOURCE,
  createBuildTurns,
  ISSUE,
  QUICK_CHECK_CONFIG,
} from '../../support/cart.ts';

const UPGRADE_CONFIG = `${QUICK_CHECK_CONFIG}directives:
  upgrade:
    extends: build-fast
    label: "build:upgrade"
    instructions: Upgrade {package} and fix what breaks.
    parameters: { package: { required: true } }
    paths: ["package*.json", "src/**"]
    tier: general
`;

const listCalledRoles = (app: TestApp) => app.model.requests.filter(({ turn }) => turn === 0).map(({ role }) => role);

test('build-fast runs no planner, cleaner or verifier', async () => {
  const app = await startApp({
    script: { builder: () => createBuildTurns({ 'src/cart.js': `// Multiply\n${CORRECT_SOURCE}` }) },
  });

  await app.buildIssue({}, 'Build-Fast');

  expect(listCalledRoles(app)).toEqual(['builder', 'reviewer']);
  expect(app.repo.getPullRequest(2).draft).toBe(false);
});

test("requires a custom directive's parameter, then applies its instructions and tier", async () => {
  const app = await startApp({ config: UPGRADE_CONFIG });

  await app.buildIssue({}, 'build:upgrade');
  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('/build upgrade package=VALUE')]);
  expect(app.model.requests).toEqual([]);

  await app.postComment(1, '/build upgrade package=left-pad');
  expect(app.listPrompts('builder')).toEqual([expect.stringContaining('Upgrade left-pad and fix what breaks.')]);
  expect(app.model.requests[0].body!.model).toBe('claude-sonnet-5-6');
  expect(listCalledRoles(app)).toEqual(['builder', 'reviewer']);
  expect(app.repo.getPullRequest(2).draft).toBe(false);
});

test("does not push a change outside the directive's paths", async () => {
  const app = await startApp({
    config: UPGRADE_CONFIG,
    script: { builder: () => createBuildTurns({ 'src/cart.js': CORRECT_SOURCE, 'README.md': '# new\n' }) },
  });
  const { number } = await app.maintainer.openIssue(ISSUE);

  await app.postComment(number, '/build upgrade package=left-pad');

  expect(app.getUnreadComments(1)).toEqual([expect.stringContaining('README.md')]);
  expect(app.repo.branches).toEqual(['main']);
});

test('`/build` accepts `base` and `max_retries`', async () => {
  const app = await startApp({ script: ALWAYS_INCORRECT_SCRIPT });
  const developCommit = await app.maintainer.pushCommit('develop', { 'next.txt': 'soon\n' });
  const { number } = await app.maintainer.openIssue(ISSUE);

  await app.postComment(number, '/build base=develop max_retries=0');

  expect(app.repo.pullRequests).toMatchObject([{ base: 'develop', state: 'open', draft: true }]);
  expect(await app.repo.git.readOutput('rev-parse', `${app.repo.getPullRequest(2).headSha}^`)).toBe(developCommit);
  expect(app.getUnreadComments(1)).toHaveLength(1);
});

test('applies `base`, `signoff` and `hold_ci` when a ruleset forbids force pushes', async () => {
  const app = await startApp({ config: `${QUICK_CHECK_CONFIG}base: develop\nsignoff: true\nhold_ci: false\n` });
  app.repo.ruleset = { forcePush: true };
  await app.maintainer.pushCommit('develop', { '.github/mulligan.yml': 'checks: { test: "false" }\n' });

  await app.buildIssue();

  const pullRequest = app.repo.getPullRequest(2);
  expect(pullRequest).toMatchObject({ base: 'develop', draft: false });
  expect(app.repo.pushes.filter(({ branch }) => branch === pullRequest.head)).toMatchObject([{ startedCi: true }]);
  expect(
    await app.repo.git.readOutput('log', '-1', '--format=%(trailers:key=Signed-off-by)', pullRequest.headSha),
  ).toMatch(/^Signed-off-by: mulligan\[bot\] </);
});

test('reports a configuration error with its line before calling the model, and accepts a BOM and CRLF', async () => {
  const app = await startApp({
    config: null,
    files: { '.github/mulligan.yaml': '\uFEFFsignoff: true\r\nmax_retrys: 1\r\n' },
  });

  await app.buildIssue();
  await app.maintainer.addLabel(1, 'bug');
  await app.waitUntilIdle();
  expect(app.getUnreadComments(1)).toEqual([expect.stringMatching(/line 2: max_retrys .*did you mean "max_retries"/)]);
  expect(app.model.requests).toEqual([]);

  await app.maintainer.pushCommit('main', {
    '.github/mulligan.yaml': `\uFEFFmax_retries: 1\n${QUICK_CHECK_CONFIG}`.replaceAll('\n', '\r\n'),
  });
  await app.postComment(1, '/build');
  expect(await app.getLastRun()).toMatchObject({ status: 'approved', spec: { directive: { maxRetries: 1 } } });
});
