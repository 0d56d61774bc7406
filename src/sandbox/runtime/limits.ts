export const MIB = 2 ** 20;
const GIB = 2 ** 30;

export interface SandboxLimits {
  /** Processes and threads together. */
  processes: number;
  memoryBytes: number;
  /** Bytes written to one workspace, or by one setup command. */
  diskBytes: number;
  /** Bytes printed by one command. */
  outputBytes: number;
  /** The size of each tmpfs mount, such as `/tmp`. */
  temporaryBytes: number;
  /** The disk counts as full when it has fewer free bytes than this. */
  reserveBytes: number;
}

export const DEFAULT_LIMITS: SandboxLimits = {
  processes: 2048,
  memoryBytes: 8 * GIB,
  diskBytes: 10 * GIB,
  outputBytes: 256 * MIB,
  temporaryBytes: GIB,
  reserveBytes: 64 * MIB,
};

export function formatMegabytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MB`;
}
