import { randomBytes } from 'node:crypto';
import type { AgentSpec } from '../../agents/agent-spec.ts';
import { toOutputSchema } from '../../agents/answer.ts';
import { ImageRejectedError } from '../../agents/client/errors.ts';
import { type AgentLoopOptions, runAgentLoop } from '../../agents/loop.ts';
import { Thread, type ThreadState, type UsageTracker } from '../../agents/thread.ts';
import { getToolDefinitions } from '../../agents/tools/registry.ts';
import { applySpendLimit } from '../../domain/run/budget.ts';
import type { ContentBlock, ThreadSetup } from '../../domain/run/transcript.ts';
import { getSubjectKey } from '../../domain/subject.ts';
import { retryStoreWrite } from '../../store/outage.ts';
import type { RunContext } from './context.ts';

type ThreadOptions<Answer> = Pick<AgentLoopOptions<Answer>, 'tools' | 'validate'> & {
  onOpen?: (threadId: string) => void;
};

type OpenThread = Omit<ThreadState, 'images'>;

/** Runs the thread of the step `stepKey` to its answer. A stored thread is resumed if its workspace still exists. */
export async function runThread<Answer>(
  context: RunContext,
  stepKey: string,
  agentSpec: AgentSpec<Answer>,
  { tools, validate, onOpen }: ThreadOptions<Answer>,
): Promise<Answer> {
  const { services, signal } = context;
  tools?.workspace.startShell();
  for (const [path, text] of Object.entries(agentSpec.files ?? {})) {
    const result = await tools?.workspace.writeFile(path, Buffer.from(text));
    if (result?.kind === 'error') throw new Error(`Could not write ${path} in the workspace: ${result.message}`);
  }

  async function runToAnswer({ id, setup, turns }: OpenThread): Promise<Answer> {
    onOpen?.(id);
    const log = context.log.child({ thread: id, role: agentSpec.role });
    log.info({ turns: turns.length }, 'thread running');
    const state = { id, setup, turns, images: await loadImageBlocks(context, setup) };
    const thread = new Thread(state, createUsageTracker(context, agentSpec.softTurnLimit));
    try {
      const { modelClient } = services;
      const { answerSchema } = agentSpec;
      const answer = await runAgentLoop(thread, { modelClient, tools, answerSchema, validate, signal });
      log.info({ turns: turns.length }, 'thread ended');
      return answer;
    } catch (error) {
      if (!signal.aborted) log.warn({ err: error }, 'thread stopped');
      throw error;
    }
  }

  const thread =
    (await findResumableThread(context, stepKey, tools?.workspace.isRestored ?? true)) ??
    (await createThread(context, stepKey, agentSpec));
  try {
    return await runToAnswer(thread);
  } catch (error) {
    if (!(error instanceof ImageRejectedError) || thread.setup.images.length === 0) throw error;
    context.emit({ kind: 'imagesRefused' });
    const prompt = `${agentSpec.prompt}\n\n(The request's images could not be read.)`;
    return runToAnswer(await createThread(context, stepKey, { ...agentSpec, prompt, images: [] }));
  }
}

function createUsageTracker(context: RunContext, softTurns: number | undefined): UsageTracker {
  const { run, claim, services } = context;
  const { store, spendLimit } = services;
  const { installationId } = run.subject.repository;
  return {
    // The operator may have lowered the spend limit since the directive was resolved.
    budget: { ...applySpendLimit(run.spec.directive.limits, spendLimit), dailyUsd: spendLimit.dailyUsd, softTurns },
    getUsage: () => store.threads.getUsage(run.id),
    recordTurn: (location, turn) =>
      retryStoreWrite(() => store.threads.appendTurn(claim, installationId, location, turn), context),
    recordFailedCost: (usd) => store.threads.addCost(run.id, installationId, usd),
  };
}

async function findResumableThread(
  { services: { store }, run }: RunContext,
  stepKey: string,
  isWorkspaceRestored: boolean,
): Promise<OpenThread | null> {
  const thread = (await store.threads.listByRun(run.id, stepKey)).at(-1);
  if (!thread) return null;
  const turns = await store.threads.listTurns(thread.id);
  const usedWorkspace = turns.some(({ kind }) => kind === 'results');
  return usedWorkspace && !isWorkspaceRestored ? null : { ...thread, turns };
}

async function createThread<Answer>(
  { services, claim }: RunContext,
  stepKey: string,
  { role, tier, effort, system, tools, answerSchema, prompt, images = [] }: AgentSpec<Answer>,
): Promise<OpenThread> {
  const id = `${role}-${randomBytes(6).toString('hex')}`;
  const setup: ThreadSetup = {
    tier,
    model: services.modelClient.models[tier].id,
    // Some models of the fast tier reject the `effort` parameter.
    effort: tier === 'fast' ? null : effort,
    system,
    tools: getToolDefinitions(tools),
    schema: toOutputSchema(answerSchema),
    prompt,
    images,
  };
  await services.store.threads.create(claim, { id, step: stepKey, role, setup });
  return { id, setup, turns: [] };
}

async function loadImageBlocks({ services, run }: RunContext, { images }: ThreadSetup): Promise<ContentBlock[]> {
  const blocks: ContentBlock[] = [];
  for (const { blob, mediaType } of images) {
    const data = (await services.store.blobs.get(getSubjectKey(run.subject), blob))?.toString('base64');
    if (data) blocks.push({ type: 'image', source: { type: 'base64', media_type: mediaType, data } });
  }
  return blocks;
}
