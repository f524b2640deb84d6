/** A 100 MB file that another program writes: whether it can be read, and what its states cost to keep. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { temporaryFolder } from '../../src/base/files/temporary-folder';
import { openAgent } from '../../src/compose';
import { requireNodeSqlite } from '../../src/data/sqlite/files/live-file';
import { bundled } from '../bundle';
import { atMost, type Figure } from '../figures';
import type { Fared } from './busy-app';
import { bytesIn } from './sqlite';

const reads = 12;
/** The two tables lie at opposite ends of the file, so a torn copy has a count that is not its total. */
const shop = `CREATE TABLE total (orders); INSERT INTO total VALUES (0);
  CREATE TABLE photo AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000)
    SELECT randomblob(100000) AS data FROM n;
  CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT);
  CREATE TRIGGER counted AFTER INSERT ON orders BEGIN UPDATE total SET orders = orders + 1; END;`;
const gap = {
  name: 'gap',
  description: 'Gives 0.',
  sql: 'SELECT orders - (SELECT count(*) FROM orders) AS gap FROM total',
};

function write(path: string, sql: string): void {
  const file = new (requireNodeSqlite().DatabaseSync)(path);
  file.exec(sql);
  file.close();
}

/** Asks as a new process would, with nothing loaded. True if the data was that of one commit. */
async function ask(agentFile: string): Promise<boolean> {
  const { controller, dispose } = openAgent(agentFile, { kind: 'cli', root: resolve('.') });
  try {
    const branch = await controller.run({ kind: 'ask', text: 'Count' });
    const events = (await controller.open(branch)).tree.path(branch);
    return events.some((event) => event.type === 'result' && /"gap":\s*0\b/.test(event.call.text));
  } catch {
    return false;
  } finally {
    await dispose();
  }
}

async function whileWritten(agentFile: string, path: string, mode: string, timeoutMs: number): Promise<Figure> {
  const app = fork(bundled(join('bench', 'large', 'busy-app.ts')), [path, mode, String(timeoutMs)], { execArgv: [] });
  await once(app, 'message');
  let good = 0;
  for (let read = 0; read < reads; read++) good += Number(await ask(agentFile));
  const exited = once(app, 'exit');
  app.send('stop');
  const [{ commits, refused, longestMs }] = (await once(app, 'message')) as [Fared];
  await exited;
  return {
    what: `Reads of a 100 MB file with a commit every 10 ms (journal ${mode}, busy timeout ${timeoutMs} ms)`,
    measured: `${good} of ${reads} (${commits} commits, ${refused} refused, the longest ${longestMs.toFixed(0)} ms)`,
    target: String(reads),
    met: good === reads,
  };
}

export async function measureChangingFile(): Promise<Figure[]> {
  const folder = temporaryFolder('bench');
  try {
    const [path, agentFile] = [join(folder.path, 'shop.db'), join(folder.path, 'shop.agent.yaml')];
    const turns = [{ replies: [{ calls: [{ tool: 'gap' }] }, { text: 'Done.' }] }];
    writeFileSync(
      agentFile,
      JSON.stringify({ spotter: 1, model: { provider: 'script' }, database: 'shop.db', tools: [gap] }),
    );
    writeFileSync(join(folder.path, 'shop.script.yaml'), JSON.stringify({ spotter: 1, turns }));
    write(path, shop);
    for (let state = 0; state < 4; state++) {
      if (!(await ask(agentFile))) throw new Error('The file was not read.');
      write(path, "INSERT INTO orders (item) VALUES ('lamp')");
    }
    const stored = bytesIn(join(folder.path, '.spotter'));
    const beyond = `${Math.round((stored - statSync(path).size) / 1e3)} kB more`;
    return [
      atMost('Four states of a 100 MB file, over the file', stored / statSync(path).size, 2.5, 'x', beyond),
      await whileWritten(agentFile, path, 'DELETE', 5000),
      await whileWritten(agentFile, path, 'DELETE', 0),
    ];
  } finally {
    folder.remove();
  }
}
