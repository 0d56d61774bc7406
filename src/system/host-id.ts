import { readFileSync, statSync } from 'node:fs';

/** Changes at each boot. Cached files are written without fsync, so those from an earlier boot may be corrupt. */
export function getBootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
}

/** Changes when the host reboots or `dataDir` is replaced, after which its workspaces cannot be trusted. */
export function getHostId(dataDir: string): string {
  const { dev, ino } = statSync(dataDir, { bigint: true });
  return `${getBootId()}/${dev}/${ino}`;
}
