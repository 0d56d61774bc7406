import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Author } from '../domain/change.ts';

const DEFAULT_AUTHOR: Author = { name: 'Mulligan', email: 'mulligan@localhost' };

/** The user's git author in `checkoutPath`. Unlike `runGit`, this reads the user's git configuration. */
export async function readUserIdentity(checkoutPath: string): Promise<Author> {
  const result = await promisify(execFile)('git', ['var', 'GIT_AUTHOR_IDENT'], { cwd: checkoutPath }).catch(() => null);
  const [, name, email] = /^(.+) <(.*)>/.exec(result?.stdout ?? '') ?? [];
  return name && email ? { name, email } : DEFAULT_AUTHOR;
}
