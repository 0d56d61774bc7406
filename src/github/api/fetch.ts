const REQUEST_TIMEOUT_MS = 30_000;

/**
 * A `fetch` that buffers the response body and throws if it is truncated or times out. Octokit would treat a truncated
 * body as empty, which would lose a created object's id or hide a marker in a list.
 */
export async function fetchBuffered(url: string, init: RequestInit, cancelSignal?: AbortSignal): Promise<Response> {
  cancelSignal?.throwIfAborted();
  const controller = new AbortController();
  const onCancel = (): void => controller.abort(cancelSignal?.reason);
  const timer = setTimeout(
    () => controller.abort(new Error(`GitHub request timed out after ${REQUEST_TIMEOUT_MS} ms.`)),
    REQUEST_TIMEOUT_MS,
  );
  cancelSignal?.addEventListener('abort', onCancel);
  try {
    const response = await fetch(url, { ...init, signal: controller.signal });
    const body = await response.arrayBuffer();
    const buffered = new Response(body.byteLength > 0 ? body : null, response);
    return Object.defineProperty(buffered, 'url', { value: response.url });
  } finally {
    clearTimeout(timer);
    cancelSignal?.removeEventListener('abort', onCancel);
  }
}
