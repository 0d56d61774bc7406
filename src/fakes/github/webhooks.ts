import { createHmac, randomUUID } from 'node:crypto';
import { type App, formatTimestamp } from './entities.ts';

const TIMEOUT_MS = 10_000;
const IMPLICIT_EVENTS = ['installation', 'installation_repositories'];
const CHECKS_WRITE_EVENTS = ['check_run', 'check_suite'];

export interface WebhookPayload {
  action?: string;
  installation: { id: number; node_id?: string };
  repository?: { id: number };
  [field: string]: unknown;
}

export interface Webhook {
  guid: string;
  event: string;
  /** Such as `issues.labeled`. */
  name: string;
  payload: WebhookPayload;
}

export interface Delivery extends Webhook {
  id: bigint;
  redelivery: boolean;
  statusCode: number;
  status: string;
  deliveredAt: string;
}

/** Signs and sends the App's webhooks without retrying, and records each result. */
export class WebhookSender {
  /** Deliveries fail if this is null or unreachable. */
  url: string | null = null;
  /** In order of completion. */
  readonly deliveries: Delivery[] = [];

  readonly #app: App;
  readonly #inFlight = new Set<Promise<void>>();
  #held: Webhook[] | null = null;
  #dropFilter: ((webhook: Webhook) => boolean) | null = null;
  #lastId = 2n ** 61n;

  constructor(app: App) {
    this.#app = app;
  }

  emit(event: string, payload: WebhookPayload): void {
    const { events, permissions } = this.#app;
    const impliedEvents = permissions.checks === 'write' ? CHECKS_WRITE_EVENTS : [];
    if (![...events, ...IMPLICIT_EVENTS, ...impliedEvents].includes(event)) return;

    const name = payload.action ? `${event}.${payload.action}` : event;
    const webhook = { guid: randomUUID(), event, name, payload };
    if (this.#held) this.#held.push(webhook);
    else void this.deliver(webhook);
  }

  /** Sends `webhook` immediately. Passing an earlier delivery sends a duplicate with the same guid. */
  deliver(webhook: Webhook, redelivery = false): Promise<void> {
    const deliveryPromise = this.#post(webhook).then((result) => {
      this.deliveries.push({ ...webhook, ...result, id: ++this.#lastId, redelivery, deliveredAt: formatTimestamp() });
      this.#inFlight.delete(deliveryPromise);
    });
    this.#inFlight.add(deliveryPromise);
    return deliveryPromise;
  }

  /** Resolves when every webhook currently in flight has received a response or failed. */
  async waitUntilDelivered(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  hold(): void {
    this.#held ??= [];
  }

  /** Sends the webhooks queued since `hold`, sequentially. `reorder` may reorder, duplicate or drop them. */
  async release(reorder = (webhooks: Webhook[]): Webhook[] => webhooks): Promise<void> {
    const webhooks = reorder(this.#held ?? []);
    this.#held = null;
    for (const webhook of webhooks) await this.deliver(webhook);
  }

  /** Records webhooks that match `predicate` as failed without sending them, until the returned function is called. */
  drop(predicate: (webhook: Webhook) => boolean = () => true): () => void {
    this.#dropFilter = predicate;
    return () => void (this.#dropFilter = null);
  }

  async #post(webhook: Webhook): Promise<Pick<Delivery, 'status' | 'statusCode'>> {
    const connectionFailure = { statusCode: 502, status: 'failed to connect to host' };
    if (this.url === null || this.#dropFilter?.(webhook)) return connectionFailure;

    const body = JSON.stringify(webhook.payload);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const headers = {
      'content-type': 'application/json',
      'user-agent': 'GitHub-Hookshot/local',
      'x-github-event': webhook.event,
      'x-github-delivery': webhook.guid,
      'x-hub-signature-256': `sha256=${createHmac('sha256', this.#app.webhookSecret).update(body).digest('hex')}`,
    };
    try {
      const response = await fetch(this.url, { method: 'POST', headers, body, signal, redirect: 'manual' });
      await response.arrayBuffer();
      return { statusCode: response.status, status: response.ok ? 'OK' : `Invalid HTTP Response: ${response.status}` };
    } catch {
      return signal.aborted ? { statusCode: 504, status: 'timed out' } : connectionFailure;
    }
  }
}
