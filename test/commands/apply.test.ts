import { applyCommand, EMPTY_RESPONSE } from '../../src/commands/apply.ts';
import { BUILD, createCommand, openCommandServices, SUBJECT_KEY } from './fixture.ts';

const toStoredCommand = (command) => ({ command, authorized: false, decision: null, response: null });

test('creates one run when a command is applied again after a crash, even if access was revoked', async () => {
  const { store, services, repositoryClient, enqueuedRunIds, listRuns } = await openCommandServices();
  await store.commands.add(createCommand(1, BUILD));
  const applyPending = async () => applyCommand(services, (await store.commands.findNext(SUBJECT_KEY, 'pending'))!);

  const result = await applyPending();
  repositoryClient.hasWriteAccess = async () => false;

  expect(result).toEqual({ authorized: true, response: { react: true, reply: null, sync: enqueuedRunIds } });
  expect(await applyPending()).toEqual(result);
  expect(await listRuns()).toMatchObject([{ id: enqueuedRunIds[0], status: 'queued' }]);
});

test.each([
  ['a user without write access', { login: 'reporter', bot: false }, expect.stringContaining('write access')],
  ['a bot with write access', { login: 'maintainer', bot: true }, null],
])('starts no run for %s', async (_, sender, reply) => {
  const { services, listRuns } = await openCommandServices();

  expect(await applyCommand(services, toStoredCommand(createCommand(1, BUILD, { sender })))).toEqual({
    authorized: false,
    response: { ...EMPTY_RESPONSE, reply },
  });
  expect(await listRuns()).toEqual([]);
});

test('stores no decision and starts no run when the permission lookup fails', async () => {
  const error = new Error('Permission lookup failed.');
  const { store, services, listRuns } = await openCommandServices({ hasWriteAccess: () => Promise.reject(error) });
  const command = createCommand(1, BUILD);
  await store.commands.add(command);

  await expect(applyCommand(services, toStoredCommand(command))).rejects.toBe(error);

  expect(await store.commands.findNext(SUBJECT_KEY, 'pending')).toMatchObject({ decision: null });
  expect(await listRuns()).toEqual([]);
});

test('ignores an event on a subject without runs, and does not read the issue', async () => {
  const { services } = await openCommandServices({
    getIssue: () => Promise.reject(new Error('Unexpected call to getIssue.')),
  });

  expect(await applyCommand(services, toStoredCommand(createCommand(1, { kind: 'closed' })))).toEqual({
    authorized: false,
    response: EMPTY_RESPONSE,
  });
});
