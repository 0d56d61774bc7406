export interface FailureTrigger<Request> {
  /** Selects the requests to fail. Default: every request. */
  when?: (request: Request) => boolean;
  /** How many matching requests to fail. Default: 1. */
  times?: number;
}

/** Holds a fake's injected failures and counts how often each may still be applied. */
export class FailureInjector<Request, Failure extends FailureTrigger<Request>> {
  readonly #entries = new Set<{ failure: Failure; remainingCount: number }>();

  /** Returns a function that removes `failure`. */
  add(failure: Failure): () => void {
    const entry = { failure, remainingCount: failure.times ?? 1 };
    this.#entries.add(entry);
    return () => void this.#entries.delete(entry);
  }

  /** Yields the failures that match `request`, oldest first. Only a yielded failure uses up one of its `times`. */
  *takeMatches(request: Request): Generator<Failure, void> {
    for (const entry of this.#entries) {
      if (entry.remainingCount <= 0 || !(entry.failure.when?.(request) ?? true)) continue;
      entry.remainingCount -= 1;
      yield entry.failure;
    }
  }
}
