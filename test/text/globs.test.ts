import { createGlobMatcher } from '../../src/text/globs.ts';

test.each([
  [['**/*.md'], '.github/a.md', true],
  [['./src/**'], 'src/a/b.ts', true],
  [['/docs/'], 'docs/a/b.md', true],
  [['docs'], 'docs/a.md', true],
  [['docs'], 'docs-old/a.md', false],
  [['*.md'], 'docs/a.md', false],
  [['!src/gen/', 'src/**'], 'src/gen/a.ts', false],
  [['src/**', '!src/gen/'], 'lib/a.ts', false],
  [['!./secret/**'], 'a.ts', true],
  [['**', '!secret/**'], 'secret/a\nb', false],
  [['app/[id]/page.ts'], 'app/[id]/page.ts', true],
  [['.'], 'a/b', true],
  [[], 'a', false],
])('matching %j against %j returns %s', (globs, path, expected) =>
  expect(createGlobMatcher(globs)(path)).toBe(expected),
);
