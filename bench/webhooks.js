import { fork } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { openStore } from '../dist/store/store.js';
import { withEnvironment } from './environment.js';
import { computeMedian, waitUntil } from './measure.js';
import { ISSUE, PROJECT } from './task.js';

const CONNECTION_COUNT = 32;
const SUBJECT_COUNT = 500;
const BURST_SIZE = 2000;
const ROUND_COUNT = 3;

/** Creates `issues.unlabeled` payloads. Each becomes a command that is applied without any GitHub API call. */
async function createSignedPayloads(github) {
  const { maintainer } = await github.createRepository({ files: PROJECT });
  github.webhooks.hold();
  await maintainer.openIssue(ISSUE);
  await maintainer.addLabel(1, 'build');
  await maintainer.removeLabel(1, 'build');
  let payload;
  await github.webhooks.release((deliveries) => (({ payload } = deliveries.at(-1)), []));
  return Array.from({ length: SUBJECT_COUNT }, (_, index) => {
    const body = Buffer.from(JSON.stringify({ ...payload, issue: { ...payload.issue, number: index + 1 } }));
    return { body, signature: `sha256=${createHmac('sha256', github.app.webhookSecret).update(body).digest('hex')}` };
  });
}

function deliverWebhook(url, agent, { body, signature }) {
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'issues',
    'x-github-delivery': randomUUID(),
    'x-hub-signature-256': signature,
  };
  return new Promise((resolve, reject) => {
    const onResponse = (response) =>
      response.statusCode === 200
        ? response.on('end', resolve).resume()
        : reject(new Error(`${url} returned HTTP status ${response.statusCode}.`));
    request(url, { method: 'POST', agent, headers }, onResponse).on('error', reject).end(body);
  });
}

async function sendBurst(url, payloads) {
  const agent = new Agent({ keepAlive: true });
  const latencies = [];
  let sentCount = 0;
  const startedAt = performance.now();
  async function runConnection() {
    while (sentCount < BURST_SIZE) {
      const sentAt = performance.now();
      await deliverWebhook(url, agent, payloads[sentCount++ % SUBJECT_COUNT]);
      latencies.push(performance.now() - sentAt);
    }
  }
  await Promise.all(Array.from({ length: CONNECTION_COUNT }, runConnection));
  const rate = BURST_SIZE / ((performance.now() - startedAt) / 1000);
  agent.destroy();
  return { rate, p99: latencies.sort((a, b) => a - b)[Math.floor(BURST_SIZE * 0.99)] };
}

/** Alternates bursts of webhooks between Mulligan, which applies commands concurrently, and a bare Probot. */
export function runBenchmark() {
  return withEnvironment({ script: {} }, async ({ directory, github, startServer }) => {
    const payloads = await createSignedPayloads(github);
    const mulligan = await startServer({ ADMIN_PORT: '0' });
    const store = await openStore({ dataDir: path.join(directory, 'data') });
    const probot = fork(new URL('bare-probot.js', import.meta.url), { env: github.env });
    try {
      const [probotUrl] = await once(probot, 'message');
      const pendingCommandQuery = store.database
        .selectFrom('commands')
        .select('id')
        .where(sql`state <> 'done'`)
        .limit(1);
      const isIdle = async () => sleep(100, (await pendingCommandQuery.execute()).length === 0);
      const results = [];
      for (let round = 0; round <= ROUND_COUNT; round++) {
        const probotResult = await sendBurst(probotUrl, payloads);
        const mulliganResult = await sendBurst(mulligan.url, payloads);
        const storedCommands = await store.database.selectFrom('commands').select('id').execute();
        if (storedCommands.length !== (round + 1) * BURST_SIZE)
          throw new Error(`Found ${storedCommands.length} stored commands, expected ${(round + 1) * BURST_SIZE}.`);
        const startedAt = performance.now();
        await waitUntil(isIdle, 'the commands to be applied');
        results.push({ probotResult, mulliganResult, consistencyDelayMs: performance.now() - startedAt });
      }
      const getMedian = (getValue) => computeMedian(results.slice(1).map(getValue));
      return [
        {
          measure: `webhooks stored and answered, at ${CONNECTION_COUNT} connections`,
          value: getMedian(({ mulliganResult }) => mulliganResult.rate),
          unit: '/s',
        },
        { measure: 'their 99th percentile', value: getMedian(({ mulliganResult }) => mulliganResult.p99), unit: 'ms' },
        {
          measure: 'webhooks answered by a bare Probot, which stores nothing',
          value: getMedian(({ probotResult }) => probotResult.rate),
          unit: '/s',
        },
        { measure: 'their 99th percentile', value: getMedian(({ probotResult }) => probotResult.p99), unit: 'ms' },
        {
          measure: "Mulligan's rate over Probot's",
          value: getMedian(({ mulliganResult, probotResult }) => mulliganResult.rate / probotResult.rate),
          unit: '',
        },
        {
          measure: `from the end of a burst of ${BURST_SIZE} until all are applied`,
          value: getMedian(({ consistencyDelayMs }) => consistencyDelayMs / 1000),
          unit: 's',
        },
      ];
    } finally {
      probot.kill();
      await store.close();
    }
  });
}
