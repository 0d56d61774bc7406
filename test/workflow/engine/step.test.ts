import { z } from 'zod';
import { EscalationError } from '../../../src/domain/run/escalation.ts';
import { StaleClaimError } from '../../../src/store/claim.ts';
import { StoreOutageError } from '../../../src/store/outage.ts';
import { DiskFullError } from '../../../src/system/disk-full.ts';
import { defineStep } from '../../../src/workflow/engine/step.ts';
import { waitUntil } from '../../support/environment.ts';
import { claimRun, createDeferred, createSpec, createSubject, openServices } from '../fixture.ts';

/** Defines a step named `measure` whose body is `compute`. `inputs` records each execution. */
function defineRecordedStep(compute: (input) => unknown, schema: z.ZodType = z.unknown()) {
  const inputs: unknown[] = [];
  const runStep = defineStep({
    getName: () => 'measure',
    phase: 'checking',
    schema,
    async run(_, input) {
      inputs.push(input);
      return compute(input);
    },
  });
  return { runStep, inputs };
}

async function createRun() {
  const { services, store } = await openServices();
  await store.runs.create('run', createSubject(), createSpec());
  return {
    store,
    openContext: (signal?: AbortSignal) => claimRun(services, 'run', signal),
    listKeys: async () => [...(await store.steps.getCheckpoints('run')).keys()],
  };
}

test('runs once for equal inputs, and again for a different input with the same name', async () => {
  const { openContext, listKeys } = await createRun();
  const { runStep, inputs } = defineRecordedStep(({ text }) => text.length);
  const context = await openContext();

  expect(await runStep(context, { text: 'one' })).toBe(3);
  expect(await runStep(context, { text: 'one' })).toBe(3);
  expect(await runStep(context, { text: 'three' })).toBe(5);

  expect(inputs).toEqual([{ text: 'one' }, { text: 'three' }]);
  expect(await listKeys()).toEqual(Array(2).fill(expect.stringMatching(/^measure #[0-9a-f]{16}$/)));
});

test('replays a checkpoint after the text in one of its `renderedFields` was reworded', async () => {
  const { openContext } = await createRun();
  const runStep = defineStep({
    getName: () => 'build',
    renderedFields: ['feedback'],
    phase: 'building',
    schema: z.string(),
    run: async (_, { feedback }) => feedback,
  });
  await runStep(await openContext(), { tree: 'a', feedback: 'old wording' });
  const context = await openContext();

  expect(await runStep(context, { tree: 'a', feedback: 'new wording' })).toBe('old wording');
  expect(await runStep(context, { tree: 'b', feedback: 'new wording' })).toBe('new wording');
});

test('shares one execution among concurrent callers, and gives each its own copy of the value', async () => {
  const { openContext } = await createRun();
  const { runStep, inputs } = defineRecordedStep(() => ['value']);
  const context = await openContext();

  const [first, second] = await Promise.all([runStep(context, 'input'), runStep(context, 'input')]);

  expect(inputs).toHaveLength(1);
  expect([first, second]).toEqual([['value'], ['value']]);
  expect(first).not.toBe(second);
});

test.each([[{ count: 1 }], [null], [false]])('replays the stored value %j without running', async (value) => {
  const { openContext } = await createRun();
  await defineRecordedStep(() => value).runStep(await openContext(), 'input');
  const { runStep, inputs } = defineRecordedStep(() => 'recomputed');

  expect(await runStep(await openContext(), 'input')).toEqual(value);
  expect(inputs).toEqual([]);
});

test('stores the phase and the emitted progress before the step runs', async () => {
  const { store, openContext } = await createRun();
  const { runStep } = defineRecordedStep(async () => (await store.runs.get('run')).progress);
  const context = await openContext();
  const base = { branch: 'main', commit: 'abcd' };
  context.emit({ kind: 'basePinned', base });

  expect(await runStep(context, 'input')).toMatchObject({ phase: 'checking', base });
});

test('rejects a checkpoint that does not match the schema, and names its key', async () => {
  const { openContext, listKeys } = await createRun();
  await defineRecordedStep(() => 'text', z.string()).runStep(await openContext(), 'input');
  const [key] = await listKeys();
  const { runStep, inputs } = defineRecordedStep(() => 1, z.number());

  await expect(runStep(await openContext(), 'input')).rejects.toThrow(
    `Checkpoint \`${key}\` does not match its schema`,
  );
  expect(inputs).toEqual([]);
});

test.each([
  [new EscalationError({ code: 'branch_missing', branch: 'dev' }), { code: 'branch_missing', branch: 'dev' }],
  [new Error('git failed'), { code: 'unexpected_error', output: 'git failed' }],
  [new DiskFullError('quota exceeded'), { code: 'disk_full', output: 'quota exceeded' }],
])('replays "%s" as the same escalation', async (error, expectedDetails) => {
  const { openContext } = await createRun();
  const { runStep, inputs } = defineRecordedStep(() => Promise.reject(error));

  for (let executionCount = 0; executionCount < 2; executionCount++) {
    const thrown = await runStep(await openContext(), 'input').catch((reason) => reason);
    expect(thrown).toBeInstanceOf(EscalationError);
    expect(thrown.details).toEqual(expectedDetails);
  }
  expect(inputs).toHaveLength(1);
});

test.each([new StaleClaimError(), new StoreOutageError(new Error('connection refused'))])(
  'writes no checkpoint for "%s", so the next worker runs the step',
  async (error) => {
    const { openContext, listKeys } = await createRun();
    const { runStep } = defineRecordedStep(() => Promise.reject(error));

    await expect(runStep(await openContext(), 'input')).rejects.toBe(error);

    expect(await listKeys()).toEqual([]);
    expect(await defineRecordedStep(() => 'value').runStep(await openContext(), 'input')).toBe('value');
  },
);

test('writes no checkpoint for an error that follows an abort, and starts no later step', async () => {
  const { openContext, listKeys } = await createRun();
  const controller = new AbortController();
  const reason = new Error('shutdown');
  const { runStep, inputs } = defineRecordedStep(() => {
    controller.abort(reason);
    throw new Error('The child process was killed.');
  });
  const context = await openContext(controller.signal);

  await expect(runStep(context, 'first')).rejects.toBe(reason);
  await expect(runStep(context, 'second')).rejects.toBe(reason);

  expect(inputs).toEqual(['first']);
  expect(await listKeys()).toEqual([]);
});

test('discards the value of a worker whose claim became stale during the step', async () => {
  const { openContext, listKeys } = await createRun();
  const staleValue = createDeferred();
  const { runStep, inputs } = defineRecordedStep(() => staleValue.promise);
  const staleExecution = runStep(await openContext(), 'input');
  await waitUntil(() => inputs.length === 1, 'the step to start');
  const currentContext = await openContext();

  staleValue.resolve('stale');

  await expect(staleExecution).rejects.toBeInstanceOf(StaleClaimError);
  expect(await listKeys()).toEqual([]);
  expect(await defineRecordedStep(() => 'current').runStep(currentContext, 'input')).toBe('current');
});

test('rejects the first step and the forge writes of a worker whose claim is stale', async () => {
  const { openContext } = await createRun();
  const { runStep, inputs } = defineRecordedStep(() => 'value');
  const staleContext = await openContext();
  await openContext();

  await expect(runStep(staleContext, 'input')).rejects.toBeInstanceOf(StaleClaimError);
  await expect(staleContext.forge.sync()).rejects.toBeInstanceOf(StaleClaimError);
  expect(inputs).toEqual([]);
});
