/** The whole product on 1 GB of keyed tables in PostgreSQL, beside the gym's. Copies go to the private server. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { programs, startServer } from '../../test/postgres/support/server';
import { atMost, type Figure, median } from '../figures';
import type { CopyAndRead } from './copy-and-read';
import { inChild, measureWrites, overTheGym, writeAgent } from './gym-agent';
import type { Measured } from './write-and-rewind';

const rounds = 3;
const padding = `
  INSERT INTO socios SELECT 'X' || i, repeat(md5(i::text), 10) FROM generate_series(1, 1800000) i;
  INSERT INTO inscripciones SELECT 3 + i, 'X' || i, 'R001' FROM generate_series(1, 1000000) i;
  INSERT INTO asistencias SELECT 3 + i, '2026-03-01' FROM generate_series(1, 1000000) i;
  VACUUM ANALYZE;`;

function psql(url: string, sql: string): string {
  return execFileSync(join(programs, 'psql'), ['-XqAt', '-v', 'ON_ERROR_STOP=1', url], {
    input: sql,
    encoding: 'utf8',
  });
}

/** Into a server that is running already, with fsync off. */
function dumpAndRestoreMs(adminUrl: string, from: string, to: string): number {
  psql(adminUrl, 'CREATE DATABASE restored');
  const began = performance.now();
  execFileSync('sh', ['-c', '"$0/pg_dump" -Fc -Z0 "$1" | "$0/pg_restore" -d "$2"', programs, from, to]);
  const ms = performance.now() - began;
  psql(adminUrl, 'DROP DATABASE restored; CHECKPOINT');
  return ms;
}

/** The first copy and then the writes, in a new folder. */
function measureAgent(folder: string, url: string): Measured & CopyAndRead {
  mkdirSync(folder);
  const file = writeAgent(folder, { url });
  const [first, writing] = [inChild<CopyAndRead>('copy-and-read.ts', file, url), measureWrites(file)];
  execFileSync(process.execPath, [join('dist', 'cli.js'), 'prune', file, '--keep', '0']);
  return { ...first, ...writing, peakBytes: Math.max(first.peakBytes, writing.peakBytes) };
}

function mediansOf<Run extends object>(runs: Run[]): Run {
  const keys = Object.keys(runs[0] ?? {}) as (keyof Run)[];
  return Object.fromEntries(keys.map((key) => [key, median(runs.map((run) => Number(run[key])))])) as Run;
}

export async function measurePostgres(): Promise<Figure[]> {
  const [server, root] = [await startServer(), mkdtempSync(join(tmpdir(), 'spotter-bench-'))];
  const urlOf = (name: string): string => new URL(name, server.adminUrl).href;
  try {
    const script = readFileSync('resources/examples/gym/gimnasio.sql', 'utf8');
    psql(server.adminUrl, 'CREATE DATABASE gym; CREATE DATABASE large;');
    psql(urlOf('gym'), script);
    psql(urlOf('large'), script + padding);
    const size = `${(Number(psql(server.adminUrl, "SELECT pg_database_size('large')")) / 1e9).toFixed(2)} GB of PostgreSQL`;
    const runs = Array.from({ length: rounds }, (_, round) => ({
      gym: measureAgent(join(root, `gym-${round}`), urlOf('gym')),
      large: measureAgent(join(root, `large-${round}`), urlOf('large')),
      plainMs: dumpAndRestoreMs(server.adminUrl, urlOf('large'), urlOf('restored')),
    }));
    const [gym, large] = [mediansOf(runs.map((run) => run.gym)), mediansOf(runs.map((run) => run.large))];
    const ratio = (what: string, values: [number, number], limit: number, unit: string, per = 1): Figure =>
      atMost(
        what,
        values[0] / values[1],
        limit,
        'x',
        values.map((value) => `${(value / per).toPrecision(3)} ${unit}`).join(', '),
      );
    return [
      ratio(`A read step on ${size}, over plain pg`, [large.readMs, large.plainReadMs], 3, 'ms'),
      ...overTheGym(size, large, gym),
      ratio(
        'The first copy, over pg_dump | pg_restore',
        [large.copyMs, median(runs.map(({ plainMs }) => plainMs))],
        1.3,
        's',
        1e3,
      ),
      ratio("Spotter's peak memory, over the gym's", [large.peakBytes, gym.peakBytes], 1.1, 'MB', 1e6),
    ];
  } finally {
    await server.remove();
    rmSync(root, { recursive: true, force: true });
  }
}
