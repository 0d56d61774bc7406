import { REPO_ROOT } from '../../src/domain/sandbox-paths.ts';
import { LONG_TIMEOUT, runInShell, seedFixture } from '../support/workspace.ts';

test('the shell keeps its working directory and variables, merges stderr and strips colors', async () => {
  const workspace = await (await seedFixture()).open({ env: { GREETING: "it's $HOME" } });
  workspace.startShell();
  await runInShell(workspace, 'mkdir sub && cd sub; kept=yes');
  const outcome = await workspace.runInShell(
    `echo $PWD $kept "$GREETING"; echo two >/dev/stderr; cat; printf '\\033[31mred\\033[0m'; false`,
    LONG_TIMEOUT,
  );
  expect(outcome).toMatchObject({ exitCode: 1, output: `${REPO_ROOT}/sub yes it's $HOME\ntwo\nred` });
  await workspace.restartShell();
  expect(await runInShell(workspace, 'echo $PWD $kept')).toBe(`${REPO_ROOT}\n`);
});

test('malformed and state-changing commands do not break the shell', async () => {
  const workspace = await (await seedFixture()).open();
  await runInShell(workspace, 'kept=yes');
  const commands = [
    'echo "open',
    'echo $(',
    'if true; then',
    ')',
    'cat <<EOF\nno end',
    'echo \\',
    '',
    '# note',
    '--help',

    'echo $((1/0))',
    'break',
    'return',
    'read line',
    'wait',
    'sleep 60 &',
    'exec >/dev/null 2>&1',
    'exec 87>&-',
    'printf() { :; }; eval() { :; }',
    'PATH=/none',
  ];
  for (const command of commands) {
    expect((await workspace.runInShell(command, LONG_TIMEOUT)).timedOut).toBe(false);
    expect([command, await runInShell(workspace, 'echo $kept')]).toEqual([command, 'yes\n']);
  }
});

test.each([
  ['exit 3', 3],
  ['sleep 60 & exit', 0],
  ['exec bash', 0],
  ['set -e; false', 1],
  ['echo ${unset?}', 1],
  ['kill -9 $$', 137],
])('reports a shell restart after `%s`', async (command, exitCode) => {
  const workspace = await (await seedFixture()).open();
  const outcome = await workspace.runInShell(`echo before; ${command}`, LONG_TIMEOUT);
  expect(outcome).toMatchObject({ exitCode, output: expect.stringMatching(/^before\n[^]*A new shell/) });
  expect(await runInShell(workspace, 'cat a.txt')).toBe('a\n');
});

test('a timeout keeps the output and kills every process', async () => {
  const workspace = await (await seedFixture()).open();
  await runInShell(workspace, 'setsid sleep 60 & echo saved >file');
  const outcome = await workspace.runInShell('echo start; trap "" TERM; sleep 60', { timeoutMs: 500 });
  expect(outcome).toMatchObject({ exitCode: null, timedOut: true });
  expect(outcome.output).toMatch(/^start\n\[Timed out after 0.5 s/);
  expect(await runInShell(workspace, 'cat file; grep -l sleep /proc/*/comm')).toBe('saved\n');
});

test('truncates long output to its head and tail, and saves the full text to a file', async () => {
  const workspace = await (await seedFixture()).open();
  expect(await runInShell(workspace, 'seq 3000')).toHaveLength(13_893);
  const output = await runInShell(workspace, 'seq 100000');
  expect(output).toMatch(/^1\n2\n[^]*\n99999\n100000\n$/);
  expect(output.length).toBeLessThan(5000);
  const file = /all of it is in (\S+)\]/.exec(output)?.[1];
  await workspace.restartShell();
  expect(await runInShell(workspace, `seq 100000 | cmp - ${file} && echo same`)).toBe('same\n');
  expect((await workspace.exec('seq 100000', LONG_TIMEOUT)).output.length).toBeLessThan(66_000);
});

test('exec uses a new shell, reads stdin, runs traps and kills background processes', async () => {
  const workspace = await (await seedFixture()).open();
  await runInShell(workspace, 'cd /; export kept=yes');
  const outcome = await workspace.exec('sleep 60 & trap "echo bye" EXIT; bash', {
    ...LONG_TIMEOUT,
    stdin: 'echo "$PWD:$kept"; exit 4',
  });
  expect(outcome).toMatchObject({ exitCode: 4, output: `${REPO_ROOT}:\nbye\n`, timedOut: false });
  expect(await runInShell(workspace, 'grep -l sleep /proc/*/comm')).toBe('');
});

test('reads and writes files regardless of the shell state', async () => {
  const workspace = await (await seedFixture({ run: { executable: 'old' }, 'src/.hidden': '' })).open();
  await runInShell(workspace, 'mkfifo pipe; head -c 5000000 /dev/zero >big; cd /; PATH=; set -x');
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
  const name = "new/it's $(odd)\n-é";
  expect(await workspace.writeFile(name, bytes)).toEqual({ kind: 'written' });
  const readResult = await workspace.readFile(`${REPO_ROOT}/${name}`);
  expect(readResult.kind === 'file' && readResult.bytes.equals(bytes)).toBe(true);
  expect(await workspace.readFile('src')).toEqual({ kind: 'directory', entries: ['.hidden'] });
  for (const [file, message] of [
    ['none', /does not exist/],
    ['pipe', /not a regular/],
    ['big', /larger than 4 MB/],
  ] as const) {
    expect(await workspace.readFile(file)).toEqual({ kind: 'error', message: expect.stringMatching(message) });
  }
  for (const file of ['src', 'pipe', 'run/x', '/usr/x']) {
    expect((await workspace.writeFile(file, bytes)).kind).toBe('error');
  }
  await workspace.writeFile('run', Buffer.from('echo new'));
  expect((await workspace.exec('./run', LONG_TIMEOUT)).output).toBe('new\n');
});

test('an abort rejects the pending call with its reason', async () => {
  const controller = new AbortController();
  const workspace = await (await seedFixture()).open({ signal: controller.signal });
  await runInShell(workspace, 'true');
  const pendingResult = workspace.runInShell('sleep 600', { timeoutMs: 600_000 });
  setTimeout(() => controller.abort('cancelled'), 50);
  await expect(pendingResult).rejects.toBe('cancelled');
  await expect(workspace.readFile('a.txt')).rejects.toBe('cancelled');
});
