// Another program: commits one transaction after another until it is told to stop, then reports how many.
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';

const file = new DatabaseSync(process.argv[2], { timeout: 30_000 });
file.exec(process.argv[3] ?? '');
let stopped = false;
let commits = 0;
process.once('message', () => {
  stopped = true;
});
while (!stopped) {
  file.exec(`BEGIN IMMEDIATE;
    INSERT INTO entry VALUES ('theirs ${commits}', 0);
    UPDATE total SET amount = amount + 1 WHERE owner = 'theirs';
    COMMIT`);
  if (++commits === 1) process.send('started');
  await sleep(2);
}
file.close();
process.send(commits, () => process.disconnect());
