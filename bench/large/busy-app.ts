/** Another program, which commits an order every 10 ms until it gets a message, and then says how it fared. */
import { requireNodeSqlite } from '../../src/data/sqlite/files/live-file';

export interface Fared {
  commits: number;
  refused: number;
  longestMs: number;
}

const [path = '', journalMode, timeout] = process.argv.slice(2);
const file = new (requireNodeSqlite().DatabaseSync)(path, { timeout: Number(timeout) });
file.exec(`PRAGMA journal_mode = ${journalMode}; PRAGMA synchronous = OFF`);
const fared: Fared = { commits: 0, refused: 0, longestMs: 0 };
const timer = setInterval(() => {
  const began = performance.now();
  try {
    file.exec("INSERT INTO orders (item) VALUES ('pen')");
    if (++fared.commits === 1) process.send?.('started');
  } catch {
    fared.refused++;
  }
  fared.longestMs = Math.max(fared.longestMs, performance.now() - began);
}, 10);
process.once('message', () => process.send?.(fared, () => process.disconnect()));
process.once('disconnect', () => {
  clearInterval(timer);
  file.close();
});
