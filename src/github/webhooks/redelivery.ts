import { setTimeout as sleep } from 'node:timers/promises';
import type { GitHubServices } from '../api/client.ts';
import { isPermanentError } from '../api/errors.ts';

/** The maximum age of a delivery that GitHub can redeliver. */
const REDELIVERY_WINDOW_MS = 3 * 24 * 3_600_000;

const OVERLAP_MS = 3_600_000;
const MAX_DELIVERY_ATTEMPTS = 5;
/** Redelivery requests are writes, and requests authenticated as the App bypass `RateLimiter`. */
const REQUEST_INTERVAL_MS = 1_000;
const BURST_SIZE = 20;
/** A malformed or oversized payload would be rejected again. */
const PERMANENT_STATUSES = new Set([400, 413]);

interface DeliveryAttempts {
  /** Delivery ids can exceed 2^53, in which case Octokit returns a bigint. */
  id: number | bigint;
  count: number;
  delivered: boolean;
}

/** The task's first call scans the whole window. Later calls scan from `OVERLAP_MS` before the previous call. */
export function createRedeliveryTask(github: GitHubServices, signal: AbortSignal): () => Promise<void> {
  let since = Date.now() - REDELIVERY_WINDOW_MS;
  return async () => {
    const startedAt = Date.now();
    await redeliverFailedWebhooks(github, since, signal);
    since = startedAt - OVERLAP_MS;
  };
}

/** Requests redelivery of each failed delivery after `since`, oldest first. GitHub never retries automatically. */
async function redeliverFailedWebhooks(
  { app, log }: GitHubServices,
  since: number,
  signal: AbortSignal,
): Promise<void> {
  const { octokit } = app;
  const attemptsByGuid = new Map<string, DeliveryAttempts>();
  for await (const { data } of octokit.paginate.iterator(octokit.rest.apps.listWebhookDeliveries, { per_page: 100 })) {
    const recentDeliveries = data.filter(({ delivered_at }) => Date.parse(delivered_at) >= since);
    for (const { id, guid, status_code } of recentDeliveries) {
      const { count = 0, delivered = false } = attemptsByGuid.get(guid) ?? {};
      // The list is newest first, so reinserting orders each guid by its earliest attempt.
      attemptsByGuid.delete(guid);
      attemptsByGuid.set(guid, {
        id,
        count: count + 1,
        delivered: delivered || (status_code >= 200 && status_code < 300) || PERMANENT_STATUSES.has(status_code),
      });
    }
    if (recentDeliveries.length < data.length || signal.aborted) break;
  }
  const undelivered = [...attemptsByGuid.values()]
    .filter(({ count, delivered }) => !delivered && count < MAX_DELIVERY_ATTEMPTS)
    .toReversed();
  for (const [index, { id }] of undelivered.entries()) {
    await sleep(index < BURST_SIZE ? 0 : REQUEST_INTERVAL_MS, undefined, { signal });
    try {
      await octokit.request('POST /app/hook/deliveries/{id}/attempts', { id: String(id) });
    } catch (error) {
      if (!isPermanentError(error)) throw error;
      log.warn({ delivery: String(id), err: error }, 'GitHub would not send a webhook again');
    }
  }
  if (undelivered.length > 0) log.info({ deliveries: undelivered.length }, 'asked for missed webhooks');
}
