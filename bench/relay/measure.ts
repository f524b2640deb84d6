import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import Database from 'libsql';
import { frame, streamChunks } from '../../test/support/openai-replies';
import { atMost, type Figure, median } from '../figures';

interface Run {
  calls: number;
  isLaunched: boolean;
  writes?: boolean;
  hasClock?: boolean;
  /** Of notes that the database starts with. */
  megabytes?: number;
}

const rounds = 5;

/** An instant stand-in for chat completions, which ends the turn with this many calls. */
async function serve(calls: number) {
  const server = createServer(async (request, response) => {
    const { messages } = (await json(request)) as { messages: unknown[] };
    const call = messages.length / 2;
    const reply = call < calls ? { calls: [{ name: 'note', input: { body: `Note ${call}.` } }] } : { text: 'Done.' };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end([...streamChunks(reply, () => `call_${call}`).map(frame), 'data: [DONE]\n\n'].join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}

function logBytes(folder: string): number {
  const logs = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jsonl'));
  return logs.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}

function createDatabase(path: string, megabytes: number): void {
  const database = new Database(path);
  database.exec(`CREATE TABLE notes (id TEXT PRIMARY KEY, body TEXT);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${megabytes * 1000})
    INSERT INTO notes SELECT i, hex(zeroblob(480)) FROM n`);
  database.close();
}

async function run({
  calls,
  isLaunched,
  writes,
  hasClock,
  megabytes = 0,
}: Run): Promise<{ times: number[]; bytes: number }> {
  const folder = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  const { server, url } = await serve(calls);
  try {
    cpSync(join('bench', 'relay', 'program.mjs'), join(folder, 'main.mjs'));
    createDatabase(join(folder, 'notes.db'), megabytes);
    const inherited = Object.entries(process.env).filter(([name]) => !/^(AWS|OPENAI|ANTHROPIC)_|_proxy$/i.test(name));
    const own = { OPENAI_BASE_URL: url, WRITES: writes ? '1' : '', CLOCK: hasClock ? '1' : '' };
    const launch = isLaunched ? [resolve('dist', 'cli.js'), 'launch', '--', process.execPath] : [];
    const env = { ...Object.fromEntries(inherited), ...own };
    await promisify(execFile)(process.execPath, [...launch, 'main.mjs'], { cwd: folder, env });
    const times: number[] = JSON.parse(readFileSync(join(folder, 'times.json'), 'utf8'));
    if (times.length !== calls) throw new Error(`The program made ${times.length} calls, not ${calls}.`);
    return { times, bytes: logBytes(folder) };
  } finally {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true, force: true });
  }
}

function percentile95(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length * 0.95)] ?? Number.NaN;
}

/** The two take turns, so that a busy moment falls on both. */
async function firstByte(writes: boolean): Promise<Figure[]> {
  const [alone, launched]: number[][][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    alone.push((await run({ calls: 200, isLaunched: false, writes })).times);
    launched.push((await run({ calls: 200, isLaunched: true, writes })).times);
  }
  const what = `Added to a model call's first byte, in a turn of 200 ${writes ? 'that writes at each step' : 'that only reads'}`;
  const added = (name: string, figureOf: (runs: number[][]) => number): Figure => {
    const [before, after] = [figureOf(alone), figureOf(launched)];
    return atMost(`${what}, ${name}`, after - before, 10, ' ms', `${after.toFixed(2)} against ${before.toFixed(2)}`);
  };
  const { what: first, measured } = added('first call', (runs) => median(runs.map(([time]) => time)));
  return [
    added('median', (runs) => median(runs.flat())),
    added('95th percentile', (runs) => percentile95(runs.flat())),
    { what: first, measured },
  ];
}

/** A step's rows are found by comparing the program's copy with the branch's data. */
async function firstByteOnLargeDatabase(megabytes: number): Promise<Figure> {
  const timeOf = async (isLaunched: boolean) =>
    median((await run({ calls: 20, isLaunched, writes: true, megabytes })).times);
  const added = (await timeOf(true)) - (await timeOf(false));
  return { what: `Added after a write to a database of ${megabytes} MB, median`, measured: `${added.toFixed(0)} ms` };
}

/** A log that grew with the square of the calls would be near 100x. */
async function logGrowth(hasClock: boolean): Promise<Figure> {
  const bytesAt = async (calls: number) => (await run({ calls, isLaunched: true, writes: true, hasClock })).bytes;
  const [short, long] = [await bytesAt(20), await bytesAt(200)];
  const what = `A program's log at 200 calls, over 20${hasClock ? ', with the time in a 2 kB system prompt' : ''}`;
  return atMost(what, long / short, 12, 'x', `${long} bytes against ${short}`);
}

export async function measureRelay(): Promise<Figure[]> {
  return [
    ...(await firstByte(false)),
    ...(await firstByte(true)),
    await firstByteOnLargeDatabase(10),
    await firstByteOnLargeDatabase(100),
    await logGrowth(false),
    await logGrowth(true),
  ];
}
