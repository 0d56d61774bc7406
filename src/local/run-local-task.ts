import { randomBytes, randomInt } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { aborted } from 'node:util';
import type { Author } from '../domain/change.ts';
import { type RunResult, toRunResult } from '../domain/run/result.ts';
import type { Run } from '../domain/run/run.ts';
import { getSubjectKey } from '../domain/subject.ts';
import { renderArtifacts } from '../reports/artifacts.ts';
import { renderEscalation } from '../reports/escalation-questions.ts';
import type { Store } from '../store/store.ts';
import { getErrorMessage } from '../text/error-message.ts';
import { executeRun } from '../workflow/execute-run.ts';
import type { Services } from '../workflow/services.ts';
import { createUnclaimedForge } from '../workflow/sync.ts';
import { assertBranchAvailable, createLocalForgeFactory } from './forge.ts';
import type { LocalRepository } from './repository.ts';
import { createLocalRunSpec, type LocalRequest } from './request.ts';

export interface LocalTask extends LocalRequest {
  repository: LocalRepository;
  /** The commit to build on, which must be in `repository.mirror`. */
  baseCommit: string;
  author: Author;
  /** The run's artifacts are saved in a subdirectory named after its id. */
  artifactsRoot: string;
  /** Aborting cancels the run. Its result is still returned. */
  signal: AbortSignal;
  /** Called when the run is created and whenever its stored progress changes. */
  onProgress?: (run: Run) => void;
}

/** Runs the build job on a local repository. The last attempt is left on a new `mulligan/...` branch. */
export async function runLocalTask(
  hostServices: Omit<Services, 'createForge'>,
  task: LocalTask,
): Promise<{ run: Run; result: RunResult }> {
  const { store, spendLimit, log } = hostServices;
  const { repository, author, signal, onProgress } = task;
  const runId = randomBytes(8).toString('hex');
  const spec = { ...createLocalRunSpec(runId, task, repository.config, spendLimit), author };
  await assertBranchAvailable(repository);
  await store.runs.create(runId, { repository: repository.repository, kind: 'task', number: randomInt(2 ** 31) }, spec);

  const reportProgress = (): Promise<void> =>
    store.runs.get(runId).then(onProgress, (error: unknown) => log.debug({ err: error }, 'progress was not shown'));
  await reportProgress();
  const createForge = createLocalForgeFactory(
    { ...repository, head: task.baseCommit },
    hostServices,
    () => void reportProgress(),
  );
  const services = { ...hostServices, createForge };
  const execution = executeRun(services, runId, new AbortController().signal);
  await Promise.race([execution, aborted(signal, execution)]);
  if (signal.aborted) await Promise.all([store.runs.cancel(runId, 'an interrupt'), execution]);

  const artifactsDirectory = path.join(task.artifactsRoot, runId);
  const endedRun = await store.runs.get(runId);
  await saveArtifacts(store, endedRun, artifactsDirectory);
  await createResultBranch(services, endedRun, artifactsDirectory);
  const run = await store.runs.get(runId);
  return { run, result: toRunResult(run, artifactsDirectory) };
}

/** Writes the reports, and the last attempt's commits as `1.patch`, `2.patch` and so on. */
async function saveArtifacts(store: Store, run: Run, directory: string): Promise<void> {
  await mkdir(directory, { recursive: true });
  for (const [name, text] of Object.entries(renderArtifacts(run))) await writeFile(path.join(directory, name), text);
  for (const [index, { patchId }] of (run.progress.attempts.at(-1)?.commits ?? []).entries()) {
    const patch = await store.blobs.get(getSubjectKey(run.subject), patchId);
    await writeFile(path.join(directory, `${index + 1}.patch`), patch ?? '');
  }
}

/** If the repository rejects the branch, the run becomes an error whose escalation names `artifactsDirectory`. */
async function createResultBranch(services: Services, run: Run, artifactsDirectory: string): Promise<void> {
  try {
    await createUnclaimedForge(services, run, new AbortController().signal).sync();
  } catch (error) {
    const output = getErrorMessage(error);
    const escalation = renderEscalation({ code: 'branch_creation_failed', artifactsDirectory, output });
    await services.store.runs.amendEndedRun(run.id, { kind: 'branchCreationFailed', escalation }, 'error');
  }
  await services.store.runs.markSynced(run.id);
}
