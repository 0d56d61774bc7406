import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';
import { isPassive } from '../domain/command/command.ts';
import { toEscalationDetails } from '../domain/run/escalation.ts';
import { renderEscalation } from '../reports/escalation-questions.ts';
import { renderFailureReply } from '../reports/replies.ts';
import { StoreOutageError } from '../store/outage.ts';
import type { Store } from '../store/store.ts';
import type { StoredCommand } from '../store/tables/commands.ts';
import { LeaseLostError } from '../store/tables/leases.ts';
import { truncateEnd } from '../text/truncate.ts';
import { syncRun } from '../workflow/sync.ts';
import { applyCommand, type ApplyResult, EMPTY_RESPONSE } from './apply.ts';
import type { CommandServices } from './context.ts';

const SUBJECT_CONCURRENCY = 4;

/**
 * Applies stored commands in order per subject, independently of run concurrency. Responses have a separate queue, so
 * that a `/cancel` never waits behind a reply that is blocked by GitHub's write limit.
 */
export class CommandProcessor {
  readonly #services: CommandServices;
  readonly #createServices: (store: Store) => CommandServices;
  readonly #queues = new Map<string, PQueue>();
  /** Has an entry for each scheduled or running drain. True means that the drain must run again. */
  readonly #needsRescan = new Map<string, boolean>();
  #yielded: Promise<unknown> = Promise.resolve();

  /** `createServices` must route all access through the store passed to it, so that a lease fences every service. */
  constructor(store: Store, createServices: (store: Store) => CommandServices) {
    this.#services = createServices(store);
    this.#createServices = createServices;
  }

  scheduleSubject(subjectKey: string): void {
    this.#scheduleDrain('apply', subjectKey, (services) => this.#applyPending(services, subjectKey));
  }

  get isIdle(): boolean {
    return this.#needsRescan.size === 0;
  }

  async waitUntilIdle(): Promise<void> {
    while (!this.isIdle) await Promise.all([...this.#queues.values()].map((queue) => queue.onIdle()));
  }

  #scheduleDrain(
    kind: 'apply' | 'answer',
    subjectKey: string,
    operation: (services: CommandServices) => Promise<void>,
  ): void {
    const { store, log, signal } = this.#services;
    const leaseName = `${kind} ${subjectKey}`;
    const isDraining = this.#needsRescan.has(leaseName);
    this.#needsRescan.set(leaseName, true);
    if (isDraining) return;
    // One queue per repository, so that a rate-limited repository does not block the others.
    const queueName = leaseName.slice(0, leaseName.lastIndexOf('#'));
    const queue = this.#queues.get(queueName) ?? new PQueue({ concurrency: SUBJECT_CONCURRENCY });
    this.#queues.set(queueName, queue);
    void queue.add(async () => {
      try {
        while (this.#needsRescan.get(leaseName) && !signal.aborted) {
          await this.#yieldToEventLoop();
          this.#needsRescan.set(leaseName, false);
          await store.withLease(leaseName, signal, (fencedStore) => operation(this.#createServices(fencedStore)));
        }
      } catch (error) {
        if (!signal.aborted)
          log.error({ subject: subjectKey, err: error }, `could not ${kind} a command; will try again`);
      } finally {
        this.#needsRescan.delete(leaseName);
      }
    });
  }

  /** Resumes one subject per event loop iteration, so that synchronous SQLite queries do not starve webhooks. */
  #yieldToEventLoop(): Promise<unknown> {
    return (this.#yielded = this.#yielded.then(() => setImmediate()));
  }

  async #applyPending(services: CommandServices, subjectKey: string): Promise<void> {
    const { commands } = services.store;
    const scheduleResponses = (): void =>
      this.#scheduleDrain('answer', subjectKey, (fencedServices) => sendResponses(fencedServices, subjectKey));
    for (let stored; (stored = await commands.findNext(subjectKey, 'pending')); scheduleResponses()) {
      const { id, intent, sender } = stored.command;
      const result = await applyOrReportError(services, stored);
      if (result === 'deferred') {
        await commands.setState(id, 'deferred');
        continue;
      }
      await commands.saveResult(id, result);
      const logFields = { command: id, subject: subjectKey, intent: intent.kind, sender: sender.login };
      services.log.info({ ...logFields, runs: result.response.sync }, 'command applied');
    }
    scheduleResponses();
  }
}

/** `RepositoryClient` retries transient errors, so an error caught here is permanent and is reported in a reply. */
async function applyOrReportError(services: CommandServices, stored: StoredCommand): Promise<ApplyResult> {
  try {
    return await applyCommand(services, stored);
  } catch (error) {
    services.signal.throwIfAborted();
    if (error instanceof StoreOutageError || error instanceof LeaseLostError) throw error;
    services.log.error({ command: stored.command.id, err: error }, 'command failed');
    const { output, question } = renderEscalation(toEscalationDetails(error));
    const reply =
      stored.command.sender.bot || isPassive(stored.command.intent)
        ? null
        : renderFailureReply(truncateEnd(output ?? question, 300));
    return { authorized: false, response: { ...EMPTY_RESPONSE, reply } };
  }
}

async function sendResponses(services: CommandServices, subjectKey: string): Promise<void> {
  for (let stored; (stored = await services.store.commands.findNext(subjectKey, 'applied'));) {
    const { command, authorized, response } = stored;
    const repositoryClient = services.createRepositoryClient(command.subject.repository);
    if (response?.react) await repositoryClient.addReaction(command);
    if (response?.reply) await repositoryClient.postReply(command, response.reply, { required: authorized });
    for (const id of response?.sync ?? []) await syncRun(services, { id, subject: command.subject }, services.signal);
    await services.store.commands.setState(command.id, 'done');
  }
}
