import { createHash } from 'node:crypto';

/** Short, to name a file or to tell later whether something is the same. */
export function shortDigest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12);
}
