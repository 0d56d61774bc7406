import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

/** Reads `name` from the package root, which is located through the `imports` entry in package.json. */
export function readPackageFile(name: 'package.json' | 'app.yml' | '.env.example'): string {
  const packageRoot = path.dirname(createRequire(import.meta.url).resolve('#package.json'));
  return readFileSync(path.join(packageRoot, name), 'utf8');
}
