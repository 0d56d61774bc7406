import { SettingError } from '../config/environment/setting-error.ts';
import { ensureCommits } from '../workflow/commits.ts';
import type { Forge, ForgeFactory } from '../workflow/forge.ts';
import type { Services } from '../workflow/services.ts';
import type { LocalRepository } from './repository.ts';

function throwUnsupported(): never {
  throw new Error('The local forge does not support pull request or CI operations.');
}

/** Git cannot create `mulligan/...` if a branch `mulligan` exists. Checked before any model call is paid for. */
export async function assertBranchAvailable({ mirror, repository }: LocalRepository): Promise<void> {
  if ((await mirror.fetch({ url: repository.cloneUrl }, 'refs/heads/mulligan')) === null) return;
  throw new SettingError(
    'The branch `mulligan` is in the way of `mulligan/...`. Rename it: git branch -m mulligan NEW-NAME',
  );
}

/**
 * Creates forges for a local repository. The push is deferred to the `sync` after the run has ended, so the repository
 * gains at most one branch and never receives a scrapped attempt.
 */
export function createLocalForgeFactory(
  localRepository: LocalRepository,
  services: Pick<Services, 'store' | 'workspaceManager'>,
  onProgress: () => void,
): ForgeFactory {
  return ({ id }) => {
    const forge: Forge = {
      fetchRef: () => Promise.resolve(localRepository.head),
      pushBranch: () => Promise.resolve({ kind: 'done' }),
      openPullRequest: () => Promise.resolve(null),
      markReady: throwUnsupported,
      scrapPullRequest: throwUnsupported,
      getBaseBranch: throwUnsupported,
      listFailedJobs: throwUnsupported,
      scheduleProgressUpdate: onProgress,
      async sync() {
        const run = await services.store.runs.get(id);
        const attempt = run.progress.attempts.at(-1);
        if (!attempt?.pushed) return;
        const { branch } = attempt;
        const commit = await ensureCommits({ run, services, forge }, attempt, { isDraft: false });
        const result = await localRepository.mirror.push(
          { url: localRepository.repository.cloneUrl },
          { branch, commit, lease: null },
        );
        if (result.kind === 'done') return;
        throw new Error(result.kind === 'moved' ? `${branch} exists already.` : result.reason);
      },
    };
    return forge;
  };
}
