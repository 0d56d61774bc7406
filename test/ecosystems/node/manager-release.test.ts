import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { buildBootstrapCommand } from '../../../src/ecosystems/node/manager-release.ts';
import { createRepository } from '../../support/repository.ts';

/** `pack` writes the package spec as the archive's content. Like npm, `install` replaces the package directory. */
const FAKE_NPM_SCRIPT = `#!/bin/bash
spec=\${@: -1}
if [ "$1" = pack ]; then printf %s "$spec" >pnpm.tgz; exit; fi
[ ! -f "$spec" ] || spec=$(cat "$spec")
directory=~/.local/lib/node_modules/pnpm
rm -rf $directory && mkdir -p $directory && echo "{ \\"version\\": \\"\${spec#*@}\\" }" >$directory/package.json
echo $spec >>~/installed
`;

const hashSpec = (spec) => `sha512.${createHash('sha512').update(spec).digest('hex')}`;

test('installs a package manager once per pinned version and verifies a changed digest', async () => {
  const { path: HOME } = await createRepository({ 'bin/npm': { executable: FAKE_NPM_SCRIPT } });
  const env = { HOME, TMPDIR: HOME, PATH: `${HOME}/bin:/usr/bin:/bin` };
  const runBootstrap = (version, digest?) =>
    spawnSync('bash', ['--norc', '-c', buildBootstrapCommand('pnpm', { version, digest })], { env }).status === 0;

  expect(runBootstrap('9.1.0', hashSpec('pnpm@9.1.0'))).toBe(true);
  expect(runBootstrap('9.1.0', hashSpec('pnpm@9.1.0'))).toBe(true);
  expect(runBootstrap('9.1.0', hashSpec('something else'))).toBe(false);
  expect(runBootstrap('9.2.0', hashSpec('pnpm@9.1.0'))).toBe(false);
  expect(runBootstrap('9.2.0')).toBe(true);
  expect(runBootstrap('9.2.0')).toBe(true);
  expect(readFileSync(`${HOME}/installed`, 'utf8')).toBe('pnpm@9.1.0\npnpm@9.2.0\n');
});
