import fs from 'node:fs/promises';
import { copyDirectory, pathExists } from '../../system/filesystem.ts';

/** The layers of one mount: the writable `upper` over the read-only `lowers` (lowest first). */
export interface OverlayLayers {
  lowers: string[];
  upper: string;
}

/** Creates the layer directories and returns the bubblewrap arguments that mount them at `target`. */
export async function prepareLayerMounts(
  { lowers, upper }: OverlayLayers,
  target: string,
  options: { overlay: boolean; signal: AbortSignal },
): Promise<string[]> {
  const topLayer = lowers.at(-1);
  if (topLayer !== undefined && !options.overlay && !(await pathExists(upper)))
    await copyDirectory(topLayer, upper, options.signal);
  await fs.mkdir(upper, { recursive: true });
  if (topLayer === undefined || !options.overlay) return ['--bind', upper, target];
  const workDirectory = `${upper}.work`;
  await fs.mkdir(workDirectory, { recursive: true });
  return [...lowers.flatMap((lower) => ['--overlay-src', lower]), '--overlay', upper, workDirectory, target];
}
