import path from 'node:path';
import { z } from 'zod';
import { toOutputSchema } from '../../src/agents/answer.ts';
import { ModelClient } from '../../src/agents/client/model-client.ts';
import { runAgentLoop } from '../../src/agents/loop.ts';
import { Thread } from '../../src/agents/thread.ts';
import { getToolDefinitions } from '../../src/agents/tools/registry.ts';
import { readModelSettings } from '../../src/config/environment/model.ts';
import { FakeAnthropic } from '../../src/fakes/anthropic/fake-anthropic.ts';
import { WorkspaceManager } from '../../src/workspace/workspace-manager.ts';
import { createRepository, createTemporaryDirectory } from './repository.ts';

const TestAnswer = z.object({ mood: z.enum(['glad', 'sad']) });
const BUDGET = { usd: 100, dailyUsd: 100, minutes: 60, threads: 1, turns: 100, tokens: 1e9 };

const cleanupCallbacks: Array<() => Promise<unknown>> = [];

afterEach(() => Promise.all(cleanupCallbacks.splice(0).map((cleanup) => cleanup())));

/** Opens a sandboxed workspace on a new repository that contains `files`. */
export async function openWorkspace(files) {
  const repository = await createRepository(files);
  const workspaceManager = await WorkspaceManager.open({
    dataDir: path.join(await createTemporaryDirectory(), 'data'),
    sandboxPaths: [],
    sandboxHosts: [],
  });
  await (await workspaceManager.getMirror('project')).fetch({ url: repository.path }, 'HEAD');
  const { signal } = new AbortController();
  const baseResult = await workspaceManager.prepareBase({
    repositoryKey: 'project',
    runId: 'run',
    commit: repository.head,
    setup: null,
    env: {},
    signal,
  });
  if (baseResult.kind !== 'ready') throw new Error(baseResult.output);
  cleanupCallbacks.push(() => workspaceManager.clearRun('run'));
  return baseResult.snapshot.openWorkspace('thread');
}

/** Creates a thread of a test-only role that uses the real SDK. `runLoop` runs it and returns its answer. */
export async function openThread(turns, options: { baseUrl?: string; model?: object } = {}) {
  const fakeAnthropic = await FakeAnthropic.start({ tester: () => turns }, options.model);
  cleanupCallbacks.push(() => fakeAnthropic.close());
  const modelClient = new ModelClient(
    readModelSettings({
      ANTHROPIC_API_KEY: fakeAnthropic.apiKey,
      ANTHROPIC_BASE_URL: options.baseUrl ?? fakeAnthropic.url,
    }),
  );
  const setup = {
    tier: 'deep',
    model: modelClient.models.deep.id,
    effort: 'low',
    system: 'You are the tester.',
    tools: getToolDefinitions(['bash', 'editor', 'install']),
    schema: toOutputSchema(TestAnswer),
    prompt: 'How are you?',
    images: [],
  } as const;
  const usageTracker = {
    budget: BUDGET,
    getUsage: async () => ({ usd: 0, minutes: 0, threads: 1, dailyUsd: 0 }),
    recordTurn: async () => {},
    recordFailedCost: async () => {},
  };
  const thread = new Thread({ id: 'thread', setup, images: [], turns: [] }, usageTracker);
  const { signal } = new AbortController();
  return {
    fakeAnthropic,
    thread,
    runLoop: (overrides = {}) =>
      runAgentLoop(thread, { modelClient, tools: null, answerSchema: TestAnswer, signal, ...overrides }),
  };
}
