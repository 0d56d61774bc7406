import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { getAgeMs, listChildPaths, removeDirectory } from '../system/filesystem.ts';
import { collectGarbage } from '../workflow/garbage-collection.ts';
import type { Services } from '../workflow/services.ts';

const DAY_MS = 24 * 3_600_000;
const RUN_ID_PATTERN = /^[0-9a-f]{16}$/;

/** Garbage collection for local runs, which have no server. It reads every file, so it runs at most once a day. */
export async function collectGarbageDaily(
  services: Pick<Services, 'store' | 'workspaceManager'>,
  dataDir: string,
  retention: { days: number; gigabytes: number },
): Promise<void> {
  const stampFile = path.join(dataDir, 'tidied');
  const ageMs = await getAgeMs(stampFile);
  if (ageMs !== null && ageMs < DAY_MS) return;
  await writeFile(stampFile, '');
  if (ageMs === null) return;
  await collectGarbage(services, retention);
  for (const directory of await listChildPaths(path.join(dataDir, 'artifacts'))) {
    const isExpired = ((await getAgeMs(directory)) ?? 0) > retention.days * DAY_MS;
    if (isExpired && RUN_ID_PATTERN.test(path.basename(directory))) await removeDirectory(directory);
  }
}
