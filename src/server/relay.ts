import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Logger } from 'pino';
import { SmeeClient } from 'smee-client';
import { z } from 'zod';
import { getBackoffMs } from '../system/retry.ts';

const RelayedWebhook = z.object({
  'x-github-event': z.string(),
  'x-github-delivery': z.string(),
  'x-hub-signature-256': z.string(),
  body: z.unknown(),
});

// The smee client logs the channel URL, which gives read access to every webhook.
const SILENT_LOGGER = { info(): void {}, error(): void {} };

/**
 * Forwards webhooks from the smee channel `proxyUrl` to `target` until `signal` aborts. The client's built-in
 * forwarding is disabled: it crashes the process on a message with no body, and never reconnects after an HTTP error.
 */
export async function relayWebhooks(
  proxyUrl: string,
  target: string,
  { signal, log }: { signal: AbortSignal; log: Logger },
): Promise<void> {
  let failureCount = 0;
  const forwardQueue = new PQueue({ concurrency: 1 });
  while (!signal.aborted) {
    const client = new SmeeClient({ source: proxyUrl, target, forward: false, logger: SILENT_LOGGER });
    client.onopen = () => {
      failureCount = 0;
      log.info('relaying webhooks from WEBHOOK_PROXY_URL');
    };
    client.onmessage = ({ data }) => {
      forwardQueue
        .add(() => forwardWebhook(String(data), target))
        .catch((error: unknown) => log.warn({ err: error }, 'a relayed webhook was not taken'));
    };
    await waitForDisconnect(client, signal);
    await client.stop();
    if (!signal.aborted) log.warn('cannot reach WEBHOOK_PROXY_URL; webhooks sent meanwhile are lost');
    await sleep(getBackoffMs(failureCount++), undefined, { signal }).catch(() => {});
  }
  await forwardQueue.onIdle();
}

function waitForDisconnect(client: SmeeClient, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => resolve(signal.removeEventListener('abort', finish));
    signal.addEventListener('abort', finish);
    client.onerror = finish;
    client.start().catch(finish);
  });
}

async function forwardWebhook(message: string, target: string): Promise<void> {
  const parseResult = RelayedWebhook.safeParse(JSON.parse(message));
  if (!parseResult.success) throw new Error('It is not a signed webhook from GitHub.');
  const { body, ...headers } = parseResult.data;
  const response = await fetch(target, { method: 'POST', headers, body: JSON.stringify(body) });
  const responseText = (await response.text()).trim();
  if (!response.ok) throw new Error(`Delivery ${headers['x-github-delivery']}: ${responseText}`);
}
