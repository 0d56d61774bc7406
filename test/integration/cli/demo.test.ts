import { readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { jest } from '@jest/globals';
import { DEMO_SCRIPT } from '../../../src/cli/demo/demo-script.ts';
import { FakeAnthropic } from '../../../src/fakes/anthropic/fake-anthropic.ts';
import { startMulligan } from '../../support/program.ts';
import { createTemporaryDirectory } from '../../support/repository.ts';

jest.setTimeout(300_000);

/** Uses one directory as HOME, working directory and TMPDIR, so `listRemainingFiles` finds anything left behind. */
async function startDemo(args: string[], dotEnv?: string) {
  const cwd = await createTemporaryDirectory();
  if (dotEnv) await writeFile(path.join(cwd, '.env'), dotEnv);
  const demo = startMulligan(['demo', ...args], { cwd, env: { TMPDIR: cwd } });
  return { ...demo, listRemainingFiles: async () => (await readdir(cwd)).filter((name) => name !== '.env') };
}

async function startFakeModel() {
  const model = await FakeAnthropic.start(DEMO_SCRIPT);
  models.push(model);
  return model;
}
const models: FakeAnthropic[] = [];
afterEach(() => Promise.all(models.splice(0).map((model) => model.close())));

const listHeadings = (stdout) => stdout.match(/(?<=^● ).*/gm);

test('runs the full scenario without an API key, and keeps --dashboard open until SIGINT', async () => {
  const demo = await startDemo(['--dashboard'], 'DATA_DIR=kept\nDATABASE_URL=not-for-the-demo\n');
  const [, url] = await demo.waitForOutput(/stays open at (http:\/\/127\.0\.0\.1:\d+)/);
  const page = await (await fetch(url)).text();
  expect(page.match(/(?<=class="badge \w+">)\w+/g)).toEqual(['Approved', 'Blocked', 'Approved']);

  demo.pressCtrlC();
  const { status, stdout, stderr } = await demo.ended;
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toMatch(/^The model is scripted/);
  expect(listHeadings(stdout)).toEqual([
    'The maintainer opens issue #1: total() ignores quantities',
    'The maintainer labels #1 "build"',
    'Mulligan opens draft #2: Count quantities in total()',
    'Mulligan reviews #2',
    'The check "Mulligan" on #2: failure',
    'Mulligan closes #2 and deletes mulligan/1-attempt-1',
    'Mulligan opens draft #3: Count quantities in total()',
    'Mulligan marks #3 ready for review',
    'Mulligan reviews #3',
    'The check "Mulligan" on #3: success',
    'The maintainer merges #3',
    'The maintainer opens issue #4: Free shipping for large orders',
    'The maintainer labels #4 "build"',
    'Mulligan comments on #4',
    'Mulligan labels #4 "needs-human"',
    'The maintainer comments on #4',
    'Mulligan opens draft #5: Add shipping()',
    'Mulligan marks #5 ready for review',
    'Mulligan reviews #5',
    'The check "Mulligan" on #5: success',
  ]);
  expect(stdout).toMatch(
    /item.qty \|\| 1[^]*failed as predicted[^]*▾ Feedback[^]*every falsy value[^]*What makes an order large/,
  );
  expect(stdout).not.toMatch(/\p{Cc}\[|<!--|<\/?details|\*\*|&\w+;|\\/u);
  expect(await demo.listRemainingFiles()).toEqual([]);
});

test('--live uses the model configured in .env, and prints progress and cost', async () => {
  const model = await startFakeModel();
  const demo = await startDemo(
    ['--live'],
    `ANTHROPIC_API_KEY=${model.apiKey}\nANTHROPIC_BASE_URL=${model.url}\nMAX_RUN_USD=2\n`,
  );

  const { status, stdout, stderr } = await demo.ended;
  expect({ status, stderr, refusals: model.refusals }).toEqual({ status: 0, stderr: '', refusals: [] });
  expect(stdout).toMatch(
    /^The model is the real one.*\$2.00[^]*Status of #1: [^]*#5 is ready for review[^]*The model cost \$0\.\d\d/,
  );
  expect(stdout).not.toContain('scripted');
  expect(model.requests.map(({ role }) => role)).toEqual(expect.arrayContaining(Object.keys(DEMO_SCRIPT)));
  expect(await demo.listRemainingFiles()).toEqual([]);
});

test('--live reports a missing API key, and stops after the first issue when the key is invalid', async () => {
  const baseEnvFile = `ANTHROPIC_BASE_URL=${(await startFakeModel()).url}\n`;
  const [missingKeyDemo, invalidKeyDemo] = [
    await startDemo(['--live'], baseEnvFile),
    await startDemo(['--live'], `${baseEnvFile}ANTHROPIC_API_KEY=wrong\n`),
  ];

  expect(await missingKeyDemo.ended).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('ANTHROPIC_API_KEY is not set'),
  });
  const { status, stdout } = await invalidKeyDemo.ended;
  expect(status).toBe(1);
  expect(stdout).toMatch(/ANTHROPIC_API_KEY[^]*The demo ends here: #1/);
  expect([...(await missingKeyDemo.listRemainingFiles()), ...(await invalidKeyDemo.listRemainingFiles())]).toEqual([]);
});

test('exits without error output on SIGINT during a run, even when the signal is repeated', async () => {
  const demo = await startDemo([]);
  await demo.waitForOutput(/opens draft #2/);
  demo.pressCtrlC();
  const signalTimer = setInterval(() => demo.child.kill('SIGINT'), 5);
  const { stderr, stdout } = await demo.ended.finally(() => clearInterval(signalTimer));
  expect(stderr).toBe('');
  expect(stdout).not.toContain('Done');
  expect(await demo.listRemainingFiles()).toEqual([]);
});

test('exits 141 without error output when stdout is closed', async () => {
  const demo = await startDemo(['--dashboard']);
  await demo.waitForOutput(/scripted/);
  demo.child.stdout.destroy();
  expect(await demo.ended).toMatchObject({ status: 141, stderr: '' });
  expect(await demo.listRemainingFiles()).toEqual([]);
});
