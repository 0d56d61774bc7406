import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { WorkspaceManager } from '../dist/workspace/workspace-manager.js';
import { computeMedian, measureMs, repeatRounds, withTemporaryDirectory } from './measure.js';
import { createRepository } from './repository.js';

const INSTALL_COMMAND =
  'for p in $(seq 250); do mkdir -p node_modules/$p; for f in $(seq 100); do printf "%2000s" > node_modules/$p/$f.js; done; done';

/** Measures the time from opening a workspace with 25,000 installed files to the result of its first command. */
export function runBenchmark() {
  return withTemporaryDirectory(async (directory) => {
    const url = createRepository(path.join(directory, 'project'), { '.gitignore': 'node_modules\n' });
    const workspaceManager = await WorkspaceManager.open({
      dataDir: path.join(directory, 'data'),
      sandboxPaths: [],
      sandboxHosts: [],
    });
    await (await workspaceManager.getMirror('project')).fetch({ url }, 'HEAD');
    const commit = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: url, encoding: 'utf8' }).trim();
    const { signal } = new AbortController();
    const { snapshot } = await workspaceManager.prepareBase({
      repositoryKey: 'project',
      runId: 'run',
      commit,
      setup: INSTALL_COMMAND,
      env: {},
      signal,
    });

    const workspaceDurations = await repeatRounds(5, () =>
      measureMs(async () => {
        const workspace = await snapshot.openWorkspace(randomUUID());
        const { exitCode, output } = await workspace.runInShell('test -f node_modules/250/100.js', {
          timeoutMs: 60_000,
        });
        if (exitCode !== 0)
          throw new Error(`node_modules/250/100.js is missing in the workspace (exit code ${exitCode}): ${output}`);
      }),
    );
    await workspaceManager.clearRun('run');

    const installDirectory = path.join(directory, 'installed');
    mkdirSync(installDirectory);
    execFileSync('bash', ['-c', INSTALL_COMMAND], { cwd: installDirectory });
    const copyDurations = await repeatRounds(3, () =>
      measureMs(() => execFileSync('cp', ['-a', installDirectory, path.join(directory, randomUUID())])),
    );
    return [
      { measure: 'Fresh workspace with 25,000 installed files', value: computeMedian(workspaceDurations), unit: 'ms' },
      { measure: '`cp -a` of the same files', value: computeMedian(copyDurations), unit: 'ms' },
    ];
  });
}
