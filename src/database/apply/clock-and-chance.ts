import { createHash } from 'node:crypto';
import type { DatabaseSync, SQLInputValue, SQLOutputValue } from 'node:sqlite';

/* A step is tried on two databases. With the same clock and the same chance, only their data can make it differ. */

/** Each function, and how many arguments come before its time. */
const dateFunctions = { date: 0, time: 0, datetime: 0, julianday: 0, unixepoch: 0, timediff: 0, strftime: 1 };
const keywords = { current_date: 'date', current_time: 'time', current_timestamp: 'datetime' };

/** `plain` is any other connection, which still has SQLite's own functions. */
export function holdClock(database: DatabaseSync, plain: DatabaseSync, now: Date): void {
  const define = (name: string, original: string, timeAt: number): void =>
    database.function(name, { varargs: true, deterministic: true, useBigIntArguments: true }, (...given) => {
      const isTimeLeftOut = given.length === timeAt || /^subsec/i.test(String(given[timeAt]));
      const values = (isTimeLeftOut ? given.toSpliced(timeAt, 0, 'now') : given).map((value) =>
        typeof value === 'string' && value.toLowerCase() === 'now' ? now.toISOString() : value,
      );
      const statement = plain.prepare(`SELECT ${original}(${values.map(() => '?').join()}) AS result`);
      statement.setReadBigInts(true);
      return statement.get(...values)?.result as SQLInputValue;
    });
  for (const [name, timeAt] of Object.entries(dateFunctions)) define(name, name, timeAt);
  for (const [keyword, name] of Object.entries(keywords)) define(keyword, name, 0);
}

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
