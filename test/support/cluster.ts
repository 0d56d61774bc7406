import path from 'node:path';
import { openStore } from '../../src/store/store.ts';
import { createTestEnvironment, type EnvironmentOptions, waitUntil } from './environment.ts';
import { startMulligan } from './program.ts';

const openClusters: Array<{ end(): Promise<void> }> = [];

afterEach(async () => {
  for (const cluster of openClusters.splice(0)) await cluster.end();
});

/** A test environment whose servers are `mulligan serve` child processes with production intervals. */
export async function startCluster(options: EnvironmentOptions = {}) {
  const environment = await createTestEnvironment(options);
  const { github, repo, env, directory, logged } = environment;
  const store = await openStore({ dataDir: env.DATA_DIR, databaseUrl: env.DATABASE_URL });
  const servers: Array<ReturnType<typeof startMulligan>> = [];

  // Test servers use an ephemeral port, so redelivery at startup must wait until the webhook URL is known.
  let webhookUrlReady: Promise<unknown> = Promise.resolve();
  github.injectFailure({
    when: ({ operation }) => operation === 'apps/list-webhook-deliveries',
    times: Infinity,
    before: () => webhookUrlReady,
  });

  /** Starts a server, and points the webhooks at it once it listens. */
  function startMachine(settings = {}, entryPoint?: string) {
    const server = startMulligan(
      ['serve'],
      { cwd: directory, env: { ...env, ADMIN_PORT: '0', ...settings } },
      entryPoint,
    );
    server.child.stdout.on('data', (text) => logged.push(text));
    servers.push(server);
    const listening = server
      .waitForOutput(/"url":"([^"]+)".*"msg":"taking webhooks"/)
      .then(([, url]) => (github.webhooks.url = url));
    webhookUrlReady = listening.catch(() => {});
    return { ...server, listening };
  }

  const cluster = {
    ...environment,
    store,
    start: startMachine,

    async startServer(settings = {}) {
      const server = startMachine(settings);
      return { ...server, url: await server.listening };
    },

    /** Starts a server with its own DATA_DIR, to simulate a separate machine. */
    startServerOnDisk: (directoryName, settings = {}) =>
      cluster.startServer({ DATA_DIR: path.join(directory, directoryName), ...settings }),

    async isIdle() {
      await github.webhooks.waitUntilDelivered();
      return (await store.commands.listWaitingSubjects()).length + (await store.runs.listOpen()).length === 0;
    },

    waitUntilIdle: () => waitUntil(() => cluster.isIdle(), 'Mulligan to be idle'),
    getLastRun: async (number = 1) => (await store.runs.listBySubject(`${repo.id}#${number}`)).at(-1)!,

    async end() {
      await Promise.all(servers.map(killMachine));
      await store.close();
      await cluster.close();
    },
  };
  openClusters.push(cluster);
  return cluster;
}

export type TestCluster = Awaited<ReturnType<typeof startCluster>>;

export async function killMachine({ child, ended }) {
  child.kill('SIGKILL');
  await ended;
}
