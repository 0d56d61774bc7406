import type { InputUsage } from './prompt.ts';
import type { RequestBody } from './request-body.ts';

export interface ScriptThread {
  id: string;
  /** The text of the first user message. */
  prompt: string;
  system: string;
  model: string;
  /** The zero-based index of this thread among the threads of its role. */
  ordinal: number;
}

/** Maps a role to a function that is called once per thread. A request with n assistant messages gets turn n. */
export type Script = Record<string, ((thread: ScriptThread) => ScriptTurn[]) | undefined>;

export type RequestOutcome = 'pending' | 'replied' | 'refused' | 'faulted' | 'aborted';

export interface Usage extends InputUsage {
  output_tokens: number;
}

export interface ModelRequest {
  role: string;
  threadId: string;
  ordinal: number;
  turn: number;
  /** The text of the last message: the prompt, tool results or a correction. */
  lastText: string;
  /** Null after the request has ended, if `keepBodies` is false. */
  body: RequestBody | null;
  usage: Usage | null;
  outcome: RequestOutcome;
  ended: Promise<RequestOutcome>;
}

export type StopReason =
  | 'end_turn'
  | 'tool_use'
  | 'stop_sequence'
  | 'max_tokens'
  | 'pause_turn'
  | 'refusal'
  | 'model_context_window_exceeded'
  | 'schema_enforcement_failed'
  | 'compaction';

export type ReplyPart =
  | { type: 'text'; text: string }
  | { type: 'answer'; answer: object }
  | { type: 'tool_use'; name: string; input: object };

export interface Reply {
  parts: ReplyPart[];
  stopReason?: StopReason;
  refusalCategory?: string | null;
  usage?: Partial<Usage>;
}

export type ScriptTurn = Reply | ((request: ModelRequest & { body: RequestBody }) => ScriptTurn | Promise<ScriptTurn>);

export function createToolReply(name: string, input: object): Reply {
  return { parts: [{ type: 'tool_use', name, input }] };
}

export function createBashReply(command: string): Reply {
  return createToolReply('bash', { command });
}

export function createEditorReply(input: object): Reply {
  return createToolReply('str_replace_based_edit_tool', input);
}

export function createWriteReply(path: string, content: string): Reply {
  return createEditorReply({ command: 'create', path, file_text: content });
}

/** The final JSON answer. `value` must match the request's output schema. */
export function createAnswerReply(value: object): Reply {
  return { parts: [{ type: 'answer', answer: value }] };
}

/** A text reply that is not validated against the output schema. */
export function createTextReply(text: string): Reply {
  return { parts: [{ type: 'text', text }] };
}

/** Combines the tool calls and text of `replies` into one reply. */
export function mergeReplies(...replies: Reply[]): Reply {
  return { parts: replies.flatMap((reply) => reply.parts) };
}

export function setStopReason(stopReason: StopReason, reply: Reply = mergeReplies()): Reply {
  return { ...reply, stopReason };
}

export function createRefusalReply(refusalCategory: string | null = 'cyber'): Reply {
  return { ...setStopReason('refusal'), refusalCategory };
}

/** Makes `reply` report `usage` instead of the computed usage. Omitted counts are 0. */
export function setUsage(usage: Partial<Usage>, reply: Reply): Reply {
  return { ...reply, usage };
}

export function delayReply(promise: Promise<unknown>, turn: ScriptTurn): ScriptTurn {
  return () => promise.then(() => turn);
}

export interface DeferredReply {
  turn: ScriptTurn;
  /** Resolves to the first request for this turn. Its `ended` resolves to `aborted` if the client disconnects. */
  requested: Promise<ModelRequest>;
  release: () => void;
}

/** Withholds the reply for `turn` until `release` is called. */
export function deferReply(turn: ScriptTurn): DeferredReply {
  let onRequested: (request: ModelRequest) => void;
  let resolveRelease: () => void;
  const requested = new Promise<ModelRequest>((resolve) => (onRequested = resolve));
  const releasePromise = new Promise<void>((resolve) => (resolveRelease = resolve));
  return {
    requested,
    release: () => resolveRelease(),
    turn: (request) => {
      onRequested(request);
      return delayReply(releasePromise, turn);
    },
  };
}
