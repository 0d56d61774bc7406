import { jest } from '@jest/globals';
import { getBackoffMs, retryOperation } from '../../src/system/retry.ts';

const TRANSIENT = new Error('transient');
const PERMANENT = new Error('permanent');
const HOUR_MS = 3_600_000;

afterEach(() => jest.restoreAllMocks());

/** Retries an operation that throws each of `errors` in turn and then succeeds. */
function startRetry(errors: Error[], options = {}) {
  let attemptCount = 0;
  const operation = async () => {
    const error = errors[attemptCount++];
    if (error) throw error;
    return 'result';
  };
  const result = retryOperation(operation, {
    signal: new AbortController().signal,
    isTransient: (error) => error !== PERMANENT,
    getDelayMs: () => 0,
    ...options,
  });
  return { result, getAttemptCount: () => attemptCount };
}

test('makes the first attempt and returns its result after an abort', async () => {
  expect(await startRetry([], { signal: AbortSignal.abort() }).result).toBe('result');
});

test.each([TRANSIENT, PERMANENT])('throws the abort reason instead of "%s" after an abort', async (error) => {
  const reason = new Error('shutdown');
  const { result, getAttemptCount } = startRetry([error], { signal: AbortSignal.abort(reason) });

  await expect(result).rejects.toBe(reason);
  expect(getAttemptCount()).toBe(1);
});

test('ends the delay when `signal` aborts', async () => {
  const controller = new AbortController();
  const { result, getAttemptCount } = startRetry([TRANSIENT], {
    signal: controller.signal,
    getDelayMs: () => HOUR_MS,
    onRetry: () => setImmediate(() => controller.abort()),
  });

  await expect(result).rejects.toMatchObject({ name: 'AbortError' });
  expect(getAttemptCount()).toBe(1);
});

test('retries transient errors and throws the first permanent one', async () => {
  const { result, getAttemptCount } = startRetry([TRANSIENT, TRANSIENT, PERMANENT]);

  await expect(result).rejects.toBe(PERMANENT);
  expect(getAttemptCount()).toBe(3);
});

test('throws without a delay if the next attempt would start after `timeoutMs`', async () => {
  const { result } = startRetry([TRANSIENT], { timeoutMs: HOUR_MS, getDelayMs: () => 2 * HOUR_MS });

  await expect(result).rejects.toBe(TRANSIENT);
});

test('counts `timeoutMs` from the first failure, and throws the last error', async () => {
  const errors = [1, 2, 3, 4].map((number) => new Error(`failure ${number}`));
  let now = 0;
  jest.spyOn(Date, 'now').mockImplementation(() => now);

  const { result } = startRetry(errors, { timeoutMs: 1000, onRetry: () => (now += 600) });
  now += HOUR_MS;

  await expect(result).rejects.toBe(errors[2]);
});

test('takes each delay from `getDelayMs`, which receives the count of earlier failures', async () => {
  const errors = [new Error('first'), new Error('second')];
  const getDelayMs = jest.fn((_, failureCount: number) => failureCount + 1);
  const onRetry = jest.fn();

  expect(await startRetry(errors, { getDelayMs, onRetry }).result).toBe('result');

  expect(getDelayMs.mock.calls).toEqual(errors.map((error, index) => [error, index]));
  expect(onRetry.mock.calls).toEqual(errors.map((error, index) => [error, index + 1]));
});

test('uses the backoff without `getDelayMs`', async () => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  const onRetry = jest.fn();

  await startRetry([TRANSIENT], { getDelayMs: undefined, onRetry }).result;

  expect(onRetry.mock.calls).toEqual([[TRANSIENT, 250]]);
});

test.each([
  [0, 250],
  [3, 2_000],
  [7, 30_000],
  [5_000, 30_000],
])('backs off after %i failures by %i ms, less up to 25%% jitter', (failureCount, expectedMs) => {
  jest.spyOn(Math, 'random').mockReturnValueOnce(0).mockReturnValueOnce(1);

  expect([getBackoffMs(failureCount), getBackoffMs(failureCount)]).toEqual([expectedMs, expectedMs * 0.75]);
});
