import { APIError } from '@anthropic-ai/sdk';
import { EscalationError } from '../../domain/run/escalation.ts';
import { getErrorMessage } from '../../text/error-message.ts';

/** The API rejected one of the request's images. */
export class ImageRejectedError extends Error {}

type ModelErrorCode =
  | 'image_rejected'
  | 'context_exceeded'
  | `model_${'outage' | 'spend_limit' | 'key_rejected' | 'retention_required' | 'request_rejected'}`;

const TRANSIENT_STATUSES = new Set([408, 409, 429, 499]);

export function isTransientModelError(error: unknown): boolean {
  return classifyError(error) === 'model_outage';
}

/** The delay that the response's `retry-after` header requests, or 0. */
export function getRetryAfterMs(error: unknown): number {
  const headers: unknown = error instanceof APIError && error.headers;
  return Number(headers instanceof Headers && headers.get('retry-after')) * 1000 || 0;
}

/** The error to throw when a failed call is not retried. */
export function toModelError(cause: unknown): Error {
  const code = classifyError(cause);
  const output = getErrorMessage(cause);
  return code === 'image_rejected' ? new ImageRejectedError(output) : new EscalationError({ code, output }, { cause });
}

function classifyError(error: unknown): ModelErrorCode {
  // An interrupted, stalled or overloaded stream produces an error without an HTTP status.
  if (!(error instanceof APIError) || typeof error.status !== 'number') return 'model_outage';
  const { status, errorCode, message } = error;
  if (status === 402 || errorCode?.includes('spend_limit')) return 'model_spend_limit';
  // The API gives no code for the following 400 responses, so only their messages identify them.
  if (status === 400 && /usage limit|spend limit|credit balance/i.test(message)) return 'model_spend_limit';
  if (status >= 500 || TRANSIENT_STATUSES.has(status)) return 'model_outage';
  if (status === 400 && /\bimage\b/i.test(message)) return 'image_rejected';
  if (status === 413 || /prompt is too long/i.test(message)) return 'context_exceeded';
  if (status === 401 || status === 403) return 'model_key_rejected';
  return /retention/i.test(message) ? 'model_retention_required' : 'model_request_rejected';
}
