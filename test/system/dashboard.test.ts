import { existsSync } from 'node:fs';
import path from 'node:path';
import { jest } from '@jest/globals';
import { type Browser, chromium } from 'playwright-core';
import { startDashboard } from '../dashboard/fixture.ts';
import { waitUntil } from '../support/environment.ts';
import { createTurns, storeRun } from '../support/records.js';

jest.setTimeout(300_000);

const TOKEN = '9f2c71d04be85a36c1e7f0a29d4b6385';

/** Closes any enclosing element or attribute, and ends with a word wider than every tested viewport. */
const XSS_PAYLOAD =
  `"' data-injected="1"></title></option></select></code></pre></svg>--><img data-injected src="/injected" onerror="injected=1">` +
  `<script data-injected>injected=1</script>\`<b data-injected>\`\u202e${'W'.repeat(120)}`;
const appendXssPayload = (text) => `${text}${XSS_PAYLOAD}`;

let browser: Browser;

beforeAll(async () => {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH!.split(path.delimiter).map((directory) => path.join(directory, name)))
    .find((file) => existsSync(file));
  if (!executablePath) throw new Error('Chromium not found on PATH. Run scripts/setup-chromium.sh.');
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  browser = await chromium.launch({ executablePath, args });
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(() => browser.close());

async function openPage(options = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  const [consoleErrors, requests]: string[][] = [[], []];
  page.on('console', (message) => consoleErrors.push(message.text()));
  page.on('pageerror', (error) => consoleErrors.push(error.message));
  page.on('request', (request) => requests.push(request.url()));
  return { page, consoleErrors, requests };
}

/** Runs in the browser. Opens every `<details>` and returns the escaping, layout and accessibility violations. */
function auditPage() {
  for (const details of document.querySelectorAll('details')) details.open = true;
  const queryAll = (selector) => [...document.querySelectorAll<any>(selector)];
  const describeElement = (element) => `${element.localName}.${element.getAttribute('class')}`;
  const violations: string[] = [];
  if ('injected' in window || queryAll('[data-injected]').length > 0) violations.push('text was parsed as markup');
  if (document.documentElement.textContent.includes('\u202e')) violations.push('text contains a bidi override');
  if (document.documentElement.scrollWidth > innerWidth) violations.push('the page overflows horizontally');
  if (queryAll('h1').length !== 1 || queryAll('main').length !== 1)
    violations.push('expected exactly one h1 and one main element');
  const levels = queryAll('h1, h2, h3, h4').map(({ localName }) => Number(localName[1]));
  if (levels.some((level, index) => level > (levels[index - 1] ?? 0) + 1)) violations.push('a heading skips a level');
  const ids = queryAll('[id]').map(({ id }) => id);
  if (new Set(ids).size < ids.length) violations.push('an id is duplicated');
  for (const control of queryAll('a, button, summary, input, select')) {
    if (!(control.labels?.[0] ?? control).textContent.trim())
      violations.push(`${describeElement(control)} has no name`);
  }

  const parseChannels = (color) => color.match(/[\d.]+/g).map(Number);
  const getLuminance = (color) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
      const value = parseChannels(color)[index] / 255;
      return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    }, 0);
  const getBackgroundColor = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return parseChannels(color)[3] === 0 ? getBackgroundColor(element.parentElement) : color;
  };
  for (const element of queryAll('body *:not(title, option)')) {
    if (![...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim())) continue;
    const [dark, light] = [getComputedStyle(element).color, getBackgroundColor(element)]
      .map(getLuminance)
      .sort((a, b) => a - b);
    if ((light + 0.05) / (dark + 0.05) < 4.5)
      violations.push(`${describeElement(element)} has a contrast ratio below 4.5`);
    if (!element.closest('.scroll, .attempts') && element.getBoundingClientRect().right > innerWidth) {
      violations.push(`${describeElement(element)} overflows the viewport`);
    }
  }
  return [...new Set(violations)];
}

test.each([
  ['light', 1280],
  ['dark', 320],
])(
  'renders every page escaped and accessible with an XSS payload in every field (%s, %i pixels)',
  async (colorScheme, width) => {
    const { store, url } = await startDashboard();
    const pullRequest = { acceptedBy: appendXssPayload('maintainer'), acceptedEvidence: appendXssPayload('Tried it.') };
    const rejectedRunOptions = {
      status: 'rejected',
      reason: 'attempts_exhausted',
      verdicts: ['FAIL', 'WARN'],
      pullRequest,
      usd: 2,
    };
    const name = appendXssPayload('cart');
    await storeRun(
      store,
      { ...rejectedRunOptions, name, number: 1, turns: createTurns(3, appendXssPayload) },
      appendXssPayload,
    );
    await storeRun(
      store,
      { name, number: 11, status: 'running', phase: 'cleaning', verdicts: [null] },
      appendXssPayload,
    );
    const note = { kind: 'cancelled', by: appendXssPayload('maintainer') };
    await storeRun(
      store,
      { name, number: 21, job: 'revise', status: 'cancelled', verdicts: [], note },
      appendXssPayload,
    );
    // `bypassCSP` disables the Content Security Policy, so that only HTML escaping is tested.
    const { page, consoleErrors, requests } = await openPage({
      colorScheme,
      viewport: { width, height: 800 },
      bypassCSP: true,
    });

    const urls = new Set([`${url}/`, `${url}/?text=${encodeURIComponent(XSS_PAYLOAD)}`]);
    for (const pageUrl of urls) {
      const response = await page.goto(pageUrl);
      expect([pageUrl, response!.status()]).toEqual([pageUrl, 200]);
      if (response!.headers()['content-type'].startsWith('text/plain')) continue;
      expect([pageUrl, await page.evaluate(auditPage)]).toEqual([pageUrl, []]);
      expect(await page.textContent('main')).toContain('<script data-injected>');
      for (const link of await page.$$eval('a', (links) => links.map(({ href }) => href.replace(/#.*/, '')))) {
        if (link.startsWith(`${url}/`)) urls.add(link);
        else expect(link).toMatch(/^https:\/\/github\.example\.com\/example\/cart\/issues\/\d+$/);
      }
    }
    const expectedPaths = [
      '/repositories/cart',
      '/runs/run-1/attempts/2/diff',
      '/runs/run-1/threads/builder-1',
      '/runs/run-21',
    ];
    expect([...urls]).toEqual(expect.arrayContaining(expectedPaths.map((pathname) => url + pathname)));
    expect(requests.filter((request) => !urls.has(request) && !/\/assets\/|favicon/.test(request))).toEqual([]);
    expect(requests.filter((request) => !request.startsWith(url))).toEqual([]);
    expect(consoleErrors.filter((consoleError) => !consoleError.includes('404'))).toEqual([]);
  },
);

test('lays out attempts in columns at 1280 pixels and in rows at 390, without JavaScript', async () => {
  const { store, url } = await startDashboard();
  await storeRun(store, { verdicts: ['FAIL', 'FAIL', 'PASS'] });
  const { page } = await openPage({ javaScriptEnabled: false, viewport: { width: 1280, height: 800 } });
  await page.goto(url);
  await page.getByLabel('Title or number').fill('quantities');
  await page.keyboard.press('Enter');
  await page.waitForURL(/text=quantities/);
  await page.getByRole('link', { name: 'total() ignores quantities' }).click();
  await page.waitForURL(/runs/);

  async function getGridShape() {
    const headings = await page.getByRole('heading', { name: 'Checks' }).all();
    const boxes = await Promise.all(headings.map((heading) => heading.boundingBox()));
    return [new Set(boxes.map((box) => box!.y)).size, new Set(boxes.map((box) => box!.x)).size];
  }
  expect(await getGridShape()).toEqual([1, 3]);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await getGridShape()).toEqual([3, 1]);
});

test('updates pages live with ADMIN_TOKEN set, preserves focus and input, and stops when the run ends', async () => {
  const { store, url } = await startDashboard({ env: { ADMIN_TOKEN: TOKEN } });
  const { id, claim, progress } = await storeRun(store, {
    status: 'running',
    phase: 'building',
    verdicts: ['FAIL', null],
  });
  const { page, consoleErrors } = await openPage({ httpCredentials: { username: 'operator', password: TOKEN } });
  const waitForBadge = (text) => page.locator('.badge', { hasText: text }).first().waitFor();

  await storeRun(store, { status: 'queued', title: 'First in line' });
  const secondRun = await storeRun(store, { status: 'queued', title: 'Second in line' });
  await page.goto(url);
  await waitForBadge('Building');
  await page.getByLabel('Title or number').fill('half a wo');
  await store.runs.saveProgress(claim, { ...progress, phase: 'checking' });
  await store.runs.claim(secondRun.id);
  await storeRun(store, { title: 'A newer run' });
  await page.getByText('A newer run').waitFor();
  await waitForBadge('Running checks');
  expect(await page.locator('.run-title a').allTextContents()).toEqual([
    'total() ignores quantities',
    'Second in line',
    'First in line',
    'A newer run',
  ]);
  expect(await page.locator(':focus').inputValue()).toBe('half a wo');

  await page.goto(`${url}/runs/${id}`);
  await page.getByRole('button', { name: 'Live' }).click();
  await page.getByRole('button', { name: 'Paused' }).click();
  await page.getByText('Evidence', { exact: true }).click();
  await store.runs.end(claim, 'blocked', {
    ...progress,
    escalation: { reason: 'ambiguous', question: appendXssPayload('Which?') },
  });
  await waitForBadge('Blocked');
  await page.getByRole('button', { name: 'Live' }).waitFor({ state: 'hidden' });
  expect(await page.locator('details[open] > :focus').textContent()).toBe('Evidence');

  const liveText = await page.innerText('main');
  await page.reload();
  await page.getByText('Evidence', { exact: true }).click();
  const stripRelativeTimes = (text) => text.replace(/just now|\d+ min ago/, '');
  expect(stripRelativeTimes(liveText)).toBe(stripRelativeTimes(await page.innerText('main')));
  expect(consoleErrors).toEqual([]);
});

test('shows Offline while the server is unreachable, and resumes live updates afterwards', async () => {
  const { url } = await startDashboard();
  const { page } = await openPage();
  await page.goto(url);
  await page.context().setOffline(true);
  await page.getByRole('button', { name: 'Offline' }).waitFor();
  await page.context().setOffline(false);
  await page.getByRole('button', { name: 'Live' }).waitFor();
  expect(await page.textContent('main')).toContain('No runs yet');
});

test('detects injected markup in auditPage, and blocks its script through the Content Security Policy', async () => {
  const { url } = await startDashboard();
  const { page, consoleErrors } = await openPage();
  await page.goto(url);
  await expect(page.addScriptTag({ content: 'window.injected = 1' })).rejects.toThrow(/Content Security Policy/);
  await page.evaluate((markup) => document.body.insertAdjacentHTML('beforeend', markup), XSS_PAYLOAD);
  await waitUntil(() => consoleErrors.some((consoleError) => consoleError.includes('inline event handler')));
  expect(await page.evaluate(() => 'injected' in window)).toBe(false);
  expect(await page.evaluate(auditPage)).toEqual(
    expect.arrayContaining(['text was parsed as markup', 'text contains a bidi override']),
  );
});
