import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { runMulligan, startMulligan } from '../support/program.ts';

const SPAWN_OPTIONS = { cwd: tmpdir() };

test('--version prints only the version', async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  expect(await runMulligan(['--version'], SPAWN_OPTIONS)).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

test('--help prints to stdout and exits 0', async () => {
  expect(await runMulligan(['--help'], SPAWN_OPTIONS)).toEqual({
    status: 0,
    stdout: expect.stringMatching(/^Usage: mulligan .*setup.*doctor.*serve.*run.*demo/s),
    stderr: '',
  });
  expect((await runMulligan(['run', '-h'], SPAWN_OPTIONS)).stdout).toMatch(/--max-retries.*--json.*Exit status/s);
});

test.each([
  [[], /^Usage: mulligan/],
  [['server'], /unknown command 'server'.*Did you mean serve/s],
  [['run'], /missing required argument 'task'/],
  [['run', 'fix', 'the', 'bug'], /too many arguments/],
  [['run', 'Fix it', '--jsno'], /unknown option.*--json/s],
  [['setup', '--smee', '--url', 'example.com'], /cannot be used with/],
])('prints a usage error to stderr and exits 2 for %j', async (args, message) => {
  expect(await runMulligan(args, SPAWN_OPTIONS)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('exits 0 when stdout is closed', async () => {
  const { child, ended } = startMulligan(['--help'], SPAWN_OPTIONS);
  child.stdout.destroy();
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
});
