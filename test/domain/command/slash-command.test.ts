import { extractCommentText, parseParameters, parseSlashCommand } from '../../../src/domain/command/slash-command.ts';
import { escapeMarkdownProse } from '../../../src/text/markdown/escape.ts';

const createRetry = (text) => ({ kind: 'retry', text });
const createBuild = (directive, parameters = {}) => ({ kind: 'build', directive, parameters });

test.each([
  ['/retry', createRetry('')],
  ['\ufeff \u00a0/ReTry\u00a0use UTC\r\nplease\r\n', createRetry('use UTC\nplease')],
  ['Thanks.\n/retry: use UTC', createRetry('use UTC')],
  ['> /cancel\n\n/retry', createRetry('')],
  ['/retry so:\n```\n/cancel\n--\n```', createRetry('so:\n```\n/cancel\n--\n```')],
  ['/retry a<!-- b -->\u200b', createRetry('a')],
  ['/retry a\n\n-- \nMaintainer', createRetry('a')],
  ['/retry a\n\nSent from my iPhone', createRetry('a')],
  ['/retry a\n\nOn Sat, 2 Jan 2027, mulligan[bot] <\nbot@example.com> wrote:\n\n> /cancel', createRetry('a')],
  ['/retry a\n\nAm 02.01.2027 schrieb Bot <bot@example.com>:\n> b', createRetry('a')],
  ['/retry a\n\nFrom: Bot\nSent: Saturday\n\n/cancel', createRetry('a')],
  ['On 2 Jan 2027, Bot wrote:\n> Why?\n\n/retry a', createRetry('a')],
  ['/retry this is wrong:\n> b', createRetry('this is wrong:\n> b')],
  ['/revise rename it', { kind: 'revise', text: 'rename it' }],
  ['/accept\nChecked on staging.', { kind: 'accept', text: 'Checked on staging.' }],
  ['/cancel wrong issue', { kind: 'cancel' }],
  ['<img src="a.png">\n/review', { kind: 'review' }],
  ['/HELP', { kind: 'help' }],
  ['/build\n\nBest,\nMaintainer', createBuild(null)],
  ['/build Upgrade Package=Zod base=release/1', createBuild('upgrade', { package: 'Zod', base: 'release/1' })],
  [`/build a="x y" b=“x y” c='it's so' d=e=f`, createBuild(null, { a: 'x y', b: 'x y', c: "it's so", d: 'e=f' })],
  ['/build upgrade\npackage=zod', createBuild('upgrade', { package: 'zod' })],
])('parses %j', (body, expected) => expect(parseSlashCommand(body)).toEqual(expected));

test.each([
  'Looks good. Try /retry later.',
  '> /retry',
  '```\n/retry\n```',
  '- a\n  ~~~\n  /retry',
  'a\n\n    /retry',
  '`/retry`',
  '`a\n/retry\nb`',
  '<!--\n/retry\n-->',
  '<blockquote>\n\n/retry\n\n</blockquote>',
  'Thanks\n\n-----Original Message-----\n/retry',
  '/build/output is empty',
  '/build.sh fails',
  '/review-app',
  '/lgtm',
  escapeMarkdownProse('Do this:\n/accept'),
])('finds no command in %j', (body) => expect(parseSlashCommand(body)).toBeNull());

test.each([
  ['/retry\n/cancel', 'two commands, /retry and /cancel'],
  ['/build this for me', '"for" is not a parameter'],
  ['/build a="x y', 'never closed'],
  ['/build a=1 a=2', '"a" is given twice'],
])('rejects %j as malformed', (body, problem) => {
  expect(parseSlashCommand(body)).toEqual({ kind: 'malformed', problem: expect.stringContaining(problem) });
});

test('parseParameters lowercases names, keeps values verbatim and rejects an empty name', () => {
  expect(parseParameters(['A="x" y', 'b='])).toEqual({ kind: 'parsed', parameters: { a: '"x" y', b: '' } });
  expect(parseParameters(['=x']).kind).toBe('malformed');
});

test.each([
  ['It fails.<!-- hidden -->\n-- \nstill me', 'It fails.\n-- \nstill me'],
  ['/usr/bin/node is old.\n/retry Use 20.\n\n-- \nMaintainer', '/usr/bin/node is old.\nUse 20.'],
  ['/build upgrade package=zod\nKeep the API.', 'Keep the API.'],
  ['/cancel', ''],
])('extractCommentText converts %j to %j', (body, expected) => expect(extractCommentText(body)).toBe(expected));
