import PQueue from 'p-queue';
import type { Logger } from 'pino';
import { type ProgressEvent, reduceProgress } from '../../domain/run/progress-events.ts';
import { INITIAL_PROGRESS, type Progress, type RunPhase } from '../../domain/run/progress.ts';
import type { Run } from '../../domain/run/run.ts';
import { type Claim, StaleClaimError } from '../../store/claim.ts';
import { retryStoreWrite } from '../../store/outage.ts';
import type { Forge } from '../forge.ts';
import type { Services } from '../services.ts';

/** Raise this when a step's name, input or schema changes. Runs with older checkpoints then escalate. */
export const WORKFLOW_VERSION = 2;

/**
 * A run is replayed from its start after every restart, so the code between steps must depend only on
 * `run.spec` and on the values that steps returned.
 */
export interface RunContext {
  run: Pick<Run, 'id' | 'subject' | 'spec'>;
  claim: Claim;
  services: Services;
  forge: Forge;
  log: Logger;
  signal: AbortSignal;
  getProgress(this: void): Progress;
  /** Applies `event` to the progress in memory. The next step, or the end of the run, stores the result. */
  emit(this: void, event: ProgressEvent): void;
  /** Reports `phase` until `work` settles, including between the steps inside it. */
  withPhase<T>(this: void, phase: RunPhase, work: () => Promise<T>): Promise<T>;
  /** Returns the JSON stored under `key`, after calling `create` if there is none. Use it through `defineStep`. */
  ensureCheckpoint(this: void, key: string, phase: RunPhase, create: () => Promise<string>): Promise<string>;
}

export async function createRunContext(
  services: Services,
  { id, subject, spec, progress: storedProgress }: Run,
  claim: Claim,
  signal: AbortSignal,
): Promise<RunContext> {
  const { store } = services;
  const run = { id, subject, spec };
  const log = services.log.child({ run: id });
  const storedCheckpoints = await store.steps.getCheckpoints(id);
  const checkpoints = new Map([...storedCheckpoints].map(([key, json]) => [key, Promise.resolve(json)]));
  const activePhases: RunPhase[] = [];
  // Serialized, so that concurrent steps cannot store an older progress over a newer one.
  const progressQueue = new PQueue({ concurrency: 1 });
  let progress = INITIAL_PROGRESS;
  let savedJson = '';

  const forge = services.createForge(run, {
    signal,
    async assertWritable() {
      signal.throwIfAborted();
      if (!(await store.runs.isClaimCurrent(claim))) throw new StaleClaimError();
    },
  });

  function emit(event: ProgressEvent): void {
    progress = reduceProgress(progress, event);
  }

  async function saveProgress(): Promise<void> {
    emit({ kind: 'phaseEntered', phase: activePhases.at(-1) ?? progress.phase });
    const json = JSON.stringify(progress);
    if (json === savedJson) return;
    await retryStoreWrite(() => store.runs.saveProgress(claim, progress), { signal, log });
    savedJson = json;
    forge.scheduleProgressUpdate();
  }

  async function withPhase<T>(phase: RunPhase, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    activePhases.push(phase);
    await progressQueue.add(saveProgress);
    const value = await work().finally(() => activePhases.splice(activePhases.lastIndexOf(phase), 1));
    if (activePhases.length > 0) await progressQueue.add(saveProgress);
    return value;
  }

  async function saveCheckpoint(name: string, value: string): Promise<string> {
    const checkpoint = { name, value, workflow: WORKFLOW_VERSION };
    await retryStoreWrite(() => store.steps.save(claim, checkpoint), { signal, log });
    log.debug({ step: name }, 'step done');
    return value;
  }

  function ensureCheckpoint(key: string, phase: RunPhase, create: () => Promise<string>): Promise<string> {
    const json = checkpoints.get(key) ?? withPhase(phase, async () => saveCheckpoint(key, await create()));
    checkpoints.set(key, json);
    return json;
  }

  // This is the only event that is emitted inside a step, so a replay would not emit it again.
  if (storedProgress.imagesRefused) emit({ kind: 'imagesRefused' });
  return { run, claim, services, forge, log, signal, getProgress: () => progress, emit, withPhase, ensureCheckpoint };
}
