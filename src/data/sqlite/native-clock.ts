/** Each function, and how many arguments come before its time. */
const dateFunctions = { date: 0, time: 0, datetime: 0, julianday: 0, unixepoch: 0, timediff: 0, strftime: 1 };
const keywords = { current_date: 'date', current_time: 'time', current_timestamp: 'datetime' };

/** What node:sqlite and better-sqlite3 both offer. */
export interface NativeConnection {
  function(name: string, options: object, implementation: (...values: never[]) => never): void;
  prepare(sql: string): {
    get(...values: never[]): { result?: unknown } | undefined;
    setReadBigInts?(isOn: boolean): void;
    safeIntegers?(isOn: boolean): void;
  };
}

/** Makes a connection's SQL use `now` as the time. `plain` is another connection, which still has SQLite's own functions. */
export function holdClock(connection: NativeConnection, plain: NativeConnection, now: () => string): void {
  const options = { varargs: true, deterministic: true, useBigIntArguments: true };
  const define = (name: string, original: string, timeAt: number): void =>
    connection.function(name, options, (...given: unknown[]) => {
      const isTimeLeftOut = given.length === timeAt || /^subsec/i.test(String(given[timeAt]));
      const values = (isTimeLeftOut ? given.toSpliced(timeAt, 0, 'now') : given).map((value) =>
        typeof value === 'string' && value.toLowerCase() === 'now' ? now() : value,
      );
      const statement = plain.prepare(`SELECT ${original}(${values.map(() => '?').join()}) AS result`);
      (statement.setReadBigInts ?? statement.safeIntegers)?.call(statement, true);
      return statement.get(...(values as never[]))?.result as never;
    });
  for (const [name, timeAt] of Object.entries(dateFunctions)) define(name, name, timeAt);
  for (const [keyword, name] of Object.entries(keywords)) define(keyword, name, 0);
}
