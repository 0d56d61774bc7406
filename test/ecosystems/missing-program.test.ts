import { spawnSync } from 'node:child_process';
import { findMissingProgram } from '../../src/ecosystems/missing-program.ts';

test.each([
  ['bash', ['-c', 'absent-tool test']],
  ['sh', ['-c', 'absent-tool test']],
  ['env', ['absent-tool']],
  [process.execPath, ['-e', 'child_process.execFileSync("absent-tool")']],
])('finds the program that %s reports as missing', (program, args) => {
  const { stderr } = spawnSync(program, args, { encoding: 'utf8', env: { PATH: process.env.PATH } });
  expect(findMissingProgram(stderr)).toBe('absent-tool');
});

test.each([
  ['make: go: No such file or directory', 'go'],
  ['make[1]: cc: Command not found\r\n', 'cc'],
  ['/usr/bin/python3: No module named pytest', 'pytest'],
  ['The virtual environment was not created successfully because ensurepip is not\navailable.', 'python3-venv'],
  ['\u001B[31merror\u001B[0m: no such command: `clippy`', 'clippy'],
  ['error: linker `cc` not found', 'cc'],
  ['cat: notes.txt: No such file or directory', null],
  ["ModuleNotFoundError: No module named 'sample'", null],
  ['Error: user: not found', null],
  ['expected 200, got 404: not found', null],
  ['', null],
])('parses the output %j as %j', (output, program) => {
  expect(findMissingProgram(output)).toBe(program);
});
