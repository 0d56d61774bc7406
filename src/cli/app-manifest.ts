import { parse } from 'yaml';
import { z } from 'zod';
import { readPackageFile } from './package-files.ts';

const AppManifest = z.looseObject({
  default_permissions: z.record(z.string(), z.enum(['read', 'write'])),
  default_events: z.array(z.string()),
});
export type AppManifest = z.infer<typeof AppManifest>;

/** Reads `app.yml`: the permissions and events that `setup` requests and `doctor` verifies. */
export function readAppManifest(): AppManifest {
  return AppManifest.parse(parse(readPackageFile('app.yml')));
}
