import { FailureInjector, type FailureTrigger } from '../failure-injector.ts';
import { HttpError } from './http-error.ts';
import { createPrimaryLimitError, createSecondaryLimitError } from './rate-limits.ts';

export interface RecordedCall {
  /** The OpenAPI operation id, such as `issues/create-comment`; or `graphql`, `git/push`, `git/fetch`, `git/refs`. */
  operation: string;
  method: string;
  path: string;
  /** The JSON request body, or the ref updates of a push. */
  body: unknown;
  /** True if the call attempts to modify a repository. False for creating a token. */
  write: boolean;
  /** Null until the response is ready. */
  status: number | null;
}

export interface InjectedFailure extends FailureTrigger<RecordedCall> {
  /** Awaited before the route handler runs. */
  before?: (call: RecordedCall) => unknown;
  /** Awaited after the route handler has run, before the response is sent. */
  after?: (call: RecordedCall) => unknown;
  /** Responds with `error` instead of running the route handler (`before`), or after running it (`after`). */
  fail?: 'before' | 'after';
  /** An HTTP status, or a rate limit that lasts one second. Default: 502. */
  error?: number | 'primary_limit' | 'secondary_limit';
}

/** Records every call, applies injected failures and converts exceptions to GitHub error responses. */
export class RequestLog {
  readonly calls: RecordedCall[] = [];
  readonly failures = new FailureInjector<RecordedCall, InjectedFailure>();
  readonly #refusals: string[];

  constructor(refusals: string[]) {
    this.#refusals = refusals;
  }

  async handleRequest(request: Omit<RecordedCall, 'status'>, handler: () => Promise<Response>): Promise<Response> {
    const call: RecordedCall = { ...request, status: null };
    this.calls.push(call);
    const failures = [...this.failures.takeMatches(call)];

    for (const { before } of failures) await before?.(call);
    const failureBefore = failures.find(({ fail }) => fail === 'before');
    let response = failureBefore ? createFailureResponse(failureBefore) : await this.#runHandler(call, handler);
    for (const { after } of failures) await after?.(call);
    const failureAfter = failures.find(({ fail }) => fail === 'after');
    if (failureAfter) response = createFailureResponse(failureAfter);

    call.status = response.status;
    return response;
  }

  /** Records each error in `refusals`, except 404, which is a normal response to a valid request. */
  async #runHandler({ method, path }: RecordedCall, handler: () => Promise<Response>): Promise<Response> {
    try {
      return await handler();
    } catch (cause) {
      const error = cause instanceof HttpError ? cause : new HttpError(500, String(cause));
      const detail = error.errors ? ` ${JSON.stringify(error.errors)}` : '';
      if (error.status !== 404) this.#refusals.push(`${method} ${path}: ${error.status} ${error.message}${detail}`);
      return error.toResponse();
    }
  }
}

function createFailureResponse({ error = 502 }: InjectedFailure): Response {
  if (error === 'primary_limit') return createPrimaryLimitError(Date.now() + 1000).toResponse();
  if (error === 'secondary_limit') return createSecondaryLimitError(1000).toResponse();
  return new HttpError(error, 'Server Error').toResponse();
}
