import { createAnswerReply, createBashReply, createWriteReply } from '../../src/fakes/anthropic/script.ts';

/** A small project with one bug: `total` ignores quantities. Its tests do not detect the bug. */
export const CART_PROJECT = {
  'package.json': '{ "name": "cart", "scripts": { "test": "node --test test/" } }\n',
  'README.md': '# cart\n',
  'src/cart.js': 'exports.total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n',
  'test/cart.test.js': `const assert = require('node:assert');
const { total } = require('../src/cart.js');

assert.equal(total([{ price: 2 }, { price: 3 }]), 5);
`,
};

/** Runs the tests without npm, which takes longer to start than they take to run. */
export const QUICK_CHECK_CONFIG = 'checks:\n  test: for file in test/*.test.js; do node "$file" || exit 1; done\n';

export const ISSUE = { title: 'total() ignores quantities', body: 'Three items at 5 should come to 15, not 5.' };

export const CORRECT_SOURCE =
  'exports.total = (items) => items.reduce((sum, item) => sum + item.price * (item.qty ?? 1), 0);\n';

/** Passes the tests, but charges for an item whose quantity is 0. */
export const INCORRECT_SOURCE =
  'exports.total = (items) => items.reduce((amount, entry) => amount + entry.price * (entry.qty || 1), 0);\n';

/** Fails the project's tests. */
export const BROKEN_SOURCE =
  'exports.total = (items) => items.reduce((running, each) => running + each.price * each.qty, 0);\n';

export const createBuilderReply = (overrides = {}) =>
  createAnswerReply({
    title: 'Count quantities in total()',
    summary: 'Each price is multiplied by its quantity.',
    escalation: null,
    ...overrides,
  });

/** Builder turns that write `files` and answer. The answer is repeated in case the host sends a correction. */
export const createBuildTurns = (files) => [
  ...Object.entries<string>(files).map(([path, text]) => createWriteReply(path, text)),
  createBuilderReply(),
  createBuilderReply(),
];

export const createCartTurns = (source) => createBuildTurns({ 'src/cart.js': source });

export const createCommandTurns = (command) => [createBashReply(command), createBuilderReply(), createBuilderReply()];

export const createTask = (id, overrides = {}) => ({
  id,
  title: `Do ${id}`,
  type: 'code',
  complexity: 'medium',
  target: 'src/cart.js',
  acceptance_refs: ['AC1'],
  dependencies: [],
  ...overrides,
});

export const createPlannerReply = (overrides = {}) =>
  createAnswerReply({
    design: 'Multiply in total().',
    criteria: [{ id: 'AC1', text: 'Three items at 5 come to 15.' }],
    tasks: [createTask('T1')],
    escalation: null,
    ...overrides,
  });

export const createFinding = (overrides = {}) => ({
  severity: 'blocking',
  path: 'src/cart.js',
  line: 1,
  what: 'An item whose quantity is 0 is charged for.',
  why: 'A quantity of 0 is taken for a missing one.',
  expected: 'It adds nothing to the total.',
  quote: '',
  repro: {
    script: `node -e 'const got = require("./src/cart.js").total([{ price: 5, qty: 0 }]); console.log("total is", got); process.exit(got)'`,
    fails_with: 'total is 5',
  },
  ...overrides,
});

export const createReviewerReply = (findings: object[] = [], overrides = {}) =>
  createAnswerReply({
    summary: findings.length > 0 ? 'Quantities count now, but not every case is right.' : 'Quantities count now.',
    findings,
    justified_test_changes: [],
    ...overrides,
  });

export const createDiagnoserReply = (overrides = {}) =>
  createAnswerReply({
    cause: 'A quantity of 0 was treated as missing.',
    fix: 'Default the quantity only when it is absent.',
    next: 'retry',
    escalation: null,
    ...overrides,
  });

/** Every role approves, except that the reviewer rejects a diff with the bug in `INCORRECT_SOURCE`. */
export const APPROVING_SCRIPT = {
  planner: () => [createPlannerReply()],
  builder: () => createCartTurns(CORRECT_SOURCE),
  cleaner: () => [createAnswerReply({ remove: [], concerns: [] })],
  reviewer: ({ prompt }) => [createReviewerReply(/^\+.*qty \|\| 1/m.test(prompt) ? [createFinding()] : [])],
  verifier: ({ prompt }) => [
    createAnswerReply({
      criteria: [...prompt.matchAll(/^- ((?:AC|R)\d+):/gm)].map(([, id]) => ({
        id,
        status: 'satisfied',
        evidence: 'Ran it.',
      })),
    }),
  ],
  arbiter: () => [createAnswerReply({ upheld: false, reason: 'It could not be seen.' })],
  diagnoser: () => [createDiagnoserReply()],
};

/** The builder writes `INCORRECT_SOURCE` until its prompt contains lessons. */
export const CORRECT_ON_RETRY_SCRIPT = {
  builder: ({ prompt }) => createCartTurns(prompt.includes('<lessons>') ? CORRECT_SOURCE : INCORRECT_SOURCE),
};

/** The builder writes `INCORRECT_SOURCE` in every attempt, with a different tree each time. */
export const ALWAYS_INCORRECT_SCRIPT = {
  builder: ({ ordinal }) => createCartTurns(`${INCORRECT_SOURCE}exports.revision = ${ordinal};\n`),
};
