import { pino } from 'pino';
import { ModelClient } from '../../src/agents/client/model-client.ts';
import { readModelSettings } from '../../src/config/environment/model.ts';
import { parseConfig } from '../../src/config/repository/parse.ts';
import type { RunSpec } from '../../src/domain/run/spec.ts';
import type { Subject } from '../../src/domain/subject.ts';
import { FakeAnthropic } from '../../src/fakes/anthropic/fake-anthropic.ts';
import { createLocalRunSpec, parseLocalRequest } from '../../src/local/request.ts';
import { createRunContext } from '../../src/workflow/engine/context.ts';
import type { Forge } from '../../src/workflow/forge.ts';
import type { Services } from '../../src/workflow/services.ts';
import { WorkspaceManager } from '../../src/workspace/workspace-manager.ts';
import { openTestStore } from '../store/fixture.ts';
import { APPROVING_SCRIPT, ISSUE, QUICK_CHECK_CONFIG } from '../support/cart.ts';
import { createTemporaryDirectory } from '../support/repository.ts';

export const AUTHOR = { name: 'Mulligan', email: 'mulligan@example.com' };
export const TASK = `${ISSUE.title}\n\n${ISSUE.body}`;
const SPEND_LIMIT = { usd: 100, dailyUsd: 100 };

const models: FakeAnthropic[] = [];
afterEach(async () => {
  const startedModels = models.splice(0);
  await Promise.all(startedModels.map((model) => model.close()));
  for (const { refusals } of startedModels)
    if (refusals.length > 0) throw new Error(`The model fake refused requests: ${refusals.join('; ')}`);
});

export function createSubject({ repositoryId = 'cart', number = 1, cloneUrl = '' } = {}): Subject {
  const repository = { id: repositoryId, owner: 'shop', name: repositoryId, installationId: '1' };
  return { repository: { ...repository, cloneUrl, defaultBranch: 'main' }, kind: 'issue', number };
}

/** A build of `ISSUE` with the default directive, whose fields `directive` overrides. */
export function createSpec(directive: Partial<RunSpec['directive']> = {}): RunSpec {
  const result = parseConfig([{ path: '.github/mulligan.yml', text: QUICK_CHECK_CONFIG }]);
  if (result.kind === 'invalid') throw new Error(result.problems.join('\n'));
  const spec = createLocalRunSpec('run', parseLocalRequest(TASK, {}), result.config, SPEND_LIMIT);
  return { ...spec, author: AUTHOR, directive: { ...spec.directive, holdCi: true, ...directive } };
}

/** Each call has its own data directory, like a separate machine. */
export async function openWorkspaceManager() {
  const dataDir = await createTemporaryDirectory();
  return WorkspaceManager.open({ dataDir, sandboxPaths: [], sandboxHosts: [] });
}

function throwUnsupported(): never {
  throw new Error('The test forge has no pull requests.');
}

/**
 * Opens a real store and workspace manager, and a model fake whose roles `script` overrides. The forge fetches
 * from and pushes to the subject's `cloneUrl` with real git, and `forge` overrides its methods.
 */
export async function openServices(options: { script?: object; forge?: Partial<Forge> } = {}) {
  const model = await FakeAnthropic.start({ ...APPROVING_SCRIPT, ...options.script });
  models.push(model);
  const workspaceManager = await openWorkspaceManager();
  const services: Services = {
    store: await openTestStore(),
    workspaceManager,
    modelClient: new ModelClient(readModelSettings({ ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url })),
    createForge: createForgeFactory(workspaceManager, options.forge),
    log: pino({ level: 'silent' }),
    spendLimit: SPEND_LIMIT,
  };
  return { services, store: services.store, model };
}

export function createForgeFactory(
  workspaceManager: WorkspaceManager,
  overrides: Partial<Forge> = {},
): Services['createForge'] {
  return ({ subject: { repository } }, { assertWritable }) => {
    const remote = { url: repository.cloneUrl };
    const getMirror = () => workspaceManager.getMirror(repository.id);
    return {
      fetchRef: async (ref) => (await getMirror()).fetch(remote, ref),
      async pushBranch(branch, commit, lease) {
        await assertWritable();
        return (await getMirror()).push(remote, { branch, commit, lease });
      },
      openPullRequest: () => assertWritable().then(() => null),
      markReady: throwUnsupported,
      scrapPullRequest: throwUnsupported,
      getBaseBranch: throwUnsupported,
      listFailedJobs: throwUnsupported,
      sync: assertWritable,
      scheduleProgressUpdate() {},
      ...overrides,
    };
  };
}

/** Claims the run, as a new worker would, and loads its checkpoints. */
export async function claimRun(services: Services, runId: string, signal = new AbortController().signal) {
  const claim = await services.store.runs.claim(runId);
  if (!claim) throw new Error(`Run ${runId} has ended and cannot be claimed.`);
  return createRunContext(services, await services.store.runs.get(runId), claim, signal);
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function createDeferred<T>() {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((resolvePromise) => (resolve = resolvePromise));
  return { promise, resolve };
}
