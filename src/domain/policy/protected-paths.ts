/** The accepted locations of the repository configuration. Messages name the first. */
export const CONFIG_PATHS = ['.github/mulligan.yml', '.github/mulligan.yaml'] as const;

export const WORKFLOWS_PATH = '.github/workflows';

/** The rule that forbids changing `path`, if there is one. Case is ignored, as some filesystems ignore it. */
export function findProtectionRule(path: string): string | undefined {
  const normalized = path.toLowerCase();
  const isWithin = (root: string): boolean => `${normalized}/`.startsWith(`${root}/`);
  if (isWithin(WORKFLOWS_PATH)) return `Mulligan never changes ${WORKFLOWS_PATH}`;
  if (CONFIG_PATHS.some(isWithin)) return 'Mulligan never changes its own configuration';
  if (normalized === '.github') return '.github must stay a directory';
  return normalized === '.gitmodules' ? 'Mulligan never adds or changes a submodule' : undefined;
}
