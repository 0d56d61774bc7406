import picomatch from 'picomatch';

/**
 * Returns a matcher for repository-relative paths. A directory matches everything below it. A `!` glob excludes paths
 * regardless of its index in `globs`, and a list of only `!` globs matches every other path.
 */
export function createGlobMatcher(globs: readonly string[]): (path: string) => boolean {
  const trimmedGlobs = globs.map((glob) => glob.trim()).filter(Boolean);
  const isNegated = (glob: string): boolean => glob.startsWith('!') && !glob.startsWith('!(');
  const includes = trimmedGlobs.filter((glob) => !isNegated(glob));
  const excludes = trimmedGlobs.filter(isNegated).map((glob) => glob.slice(1));
  const isIncluded = compileGlobs(includes.length === 0 && excludes.length > 0 ? ['**'] : includes);
  const isExcluded = compileGlobs(excludes);
  return (path) => {
    const relativePath = path.replace(/^\.\//, '');
    return isIncluded(relativePath) && !isExcluded(relativePath);
  };
}

function compileGlobs(globs: string[]): (path: string) => boolean {
  const patterns = globs.flatMap((rawGlob) => {
    const glob = rawGlob.replace(/^\.?\/|^\.$/, '');
    if (glob === '' || glob.endsWith('/')) return [`${glob}**`];
    return glob.includes('*') ? [glob] : [glob, `${glob}/**`];
  });
  // Git allows newlines in file names, which `.` matches only with the `s` flag.
  return picomatch(patterns, { dot: true, windows: false, flags: 's' });
}
