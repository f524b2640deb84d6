/** The size of an OTLP export of the gym's agent, whose scripted model calls one tool again and again. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import { atMost, type Figure } from './figures';

function exportedBytes(calls: number): number {
  const cwd = mkdtempSync(join(tmpdir(), 'spotter-bench-'));
  const spotter = (...words: string[]): unknown =>
    execFileSync(process.execPath, [resolve('dist', 'cli.js'), ...words], { cwd, stdio: 'pipe' });
  try {
    const gym = resolve('resources', 'examples', 'gym');
    const agent = {
      ...parse(readFileSync(join(gym, 'gimnasio.agent.yaml'), 'utf8')),
      model: { provider: 'script' },
      database: { path: 'gym.db', setup: join(gym, 'gimnasio.sql') },
      limits: { modelCalls: calls + 1 },
    };
    const call = { calls: [{ tool: 'consultar_rutina', input: { rutina_id: 'R002' } }] };
    const turns = [{ ask: 'Mira', replies: [...Array(calls).fill(call), { text: 'Hecho.' }] }];
    writeFileSync(join(cwd, 'bench.agent.yaml'), JSON.stringify(agent));
    writeFileSync(join(cwd, 'bench.script.yaml'), JSON.stringify({ spotter: 1, turns }));
    spotter('run', 'bench.agent.yaml', 'Mira');
    spotter('export', 'bench.agent.yaml', '--format', 'otlp', '--out', 'trace.json');
    return statSync(join(cwd, 'trace.json')).size;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

export async function measureTraces(): Promise<Figure[]> {
  const [few, many] = [exportedBytes(25), exportedBytes(100)];
  const sizes = `${Math.round(many / 1e3)} kB and ${Math.round(few / 1e3)} kB`;
  return [atMost('An OTLP export of 100 calls, over one of 25', many / few, 4.2, 'x', sizes)];
}
