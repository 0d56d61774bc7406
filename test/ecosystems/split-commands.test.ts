import { splitCommands } from '../../src/text/shell.ts';

test.each([
  ['jest -t "a|b"', ["jest -t 'a|b'"]],
  ['a && b || c | d; e\nf', ['a', 'b', 'c', 'd', 'e', 'f']],
  ['find . -exec rm {} \\; && a', ["find . -exec rm {} ';'", 'a']],
  ['jest \\\n  --ci', ['jest --ci']],
  ['TZ=$ZONE ava test/*.js > log', ['TZ=$ZONE ava test/*.js > log']],
  ["a # b's && c\nd", ['a', 'd']],
  ['bash -c "a && b"', ["bash -c 'a && b'", 'a', 'b']],
  ['a ${B:-c d} && e', ['a ${B:-c d}', 'e']],
  ['a 2>&1 & b', ['a 2 >& 1', 'b']],
  ['', []],
])('splits %j into %j', (script, commands) => {
  expect(splitCommands(script)).toEqual(commands);
});
