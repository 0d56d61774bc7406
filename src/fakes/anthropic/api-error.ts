const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  500: 'api_error',
  529: 'overloaded_error',
};

/** An error response of the Messages API. */
export class ApiError extends Error {
  readonly status: keyof typeof ERROR_TYPES;
  readonly code: string | undefined;

  constructor(status: keyof typeof ERROR_TYPES, message: string, code?: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get body(): { type: 'error'; error: object } {
    const details = this.code === undefined ? undefined : { error_code: this.code };
    return { type: 'error', error: { type: ERROR_TYPES[this.status], message: this.message, details } };
  }
}

export function throwInvalidRequest(message: string): never {
  throw new ApiError(400, message);
}
