import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundled } from '../bundle';
import { atMost, type Figure } from '../figures';
import type { Measured } from './write-and-rewind';

export const writes = 100;

/** An agent whose scripted model adds members to the gym, one in each step. */
export function writeAgent(folder: string, database: string | object): string {
  const sql = "INSERT INTO socios (socio_id, nombre) VALUES (:id || '-' || :name, :name)";
  const input = { type: 'object', properties: { id: { type: 'string' }, name: { type: 'string' } } };
  const tools = [{ name: 'add', description: 'Adds a member.', input, sql }];
  const agent = { spotter: 1, model: { provider: 'script' }, database, limits: { modelCalls: writes + 1 }, tools };
  const calls = Array.from({ length: writes }, (_, at) => ({
    calls: [{ tool: 'add', input: { id: `X${at * 2003}`, name: 'Ana' } }],
  }));
  const turns = [
    { ask: 'Add', replies: [...calls, { text: 'Done.' }] },
    { ask: 'Hello', replies: [{ text: 'Hello.' }] },
  ];
  writeFileSync(join(folder, 'bench.agent.yaml'), JSON.stringify(agent));
  writeFileSync(join(folder, 'bench.script.yaml'), JSON.stringify({ spotter: 1, turns }));
  return join(folder, 'bench.agent.yaml');
}

/** Runs one of this folder's scripts in a process of its own, for its memory. */
export function inChild<Result>(script: string, ...parameters: string[]): Result {
  const file = bundled(join('bench', 'large', script));
  return JSON.parse(execFileSync(process.execPath, [file, ...parameters], { encoding: 'utf8' }));
}

export function measureWrites(agentFile: string): Measured {
  return inChild('write-and-rewind.ts', agentFile, String(writes));
}

export function overTheGym(size: string, large: Measured, gym: Measured): Figure[] {
  const ratio = (what: string, key: 'writeMs' | 'rewindMs'): Figure =>
    atMost(
      `${what} on ${size}, over the gym's`,
      large[key] / gym[key],
      1.5,
      'x',
      `${large[key].toFixed(2)} ms, ${gym[key].toFixed(2)} ms`,
    );
  return [ratio('A write step', 'writeMs'), ratio('A rewind of ten steps', 'rewindMs')];
}
