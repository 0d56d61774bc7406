import { StoreOutageError } from '../../src/store/outage.ts';
import { waitUntil } from '../support/environment.ts';
import { createDeferred, createSubject } from '../workflow/fixture.ts';
import { BUILD, createCommand, openCommandServices, SUBJECT_KEY } from './fixture.ts';

const CANCEL = { kind: 'cancel' } as const;

test('applies and answers the commands of a subject in the order received', async () => {
  const { store, processCommands, listRuns, responses } = await openCommandServices();

  await processCommands(...[BUILD, CANCEL, BUILD].map((intent, index) => createCommand(index + 1, intent)));

  expect(await listRuns()).toMatchObject([
    { status: 'cancelled', spec: { requestedAt: 1000 } },
    { status: 'queued', spec: { requestedAt: 3000 } },
  ]);
  expect(responses).toEqual([1, 2, 3].map((sequence) => [`command-${sequence}`, 'reaction']));
  expect(await store.commands.listWaitingSubjects()).toEqual([]);
});

test('applies the command of another subject while one subject is blocked', async () => {
  const permission = createDeferred<boolean>();
  const { scheduleCommands, processCommands, listRuns, responses } = await openCommandServices({
    hasWriteAccess: async (login) => login === 'maintainer' || permission.promise,
  });

  await scheduleCommands(
    createCommand(1, BUILD, { sender: { login: 'collaborator', bot: false } }),
    createCommand(2, CANCEL),
    createCommand(3, BUILD, { subject: createSubject({ number: 2 }), issueNumber: 2 }),
  );
  await waitUntil(() => responses.length > 0, 'the first response');
  permission.resolve(true);
  await processCommands();

  expect(responses.map(([id]) => id)).toEqual(['command-3', 'command-1', 'command-2']);
  expect(await listRuns()).toMatchObject([{ status: 'cancelled' }]);
});

test('cancels a run while the response to an earlier command is blocked', async () => {
  const reaction = createDeferred<void>();
  const { scheduleCommands, processCommands, listRuns } = await openCommandServices({
    addReaction: () => reaction.promise,
  });

  await scheduleCommands(createCommand(1, BUILD), createCommand(2, CANCEL));
  await waitUntil(async () => (await listRuns())[0]?.status === 'cancelled', 'the cancellation');
  reaction.resolve();
  await processCommands();

  expect(await listRuns()).toMatchObject([{ progress: { note: { kind: 'cancelled', by: 'maintainer' } } }]);
});

test('creates one run and one response for a command that is delivered repeatedly', async () => {
  const { processCommands, listRuns, enqueuedRunIds, responses } = await openCommandServices();
  const command = createCommand(1, BUILD);

  await processCommands(command, command);
  await processCommands(command);

  expect(await listRuns()).toHaveLength(1);
  expect(enqueuedRunIds).toHaveLength(1);
  expect(responses).toEqual([['command-1', 'reaction']]);
});

test('reports a failed permission lookup, starts no run, and applies the next command', async () => {
  const { processCommands, listRuns, responses } = await openCommandServices({
    hasWriteAccess: async (login) => login === 'maintainer' || Promise.reject(new Error('Lookup failed.')),
  });

  await processCommands(
    createCommand(1, BUILD, { sender: { login: 'reporter', bot: false } }),
    createCommand(2, BUILD),
  );

  expect(responses).toEqual([
    ['command-1', expect.stringContaining('`Lookup failed.`')],
    ['command-2', 'reaction'],
  ]);
  expect(await listRuns()).toMatchObject([{ spec: { startedBy: 'maintainer' } }]);
});

test('keeps a command pending after a store outage, and applies it on the next scan', async () => {
  const { repositoryClient, processCommands, listRuns, responses } = await openCommandServices({
    hasWriteAccess: () => Promise.reject(new StoreOutageError(new Error('connection refused'))),
  });

  await processCommands(createCommand(1, BUILD));
  expect(responses).toEqual([]);
  repositoryClient.hasWriteAccess = async () => true;
  await processCommands();

  expect(await listRuns()).toHaveLength(1);
});

test('defers a CI failure until the active run has ended, without blocking later commands', async () => {
  const { store, processCommands } = await openCommandServices();
  const listAppliedIntents = async () =>
    (await store.commands.listHistory(SUBJECT_KEY)).map(({ intent }) => intent.kind);

  await processCommands(createCommand(1, BUILD), createCommand(2, { kind: 'ci_failed', commit: 'abcd' }));
  expect(await store.commands.listWaitingSubjects()).toEqual([]);

  await processCommands(createCommand(3, CANCEL));
  expect(await listAppliedIntents()).toEqual(['build', 'cancel']);

  await processCommands();
  expect(await listAppliedIntents()).toEqual(['build', 'ci_failed', 'cancel']);
});
