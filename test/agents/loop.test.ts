import { LLMock } from '@copilotkit/aimock';
import {
  createAnswerReply,
  createBashReply,
  createRefusalReply,
  createTextReply,
  createToolReply,
  mergeReplies,
  setStopReason,
  setUsage,
} from '../../src/fakes/anthropic/script.ts';
import { renderEscalation } from '../../src/reports/escalation-questions.ts';
import { openThread, openWorkspace } from '../support/thread.ts';

const SUCCESS_REPLY = createAnswerReply({ mood: 'glad' });

/** Returns `firstReply`, then `laterReply`. An unusable reply is not resent, so the same turn index is requested again. */
const createTwoStepTurn = (firstReply, laterReply) => {
  const replies = [firstReply];
  return () => replies.shift() ?? laterReply;
};

test('runs the tool calls of a reply in order in one shell, and returns error results for invalid calls', async () => {
  const workspace = await openWorkspace({ 'src/a.txt': 'a\n' });
  const calls = mergeReplies(
    createBashReply('cd src; export WHO=me'),
    createBashReply('echo $WHO; ls; exit 3'),
    createToolReply('bash', { command: 7 }),
    createToolReply('install', {}),
  );
  const { runLoop, thread, fakeAnthropic } = await openThread([calls, SUCCESS_REPLY]);

  expect(await runLoop({ tools: { workspace } })).toEqual({ mood: 'glad' });

  expect(thread.turns[1].content).toMatchObject([
    { content: '(no output)' },
    { content: expect.stringMatching(/^me\na\.txt\n[^]*\[exit status 3\]$/) },
    { is_error: true, content: expect.stringContaining('command') },
    { is_error: true },
  ]);
  expect(fakeAnthropic.refusals).toEqual([]);
});

test('truncates long output, names the file with the full output, and reads the history from the prompt cache', async () => {
  const workspace = await openWorkspace({});
  const createReadRestReply = ({ lastText }) =>
    createBashReply(`grep -x 50000 ${/all of it is in (\S+)\]/.exec(lastText)?.[1]}`);
  const { runLoop, fakeAnthropic } = await openThread([
    createBashReply('seq 100000'),
    createReadRestReply,
    SUCCESS_REPLY,
  ]);

  await runLoop({ tools: { workspace } });

  const [, truncatedRequest, grepRequest] = fakeAnthropic.requests;
  expect(truncatedRequest.lastText).toMatch(/^1\n2\n[^]{0,8000}\n100000\n$/);
  expect(grepRequest.lastText).toBe('50000\n');
  expect(grepRequest.usage!.cache_read_input_tokens).toBeGreaterThan(
    (10 * (grepRequest.usage!.input_tokens + grepRequest.usage!.cache_creation_input_tokens!)) / 2,
  );
});

test.each(['max_tokens', 'schema_enforcement_failed', 'model_context_window_exceeded'] as const)(
  'runs no tool call and does not resend the reply when the stop reason is %s',
  async (reason) => {
    const workspace = await openWorkspace({});
    const { runLoop, fakeAnthropic } = await openThread([
      createTwoStepTurn(setStopReason(reason, createBashReply('touch ran')), SUCCESS_REPLY),
    ]);

    expect(await runLoop({ tools: { workspace } })).toEqual({ mood: 'glad' });

    expect((await workspace.readFile('ran')).kind).toBe('error');
    expect(fakeAnthropic.requests.map(({ turn }) => turn)).toEqual([0, 0]);
    expect(fakeAnthropic.refusals).toEqual([]);
  },
);

test('resends a paused turn as the last message', async () => {
  const { runLoop, fakeAnthropic } = await openThread([
    setStopReason('pause_turn', createTextReply('One moment.')),
    SUCCESS_REPLY,
  ]);

  expect(await runLoop()).toEqual({ mood: 'glad' });
  expect(fakeAnthropic.requests[1].body!.messages.at(-1)!.role).toBe('assistant');
  expect(fakeAnthropic.refusals).toEqual([]);
});

test('enables compaction for a long thread, records its cost and leaves the history unchanged', async () => {
  const workspace = await openWorkspace({});
  const longReply = setUsage({ cache_read_input_tokens: 160_000 }, createBashReply('true'));
  const { runLoop, fakeAnthropic, thread } = await openThread([
    longReply,
    setStopReason('compaction', createTextReply('What happened so far.')),
    SUCCESS_REPLY,
  ]);

  expect(await runLoop({ tools: { workspace } })).toEqual({ mood: 'glad' });

  const bodies = fakeAnthropic.requests.map(({ body }) => body!);
  expect(bodies.map((body) => Boolean(body.context_management))).toEqual([false, true, true]);
  expect(bodies[2].messages.slice(0, 3)).toEqual(bodies[1].messages);
  expect(thread.turns[2].usd).toBeGreaterThan(0);
  expect(fakeAnthropic.refusals).toEqual([]);
});

test.each([
  ['a refusal', [createRefusalReply('bio')], 'model_refused'],
  [
    'two consecutive answers that are not JSON',
    [createTextReply('Fine.'), createTextReply('Really.')],
    'service_error',
  ],
  ['two consecutive truncated replies', [setStopReason('max_tokens', createTextReply('{"mo'))], 'limit_reached'],
  ['two empty replies', [mergeReplies()], 'service_error'],
])('escalates after %s', async (_, turns, reason) => {
  const { runLoop, fakeAnthropic } = await openThread(turns);

  const { details } = await runLoop().catch((error) => error);
  expect(renderEscalation(details)).toMatchObject({ reason });
  expect(fakeAnthropic.refusals).toEqual([]);
});

test('sends a reminder for an answer that violates the schema, and lowercases an enum value', async () => {
  const { runLoop, fakeAnthropic } = await openThread([
    createTextReply('{"mood": 1}'),
    createTextReply('{"mood": "Glad"}'),
  ]);

  expect(await runLoop()).toEqual({ mood: 'glad' });
  expect(fakeAnthropic.requests[1].lastText).toContain('mood');
});

test('sends at most one correction from `validate`', async () => {
  const { runLoop, fakeAnthropic } = await openThread([
    createAnswerReply({ mood: 'sad' }),
    createAnswerReply({ mood: 'sad' }),
  ]);

  expect(await runLoop({ validate: async () => 'Cheer up.' })).toEqual({ mood: 'sad' });
  expect(fakeAnthropic.requests.map(({ lastText }) => lastText)).toEqual(['How are you?', 'Cheer up.']);
});

test('calculates cost from input, output, cache read and cache write tokens', async () => {
  const usage = {
    input_tokens: 1_000,
    output_tokens: 2_000,
    cache_read_input_tokens: 50_000,
    cache_creation_input_tokens: 4_000,
  };
  const { runLoop, thread } = await openThread([setUsage(usage, SUCCESS_REPLY)]);

  await runLoop();

  expect(thread.turns[0].usd).toBeCloseTo((1_000 * 4 + 2_000 * 20 + 50_000 * 0.2 + 4_000 * 5) / 1e6, 9);
  expect(thread.turns[0]).toMatchObject({ tokens: 57_000 });
});

test('completes against a third-party mock of the API', async () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' });
  mock.on({ hasToolResult: true }, { content: '{"mood":"glad"}' });
  mock.on(
    { userMessage: 'How are you?' },
    { toolCalls: [{ name: 'bash', arguments: '{"command":"echo from the sandbox"}' }] },
  );
  await mock.start();
  try {
    const { runLoop, thread } = await openThread([], { baseUrl: mock.url });

    expect(await runLoop({ tools: { workspace: await openWorkspace({}) } })).toEqual({ mood: 'glad' });
    expect(thread.turns[1].content).toMatchObject([{ content: 'from the sandbox\n' }]);
  } finally {
    await mock.stop();
  }
});
