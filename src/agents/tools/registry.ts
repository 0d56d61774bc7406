import { z } from 'zod';
import type { ContentBlock } from '../../domain/run/transcript.ts';
import type { ToolName } from '../agent-spec.ts';
import { editorTool } from './editor.ts';
import { createErrorResult, type Tool, type ToolHost, type ToolResult } from './tool.ts';

const BASH_TIMEOUT_MINUTES = 10;

const BashInput = z.object({ command: z.string().optional(), restart: z.boolean().optional() });
const InstallInput = z.object({ packages: z.array(z.string()).default([]), dev: z.boolean().default(false) });

const bashTool: Tool = {
  definition: { type: 'bash_20250124', name: 'bash' },

  async run(input, { workspace }) {
    const { command, restart } = BashInput.parse(input);
    if (restart) await workspace.restartShell();
    if (!command) return restart ? { text: 'The shell was restarted.' } : createErrorResult('Give a `command`.');
    const { output, exitCode, timedOut } = await workspace.runInShell(command, {
      timeoutMs: BASH_TIMEOUT_MINUTES * 60_000,
    });
    if (timedOut) return createErrorResult(`${output}\n[stopped after ${BASH_TIMEOUT_MINUTES} minutes]`);
    return { text: exitCode === 0 ? output : `${output}\n[exit status ${exitCode}]` };
  },
};

const installTool: Tool = {
  definition: {
    name: 'install',
    description:
      'Adds packages (name or name@version) to the manifest and lockfile and installs them. ' +
      'With none, installs what the manifest lists. Restarts the shell.',
    input_schema: {
      type: 'object',
      properties: { packages: { type: 'array', items: { type: 'string' } }, dev: { type: 'boolean' } },
    },
  },

  async run(input, toolHost) {
    return toolHost.install
      ? toolHost.install(InstallInput.parse(input))
      : createErrorResult('Only a builder can install packages.');
  },
};

const TOOLS: Record<ToolName, Tool> = { bash: bashTool, editor: editorTool, install: installTool };
const RESUMED_NOTICE = '[The host restarted, so this call may have run twice and the shell is new.]\n';

export function getToolDefinitions(names: ToolName[]): Array<Tool['definition']> {
  return names.map((name) => TOOLS[name].definition);
}

/** Runs the tool calls in `reply` sequentially, because they share one shell. */
export async function runTools(
  reply: ContentBlock[],
  toolHost: ToolHost | null,
  { isResumed }: { isResumed: boolean },
): Promise<ContentBlock[]> {
  const results: ContentBlock[] = [];
  for (const toolCall of reply.filter(({ type }) => type === 'tool_use')) {
    const { text, isError } = await runTool(toolCall, toolHost);
    const content = (isResumed ? RESUMED_NOTICE : '') + (text.trim() === '' ? '(no output)' : text.toWellFormed());
    results.push({ type: 'tool_result', tool_use_id: toolCall.id, content, ...(isError && { is_error: true }) });
  }
  return results;
}

async function runTool(toolCall: ContentBlock, toolHost: ToolHost | null): Promise<ToolResult> {
  const tool = Object.values(TOOLS).find(({ definition }) => definition.name === toolCall.name);
  if (!tool || !toolHost) return createErrorResult('There is no such tool.');
  try {
    return await tool.run(toolCall.input, toolHost);
  } catch (error) {
    if (error instanceof z.ZodError) return createErrorResult(z.prettifyError(error));
    throw error;
  }
}
