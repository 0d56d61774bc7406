import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { FailureInjector } from '../failure-injector.ts';
import { ApiError, throwInvalidRequest } from './api-error.ts';
import { type InjectedFailure, sendEvents, sendFailure, sendJson } from './failures.ts';
import { toMessage } from './message.ts';
import { type Prompt, PromptCache, measurePrompt } from './prompt.ts';
import { getText, parseBody, type RequestBody } from './request-body.ts';
import { validateRequest } from './request-rules.ts';
import type { ModelRequest, RequestOutcome, Script, ScriptTurn } from './script.ts';
import { toStreamEvents } from './stream.ts';

const API_VERSION = '2026-10-21';
const DEFAULT_MODELS = ['opus-5-6', 'sonnet-5-6', 'haiku-5-5', 'opus-5-5', 'sonnet-5-5', 'fable-5-1'].map(
  (name) => `claude-${name}`,
);

export interface FakeAnthropicOptions {
  models?: string[];
  /** In tokens. Default: 1,000,000. */
  contextWindow?: number;
  /** If false, a request's body is discarded when it ends, which bounds memory in load tests. Default: true. */
  keepBodies?: boolean;
}

/** A fake Messages API on loopback. It replies from `script` and rejects the requests that the real API rejects. */
export class FakeAnthropic {
  readonly apiKey = `sk-ant-scripted-${randomUUID()}`;
  readonly requests: ModelRequest[] = [];
  /** The error message of each request that was invalid or had no scripted reply. */
  readonly refusals: string[] = [];
  /** Replacing it affects only new threads; an existing thread keeps its turns. */
  script: Script;

  readonly #options: Required<FakeAnthropicOptions>;
  readonly #server: Server;
  readonly #cache = new PromptCache();
  readonly #failures = new FailureInjector<ModelRequest, InjectedFailure>();
  readonly #threads = new Map<string, Map<string, { ordinal: number; turns: ScriptTurn[] }>>();

  static async start(script: Script, options: FakeAnthropicOptions = {}): Promise<FakeAnthropic> {
    const model = new FakeAnthropic(script, options);
    await once(model.#server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  private constructor(script: Script, options: FakeAnthropicOptions) {
    this.script = script;
    this.#options = { models: DEFAULT_MODELS, contextWindow: 1_000_000, keepBodies: true, ...options };
    this.#server = createServer({ keepAliveTimeout: 600_000 }, (httpRequest, response) => {
      response.setHeader('request-id', `req_${randomUUID()}`);
      this.#handleRequest(httpRequest, response).catch((error: unknown) => this.#sendError(response, error));
    });
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Returns a function that removes `failure`. */
  injectFailure(failure: InjectedFailure): () => void {
    return this.#failures.add(failure);
  }

  async close(): Promise<void> {
    const closePromise = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closePromise;
  }

  async #handleRequest(httpRequest: IncomingMessage, response: ServerResponse): Promise<void> {
    const bytes = await buffer(httpRequest);
    const { authorization, 'anthropic-version': version, 'anthropic-beta': betas = '' } = httpRequest.headers;
    if (authorization !== `Bearer ${this.apiKey}`) throw new ApiError(401, 'Invalid API key');
    if (version !== API_VERSION) throwInvalidRequest(`anthropic-version: expected ${API_VERSION}`);

    const route = `${httpRequest.method} ${httpRequest.url?.split('?')[0]}`;
    const model = /^GET \/v1\/models\/([^/]+)$/.exec(route)?.[1];
    if (model !== undefined) return sendJson(response, 200, this.#describeModel(model));
    if (route !== 'POST /v1/messages') throw new ApiError(404, `Not found: ${route}`);

    const body = parseBody(bytes);
    const { max_input_tokens: contextWindow } = this.#describeModel(body.model);
    validateRequest(body, String(betas).split(/\s*,\s*/));
    const prompt = measurePrompt(body);
    if (prompt.full.tokens > contextWindow) {
      throwInvalidRequest(`prompt is too long: ${prompt.full.tokens} tokens > ${contextWindow} maximum`);
    }
    return this.#handleMessages(body, prompt, response);
  }

  #describeModel(id: string): { max_input_tokens: number; [field: string]: unknown } {
    if (!this.#options.models.includes(id)) throw new ApiError(404, `model: ${id}`);
    return {
      type: 'model',
      id,
      display_name: id,
      lifecycle: 'active',
      created_at: '2026-01-01T00:00:00Z',
      deprecated_at: null,
      retires_at: null,
      line: null,
      capabilities: null,
      max_input_tokens: this.#options.contextWindow,
      max_tokens: 128_000,
    };
  }

  async #handleMessages(body: RequestBody, prompt: Prompt, response: ServerResponse): Promise<void> {
    const { request, turns } = this.#recordRequest(body, response);
    const [failure] = this.#failures.takeMatches(request);
    if (failure && !failure.kind.startsWith('stream_')) {
      request.outcome = 'faulted';
      return sendFailure(response, failure, []);
    }
    try {
      let turn =
        turns[request.turn] ?? throwInvalidRequest(`The script has no turn ${request.turn} for the ${request.role}`);
      while (typeof turn === 'function') turn = await turn(Object.assign(request, { body }));
      if (request.outcome === 'aborted') return;

      const message = toMessage(turn, body, prompt, this.#cache.computeUsage(body.model, prompt));
      request.usage = message.usage;
      request.outcome = failure ? 'faulted' : 'replied';
      if (failure) sendFailure(response, failure, toStreamEvents(message).slice(0, -4));
      else if (body.stream) sendEvents(response, toStreamEvents(message), () => response.end());
      else sendJson(response, 200, message);
    } catch (error) {
      request.outcome = 'refused';
      throw error;
    }
  }

  #recordRequest(body: RequestBody, response: ServerResponse): { request: ModelRequest; turns: ScriptTurn[] } {
    const system = getText(body.system);
    const role =
      /^You are the (\w+)/.exec(system)?.[1] ??
      throwInvalidRequest('system: expected to start with "You are the <role>"');
    const prompt = getText(body.messages[0]?.content ?? []);
    const id = body.metadata?.user_id ?? prompt;

    const threads = this.#threads.get(role) ?? new Map<string, { ordinal: number; turns: ScriptTurn[] }>();
    const { ordinal, turns } = threads.get(id) ?? {
      ordinal: threads.size,
      turns: this.script[role]?.({ id, prompt, system, model: body.model, ordinal: threads.size }) ?? [],
    };
    this.#threads.set(role, threads.set(id, { ordinal, turns }));

    const request: ModelRequest = {
      role,
      threadId: id,
      ordinal,
      turn: body.messages.filter((message) => message.role === 'assistant').length,
      lastText: getText(body.messages.at(-1)?.content ?? []),
      body,
      usage: null,
      outcome: 'pending',
      ended: once(response, 'close').then((): RequestOutcome => {
        if (request.outcome === 'pending') request.outcome = 'aborted';
        if (!this.#options.keepBodies) Object.assign(request, { body: null, lastText: '' });
        return request.outcome;
      }),
    };
    this.requests.push(request);
    return { request, turns };
  }

  /** An exception thrown by the script is sent as status 400, so that the client does not retry. */
  #sendError(response: ServerResponse, error: unknown): void {
    if (response.destroyed) return;
    const apiError = error instanceof ApiError ? error : new ApiError(400, `The script failed: ${String(error)}`);
    this.refusals.push(apiError.message);
    sendJson(response, apiError.status, apiError.body);
  }
}
