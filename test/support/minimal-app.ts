import { setTimeout as sleep } from 'node:timers/promises';
import { createAnswerReply } from '../../src/fakes/anthropic/script.ts';
import { startApp } from './app.ts';
import { CORRECT_SOURCE, createBuildTurns, createCartTurns, ISSUE, QUICK_CHECK_CONFIG } from './cart.ts';

/** Runs only the builder and the reviewer, with one attempt per run. */
export const MINIMAL_CONFIG = `${QUICK_CHECK_CONFIG}max_retries: 0\ndirectives:\n  build:\n    stages: []\n`;

export const startMinimalApp = (options = {}) => startApp({ config: MINIMAL_CONFIG, ...options });

export const isRevision = (prompt) => prompt.includes('<revision>');

/** The builder writes `CORRECT_SOURCE` for a build, and `getFiles(ordinal)` for a revision. */
export const createRevisionScript = (
  getFiles = (ordinal): Record<string, string> => ({ 'NOTES.md': `Revision ${ordinal}\n` }),
) => ({
  builder: ({ prompt, ordinal }) =>
    isRevision(prompt) ? createBuildTurns(getFiles(ordinal)) : createCartTurns(CORRECT_SOURCE),
});

export const createManualCriterionTurns = () => [
  createAnswerReply({ criteria: [{ id: 'AC1', status: 'manual', evidence: 'Check the total on a real invoice.' }] }),
];

/** GitHub timestamps have a resolution of one second, so ordered events must fall in different seconds. */
export const waitForNextSecond = () => sleep(1005 - (Date.now() % 1000));

export const openContributorPullRequest = (app, files, overrides = {}) =>
  app.repo.getUser('contributor').openPullRequest({ ...ISSUE, branch: 'quantities', fork: true, files, ...overrides });
