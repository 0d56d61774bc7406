import { type EscalationDetails, EscalationError, toEscalationDetails } from '../domain/run/escalation.ts';
import { reduceProgress } from '../domain/run/progress-events.ts';
import type { Progress } from '../domain/run/progress.ts';
import { getFinalStatus } from '../domain/run/run.ts';
import { renderEscalation } from '../reports/escalation-questions.ts';
import { type Claim, StaleClaimError } from '../store/claim.ts';
import { retryStoreWrite } from '../store/outage.ts';
import type { ClaimedRun } from '../store/tables/runs.ts';
import { createRunContext, type RunContext, WORKFLOW_VERSION } from './engine/context.ts';
import { isInterruption } from './engine/step.ts';
import { runBuildJob } from './jobs/build.ts';
import { runReviewJob } from './jobs/review.ts';
import { runReviseJob } from './jobs/revise.ts';
import type { Services } from './services.ts';
import { publishPartialWork } from './stages/publish.ts';

const MAX_CRASHES = 3;
const CLAIM_POLL_INTERVAL_MS = 500;

/**
 * Claims the run and executes it to its end. If `shutdown` aborts, the claim is released for the next worker.
 * `hostId` identifies the disk that holds the workspaces; those created under another `hostId` are discarded.
 */
export async function executeRun(
  services: Services,
  runId: string,
  shutdown: AbortSignal,
  hostId = 'local',
): Promise<void> {
  const { store, workspaceManager, log } = services;
  const claim = await store.runs.claim(runId);
  if (!claim) return;
  log.info({ run: runId, epoch: claim.epoch }, 'run claimed');

  const controller = new AbortController();
  const { signal } = controller;
  const onShutdown = (): void => controller.abort(shutdown.reason);
  if (shutdown.aborted) onShutdown();
  shutdown.addEventListener('abort', onShutdown);
  const claimTimer = setInterval(() => void abortIfStale(services, claim, controller), CLAIM_POLL_INTERVAL_MS);
  try {
    if (claim.hostId !== hostId) {
      if (claim.hostId !== null) await workspaceManager.clearRun(runId);
      await store.threads.changeHost(claim, hostId);
    }
    const progress = await runToCompletion(services, claim, signal);
    const status = getFinalStatus(progress);
    await retryStoreWrite(() => store.runs.end(claim, status, progress), { signal, log });
    log.info({ run: runId, status, reason: progress.escalation?.reason }, 'run ended');
  } catch (error) {
    if (!isInterruption(error) && !signal.aborted) throw error;
    controller.abort();
    if (await retryStoreWrite(() => store.runs.releaseClaim(claim), { signal: shutdown, log }))
      return log.info({ run: runId, ...(!shutdown.aborted && { err: error }) }, 'run put back');
    log.info({ run: runId }, 'run cancelled or taken over');
  } finally {
    clearInterval(claimTimer);
    shutdown.removeEventListener('abort', onShutdown);
    controller.abort();
  }
  await workspaceManager.clearRun(runId);
}

async function abortIfStale({ store, log }: Services, claim: Claim, controller: AbortController): Promise<void> {
  try {
    if (!(await store.runs.isClaimCurrent(claim))) controller.abort(new StaleClaimError());
  } catch (error) {
    log.debug({ run: claim.runId, err: error }, 'could not check the claim');
  }
}

async function runToCompletion(services: Services, claim: ClaimedRun, signal: AbortSignal): Promise<Progress> {
  const { runId, workflow, crashes } = claim;
  // An interrupted replay may not have caught up with the stored progress, so this starts from the stored one.
  const escalateStoredRun = async (details: EscalationDetails): Promise<Progress> =>
    reduceProgress((await services.store.runs.get(runId)).progress, {
      kind: 'escalated',
      escalation: renderEscalation(details),
    });
  if (workflow !== null && workflow !== WORKFLOW_VERSION) return escalateStoredRun({ code: 'workflow_upgraded' });
  if (crashes >= MAX_CRASHES) return escalateStoredRun({ code: 'repeated_crash', crashCount: crashes });

  const context = await createRunContext(services, await services.store.runs.get(runId), claim, signal);
  try {
    await runJob(context);
    return context.getProgress();
  } catch (error) {
    signal.throwIfAborted();
    if (isInterruption(error)) throw error;
    context.log.error({ err: error }, 'run failed');
    return escalateStoredRun(toEscalationDetails(error));
  }
}

async function runJob(context: RunContext): Promise<void> {
  const { job } = context.run.spec;
  try {
    if (job.kind === 'build') await runBuildJob(context, job);
    else if (job.kind === 'revise') await runReviseJob(context, job);
    else await runReviewJob(context, job);
  } catch (error) {
    if (!(error instanceof EscalationError)) throw error;
    context.emit({ kind: 'escalated', escalation: renderEscalation(error.details) });
    if (job.kind === 'build') await publishPartialWork(context, job);
  }
}
