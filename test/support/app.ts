import { createLogger } from '../../src/config/environment/logger.ts';
import { readServerSettings } from '../../src/config/environment/server.ts';
import { WEBHOOK_PATH } from '../../src/github/webhooks/listener.ts';
import type { SandboxLimits } from '../../src/sandbox/runtime/limits.ts';
import { type ServerIntervals, startServer } from '../../src/server/server.ts';
import { createTestEnvironment, type EnvironmentOptions, waitUntil } from './environment.ts';

export { waitUntil, stripMarker } from './environment.ts';

const TEST_INTERVALS = { sweepMs: 200, consistencyDelayMs: 50, forge: { outageMs: 60_000, progressMs: 60_000 } };

const openApps: Array<{ end(): Promise<void> }> = [];

afterEach(async () => {
  for (const app of openApps.splice(0)) await app.end();
});

interface TestAppOptions extends EnvironmentOptions {
  intervals?: Partial<ServerIntervals>;
  modelTimeouts?: { idleMs: number; outageMs: number };
  /** Resource limits of each sandbox. */
  limits?: Partial<SandboxLimits>;
}

/**
 * Starts the real server, sandbox and store against FakeGitHub and FakeAnthropic. The test fails at teardown if
 * a fake rejected a call, or if a bot comment other than a status comment was not read with `getUnreadComments`.
 */
export async function startApp(options: TestAppOptions = {}) {
  const environment = await createTestEnvironment(options);
  const { github, repo, env, logged } = environment;

  async function startTestServer() {
    const settings = readServerSettings(env);
    settings.model.timeouts = options.modelTimeouts;
    settings.workspace.limits = options.limits;
    const log = createLogger({}, 'debug', { write: (line) => logged.push(line) });
    const server = await startServer(settings, log, { ...TEST_INTERVALS, ...options.intervals });
    github.webhooks.url = server.url + WEBHOOK_PATH;
    return server;
  }

  const app = {
    ...environment,
    server: await startTestServer(),

    async waitUntilIdle() {
      await waitUntil(async () => {
        await github.webhooks.waitUntilDelivered();
        return app.server.isIdle();
      }, 'Mulligan to be idle');
    },

    async restart() {
      await app.server.close();
      app.server = await startTestServer();
    },

    async buildIssue(issue = {}, label = 'build') {
      const number = await app.requestBuild(issue, label);
      await app.waitUntilIdle();
      return number;
    },

    async postComment(number, body, login = 'maintainer') {
      const comment = await repo.getUser(login).postComment(number, body);
      await app.waitUntilIdle();
      return comment;
    },

    listRuns: (number = 1) => app.server.store.runs.listBySubject(`${repo.id}#${number}`),
    getLastRun: async (number = 1) => (await app.listRuns(number)).at(-1)!,

    async end() {
      await app.server.close();
      await app.close();
    },
  };
  openApps.push(app);
  return app;
}

export type TestApp = Awaited<ReturnType<typeof startApp>>;
