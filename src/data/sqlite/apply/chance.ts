import { createHash } from 'node:crypto';
import type { DatabaseSync, SQLOutputValue } from 'node:sqlite';

/** A step is tried on two databases. With the same clock and the same chance, only their data can make it differ. */
export function holdChance(database: DatabaseSync): (seed: string) => void {
  let [seed, draws] = ['', 0];
  const draw = (bytes: number): Buffer =>
    Buffer.alloc(bytes, createHash('sha512').update(`${seed} ${draws++}`).digest());
  database.function('random', () => draw(8).readBigInt64BE());
  database.function('randomblob', (bytes: SQLOutputValue) => draw(Math.max(Math.trunc(Number(bytes)) || 1, 1)));
  return (next) => {
    [seed, draws] = [next, 0];
  };
}
