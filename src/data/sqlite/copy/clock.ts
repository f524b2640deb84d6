/** Runs synchronous work in sql.js at a given time. Its SQLite reads the clock only through `Date.now`. */
export function withFixedClock<T>(now: string | undefined, work: () => T): T {
  if (now === undefined) return work();
  const [realClock, held] = [Date.now, Date.parse(now)];
  Date.now = (): number => held;
  try {
    return work();
  } finally {
    Date.now = realClock;
  }
}
