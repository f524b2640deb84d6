/** What the Database view asks of a table of a million rows. Each run is a process of its own, with nothing read yet. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadNodeSqlite } from '../src/data/sqlite/files/live-file';
import type { Browsed } from './browse';
import { bundled } from './bundle';
import { type Figure, median } from './figures';

const runs = 5;
const script = `
  CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, email TEXT, city TEXT, balance REAL, joined TEXT);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000)
  INSERT INTO customer SELECT i,
    ('["Ana","José","Luis","María","Pedro","Eva"]' ->> (i % 6)) || printf(' %08x', i * 2654435761 % 4294967296),
    'user' || i || '@example.com', '["Madrid","Málaga","Lima","Quito","Cali"]' ->> (i % 5),
    i * 7919 % 100000 / 100.0, date('2020-01-01', (i % 2000) || ' days') FROM n;
  CREATE TABLE visit(day TEXT, customer INTEGER, PRIMARY KEY (day, customer)) WITHOUT ROWID;
  INSERT INTO visit SELECT joined, id FROM customer ORDER BY 1, 2;
  CREATE VIEW debt AS SELECT id, name, balance FROM customer;`;

export async function measureMillionRows(): Promise<Figure[]> {
  const sqlite = loadNodeSqlite();
  if (!sqlite) throw new Error('This part needs node:sqlite.');
  const folder = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  try {
    const path = join(folder, 'shop.db');
    const file = new sqlite.DatabaseSync(path);
    file.exec(script);
    file.close();
    const entry = bundled(join('bench', 'browse.ts'));
    const all = Array.from(
      { length: runs },
      (): Browsed => JSON.parse(execFileSync(process.execPath, [entry, path], { encoding: 'utf8' })),
    );
    const middle = (figure: (run: Browsed) => number | undefined): number => median(all.map((run) => figure(run) ?? 0));
    const actions = (all[0]?.actions ?? []).map(({ what }, at): Figure => {
      const [clock, cpu, host] = (['ms', 'cpuMs', 'hostMs'] as const).map((key) =>
        middle((run) => run.actions[at]?.[key]).toFixed(0),
      );
      return {
        what,
        measured: `${clock} ms by the clock, ${cpu} ms of CPU time, ${host} ms of it on the host's thread`,
      };
    });
    const memory = `${Math.round(middle((run) => run.addedBytes) / 1e6)} MB`;
    return [
      ...actions,
      { what: `Memory that the view adds, on ${Math.round(statSync(path).size / 1e6)} MB`, measured: memory },
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
