import fs from 'node:fs';
import type { DiskQuotaMonitor } from './disk-quota.ts';
import { formatMegabytes, type SandboxLimits } from './limits.ts';

interface WatchdogCallbacks {
  isBusy: () => boolean;
  /** The number of bytes by which the disk quota may currently be exceeded. */
  getHeadroomBytes: () => number;
  stop: (cause: string | Error) => void;
}

const POLL_INTERVAL_MS = 100;
/** While `isBusy` is false only background processes run, so only every fifth tick polls. */
const IDLE_POLL_RATIO = 5;

/**
 * Enforces `limits` on the sandbox whose init process is `pid`, until the returned function is called. rlimits cannot
 * do this: they count memory per process, and root is exempt from RLIMIT_NPROC.
 */
export function startWatchdog(
  pid: number,
  limits: SandboxLimits,
  diskMonitor: DiskQuotaMonitor,
  { isBusy, getHeadroomBytes, stop }: WatchdogCallbacks,
): () => void {
  let isScanningDisk = false;
  let tickCount = 0;
  const timer = setInterval(() => {
    if (++tickCount % IDLE_POLL_RATIO !== 0 && !isBusy()) return;
    const violation = findLimitViolation(`/proc/${pid}/root/proc`, limits);
    if (violation !== null) stop(violation);
    if (isScanningDisk) return;
    isScanningDisk = true;
    diskMonitor.getExcessBytes().then((excessBytes) => {
      isScanningDisk = false;
      if (excessBytes > getHeadroomBytes()) stop(`it wrote more than ${formatMegabytes(limits.diskBytes)} to disk`);
    }, stop);
  }, POLL_INTERVAL_MS);
  return () => clearInterval(timer);
}

function findLimitViolation(procPath: string, limits: SandboxLimits): string | null {
  const pids = readOrDefault(() => fs.readdirSync(procPath), []).filter((name) => /^\d+$/.test(name));
  let threadCount = pids.length;
  let memoryBytes = 0;
  for (const pid of threadCount > limits.processes ? [] : pids) {
    const status = readOrDefault(() => fs.readFileSync(`${procPath}/${pid}/status`, 'latin1'), '');
    threadCount += Number(/^Threads:\s+(\d+)/m.exec(status)?.[1] ?? 1) - 1;
    for (const [, kilobytes] of status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm)) {
      memoryBytes += Number(kilobytes) * 1024;
    }
  }
  if (threadCount > limits.processes) return `it ran more than ${limits.processes} processes and threads`;
  return memoryBytes > limits.memoryBytes ? `it used more than ${formatMegabytes(limits.memoryBytes)} of memory` : null;
}

function readOrDefault<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}
