/** The only writable directory that persists between sandboxes. Nothing is mounted below it. */
export const SANDBOX_ROOT = '/sandbox';
export const REPO_ROOT = `${SANDBOX_ROOT}/repo`;
export const HOME_DIRECTORY = `${SANDBOX_ROOT}/home`;
/** Git state that separates an agent's changes from setup's. Independent of the checkout's `.git`. */
export const STATE_DIRECTORY = `${SANDBOX_ROOT}/.state`;
/** Read-only git objects, in one numbered subdirectory per snapshot. */
export const OBJECTS_DIRECTORY = '/objects';
/** Read-only files with the full text of truncated command output. */
export const OUTPUT_DIRECTORY = '/output';
export const CACHE_DIRECTORY = '/cache';
export const PROXY_SOCKET = '/proxy.sock';

export const RESERVED_PATHS = [
  SANDBOX_ROOT,
  OBJECTS_DIRECTORY,
  OUTPUT_DIRECTORY,
  CACHE_DIRECTORY,
  '/proc',
  '/dev',
  '/sys',
];
