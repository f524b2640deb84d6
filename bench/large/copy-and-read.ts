/** Takes the first copy of an agent's PostgreSQL database, reads the source as a step does, and prints what each took. */
import { resolve } from 'node:path';
import pg from 'pg';
import { openAgent } from '../../src/compose';
import { dataOn } from '../../src/core/log/data-state';
import { median } from '../figures';

export interface CopyAndRead {
  copyMs: number;
  readMs: number;
  plainReadMs: number;
  peakBytes: number;
}

const reads = 2001;

async function time(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function measure(file: string, url: string): Promise<CopyAndRead> {
  const { controller, dispose } = openAgent(file, { kind: 'cli', root: resolve('.') });
  const agent = await controller.agent();
  const live = dataOn(await controller.takeSnapshot(agent, { need: 'reading' }));
  const plain = await new pg.Client(url).connect();
  const job = {
    statements: ['SELECT * FROM socios WHERE socio_id = :id'],
    parameters: { ':id': 'S001' },
    maxRows: 100,
    maxBytes: 1e6,
    foreignKeys: true,
    readOnly: true,
  };
  const read = async (): Promise<void> => {
    const outcome = await controller.data.run(live, job, { seconds: 10, signal: new AbortController().signal });
    if (outcome.kind !== 'done' || outcome.rows?.rows.length !== 1) throw new Error(JSON.stringify(outcome));
  };
  const [own, plains]: [number[], number[]] = [[], []];
  while (own.length < reads) {
    own.push(await time(read));
    plains.push(await time(() => plain.query('SELECT * FROM socios WHERE socio_id = $1', ['S001'])));
  }
  const copyMs = await time(() => controller.takeSnapshot(agent));
  await Promise.all([plain.end(), dispose()]);
  return { copyMs, readMs: median(own), plainReadMs: median(plains), peakBytes: process.resourceUsage().maxRSS * 1024 };
}

void measure(process.argv[2] ?? '', process.argv[3] ?? '').then((measured) => console.log(JSON.stringify(measured)));
