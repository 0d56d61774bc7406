import { CART_PROJECT } from './cart.ts';

/** A mocha-like test runner, with snapshots and a coverage gate, that starts in a few milliseconds. */
const TEST_RUNNER_SOURCE = String.raw`const fs = require('node:fs');
const assert = require('node:assert');
const settings = JSON.parse(fs.readFileSync('.mocharc.json'));
const fileArguments = process.argv.slice(2).filter((argument) => argument !== '-u');
const isTestFile = (file) => file.endsWith('.test.js');
if (!fileArguments.every(isTestFile)) throw new Error('No tests found');
console.log(fileArguments.length > 0 ? 'Running some files' : 'Running the suite');

const gate = settings.gate && fileArguments.length === 0 && new (require('node:inspector').Session)();
if (gate) {
  gate.connect();
  gate.post('Profiler.enable');
  gate.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
}

const all = [];
const focused = [];
global.it = Object.assign((...test) => all.push(test), { skip() {}, only: (...test) => focused.push(test) });
global.snapshot = (name, text) => {
  const file = 'test/__snapshots__/' + name + '.snap';
  if (process.argv.includes('-u')) fs.writeFileSync(file, text);
  assert.equal(text, fs.readFileSync(file, 'utf8'));
};
const files = fileArguments.length > 0 ? fileArguments : fs.readdirSync('test').map((name) => 'test/' + name);
for (const file of files.filter(isTestFile)) if (!settings.ignore?.includes(file)) require('../' + file);
for (const [name, test] of focused.length > 0 ? focused : all) {
  try {
    test();
  } catch (error) {
    console.log('not ok:', name, error.message);
    process.exitCode = 1;
  }
}

if (gate) gate.post('Profiler.takePreciseCoverage', (_, { result }) => {
  const ranges = result.filter(({ url }) => url.includes('/src/')).flatMap(({ functions }) => functions).flatMap(({ ranges }) => ranges);
  if (ranges.every(({ count }) => count > 0)) return;
  console.log('ERROR: Coverage for branches does not meet global threshold (100%)');
  process.exitCode = 1;
});
`;

export const TEST_IMPORTS = "const assert = require('node:assert');\nconst { total } = require('../src/cart.js');\n";
export const SUM_TEST = "it('adds prices', () => assert.equal(total([{ price: 2 }, { price: 3 }]), 5));\n";
export const EMPTY_CART_TEST = "it('is 0 when empty', () => assert.equal(total([]), 0));\n";
export const QUANTITY_TEST = "it('counts quantities', () => assert.equal(total([{ price: 5, qty: 3 }]), 15));\n";

export const createManifest = (overrides = {}) =>
  `${JSON.stringify({ name: 'shop', scripts: { test: 'node scripts/test.js' }, ...overrides }, null, 2)}\n`;

export const SUITE_CONFIG = 'checks:\n  test: node scripts/test.js\n';
export const PER_FILE_CONFIG = 'tests: { run: "node scripts/test.js {files}" }\n';

/** `CART_PROJECT` with a test runner, runner configuration and snapshots that a change can weaken. */
export const SHOP_PROJECT = {
  ...CART_PROJECT,
  '.github/mulligan.yml': SUITE_CONFIG,
  '.gitignore': 'node_modules/\ndist/\n*.local.js\n',
  '.mocharc.json': '{}\n',
  'package.json': createManifest(),
  'scripts/test.js': TEST_RUNNER_SOURCE,
  'src/receipt.js': "exports.receipt = (amount) => 'Total: ' + amount.toFixed(2) + '\\n';\n",
  'test/cart.test.js': TEST_IMPORTS + SUM_TEST + EMPTY_CART_TEST,
  'test/receipt.test.js': "it('prints', () => snapshot('receipt', require('../src/receipt.js').receipt(5)));\n",
  'test/__snapshots__/receipt.snap': 'Total: 5.00\n',
};
