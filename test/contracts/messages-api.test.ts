import Anthropic from '@anthropic-ai/sdk';
import { zodOutputFormat } from '@anthropic-ai/sdk/helpers/zod';
import { z } from 'zod';
import { FakeAnthropic } from '../../src/fakes/anthropic/fake-anthropic.ts';
import {
  createAnswerReply,
  createBashReply,
  createRefusalReply,
  createTextReply,
  createWriteReply,
  deferReply,
  mergeReplies,
  setStopReason,
  setUsage,
} from '../../src/fakes/anthropic/script.ts';

const { schema } = zodOutputFormat(
  z.object({ title: z.string(), kind: z.enum(['fix', 'docs']), line: z.number().int().nullable() }),
);
const finalAnswer = { title: 'Done 🎉', kind: 'fix', line: null };
const firstMessage = { role: 'user', content: 'Fix it.' };
const baseRequest = {
  model: 'claude-opus-5-6',
  max_tokens: 1000,
  system: 'You are the builder.',
  tools: [
    { type: 'bash_20250124', name: 'bash' },
    { type: 'text_editor_20250728', name: 'str_replace_based_edit_tool' },
  ],
  output_config: { format: { type: 'json_schema', schema } },
  metadata: { user_id: 'thread-1' },
  messages: [firstMessage],
};

let model;
let client;
afterEach(() => model.close());

async function startFake(turns, options) {
  model = await FakeAnthropic.start({ builder: Array.isArray(turns) ? () => turns : turns }, options);
  client = new Anthropic({ apiKey: model.apiKey, baseURL: model.url, maxRetries: 0 });
}

const sendMessage = (params, options) => client.messages.stream({ ...baseRequest, ...params }, options).finalMessage();
const sendBetaMessage = (params) => client.beta.messages.stream({ ...baseRequest, ...params }).finalMessage();
const captureError = (promise) => promise.then(() => null).catch((error) => error);
const toAssistantMessage = (message) => ({ role: 'assistant', content: message.content });
const toToolResults = (message, content = 'ok') => ({
  role: 'user',
  content: message.content
    .filter((block) => block.type === 'tool_use')
    .map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content })),
});

describe('conversation', () => {
  test('returns tool calls and then the final answer', async () => {
    await startFake([
      mergeReplies(createBashReply('ls'), createWriteReply('a.txt', 'é\n')),
      createAnswerReply(finalAnswer),
    ]);
    const toolUseMessage = await sendMessage();
    expect(toolUseMessage.stop_reason).toBe('tool_use');
    expect(toolUseMessage.content).toMatchObject([
      { type: 'thinking' },
      { name: 'bash', input: { command: 'ls' } },
      { name: 'str_replace_based_edit_tool', input: { command: 'create', path: 'a.txt', file_text: 'é\n' } },
    ]);

    const finalMessage = await sendMessage({
      messages: [firstMessage, toAssistantMessage(toolUseMessage), toToolResults(toolUseMessage, '')],
    });
    expect(finalMessage.stop_reason).toBe('end_turn');
    expect(JSON.parse(finalMessage.content[1].text)).toEqual(finalAnswer);
    expect(model.requests).toMatchObject([
      { role: 'builder', threadId: 'thread-1', turn: 0, outcome: 'replied' },
      { role: 'builder', threadId: 'thread-1', turn: 1, outcome: 'replied' },
    ]);
    expect(model.refusals).toEqual([]);
  });

  test('returns the same content for streaming, non-streaming and beta requests', async () => {
    await startFake([createBashReply('ls')]);
    const { content } = await client.messages.create(baseRequest);
    expect((await sendMessage()).content).toEqual(content);
    expect((await sendBetaMessage()).content).toEqual(content);
  });

  test('assigns each thread of a role a stable ordinal', async () => {
    await startFake(({ ordinal, prompt }) => [createTextReply(`${ordinal} ${prompt}`)]);
    const sendAs = async (user_id) => (await sendMessage({ metadata: { user_id } })).content[1].text;
    expect([await sendAs('a'), await sendAs('b'), await sendAs('a')]).toEqual(['0 Fix it.', '1 Fix it.', '0 Fix it.']);
  });

  test('passes the request to a turn function', async () => {
    await startFake([createBashReply('ls'), ({ lastText }) => createTextReply(`saw ${lastText}`)]);
    const toolUseMessage = await sendMessage();
    const reply = await sendMessage({
      messages: [firstMessage, toAssistantMessage(toolUseMessage), toToolResults(toolUseMessage, 'a.txt')],
    });
    expect(reply.content[1].text).toBe('saw a.txt');
  });

  test('accepts a trailing assistant message after pause_turn', async () => {
    await startFake([setStopReason('pause_turn', createTextReply('So far')), createAnswerReply(finalAnswer)]);
    const pausedMessage = await sendMessage();
    expect((await sendMessage({ messages: [firstMessage, toAssistantMessage(pausedMessage)] })).stop_reason).toBe(
      'end_turn',
    );
  });

  test.each(['max_tokens', 'model_context_window_exceeded', 'schema_enforcement_failed'])(
    'returns the stop reason %s',
    async (reason) => {
      await startFake([setStopReason(reason, createTextReply('{"ti'))]);
      expect((await sendMessage()).stop_reason).toBe(reason);
    },
  );

  test('returns stop_details for a refusal', async () => {
    await startFake([createRefusalReply('cyber')]);
    expect(await sendMessage()).toMatchObject({ stop_reason: 'refusal', stop_details: { category: 'cyber' } });
  });

  test('marks a request as aborted when the client disconnects during a deferred reply', async () => {
    const deferredReply = deferReply(createAnswerReply(finalAnswer));
    await startFake([deferredReply.turn]);
    const controller = new AbortController();
    const errorPromise = captureError(sendMessage({}, { signal: controller.signal }));
    const request = await deferredReply.requested;
    controller.abort();
    expect(await errorPromise).toBeInstanceOf(Anthropic.APIUserAbortError);
    expect(await request.ended).toBe('aborted');

    deferredReply.release();
    expect((await sendMessage()).stop_reason).toBe('end_turn');
  });

  test('discards request bodies when keepBodies is false', async () => {
    await startFake([createAnswerReply(finalAnswer)], { keepBodies: false });
    await sendMessage();
    await model.requests[0].ended;
    expect(model.requests[0].body).toBeNull();
  });
});

describe('usage', () => {
  const longMessage = { role: 'user', content: 'word '.repeat(1000) };

  test('reports cache reads for the tokens that an earlier turn wrote', async () => {
    await startFake([createBashReply('ls'), createAnswerReply(finalAnswer)]);
    const cache_control = { type: 'ephemeral' };
    const firstResponse = await sendMessage({ cache_control, messages: [longMessage] });
    const secondResponse = await sendMessage({
      cache_control,
      messages: [longMessage, toAssistantMessage(firstResponse), toToolResults(firstResponse)],
    });
    expect(firstResponse.usage).toMatchObject({ input_tokens: 0, cache_read_input_tokens: 0 });
    expect(firstResponse.usage.cache_creation_input_tokens).toBeGreaterThan(1250);
    expect(secondResponse.usage.cache_read_input_tokens).toBe(firstResponse.usage.cache_creation_input_tokens);
  });

  test('caches nothing without a breakpoint', async () => {
    await startFake([createBashReply('ls')]);
    await sendMessage({ messages: [longMessage] });
    const { usage } = await sendMessage({ messages: [longMessage] });
    expect(usage).toMatchObject({ cache_read_input_tokens: 0, cache_creation_input_tokens: 0 });
  });

  test('reports the usage passed to setUsage', async () => {
    await startFake([setUsage({ output_tokens: 9000 }, createAnswerReply(finalAnswer))]);
    expect((await sendMessage()).usage).toMatchObject({ input_tokens: 0, output_tokens: 9000 });
  });

  test('compacts a long thread to fit the context window, and reports that usage under iterations', async () => {
    await startFake([createBashReply('ls'), createAnswerReply(finalAnswer)], { contextWindow: 70_000 });
    const trigger = { type: 'input_tokens', value: 50_000 };
    const compactionParams = {
      betas: ['compact-2026-01-12'],
      context_management: { edits: [{ type: 'compact_20260112', trigger }] },
    };
    const oversizedMessage = { role: 'user', content: 'x'.repeat(240_000) };
    const firstResponse = await sendBetaMessage({ ...compactionParams, messages: [oversizedMessage] });
    expect(firstResponse.content[0]).toMatchObject({ type: 'compaction', content: expect.any(String) });
    expect(firstResponse.usage.iterations[0].input_tokens).toBeGreaterThan(60_000);

    const secondResponse = await sendBetaMessage({
      ...compactionParams,
      messages: [oversizedMessage, toAssistantMessage(firstResponse), toToolResults(firstResponse, 'y'.repeat(80_000))],
    });
    expect(secondResponse.usage.input_tokens).toBeLessThan(21_000);
  });
});

describe('rejects', () => {
  const createUserMessage = (...content) => ({ messages: [{ role: 'user', content }] });
  const createImageMessage = (data) =>
    createUserMessage({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } });
  const createSchemaWithField = (a, overrides) => ({
    output_config: {
      format: {
        type: 'json_schema',
        schema: { type: 'object', additionalProperties: false, properties: { a }, ...overrides },
      },
    },
  });
  const breakpointBlock = { type: 'text', text: 'a', cache_control: { type: 'ephemeral' } };

  test.each([
    ['an unknown model', { model: 'claude-2' }, 404, /model: claude-2/],
    ['temperature', { temperature: 0 }, 400, /temperature/],
    ['forced tool use', { tool_choice: { type: 'any' } }, 400, /forced/],
    ['prefill', { messages: [firstMessage, { role: 'assistant', content: '{' }] }, 400, /prefill/],
    ['empty text', createUserMessage({ type: 'text', text: ' \n' }), 400, /non-whitespace/],
    [
      'a tool_result without a tool_use',
      createUserMessage({ type: 'tool_result', tool_use_id: 'x' }),
      400,
      /no tool_use/,
    ],
    ['a misnamed tool', { tools: [{ type: 'bash_20250124', name: 'shell' }] }, 400, /tools.0.name/],
    [
      'five breakpoints',
      createUserMessage(breakpointBlock, breakpointBlock, breakpointBlock, breakpointBlock, breakpointBlock),
      400,
      /maximum of 4/,
    ],
    ['a numeric bound', createSchemaWithField({ type: 'integer', minimum: 0 }), 400, /minimum/],
    ['oneOf', createSchemaWithField({ oneOf: [{ type: 'string' }] }), 400, /oneOf/],
    [
      'an object schema that allows additional properties',
      createSchemaWithField({ type: 'object' }),
      400,
      /additionalProperties/,
    ],
    ['a recursive schema', createSchemaWithField({ $ref: '#' }), 400, /recursive/],
    ['a JPEG sent as PNG', createImageMessage('/9j/4AAQSkZJRgAB'), 400, /media type/],
    ['an image over 5 MB', createImageMessage(`iVBORw0KGgo${'A'.repeat(5_300_001)}`), 400, /5 MB/],
    ['a lone surrogate', createUserMessage({ type: 'text', text: '🎉'.slice(0, 1) }), 400, /surrogate/],
    ['a body over 32 MB', createUserMessage({ type: 'text', text: 'x'.repeat(34_000_000) }), 413, /32 MB/],
    ['context management without its beta header', { context_management: { edits: [] } }, 400, /beta/],
    [
      'a prompt longer than the context window',
      createUserMessage({ type: 'text', text: 'x'.repeat(9000) }),
      400,
      /too long/,
    ],
    ['a role without a script', { system: 'You are the arbiter.' }, 400, /no turn 0 for the arbiter/],
  ])('%s', async (_name, params, status, message) => {
    await startFake([createTextReply('ok')], { contextWindow: 2000 });
    expect(await captureError(sendMessage(params))).toMatchObject({ status });
    expect(model.refusals).toEqual([expect.stringMatching(message)]);
  });

  test('an invalid API key or version', async () => {
    await startFake([createTextReply('ok')]);
    const headers = { 'anthropic-version': '2020-01-01' };
    expect(await captureError(sendMessage({}, { headers }))).toBeInstanceOf(Anthropic.BadRequestError);
    client = client.withOptions({ apiKey: 'wrong' });
    expect(await captureError(sendMessage())).toBeInstanceOf(Anthropic.AuthenticationError);
  });

  test('an edited history, but not a moved cache breakpoint', async () => {
    await startFake([createBashReply('ls'), createAnswerReply(finalAnswer)]);
    const toolUseMessage = await sendMessage();
    const messages = [firstMessage, toAssistantMessage(toolUseMessage), toToolResults(toolUseMessage)];
    const messageWithoutThinking = { role: 'assistant', content: toolUseMessage.content.slice(1) };
    const edits = [
      [{ messages, system: 'You are the builder. Hurry.' }, /edited/],
      [{ messages, tools: baseRequest.tools.slice(0, 1) }, /edited/],
      [{ messages: messages.with(0, { role: 'user', content: 'Other.' }) }, /edited/],
      [{ messages: messages.with(1, messageWithoutThinking) }, /dropped/],
      [{ messages: messages.with(2, firstMessage) }, /without a tool_result/],
    ];
    for (const [params, message] of edits) await expect(sendMessage(params)).rejects.toThrow(message);

    const messageWithBreakpoint = { role: 'user', content: [{ ...breakpointBlock, text: firstMessage.content }] };
    expect((await sendMessage({ messages: messages.with(0, messageWithBreakpoint) })).stop_reason).toBe('end_turn');
  });

  test.each([
    ['a missing field', { title: 'a', kind: 'fix' }],
    ['an extra field', { ...finalAnswer, more: 1 }],
    ['a value outside the enum', { ...finalAnswer, kind: 'other' }],
  ])('a scripted answer with %s', async (_name, value) => {
    await startFake([createAnswerReply(value)]);
    await expect(sendMessage()).rejects.toThrow(/does not match output_config\.format\.schema/);
  });
});

describe('injected failure', () => {
  test.each([
    ['rate_limit', { status: 429, errorCode: null }],
    ['overloaded', { status: 529, type: 'overloaded_error' }],
    ['server_error', { status: 500 }],
    ['spend_cap', { status: 429, name: 'EnforcedSpendLimitReachedError' }],
    ['own_spend_cap', { status: 400 }],
    ['stream_overloaded', { status: undefined, type: 'overloaded_error' }],
    ['stream_cut', { message: expect.any(String) }],
    ['stream_ended', { message: expect.any(String) }],
    ['stream_stalled', { message: expect.stringMatching(/idle|time/i) }],
  ])('%s fails exactly one request', async (kind, error) => {
    await startFake([createAnswerReply(finalAnswer)]);
    model.injectFailure({ kind, when: ({ role }) => role === 'builder' });
    const options = kind === 'stream_stalled' ? { streamIdleTimeout: 100 } : {};
    expect(await captureError(sendMessage({}, options))).toMatchObject(error);
    expect((await sendMessage()).stop_reason).toBe('end_turn');
    expect(model.requests.map((request) => request.outcome)).toEqual(['faulted', 'replied']);
    expect(model.refusals).toEqual([]);
  });

  test('sets retry-after to retryAfterSeconds', async () => {
    await startFake([createAnswerReply(finalAnswer)]);
    model.injectFailure({ kind: 'rate_limit', retryAfterSeconds: 7 });
    expect((await captureError(sendMessage())).headers.get('retry-after')).toBe('7');
  });
});

test('returns a known model, and 404 for an unknown one', async () => {
  await startFake([]);
  expect(await client.models.retrieve('claude-haiku-5-5')).toMatchObject({ lifecycle: 'active' });
  expect(await captureError(client.models.retrieve('claude-2'))).toBeInstanceOf(Anthropic.NotFoundError);
});
