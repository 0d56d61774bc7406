import { randomUUID } from 'node:crypto';
import type { AgentSpec } from '../../agents/agent-spec.ts';
import { createShortId } from '../../text/short-id.ts';
import type { Snapshot } from '../../workspace/snapshot.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { RunContext } from './context.ts';
import { defineStep, type Step, type StepDeclaration } from './step.ts';
import { runThread } from './thread.ts';

type WorkspaceContext = RunContext & { getSnapshot(tree: string): Promise<Snapshot> };

/**
 * Declares a step that runs in its own workspace at `input.tree`. The workspace is deleted after the checkpoint
 * is stored, so a step that was interrupted continues with its files, unless `discardOnRestart` is set.
 */
export function defineWorkspaceStep<Context extends WorkspaceContext, Input extends { tree: string }, Value>(
  step: StepDeclaration<Input, Value> & {
    discardOnRestart?: boolean;
    run: (context: Context, input: Input, workspace: Workspace, key: string) => Promise<Value>;
  },
): Step<Context, Input, Value> {
  const runStep = defineStep({
    ...step,
    async run(context: Context & { workspaces: Workspace[] }, input: Input, key) {
      const snapshot = await context.getSnapshot(input.tree);
      const workspace = await snapshot.openWorkspace(step.discardOnRestart ? randomUUID() : createShortId(key));
      context.workspaces.push(workspace);
      return step.run(context, input, workspace, key);
    },
  });
  return async (context, input) => {
    const workspaces: Workspace[] = [];
    const value = await runStep({ ...context, workspaces }, input);
    await workspaces[0]?.dispose();
    return value;
  };
}

/** Declares a step whose value is an agent's answer. Whatever the agent writes to its workspace is discarded. */
export function defineAgentStep<Context extends WorkspaceContext, Input extends { tree: string }, Answer>(
  step: StepDeclaration<Input, Answer> & {
    createSpec: (context: Context, input: Input) => AgentSpec<Answer> | Promise<AgentSpec<Answer>>;
    /** Returns a correction for the agent, or null if `answer` is acceptable. */
    validate?: (context: Context, input: Input, answer: Answer) => string | null | Promise<string | null>;
  },
): Step<Context, Input, Answer> {
  return defineWorkspaceStep({
    ...step,
    run: async (context: Context, input: Input, workspace, key) =>
      runThread(context, key, await step.createSpec(context, input), {
        tools: { workspace },
        validate: async (answer) => (await step.validate?.(context, input, answer)) ?? null,
      }),
  });
}
