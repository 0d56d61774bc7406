export class DiskFullError extends Error {
  override readonly name = 'DiskFullError';
}

/** True if a child process's `output` reports ENOSPC, which its exit code does not identify. */
export function reportsDiskFull(output: string): boolean {
  return /ENOSPC|no space left/i.test(output);
}

export function isDiskFullError(error: unknown): boolean {
  return error instanceof DiskFullError || (error instanceof Error && reportsDiskFull(error.message));
}
