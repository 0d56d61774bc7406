import { createHash } from 'node:crypto';

/** A 16-digit hex hash of `text`. It appears in stored keys and markers, so the algorithm must not change. */
export function createShortId(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
