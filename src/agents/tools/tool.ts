import type { Workspace } from '../../workspace/workspace.ts';

export interface ToolResult {
  text: string;
  isError?: boolean;
}

/** The workspace and host callbacks that a thread's tools use. */
export interface ToolHost {
  workspace: Workspace;
  /** Defined only for builder threads. */
  install?: (request: { packages: string[]; dev: boolean }) => Promise<ToolResult>;
}

export interface Tool {
  definition: { name: string } & Record<string, unknown>;
  /** Throws `ZodError` if `input` does not match the tool's schema. */
  run(input: unknown, toolHost: ToolHost): Promise<ToolResult>;
}

export function createErrorResult(text: string): ToolResult {
  return { text, isError: true };
}
