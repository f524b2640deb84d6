/** An UPDATE of a whole table and the call after it, beside the same UPDATE with its old and new rows read out as JSON. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { requireNodeSqlite } from '../../src/data/sqlite/files/live-file';
import { startServer } from '../../test/postgres/support/server';
import { atMost, type Figure, median } from '../figures';
import { inChild } from './gym-agent';
import type { UpdateAndRead } from './update-and-read';

interface Size {
  rows: number;
  moreColumns: number;
  rounds: number;
}

const usual: Size = { rows: 40_000, moreColumns: 0, rounds: 5 };
const others: Size[] = [
  { rows: 40_000, moreColumns: 20, rounds: 3 },
  { rows: 500_000, moreColumns: 0, rounds: 3 },
];
const update = "UPDATE orders SET item = item || 's'";
const everyRow = 'SELECT * FROM orders';

function script({ rows, moreColumns }: Size): string {
  const kinds = [
    ['TEXT', "'some text ' || i"],
    ['INTEGER', 'i * 7'],
    ['REAL', 'i / 7.0'],
  ];
  const more = Array.from({ length: moreColumns }, (_, at) => kinds[at % kinds.length] ?? []);
  return `
    CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, note TEXT);
    CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, item TEXT
      ${more.map(([type], at) => `, more${at} ${type}`).join('')});
    INSERT INTO customer VALUES (1, 'Ida', NULL), (2, 'Max', 'new');
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})
    INSERT INTO orders SELECT i, 1, 'pen' ${more.map(([, value]) => `, ${value}`).join('')} FROM n;`;
}

function writeAgent(folder: string, database: string | object): string {
  const tools = [
    { name: 'update', description: 'Updates every order.', sql: update },
    { name: 'read', description: 'Reads an order.', sql: 'SELECT item FROM orders WHERE id = 1' },
  ];
  const calls = ['read', 'update', 'read'].map((tool) => ({ calls: [{ tool, input: {} }] }));
  const turns = [{ ask: 'Update', replies: [...calls, { text: 'Done.' }] }];
  const file = join(folder, 'bench.agent.yaml');
  writeFileSync(file, JSON.stringify({ spotter: 1, model: { provider: 'script' }, database, tools }));
  writeFileSync(join(folder, 'bench.script.yaml'), JSON.stringify({ spotter: 1, turns }));
  return file;
}

/** Takes turns. Each of Spotter's rounds is a new process. `run` gives a statement's rows. */
async function medians(agentFile: string, size: Size, run: (sql: string) => unknown): Promise<[number, number]> {
  const [own, plain]: [number[], number[]] = [[], []];
  while (own.length < size.rounds) {
    const measured = inChild<UpdateAndRead>('update-and-read.ts', agentFile);
    if (measured.changed !== size.rows || !measured.read.includes('pens')) throw new Error(JSON.stringify(measured));
    own.push(measured.ms);
    await run('BEGIN');
    const began = performance.now();
    for (const sql of [everyRow, update, everyRow]) JSON.stringify(await run(sql));
    plain.push(performance.now() - began);
    await run('ROLLBACK');
  }
  return [median(own), median(plain)];
}

function subject({ rows, moreColumns }: Size): string {
  return `An UPDATE of ${rows.toLocaleString('en')} rows of ${3 + moreColumns} columns and the next call`;
}

async function onSqlite(folder: string, size: Size): Promise<Figure> {
  const file = new (requireNodeSqlite().DatabaseSync)(join(folder, 'shop.db'));
  file.exec(script(size));
  const [own, plain] = await medians(writeAgent(folder, 'shop.db'), size, (sql) => file.prepare(sql).all());
  file.close();
  return atMost(
    `${subject(size)}, over node:sqlite`,
    own / plain,
    5,
    'x',
    `${own.toFixed()} ms, ${plain.toFixed()} ms`,
  );
}

async function onPostgres(folder: string, size: Size): Promise<Figure> {
  const server = await startServer();
  try {
    const client = await new pg.Client(server.adminUrl).connect();
    await client.query(script(size));
    const agentFile = writeAgent(folder, { url: server.adminUrl });
    // The first write takes the copy, which is measured elsewhere.
    inChild('update-and-read.ts', agentFile);
    const [own, plain] = await medians(agentFile, size, async (sql) => (await client.query(sql)).rows);
    await client.end();
    execFileSync(process.execPath, [join('dist', 'cli.js'), 'prune', agentFile, '--keep', '0']);
    const measured = `${(own / plain).toFixed(2)}x (${own.toFixed()} ms, ${plain.toFixed()} ms)`;
    return { what: `${subject(size)} on PostgreSQL, over plain pg`, measured };
  } finally {
    await server.remove();
  }
}

export async function measureManyRows(): Promise<Figure[]> {
  const root = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  const folder = (): string => mkdtempSync(join(root, 'agent-'));
  try {
    const figures: Figure[] = [];
    for (const size of [usual, ...others]) figures.push(await onSqlite(folder(), size));
    return [...figures, await onPostgres(folder(), usual)];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
