interface Flight<T> {
  result: Promise<T>;
  controller: AbortController;
  waiterCount: number;
}

/** Shares one `operation` among concurrent callers with the same `key`. Aborts it only when all have aborted. */
export class SingleFlight<T> {
  readonly #flights = new Map<string, Flight<T>>();

  async run(key: string, signal: AbortSignal, operation: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const flight = this.#flights.get(key) ?? startFlight(operation);
    this.#flights.set(key, flight);
    flight.waiterCount += 1;
    let onAbort = (): void => {};
    const aborted = new Promise<never>((_, reject) => (onAbort = () => reject(signal.reason)));
    signal.addEventListener('abort', onAbort);
    try {
      return await Promise.race([flight.result, aborted]);
    } finally {
      signal.removeEventListener('abort', onAbort);
      flight.waiterCount -= 1;
      if (flight.waiterCount === 0) {
        this.#flights.delete(key);
        flight.controller.abort(signal.reason);
        await flight.result.catch(() => {});
      }
    }
  }
}

function startFlight<T>(operation: (signal: AbortSignal) => Promise<T>): Flight<T> {
  const controller = new AbortController();
  return { result: operation(controller.signal), controller, waiterCount: 0 };
}
