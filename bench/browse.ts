/** Looks through the database that it is given as the Database view does, and prints what each action took. */
import { mkdtempSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { DataState } from '../src/core/log/data-state';
import type { SqlOutcome } from '../src/core/ports/engine';
import { SqliteEngine } from '../src/data/sqlite/engine';
import type { DataAtPlace } from '../src/views/data/data-at-place';
import { TableBrowser, type TableChoice } from '../src/views/data/table-browser';

export interface Browsed {
  /** `hostMs` is the part of the CPU time that was the calling thread's. */
  actions: { what: string; ms: number; cpuMs: number; hostMs: number }[];
  addedBytes: number;
}

const edits = [
  'UPDATE customer SET balance = 0 WHERE id IN (7, 500000, 999990)',
  'DELETE FROM customer WHERE id = 750000',
];

function hostCpuMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

async function measure(database: SqliteEngine, path: string): Promise<Browsed> {
  const run = (state: DataState, statements: string[]): Promise<SqlOutcome> => {
    const job = { statements, parameters: {}, maxRows: 1, maxBytes: 1000, foreignKeys: true, readOnly: false };
    return database.run(state, job, { seconds: 60, signal: new AbortController().signal });
  };
  const start: DataState = {
    snapshot: (await database.takeSnapshot({ path, foreignKeys: true })).snapshot,
    writes: [],
  };
  const stepOf = async (step: string, statements: string[]): Promise<DataAtPlace> => {
    const outcome = await run(start, statements);
    if (outcome.kind !== 'done' || !outcome.changes) throw new Error(JSON.stringify(outcome));
    const { changes } = outcome;
    return { label: step, changes, data: { ...start, writes: [{ step, changes }] } };
  };
  const before: DataAtPlace = { label: 'before', data: start };
  const after = await stepOf('few', edits);
  const afterMany = await stepOf('many', ['UPDATE customer SET balance = -1 WHERE id % 100 = 0']);

  const browser = new TableBrowser();
  const result: Browsed = { actions: [], addedBytes: 0 };
  const restingBytes = process.memoryUsage.rss();
  let moment = after;
  let choice: TableChoice = { table: 'customer', offset: 0, search: '', sorts: [], changesOnly: false };
  const timed = async (what: string, work: () => Promise<unknown>): Promise<void> => {
    const [began, cpu, host] = [performance.now(), process.cpuUsage(), hostCpuMs()];
    await work();
    const { user, system } = process.cpuUsage(cpu);
    result.actions.push({
      what,
      ms: performance.now() - began,
      cpuMs: (user + system) / 1000,
      hostMs: hostCpuMs() - host,
    });
    result.addedBytes = Math.max(result.addedBytes, process.memoryUsage.rss() - restingBytes);
  };
  const read = async (): Promise<void> => {
    const view = await browser.read(database.reader, moment);
    if (view && !view.page?.rows.length) throw new Error(view.error ?? 'No row was listed.');
    choice = view?.choice ?? choice;
  };
  const choose = (part: Partial<TableChoice>) => (): Promise<void> => {
    browser.choose({ ...choice, offset: 0, ...part });
    return read();
  };
  const walk = (to: DataAtPlace) => (): Promise<void> => {
    moment = to;
    browser.leave();
    return read();
  };
  const jump = (): Promise<void> => {
    browser.jump(1);
    return read();
  };
  const sortBy = (column: string, descending = false): Partial<TableChoice> => ({
    sorts: [{ table: 'customer', column, descending }],
  });

  await timed('Opening the view: a worker, its copy and the first page', choose({}));
  await timed('The last page', choose({ offset: 1e6 }));
  await timed('A jump to a change', jump);
  await timed('A step back', walk(before));
  await timed('A step that changed 10,000 rows', walk(afterMany));
  await walk(after)();
  await timed('A sort by a number', choose(sortBy('balance')));
  await timed('A sort by a text', choose(sortBy('name')));
  await timed('The same, descending', choose(sortBy('name', true)));
  await timed('The last page under that sort', choose({ offset: 1e6 }));
  await timed('A jump under that sort', jump);
  await timed('A step back under that sort', walk(before));
  await choose({ sorts: [] })();
  await timed('The first search', choose({ search: 'jose' }));
  await timed('Each later search', choose({ search: 'user99999' }));
  await timed('A step under that search', walk(after));
  await timed('The first page of a table without rowid', choose({ table: 'visit', search: '' }));
  await timed('The first page of a view', choose({ table: 'debt' }));
  await choose({ table: 'customer' })();
  const search = choose({ search: 'malaga' })();
  await run(start, ['SELECT 1']);
  await timed("A tool's read during a first search", () => run(start, ['SELECT * FROM customer WHERE id = 1']));
  await timed('Dropping that search for the first page', choose({ search: '' }));
  await search;
  return result;
}

async function main(path: string): Promise<void> {
  const snapshotFolder = mkdtempSync(join(dirname(path), 'images-'));
  const database = new SqliteEngine({ dist: resolve('dist'), snapshotFolder });
  try {
    console.log(JSON.stringify(await measure(database, path)));
  } finally {
    await database.dispose();
    rmSync(snapshotFolder, { recursive: true });
  }
}

void main(process.argv[2] ?? '');
