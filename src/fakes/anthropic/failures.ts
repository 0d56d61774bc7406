import type { ServerResponse } from 'node:http';
import type { FailureTrigger } from '../failure-injector.ts';
import { ApiError } from './api-error.ts';
import type { ModelRequest } from './script.ts';
import { encodeEvents, type StreamEvent } from './stream.ts';

const OVERLOADED_ERROR = new ApiError(529, 'Overloaded');

const HTTP_ERRORS = {
  rate_limit: new ApiError(429, 'This request would exceed your rate limit.'),
  overloaded: OVERLOADED_ERROR,
  server_error: new ApiError(500, 'Internal server error'),
  /** The spend limit of the organization's usage tier. */
  spend_cap: new ApiError(429, 'You have reached your API usage limits.', 'enforced_spend_limit_reached'),
  /** A spend limit set by the organization. It has no error code; only the message distinguishes it from other 400s. */
  own_spend_cap: new ApiError(400, 'You have reached your specified API usage limits.'),
};

const STREAM_FAILURES = {
  stream_overloaded: (response: ServerResponse) => response.end(encodeEvents([OVERLOADED_ERROR.body])),
  stream_cut: (response: ServerResponse) => response.destroy(),
  /** The response ends without an error, but before `message_stop`. */
  stream_ended: (response: ServerResponse) => response.end(),
  stream_stalled: () => undefined,
};

export interface InjectedFailure extends FailureTrigger<ModelRequest> {
  kind: keyof typeof HTTP_ERRORS | keyof typeof STREAM_FAILURES;
  /** The `retry-after` header, when `kind` is `rate_limit`. Default: 1. */
  retryAfterSeconds?: number;
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

export function sendEvents(response: ServerResponse, events: StreamEvent[], onSent: () => unknown): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(encodeEvents(events), onSent);
}

/** Sends an HTTP error or, if `failure.kind` is a stream failure, sends `events` and then breaks the stream. */
export function sendFailure(response: ServerResponse, failure: InjectedFailure, events: StreamEvent[]): void {
  const { kind, retryAfterSeconds = 1 } = failure;
  if (kind === 'rate_limit') response.setHeader('retry-after', retryAfterSeconds);
  if (isHttpErrorKind(kind)) sendJson(response, HTTP_ERRORS[kind].status, HTTP_ERRORS[kind].body);
  else sendEvents(response, events, () => STREAM_FAILURES[kind](response));
}

function isHttpErrorKind(kind: InjectedFailure['kind']): kind is keyof typeof HTTP_ERRORS {
  return kind in HTTP_ERRORS;
}
