import { posix } from 'node:path';
import { createGlobMatcher } from '../../text/globs.ts';
import type { Change, FileChange } from '../change.ts';
import { findProtectionRule } from './protected-paths.ts';
import { findAddedSecrets } from './secrets.ts';

/** Returns one message for each policy violation in `change`. Every path must match each list in `allowedGlobs`. */
export async function findPolicyViolations(change: Change, allowedGlobs: string[][]): Promise<string[]> {
  const scopes = allowedGlobs.map((globs) => ({ globs, matches: createGlobMatcher(globs) }));
  const findPathViolations = (path: string): string[] => {
    const rule = findProtectionRule(path);
    if (rule) return [`${path} may not be changed: ${rule}.`];
    const violatedScope = scopes.find(({ matches }) => !matches(path));
    if (!violatedScope) return [];
    return [`${path} is outside the paths that this change may touch (${violatedScope.globs.join(', ') || 'none'}).`];
  };
  const secrets = await findAddedSecrets(change);
  return [
    ...change.files.flatMap((file) => [
      ...[...new Set([file.oldPath, file.path])].flatMap(findPathViolations),
      ...findKindViolations(file),
    ]),
    ...secrets.map(
      ({ path, line, rule }) =>
        `${path} line ${line} adds what looks like a secret (${rule}): a change may not hold credentials.`,
    ),
  ];
}

function findKindViolations(file: FileChange): string[] {
  if (file.kind === 'submodule') return [`${file.path} is a submodule: Mulligan never adds or changes one.`];
  if (file.kind !== 'symlink' || file.status === 'deleted' || isLinkInsideRepository(file)) return [];
  return [`${file.path} is a symbolic link that may lead out of the repository: links must stay inside it.`];
}

function isLinkInsideRepository({ path, oldPath, status, added }: FileChange): boolean {
  const directory = posix.dirname(path);
  // The diff of a pure rename omits the link target, which resolves to the same path only from the same directory.
  if (added.length === 0) return status === 'renamed' && posix.dirname(oldPath) === directory;
  const target = added.map(({ text }) => text).join('\n');
  const segments = target.split('/').filter((segment) => segment !== '' && segment !== '.');
  // A segment may itself be a symlink, so a `..` after a named segment can resolve to any path.
  const hasInnerParentSegment = segments.some(
    (segment, index) => segment === '..' && index > 0 && segments[index - 1] !== '..',
  );
  return (
    !posix.isAbsolute(target) &&
    !hasInnerParentSegment &&
    !/^(?:\.\.|\.git)(?:\/|$)/i.test(posix.join(directory, target))
  );
}
