import { CommandProcessor } from '../../src/commands/command-processor.ts';
import type { CommandServices } from '../../src/commands/context.ts';
import type { RepositoryClient } from '../../src/commands/repository-client.ts';
import type { Command } from '../../src/domain/command/command.ts';
import { getSubjectKey } from '../../src/domain/subject.ts';
import type { Store } from '../../src/store/store.ts';
import { ISSUE } from '../support/cart.ts';
import { AUTHOR, createSubject, openServices } from '../workflow/fixture.ts';

export const BUILD = { kind: 'build', directive: null, parameters: {} } as const;
export const SUBJECT_KEY = getSubjectKey(createSubject());

/** A comment by `maintainer` on issue 1. `sequence` sets its id and its time. */
export function createCommand(sequence: number, intent: Command['intent'], overrides = {}): Command {
  return {
    id: `command-${sequence}`,
    issuedAt: sequence * 1000,
    subject: createSubject(),
    issueNumber: 1,
    sender: { login: 'maintainer', bot: false },
    intent,
    source: { kind: 'comment', id: sequence },
    checkRunCommit: null,
    subjectText: ISSUE,
    ...overrides,
  };
}

/** The repository has open issues and no pull requests, and only `maintainer` has write access. */
export async function openCommandServices(clientOverrides: Partial<RepositoryClient> = {}) {
  const { services, store } = await openServices();
  const enqueuedRunIds: string[] = [];
  const responses: Array<[commandId: string, text: string]> = [];
  const repositoryClient: RepositoryClient = {
    hasWriteAccess: async (login) => login === 'maintainer',
    getAuthor: async () => AUTHOR,
    getConfigFiles: async () => [],
    getIssue: async () => ({ state: 'open', labels: [], author: 'reporter', html: '' }),
    getPullRequest: (number) => Promise.reject(new Error(`Pull request #${number} not found.`)),
    listUserComments: async () => [],
    fetchImage: async () => ({ kind: 'skipped', reason: 'Not found.' }),
    ensureLabels: async () => {},
    addReaction: async ({ id }) => void responses.push([id, 'reaction']),
    postReply: async ({ id }, text) => void responses.push([id, text]),
    ...clientOverrides,
  };
  const { signal } = new AbortController();
  const createServices = (fencedStore: Store): CommandServices => ({
    ...services,
    store: fencedStore,
    signal,
    createRepositoryClient: () => repositoryClient,
    enqueueRun: async ({ id }) => void enqueuedRunIds.push(id),
  });
  const processor = new CommandProcessor(store, createServices);
  const scheduleCommands = async (...commands: Command[]) => {
    await Promise.all(commands.map((command) => store.commands.add(command)));
    for (const subjectKey of await store.commands.listWaitingSubjects()) processor.scheduleSubject(subjectKey);
  };
  return {
    store,
    services: createServices(store),
    repositoryClient,
    enqueuedRunIds,
    responses,
    scheduleCommands,
    listRuns: () => store.runs.listBySubject(SUBJECT_KEY),
    /** Stores `commands`, and processes them and any other waiting command. */
    processCommands: async (...commands: Command[]) => {
      await scheduleCommands(...commands);
      await processor.waitUntilIdle();
    },
  };
}
