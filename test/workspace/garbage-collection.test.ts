import fs from 'node:fs/promises';
import path from 'node:path';
import { DataDirectory } from '../../src/workspace/data-directory.ts';
import { collectWorkspaceGarbage } from '../../src/workspace/garbage-collection.ts';
import { createTemporaryDirectory } from '../support/repository.ts';

test.each([
  ['deletes the cache of version 0.1', ['mirrors/a', 'caches', 'bases', 'runs', 'locks', 'trash'], ['cache']],
  ['keeps an unrelated directory', ['runs', 'slides'], ['cache', 'workshop']],
])('garbage collection %s at DATA_DIR/workshop', async (_title, subdirectories, expectedNames) => {
  const dataDir = await createTemporaryDirectory();
  for (const name of subdirectories) await fs.mkdir(path.join(dataDir, 'workshop', name), { recursive: true });

  const policy = { activeRuns: new Set<string>(), maxAgeMs: Infinity, maxBytes: Infinity };
  await collectWorkspaceGarbage(await DataDirectory.open(dataDir), policy);

  expect((await fs.readdir(dataDir)).sort()).toEqual(expectedNames);
});
