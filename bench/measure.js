import { readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export function computeMedian(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function measureMs(operation) {
  const startedAt = performance.now();
  await operation();
  return performance.now() - startedAt;
}

/** Returns the results of `count` calls of `runRound`, after one discarded warm-up call. */
export async function repeatRounds(count, runRound) {
  const results = [];
  for (let index = 0; index <= count; index++) results.push(await runRound());
  return results.slice(1);
}

export async function waitUntil(condition, description, timeoutMs = 10 * 60_000) {
  for (const deadline = Date.now() + timeoutMs; !(await condition()); await sleep(2)) {
    if (Date.now() > deadline) throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}.`);
  }
}

export async function withTemporaryDirectory(operation) {
  const directory = await mkdtemp(path.join(os.tmpdir(), 'mulligan-bench-'));
  try {
    return await operation(directory);
  } finally {
    await rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Reads `field` from /proc/`pid`/status, in MiB: `VmRSS` for current memory or `VmHWM` for the peak. */
export function readMemory(pid, field) {
  const status = readFileSync(`/proc/${pid}/status`, 'latin1');
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(status)?.[1] ?? 0) / 1024;
}

/** Returns `pid` and the PIDs of all its descendants. */
export function listProcessTree(pid) {
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, 'latin1').split(' ').filter(Boolean),
  );
  return [pid, ...children.flatMap(listProcessTree)];
}
