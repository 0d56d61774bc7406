import { findPolicyViolations } from '../../../src/domain/policy/violations.ts';
import { createChange, createFileChange } from '../../support/changes.ts';

const createSymlinkChange = (path, target) => createFileChange(path, [target], { kind: 'symlink' });
const createMixedCaseText = (length) => 'aB3xK9mQ7z'.repeat(20).slice(0, length);

test('allows a change that violates no rule', async () => {
  const files = [
    createFileChange('.github/CODEOWNERS'),
    createFileChange('docs/.github/workflows/a.yml'),
    createSymlinkChange('a/b/link', '../../README.md'),
    createFileChange('gone', [], { kind: 'symlink', status: 'deleted' }),
    createFileChange('a.js', ['const url = `https://${user}:${password}@example.com`; // PRIVATE KEY']),
  ];
  expect(await findPolicyViolations(createChange(...files), [])).toEqual([]);
});

test.each([
  [createFileChange('.GitHub/Workflows/ci.yml'), 'never changes .github/workflows'],
  [
    createFileChange('ci.yml', [], { status: 'renamed', oldPath: '.github/workflows/ci.yml' }),
    '.github/workflows/ci.yml',
  ],
  [createFileChange('.github/Mulligan.yaml', [], { status: 'deleted' }), 'its own configuration'],
  [createSymlinkChange('.github', 'elsewhere'), 'must stay a directory'],
  [createSymlinkChange('.github/workflows', '../ci'), 'never changes .github/workflows'],
  [createFileChange('vendor/lib', [], { kind: 'submodule' }), 'submodule'],
  [createFileChange('.gitmodules'), 'submodule'],
  [createSymlinkChange('a', '/outside'), 'symbolic link'],
  [createSymlinkChange('a/b', '../../outside'), 'symbolic link'],
  [createSymlinkChange('a', 'other-link/../outside'), 'symbolic link'],
  [createSymlinkChange('a', '.git/config'), 'symbolic link'],
  [createFileChange('up', [], { kind: 'symlink', status: 'renamed', oldPath: 'a/up' }), 'symbolic link'],
])('rejects forbidden file change %#', async (fileChange, rule) => {
  expect(await findPolicyViolations(createChange(fileChange), [])).toEqual([expect.stringContaining(rule)]);
});

test('rejects a path unless it matches every glob list', async () => {
  const files = ['src/a.md', 'src/a.ts', 'b.md'].map((path) => createFileChange(path));
  expect(await findPolicyViolations(createChange(...files), [['src/**'], ['**/*.md']])).toEqual([
    'src/a.ts is outside the paths that this change may touch (**/*.md).',
    'b.md is outside the paths that this change may touch (src/**).',
  ]);
});

test.each([
  ['github', `gh${'p'}_${createMixedCaseText(36)}`],
  ['github', `gh${'s'}_123_ey${createMixedCaseText(100)}.${createMixedCaseText(100)}`],
  ['anthropic', `sk-${'ant'}-api03-${createMixedCaseText(93)}AA`],
  ['aws', `AWS_SECRET_${'ACCESS'}_KEY=${createMixedCaseText(40)}`],
  ['npm', `//example.com/:_auth${'Token'}=${createMixedCaseText(20)}`, '.npmrc'],
  ['slack', `xox${'b'}-1234-${createMixedCaseText(24)}`],
  ['openai', `sk-${createMixedCaseText(20)}T3Blb${'kFJ'}${createMixedCaseText(20)}`],
  ['linear', `lin_${'api'}_${createMixedCaseText(40)}`],
  ['shopify', `shp${'at'}_${createMixedCaseText(32)}`],
  ['basicauth', `https://admin:${createMixedCaseText(12)}` + '@example.com'],
  ['database-connection-string', `postgres://admin:${createMixedCaseText(12)}` + '@db.example.com/app'],
])(
  'reports a secret (%s) despite a secretlint-disable comment, without printing it',
  async (rule, secret, path = 'a.js') => {
    const files = [
      createFileChange('other.js', ['PRIVATE KEY']),
      createFileChange(path, ['// secretlint-disable', secret]),
    ];
    expect(await findPolicyViolations(createChange(...files), [])).toEqual([
      `${path} line 2 adds what looks like a secret (${rule}): a change may not hold credentials.`,
    ]);
  },
);

test('finds a private key, in a PEM file or in JSON', async () => {
  const { generateKeyPairSync } = await import('node:crypto');
  const pem = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const files = [
    createFileChange('a.key', pem.split('\n')),
    createFileChange('b.json', [JSON.stringify({ private_key: pem })]),
  ];
  expect(await findPolicyViolations(createChange(...files), [])).toEqual([
    expect.stringContaining('a.key line 1'),
    expect.stringContaining('b.json line 1'),
  ]);
});

test('retains no performance marks after a secret scan', async () => {
  await findPolicyViolations(createChange(createFileChange('a.js', ['run();'])), []);
  const { performance } = await import('node:perf_hooks');
  expect(performance.getEntriesByType('mark').filter(({ name }) => name.startsWith('@core'))).toEqual([]);
});
