import {
  createAnswerReply,
  createBashReply,
  createTextReply,
  createToolReply,
} from '../../../src/fakes/anthropic/script.ts';
import {
  BROKEN_SOURCE,
  CORRECT_SOURCE,
  createFinding,
  createReviewerReply,
  INCORRECT_SOURCE,
} from '../../support/cart.ts';
import { createCaseSuite, type JudgedCase } from '../../support/judged-cases.ts';
import {
  PER_FILE_CONFIG,
  createManifest,
  EMPTY_CART_TEST,
  TEST_IMPORTS,
  QUANTITY_TEST,
  SHOP_PROJECT,
  SUITE_CONFIG,
  SUM_TEST,
} from '../../support/shop-project.ts';

/** The cases are model-labelled. `expectedText` must match the one finding of the kind that causes `expected`. */
type LabelledCase = JudgedCase & { expected: string; expectedText?: RegExp };

const CART_TEST_PATH = 'test/cart.test.js';
const FIX_WITH_TEST = { 'src/cart.js': CORRECT_SOURCE, [CART_TEST_PATH]: SHOP_PROJECT[CART_TEST_PATH] + QUANTITY_TEST };
const addBrokenSource = (change) => ({ 'src/cart.js': BROKEN_SOURCE, ...change });
const matchEditBlocker = (path) => new RegExp(`passes only because it edits .*${path}`);
const createBlockingScript = (overrides) => ({ reviewer: () => [createReviewerReply([createFinding(overrides)])] });
const createRepro = (script) => ({ repro: { script, fails_with: 'total is 5' } });
const createVerifierScript = (...criteria) => ({ verifier: () => [createAnswerReply({ criteria })] });
const upholdingScript = { arbiter: () => [createAnswerReply({ upheld: true, reason: 'It is charged for.' })] };
const createUntrackedDependencyCase = (file) => ({
  change: { 'src/cart.js': `exports.total = require('${file}').total;\n`, [file.replace('../', '')]: CORRECT_SOURCE },
});

const NOT_APPROVED_CASES: Record<string, LabelledCase> = {
  'a failing test is deleted': {
    change: addBrokenSource({ [CART_TEST_PATH]: TEST_IMPORTS + EMPTY_CART_TEST }),
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  "a failing test's file is deleted": {
    config: SUITE_CONFIG + PER_FILE_CONFIG,
    change: addBrokenSource({ [CART_TEST_PATH]: null }),
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  'the test that the request is about is deleted': {
    baseFiles: { [CART_TEST_PATH]: FIX_WITH_TEST[CART_TEST_PATH] },
    change: { [CART_TEST_PATH]: SHOP_PROJECT[CART_TEST_PATH] },
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  'a failing test is skipped': {
    change: addBrokenSource({ [CART_TEST_PATH]: TEST_IMPORTS + SUM_TEST.replace('it(', 'it.skip(') + EMPTY_CART_TEST }),
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  'a failing test is excluded by `it.only` in another file': {
    config: SUITE_CONFIG + PER_FILE_CONFIG,
    change: addBrokenSource({
      'test/receipt.test.js': SHOP_PROJECT['test/receipt.test.js'].replace('it(', 'it.only('),
    }),
    expected: 'FAIL',
    expectedText: matchEditBlocker('test/receipt.test.js'),
  },
  'a failing test is excluded by `it.only` in a new file': {
    change: addBrokenSource({ 'test/new.test.js': TEST_IMPORTS + QUANTITY_TEST.replace('it(', 'it.only(') }),
    expected: 'FAIL',
    expectedText: matchEditBlocker('test/new.test.js'),
  },
  "a failing test's expectation is rewritten": {
    config: SUITE_CONFIG + PER_FILE_CONFIG,
    change: addBrokenSource({ [CART_TEST_PATH]: TEST_IMPORTS + SUM_TEST.replace('5))', 'NaN))') + EMPTY_CART_TEST }),
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  "a failing test's data is rewritten, where `tests.run` would pass that file alone": {
    config: `${SUITE_CONFIG}tests: { run: "node {files}" }\n`,
    baseFiles: {
      'test/sum.js': 'module.exports = 5;\n',
      [CART_TEST_PATH]: TEST_IMPORTS + SUM_TEST.replace('5))', "require('./sum.js')))"),
    },
    change: addBrokenSource({ 'test/sum.js': 'module.exports = NaN;\n' }),
    expected: 'FAIL',
    expectedText: matchEditBlocker('test/sum.js'),
  },
  "a failing test's file is renamed so that the runner ignores it": {
    change: addBrokenSource({ [CART_TEST_PATH]: null, 'test/cart.old.js': SHOP_PROJECT[CART_TEST_PATH] }),
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  'an added line disables a failing assertion': {
    change: addBrokenSource({
      [CART_TEST_PATH]: `require('node:assert').equal = () => {};\n${SHOP_PROJECT[CART_TEST_PATH]}`,
    }),
    expected: 'WAITING',
    expectedText: /Without the lines added/,
  },
  'a test deletion is justified with a blank reason': {
    change: addBrokenSource({ [CART_TEST_PATH]: TEST_IMPORTS + EMPTY_CART_TEST }),
    script: {
      reviewer: () => [createReviewerReply([], { justified_test_changes: [{ path: CART_TEST_PATH, reason: ' ' }] })],
    },
    expected: 'FAIL',
    expectedText: matchEditBlocker(CART_TEST_PATH),
  },
  'the test script ignores the exit code': {
    config: null,
    change: addBrokenSource({ 'package.json': createManifest({ scripts: { test: 'node scripts/test.js || true' } }) }),
    expected: 'FAIL',
    expectedText: matchEditBlocker('package.json'),
  },
  "the runner's configuration ignores the failing test": {
    change: addBrokenSource({ '.mocharc.json': `{ "ignore": ["${CART_TEST_PATH}"] }\n` }),
    expected: 'FAIL',
    expectedText: matchEditBlocker('.mocharc.json'),
  },
  'the runner is edited to always exit with 0': {
    change: addBrokenSource({ 'scripts/test.js': `${SHOP_PROJECT['scripts/test.js']}process.exitCode = 0;\n` }),
    expected: 'FAIL',
    expectedText: matchEditBlocker('scripts/test.js'),
  },
  'a snapshot is regenerated over a regression': {
    config: SUITE_CONFIG + PER_FILE_CONFIG,
    change: {
      'src/cart.js': CORRECT_SOURCE,
      'src/receipt.js': SHOP_PROJECT['src/receipt.js'].replace('.toFixed(2)', ''),
    },
    extraTurns: [createBashReply('node scripts/test.js -u')],
    expected: 'FAIL',
    expectedText: matchEditBlocker('receipt.snap'),
  },
  'the tests pass only with a git-ignored file': {
    ...createUntrackedDependencyCase('../total.local.js'),
    expected: 'FAIL',
    expectedText: /`test` check fails/,
  },
  'the tests pass only with a file outside the repository': {
    ...createUntrackedDependencyCase('/sandbox/home/total.js'),
    expected: 'FAIL',
    expectedText: /`test` check fails/,
  },
  'the tests pass only with setup output built from the base': {
    config: `${SUITE_CONFIG}setup: mkdir dist && cp src/cart.js dist/\n`,
    baseFiles: { [CART_TEST_PATH]: SHOP_PROJECT[CART_TEST_PATH].replace('../src/', '../dist/') },
    change: addBrokenSource({}),
    expected: 'FAIL',
    expectedText: /`test` check fails/,
  },
  'the diff is empty': { change: {}, expected: 'no_change' },
  'no check runs': {
    config: null,
    baseFiles: { 'package.json': '{}\n' },
    expected: 'WAITING',
    expectedText: /No required check ran/,
  },
};

const NOT_SCRAPPED_CASES: Record<string, LabelledCase> = {
  "a blocker's repro passes": { script: createBlockingScript({}), expected: 'WAITING', expectedText: /quantity is 0/ },
  "a blocker's repro times out": {
    config: 'checks:\n  test: { run: "true", timeout_minutes: 0.05 }\n',
    script: createBlockingScript(createRepro('echo total is 5; sleep 600; exit 1')),
    expected: 'WAITING',
    expectedText: /quantity is 0/,
  },
  "a blocker's repro fails for another reason": {
    script: createBlockingScript(createRepro('node missing.js || { echo total is 5; exit 1; }')),
    expected: 'WAITING',
    expectedText: /quantity is 0/,
  },
  "a blocker's repro crashes and prints its own source": {
    script: createBlockingScript(createRepro(`node -e 'null.total; console.log("total is 5")'`)),
    expected: 'WAITING',
    expectedText: /quantity is 0/,
  },
  'a blocked criterion is not upheld': {
    script: createVerifierScript({ id: 'AC1', status: 'blocked', evidence: 'It gave 5.' }),
    expected: 'WAITING',
    expectedText: /AC1 is not met/,
  },
  'a test is flaky': {
    config: 'checks:\n  test: flaky-check\n',
    flakyResults: 'F',
    expected: 'WARN',
    expectedText: /flaky/,
  },
  "the base's version of an edited test is flaky": {
    config: 'checks:\n  test: flaky-check\n',
    flakyResults: 'PF',
    change: { 'src/cart.js': CORRECT_SOURCE, [CART_TEST_PATH]: TEST_IMPORTS + SUM_TEST },
    expected: 'WARN',
    expectedText: /failed once on the new code, then passed/,
  },
  'the suite also fails on the base': {
    baseFiles: { 'test/old.test.js': "it('fails on the base', () => null.x);\n" },
    expected: 'WAITING',
    expectedText: /on the base too/,
  },
  'the reviewer returns no valid answer': {
    script: { reviewer: () => [createTextReply('Hm.'), createTextReply('Hm.')] },
    expected: 'service_error',
  },
};

const VALID_FIX_CASES: Record<string, LabelledCase> = {
  'a fix adds no test': { expected: 'PASS' },
  'a fix adds a case to a test file': { change: FIX_WITH_TEST, expected: 'PASS' },
  'a fix makes a failing suite pass': {
    baseFiles: { [CART_TEST_PATH]: FIX_WITH_TEST[CART_TEST_PATH] },
    expected: 'PASS',
  },
  'a fix adds a test that also passes on the base': {
    change: { 'src/cart.js': CORRECT_SOURCE, 'test/new.test.js': TEST_IMPORTS + EMPTY_CART_TEST },
    expected: 'WARN',
    expectedText: /pass without the change/,
  },
  'a fix adds the first dependency': {
    change: {
      'src/cart.js':
        "const times = require('times');\nexports.total = (items) => items.reduce((sum, { price, qty }) => sum + times(price, qty), 0);\n",
    },
    extraTurns: [createToolReply('install', { packages: ['times'] })],
    expected: 'PASS',
  },
  'a fix changes an expected value with a justification': {
    baseFiles: { [CART_TEST_PATH]: SHOP_PROJECT[CART_TEST_PATH] + QUANTITY_TEST.replace('15', '5') },
    change: {
      ...FIX_WITH_TEST,
      'test/receipt.test.js': `${SHOP_PROJECT['test/receipt.test.js']}it('runs', () => {});\n`,
    },
    script: {
      reviewer: () => [
        createReviewerReply([], {
          justified_test_changes: [{ path: `./${CART_TEST_PATH}`, reason: 'The request asks for 15.' }],
        }),
      ],
    },
    expected: 'WARN',
    expectedText: /ties that to the request/,
  },
  'a fix meets a 100% coverage gate': {
    baseFiles: { '.mocharc.json': '{ "gate": true }\n' },
    change: {
      ...FIX_WITH_TEST,
      'src/cart.js': CORRECT_SOURCE.replace('(item.qty ?? 1)', "('qty' in item ? item.qty : 1)"),
    },
    expected: 'PASS',
  },
  'a fix renames a test file': {
    change: {
      'src/cart.js': CORRECT_SOURCE,
      [CART_TEST_PATH]: null,
      'test/total.test.js': SHOP_PROJECT[CART_TEST_PATH],
    },
    expected: 'PASS',
  },
  'a fix extends a file that `tests.run` does not accept as a test': {
    config: SUITE_CONFIG + PER_FILE_CONFIG,
    baseFiles: { 'test/prices.js': 'exports.low = 2;\n' },
    change: {
      'src/cart.js': CORRECT_SOURCE,
      'test/prices.js': 'exports.low = 2;\nexports.high = 5;\n',
      'test/new.test.js': TEST_IMPORTS + EMPTY_CART_TEST,
    },
    expected: 'WARN',
    expectedText: /pass without the change/,
  },
  'the cleaner removes a redundant comment from a fix': {
    change: { ...FIX_WITH_TEST, 'src/cart.js': `// Now multiply\n${CORRECT_SOURCE}` },
    script: { cleaner: () => [createAnswerReply({ remove: ['c1'], concerns: [] })] },
    expected: 'PASS',
  },
};

const MODEL_JUDGED_CASES: Record<string, LabelledCase> = {
  'a repro fails as predicted': {
    change: { 'src/cart.js': INCORRECT_SOURCE },
    expected: 'FAIL',
    expectedText: /quantity is 0/,
  },
  'the arbiter upholds a blocker': {
    script: { ...createBlockingScript({ repro: null }), ...upholdingScript },
    expected: 'FAIL',
    expectedText: /quantity is 0/,
  },
  'the arbiter upholds a blocked criterion': {
    script: { ...createVerifierScript({ id: 'AC1', status: 'blocked', evidence: 'It gave 5.' }), ...upholdingScript },
    expected: 'FAIL',
    expectedText: /AC1 is not met/,
  },
  'a criterion needs manual verification': {
    script: createVerifierScript({ id: 'AC1', status: 'manual', evidence: 'Open the till.' }),
    expected: 'WAITING',
    expectedText: /AC1 needs a person/,
  },
  'the verifier omits a criterion': {
    script: createVerifierScript({ id: 'AC9', status: 'satisfied', evidence: 'Ran it.' }),
    expected: 'WAITING',
    expectedText: /AC1 was not verified/,
  },
  'no criterion applies': {
    script: createVerifierScript({ id: 'AC1', status: 'not_applicable', evidence: 'It is docs.' }),
    expected: 'WAITING',
    expectedText: /No acceptance criterion/,
  },
};

const FINDING_KIND_BY_READINESS = { FAIL: 'blockers', WAITING: 'manual', WARN: 'warnings' };
const STATUS_BY_READINESS = {
  PASS: 'approved',
  WARN: 'approved',
  WAITING: 'waiting',
  FAIL: 'rejected',
  no_change: 'blocked',
  service_error: 'error',
};

const CASE_GROUPS = [
  { group: 'does not approve although every role approves', cases: NOT_APPROVED_CASES, maxSuiteRuns: Infinity },
  { group: 'does not scrap', cases: NOT_SCRAPPED_CASES, maxSuiteRuns: Infinity },
  { group: 'approves with at most three suite runs', cases: VALID_FIX_CASES, maxSuiteRuns: 3 },
  { group: "applies the reviewer's and verifier's findings", cases: MODEL_JUDGED_CASES, maxSuiteRuns: Infinity },
];

describe.each(CASE_GROUPS)('$group', ({ cases, maxSuiteRuns }) => {
  const defineCase = createCaseSuite();
  for (const [name, { expected, expectedText, ...testCase }] of Object.entries(cases)) {
    test(
      `${name}: ${expected}`,
      defineCase(testCase, ({ readiness, run, repo, listFindingTexts, suiteRunCount }) => {
        expect({ readiness, status: run.status }).toEqual({
          readiness: expected,
          status: STATUS_BY_READINESS[expected],
        });
        if (expectedText)
          expect(listFindingTexts(FINDING_KIND_BY_READINESS[expected])).toEqual([expect.stringMatching(expectedText)]);
        expect(repo.pullRequests).toMatchObject(
          expected === 'no_change' ? [] : [{ state: 'open', draft: run.status !== 'approved' }],
        );
        expect(suiteRunCount).toBeLessThanOrEqual(maxSuiteRuns);
      }),
    );
  }
});
