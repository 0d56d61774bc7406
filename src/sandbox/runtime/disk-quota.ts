import fs from 'node:fs';
import { DiskFullError } from '../../system/disk-full.ts';
import { getDirectorySize } from '../../system/filesystem.ts';
import { formatMegabytes, type SandboxLimits } from './limits.ts';

/** The fraction of free space that one directory may use, so that other runs can continue. */
const MAX_FREE_SPACE_FRACTION = 0.8;

/** Enforces `limits.diskBytes`. `du` is slow, so it runs only after free space drops enough to exceed the quota. */
export class DiskQuotaMonitor {
  readonly #directory: string;
  readonly #limits: SandboxLimits;
  readonly #quotaBytes: number;
  #freeBytes: number;
  #usedBytes = 0;
  #consumedSinceScan = 0;
  #included: { directory: string; initialBytes: number } | null = null;

  constructor(directory: string, limits: SandboxLimits) {
    this.#directory = directory;
    this.#limits = limits;
    this.#freeBytes = this.assertFreeSpace();
    this.#quotaBytes = Math.min(limits.diskBytes, this.#freeBytes * MAX_FREE_SPACE_FRACTION);
  }

  /** Counts the growth of `directory` from now on against the quota. */
  async includeDirectory(directory: string): Promise<void> {
    this.#included = { directory, initialBytes: await getDirectorySize(directory) };
  }

  /** Returns the free bytes. Throws `DiskFullError` if they are below `limits.reserveBytes` or inodes run out. */
  assertFreeSpace(): number {
    const { bavail, bsize, files, ffree } = fs.statfsSync(this.#directory);
    const freeBytes = files > 0 && ffree < 100 ? 0 : bavail * bsize;
    if (freeBytes < this.#limits.reserveBytes) throw createDiskFullError(freeBytes);
    return freeBytes;
  }

  /** Bytes over the quota, or 0 if usage has not grown since the last scan, so that a cleanup command can run. */
  async getExcessBytes(): Promise<number> {
    const freeBytes = this.assertFreeSpace();
    this.#consumedSinceScan += Math.max(0, this.#freeBytes - freeBytes);
    this.#freeBytes = freeBytes;
    if (this.#consumedSinceScan <= Math.max(this.#quotaBytes - this.#usedBytes, this.#quotaBytes / 20)) return 0;
    this.#consumedSinceScan = 0;
    const previousBytes = this.#usedBytes;
    const addedBytes =
      this.#included === null ? 0 : (await getDirectorySize(this.#included.directory)) - this.#included.initialBytes;
    this.#usedBytes = (await getDirectorySize(this.#directory)) + Math.max(0, addedBytes);
    if (this.#usedBytes <= Math.max(this.#quotaBytes, previousBytes)) return 0;
    if (this.#quotaBytes < this.#limits.diskBytes) throw createDiskFullError(freeBytes);
    return this.#usedBytes - this.#quotaBytes;
  }
}

function createDiskFullError(freeBytes: number): DiskFullError {
  return new DiskFullError(
    `The disk that holds DATA_DIR is full (${formatMegabytes(freeBytes)} free). Free some space or move DATA_DIR.`,
  );
}
