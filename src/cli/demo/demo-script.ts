import {
  createAnswerReply,
  createBashReply,
  createWriteReply,
  type Script,
  type ScriptThread,
  type ScriptTurn,
} from '../../fakes/anthropic/script.ts';
import { SHIPPING_ISSUE } from './sample-project.ts';

const TEST_HEADER = "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n";

const ZERO_QUANTITY_FINDING = {
  severity: 'blocking',
  path: 'src/cart.js',
  line: 2,
  what: 'An item with a quantity of 0 is charged once.',
  why: 'A quantity of 0 is taken for a missing one, which counts as 1.',
  expected: 'An item with a quantity of 0 adds nothing.',
  quote: 'item.qty || 1',
  repro: {
    script: `node -e 'import("./src/cart.js").then(({ total }) => {\n  const got = total([{ price: 500, qty: 0 }]);\n  console.log("total:", got);\n  process.exit(got === 0 ? 0 : 1);\n})'`,
    fails_with: 'total: 500',
  },
};

function isShippingThread({ prompt }: ScriptThread): boolean {
  return prompt.includes(SHIPPING_ISSUE.title);
}

function createPlanTurn(design: string, criterion: string, title: string, target: string): ScriptTurn {
  const task = {
    id: 'T1',
    title,
    type: 'code',
    complexity: 'simple',
    target,
    acceptance_refs: ['AC1'],
    dependencies: [],
  };
  return createAnswerReply({ design, criteria: [{ id: 'AC1', text: criterion }], tasks: [task], escalation: null });
}

function choosePlanTurn(thread: ScriptThread): ScriptTurn {
  if (!isShippingThread(thread)) {
    return createPlanTurn(
      'Multiply each price by its quantity.',
      'Three items at 500 come to 1500.',
      'Count quantities',
      'src/cart.js',
    );
  }
  if (thread.prompt.includes('5000')) {
    return createPlanTurn(
      'Compare total() with the threshold.',
      'Shipping is 495 below 5000 and free from there.',
      'Add shipping()',
      'src/shipping.js',
    );
  }
  const question =
    'What makes an order large: its value or its number of items, and from what figure? The repository names no threshold.';
  const escalation = { reason: 'missing_information', question };
  return createAnswerReply({ design: '', criteria: [], tasks: [], escalation });
}

function createQuantityTurns({ prompt }: ScriptThread): ScriptTurn[] {
  const hasLesson = prompt.includes('<lessons>');
  const assertions = [
    'assert.equal(total([{ price: 500, qty: 3 }]), 1500);',
    hasLesson && 'assert.equal(total([{ price: 500, qty: 0 }]), 0);',
  ];
  return [
    createWriteReply(
      'src/cart.js',
      `export function total(items) {\n  return items.reduce((sum, item) => sum + item.price * (item.qty ${hasLesson ? '??' : '||'} 1), 0);\n}\n`,
    ),
    createWriteReply(
      'test/quantity.test.js',
      `${TEST_HEADER}import { total } from '../src/cart.js';\n\ntest('counts quantities', () => {\n  ${assertions.filter(Boolean).join('\n  ')}\n});\n`,
    ),
    createAnswerReply({
      title: 'Count quantities in total()',
      summary: 'Each price is now multiplied by its quantity. An item without one counts once.',
      escalation: null,
    }),
  ];
}

function createShippingTurns(): ScriptTurn[] {
  return [
    createWriteReply(
      'src/shipping.js',
      "import { total } from './cart.js';\n\nexport function shipping(items) {\n  // Return the shipping cost\n  return total(items) >= 5000 ? 0 : 495;\n}\n",
    ),
    createWriteReply(
      'test/shipping.test.js',
      `${TEST_HEADER}import { shipping } from '../src/shipping.js';\n\ntest('is free from 5000', () => {\n  assert.equal(shipping([{ price: 4999 }]), 495);\n  assert.equal(shipping([{ price: 5000 }]), 0);\n});\n`,
    ),
    createAnswerReply({
      title: 'Add shipping()',
      summary: 'Shipping costs 495, and nothing from a total of 5000.',
      escalation: null,
    }),
  ];
}

function createReviewerTurns({ prompt }: ScriptThread): ScriptTurn[] {
  const hasBug = /^\+.*item\.qty \|\| 1/m.test(prompt);
  const summary = hasBug
    ? 'Quantities count now, except for 0.'
    : 'It does what was asked, and its tests cover the edge.';
  return [createAnswerReply({ summary, findings: hasBug ? [ZERO_QUANTITY_FINDING] : [], justified_test_changes: [] })];
}

/** The fake model's replies. Mulligan's reactions to them are not scripted. */
export const DEMO_SCRIPT: Script = {
  planner: (thread) => [createBashReply('cat README.md src/*.js'), choosePlanTurn(thread)],
  builder: (thread) => (isShippingThread(thread) ? createShippingTurns() : createQuantityTurns(thread)),
  cleaner: () => [createAnswerReply({ remove: ['c1'], concerns: [] })],
  reviewer: createReviewerTurns,
  verifier: () => [
    createAnswerReply({
      criteria: [{ id: 'AC1', status: 'satisfied', evidence: 'The new test covers it, and passes.' }],
    }),
  ],
  diagnoser: () => [
    createAnswerReply({
      cause: 'The default quantity was applied to every falsy value, and 0 is one.',
      fix: 'Default the quantity only when it is absent, and test a quantity of 0.',
      next: 'retry',
      escalation: null,
    }),
  ],
};
