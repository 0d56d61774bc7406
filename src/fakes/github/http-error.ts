export class HttpError extends Error {
  readonly status: number;
  readonly errors: unknown[] | undefined;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, details: { errors?: unknown[]; headers?: Record<string, string> } = {}) {
    super(message);
    this.status = status;
    this.errors = details.errors;
    this.headers = details.headers ?? {};
  }

  toResponse(): Response {
    const { status, message, errors, headers } = this;
    return Response.json({ message, errors, status: String(status) }, { status, headers });
  }
}

export function throwHttpError(status: number, message: string): never {
  throw new HttpError(status, message);
}

export function throwNotFound(): never {
  throwHttpError(404, 'Not Found');
}

/** GitHub reports the cause of a 422 in `errors`, not in `message`. */
export function throwValidationError(resource: string, cause: string | { field: string; code: string }): never {
  const error = typeof cause === 'string' ? { code: 'custom', message: cause } : cause;
  throw new HttpError(422, 'Validation Failed', { errors: [{ resource, ...error }] });
}
