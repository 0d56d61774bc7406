/** The demo's project: a shopping cart that ignores quantities. */
export const SAMPLE_PROJECT = {
  'README.md':
    '# cart\n\nPrices a shopping cart. An item is `{ price, qty }`, in cents; without `qty` it counts once.\n',
  'package.json': `${JSON.stringify({ name: 'cart', type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  'src/cart.js': `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`,
  'test/cart.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

test('adds up the prices', () => {
  assert.equal(total([{ price: 200 }, { price: 300 }]), 500);
});
`,
};

export const QUANTITY_ISSUE = {
  title: 'total() ignores quantities',
  body: 'Three items at 500 should come to 1500, but `total([{ price: 500, qty: 3 }])` gives 500.',
};

export const SHIPPING_ISSUE = {
  title: 'Free shipping for large orders',
  body: 'Add `shipping(items)`. It costs 495, and is free for large orders.',
};

export const SHIPPING_ANSWER = '/retry By value: shipping is free from a total of 5000.';
