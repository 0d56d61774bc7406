import { createBashReply, createToolReply, createWriteReply } from '../../../src/fakes/anthropic/script.ts';
import { BROKEN_SOURCE, CORRECT_SOURCE, createBuilderReply, createCartTurns } from '../../support/cart.ts';
import { createCaseSuite } from '../../support/judged-cases.ts';
import {
  PER_FILE_CONFIG,
  createManifest,
  TEST_IMPORTS,
  QUANTITY_TEST,
  SHOP_PROJECT,
  SUITE_CONFIG,
  SUM_TEST,
} from '../../support/shop-project.ts';

const SOURCE_WITH_DEPENDENCY =
  "const times = require('times');\nexports.total = (items) => items.reduce((sum, { price, qty }) => sum + times(price, qty), 0);\n";
const MANIFEST_WITH_DEPENDENCY = createManifest({ dependencies: { times: '^1.0.0' } });

const getOutcomes = ({ checks }) => Object.fromEntries(checks.map(({ name, outcome }) => [name, outcome]));

const defineCase = createCaseSuite();

test(
  'reruns a failing check, compares it with the base, reports it to the builder once, and caches the result by tree',
  defineCase(
    { change: { 'src/cart.js': BROKEN_SOURCE }, retries: 1 },
    ({ run, listPrompts, suiteRunCount, verdict }) => {
      expect(run.progress.attempts.map((attempt) => attempt.verdict!.readiness)).toEqual(['FAIL', 'FAIL']);
      expect(suiteRunCount).toBe(3);
      expect(listPrompts('builder').filter((text) => text.startsWith('The host ran the checks'))).toHaveLength(2);
      expect(verdict.checks).toMatchObject([
        { outcome: 'broken', output: expect.stringContaining('not ok: adds prices') },
      ]);
      expect([...listPrompts('reviewer'), ...listPrompts('verifier')]).toEqual([]);
    },
  ),
);

test(
  'uses no extra attempt when the builder fixes a reported check failure',
  defineCase(
    {
      script: {
        builder: () => [
          createWriteReply('src/cart.js', BROKEN_SOURCE),
          createBuilderReply(),
          ...createCartTurns(CORRECT_SOURCE),
        ],
      },
    },
    ({ run, listPrompts, readiness }) => {
      expect(listPrompts('builder')[2]).toMatch(/`test` check fails[^]*not ok: adds prices/);
      expect([readiness, run.progress.attempts.length]).toEqual(['PASS', 1]);
    },
  ),
);

test(
  'warns on optional checks, applies `paths` and `env`, and reports and isolates a check that rewrites files',
  defineCase(
    {
      config: `env: { CURRENCY: EUR }
checks:
  format: echo 'throw 1' >>src/cart.js
  lint: { run: '! grep qty src/cart.js', required: false }
  docs: { run: 'false', paths: ['docs/**'] }
  test: { run: '[ $CURRENCY = EUR ] && node scripts/test.js', paths: ['src/**'] }
`,
    },
    ({ verdict, listFindingTexts, listPrompts }) => {
      expect(getOutcomes(verdict)).toEqual({ format: 'passed', lint: 'broken', docs: 'skipped', test: 'passed' });
      expect(verdict.readiness).toBe('WARN');
      expect(listFindingTexts('warnings').toSorted()).toEqual([
        'The `format` check rewrites tracked files: src/cart.js.',
        'The `lint` check fails with this change and passes without it.',
      ]);
      expect(listPrompts('builder')).toHaveLength(2);
    },
  ),
);

test(
  'shows the builder a failure from the middle of a long output',
  defineCase(
    {
      config: 'checks:\n  test: seq 50000; node scripts/test.js; code=$?; seq 50000; exit $code\n',
      change: { 'src/cart.js': BROKEN_SOURCE },
    },
    ({ listPrompts }) => {
      expect(listPrompts('builder')[2]).toMatch(/not ok: adds prices[^]*\n50000\n/);
    },
  ),
);

test(
  'returns WAITING when only an optional check passes',
  defineCase({ config: 'checks:\n  test: { run: "true", required: false }\n' }, ({ readiness, listFindingTexts }) => {
    expect([readiness, ...listFindingTexts('manual')]).toEqual(['WAITING', 'No required check ran on this change.']);
  }),
);

test(
  'returns FAIL when the change makes a check time out',
  defineCase(
    { config: "checks:\n  test: { run: '! grep -q qty src/cart.js || sleep 600', timeout_minutes: 0.04 }\n" },
    ({ readiness, verdict }) => {
      expect(readiness).toBe('FAIL');
      expect(verdict.checks[0].output).toBe('[Timed out after 2.4 s.]');
    },
  ),
);

test(
  'gives the reviewer both outputs when a check also fails on the base',
  defineCase(
    { config: `${SUITE_CONFIG}  lint: 'echo "$(grep -c qty src/cart.js) new errors"; false'\n` },
    ({ readiness, listPrompts, verdict }) => {
      expect([readiness, getOutcomes(verdict)]).toEqual(['WAITING', { lint: 'failed_on_base', test: 'passed' }]);
      expect(listPrompts('reviewer')[0]).toMatch(/1 new errors[^]*0 new errors/);
    },
  ),
);

test(
  'names the missing program when a check cannot run',
  defineCase({ config: 'checks:\n  test: zig9 build test\n' }, ({ listFindingTexts, repo }) => {
    expect(listFindingTexts('manual')).toEqual(['The `test` check could not run: `zig9` is not in the sandbox.']);
    expect(repo.getPullRequest(2).body).toContain('SANDBOX_PATHS');
  }),
);

test(
  "`install` rejects a path, and adds a package to the manifest and the lockfile for the host's setup",
  defineCase(
    {
      baseFiles: {
        'package-lock.json': '{ "name": "shop", "lockfileVersion": 3, "packages": { "": { "name": "shop" } } }\n',
      },
      change: { 'src/cart.js': SOURCE_WITH_DEPENDENCY },
      extraTurns: [
        createToolReply('install', { packages: ['file:../times'] }),
        createToolReply('install', { packages: ['times'] }),
        createBashReply('node -p "require(\'times\')(6, 7)"'),
      ],
    },
    async ({ readiness, listPrompts, repo, repeatedSetupCount }) => {
      expect([readiness, repeatedSetupCount]).toEqual(['PASS', 1]);
      expect(listPrompts('builder').slice(2)).toEqual([
        expect.stringContaining('URLs and paths are not accepted'),
        expect.stringContaining('added 1 package'),
        '42\n',
      ]);
      const changedPaths = await repo.git.readOutput('diff', '--name-only', 'main', repo.getPullRequest(2).headSha);
      expect(changedPaths.split('\n')).toEqual(['package-lock.json', 'package.json', 'src/cart.js']);
    },
  ),
);

test(
  'removes a dependency of the base when the change removes it from the manifest',
  defineCase(
    {
      baseFiles: { 'package.json': MANIFEST_WITH_DEPENDENCY },
      change: { 'package.json': createManifest(), 'src/cart.js': SOURCE_WITH_DEPENDENCY },
    },
    ({ readiness, verdict }) => {
      expect([readiness, verdict.checks[0].output]).toEqual([
        'FAIL',
        expect.stringContaining("Cannot find module 'times'"),
      ]);
    },
  ),
);

test(
  'reruns a configured setup when the manifest changes, and blocks if it fails',
  defineCase(
    {
      config: `${SUITE_CONFIG}setup: '! grep times package.json'\n`,
      change: { 'package.json': MANIFEST_WITH_DEPENDENCY },
    },
    ({ listFindingTexts, verdict, suiteRunCount }) => {
      expect([listFindingTexts('blockers'), suiteRunCount]).toEqual([['Setup fails with this change.'], 0]);
      expect(verdict.envelopes.at(-2)!.blockers[0].output).toMatch(/^\$ ! grep times package.json\n.*"times"/);
    },
  ),
);

test(
  'does not rerun an install-only setup when only source code changes',
  defineCase(
    { config: `${SUITE_CONFIG}setup: mkdir -p node_modules/a .husky/_ && touch node_modules/a/index.js .husky/_/h\n` },
    ({ readiness, repeatedSetupCount }) => expect([readiness, repeatedSetupCount]).toEqual(['PASS', 0]),
  ),
);

test(
  'checks new and edited tests with `tests.run`, without extra suite runs',
  defineCase(
    {
      config: SUITE_CONFIG + PER_FILE_CONFIG,
      change: { 'src/cart.js': CORRECT_SOURCE, 'test/cart.test.js': SHOP_PROJECT['test/cart.test.js'] + QUANTITY_TEST },
    },
    ({ verdict, suiteRunCount }) => {
      expect(suiteRunCount).toBe(1);
      expect(verdict.envelopes.find(({ layer }) => layer === 'integrity')!.evidence).toEqual([
        'The new tests fail without the change.',
        "The base's versions of the edited tests and check definitions pass on the new code.",
      ]);
    },
  ),
);

test(
  'does not pass type tests or helper files to `tests.run`',
  defineCase(
    {
      config: SUITE_CONFIG + PER_FILE_CONFIG,
      baseFiles: { 'test/helper.js': 'exports.a = 1;\n' },
      change: {
        'src/cart.js': CORRECT_SOURCE,
        'test/helper.js': 'exports.a = 1;\nexports.b = 2;\n',
        'test/new.test.js': TEST_IMPORTS + SUM_TEST + QUANTITY_TEST,
        'index.test-d.ts': 'export {};\n',
      },
    },
    ({ readiness, countRuns, suiteRunCount }) => {
      expect([readiness, countRuns('No tests found'), suiteRunCount]).toEqual(['PASS', 0, 3]);
    },
  ),
);
