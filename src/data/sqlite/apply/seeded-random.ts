import { createHash } from 'node:crypto';
import type { DatabaseSync, SQLOutputValue } from 'node:sqlite';

/** Replaces SQL's random functions, so that a step gives the same values on two databases. The result sets the seed. */
export function seedRandomFunctions(database: DatabaseSync): (seed: string) => void {
  let [seed, draws] = ['', 0];
  const draw = (bytes: number): Buffer =>
    Buffer.alloc(bytes, createHash('sha512').update(`${seed} ${draws++}`).digest());
  database.function('random', () => draw(8).readBigInt64BE());
  database.function('randomblob', (bytes: SQLOutputValue) => draw(Math.max(Math.trunc(Number(bytes)) || 1, 1)));
  return (next) => {
    [seed, draws] = [next, 0];
  };
}
