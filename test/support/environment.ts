import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { FakeAnthropic } from '../../src/fakes/anthropic/fake-anthropic.ts';
import { FakeGitHub } from '../../src/fakes/github/fake-github.ts';
import { APPROVING_SCRIPT, CART_PROJECT, ISSUE, QUICK_CHECK_CONFIG } from './cart.ts';
import { createDatabaseUrl } from './database.ts';
import { createTemporaryDirectory } from './repository.ts';

const MANIFEST = parse(readFileSync(new URL('../../app.yml', import.meta.url), 'utf8'));

export async function waitUntil(condition: () => unknown, description = 'the condition', timeoutMs = 100_000) {
  for (const deadline = Date.now() + timeoutMs; !(await condition()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}.`);
  }
}

export const stripMarker = (body) => body.replace(/\n*<!-- mulligan:.* -->$/, '');

export interface EnvironmentOptions {
  /** Files merged into `CART_PROJECT`; null omits a file. */
  files?: Record<string, string | null>;
  /** `.github/mulligan.yml`; null for none. */
  config?: string | null;
  /** Overrides roles of `APPROVING_SCRIPT`. */
  script?: object;
  env?: Record<string, string>;
  github?: object;
  model?: object;
}

/** Starts FakeGitHub with one repository and FakeAnthropic. `env` configures Mulligan to use them. */
export async function createTestEnvironment(options: EnvironmentOptions) {
  const directory = await createTemporaryDirectory();
  const github = await FakeGitHub.start({
    directory: path.join(directory, 'github'),
    manifest: MANIFEST,
    ...options.github,
  });
  const model = await FakeAnthropic.start({ ...APPROVING_SCRIPT, ...options.script }, options.model);
  const { config = QUICK_CHECK_CONFIG } = options;
  const files = Object.entries({ ...CART_PROJECT, '.github/mulligan.yml': config, ...options.files });
  const repo = await github.createRepository({ files: Object.fromEntries(files.filter(([, text]) => text !== null)) });
  const DATABASE_URL = options.env?.DATABASE_URL ?? (await createDatabaseUrl());
  const env = {
    ...github.env,
    ANTHROPIC_API_KEY: model.apiKey,
    ANTHROPIC_BASE_URL: model.url,
    DATA_DIR: path.join(directory, 'data'),
    DATABASE_URL,
    PORT: '0',
    ...options.env,
  };
  const logged: string[] = [];
  const readIds = new Set<number>();
  const listBotComments = (number) => repo.getIssue(number).comments.filter(({ author }) => author === github.app.bot);
  const isStatusComment = ({ body }) => body.includes('<!-- mulligan:status:');

  return {
    directory,
    github,
    model,
    repo,
    env,
    logged,
    maintainer: repo.maintainer,
    /** Patterns of the rejected calls that the test expects. `close` fails on any other. */
    allowedRefusals: [] as RegExp[],

    /** Opens an issue and labels it, without waiting for the run. */
    async requestBuild(issue = {}, label = 'build') {
      const { number } = await repo.maintainer.openIssue({ ...ISSUE, ...issue });
      await repo.maintainer.addLabel(number, label);
      return number;
    },

    /** Returns the unread bot comments on issue `number`, excluding status comments, and marks them read. */
    getUnreadComments(number) {
      const unreadComments = listBotComments(number).filter(
        (comment) => !isStatusComment(comment) && !readIds.has(comment.id),
      );
      for (const { id } of unreadComments) readIds.add(id);
      return unreadComments.map(({ body }) => stripMarker(body));
    },

    listStatusComments: (number) =>
      listBotComments(number)
        .filter(isStatusComment)
        .map(({ body }) => stripMarker(body)),

    /** Mulligan's check runs on a pull request's head. */
    listCheckRuns: (number) =>
      repo.checkRuns.filter(({ name, sha }) => name === 'Mulligan' && sha === repo.getPullRequest(number).headSha),

    /** Returns the initial prompt of each thread of `role`. */
    listPrompts: (role) =>
      model.requests.filter((request) => request.role === role && request.turn === 0).map(({ lastText }) => lastText),

    /** Fails if a fake rejected a call, a bot comment is unread, or a log line or model request contains a secret. */
    async close() {
      await Promise.all([github.close(), model.close()]);
      const refusals = [...github.refusals, ...model.refusals];
      expect(refusals.filter((refusal) => !this.allowedRefusals.some((pattern) => pattern.test(refusal)))).toEqual([]);
      expect(repo.subjects.flatMap(({ number }) => this.getUnreadComments(number))).toEqual([]);
      const secrets = [...github.tokens, model.apiKey, github.app.webhookSecret];
      const observedText = logged.join('') + JSON.stringify(model.requests.map(({ body }) => body));
      expect(secrets.filter((secret) => observedText.includes(secret))).toEqual([]);
    },
  };
}
