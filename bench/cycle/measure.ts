import { type ChildProcess, fork } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import spawn from 'cross-spawn';
import { bundled } from '../bundle';
import { atMost, type Figure, median, profileFolder } from '../figures';
import { startInstantServer } from './server';

const dependencies = {
  '@strands-agents/sdk': '1.19.0',
  ai: '7.1.5',
  '@ai-sdk/amazon-bedrock': '5.0.152',
  zod: '4.6.7',
};
const loops = [
  { name: 'bare', label: 'the bare loop', protocol: 'http2' },
  { name: 'keptAlive', label: 'the bare loop on a kept-alive connection', protocol: 'http1' },
  { name: 'strands', label: `Strands TS ${dependencies['@strands-agents/sdk']}`, protocol: 'http2' },
  { name: 'vercel', label: `Vercel AI SDK ${dependencies.ai}`, protocol: 'http1' },
  { name: 'spotter', label: 'Spotter', protocol: 'http1' },
] as const;
const roundsByCycles = [
  [20, 31],
  [200, 7],
] as const;

/** The peers stay out of the root package. */
function installPeers(): void {
  const folder = resolve('.cache', 'bench');
  const [entry, manifest] = [join(folder, 'peers.mjs'), join(folder, 'package.json')];
  const wanted = JSON.stringify({ private: true, dependencies });
  if (existsSync(entry) && readFileSync(manifest, 'utf8') === wanted) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(manifest, wanted);
  const { status } = spawn.sync('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: folder,
    stdio: 'inherit',
  });
  if (status !== 0) throw new Error('The peers could not be installed.');
  const names = { strands: '@strands-agents/sdk', ai: 'ai', bedrock: '@ai-sdk/amazon-bedrock', z: 'zod' };
  writeFileSync(
    entry,
    Object.entries(names)
      .map(([name, from]) => `export * as ${name} from '${from}';\n`)
      .join(''),
  );
}

function timeOf(child: ChildProcess, cycles: number): Promise<number> {
  return new Promise((done, fail) => {
    child.removeAllListeners('exit').once('exit', () => fail(new Error('A loop failed.')));
    child.once('message', done).send(cycles);
  });
}

/** The loops take turns within each round, so that a busy moment falls on all of them. */
export async function measureCycle(): Promise<Figure[]> {
  installPeers();
  const urls = await startInstantServer();
  const inherited = Object.entries(process.env).filter(([name]) => !/^AWS_|_proxy$/i.test(name));
  const script = bundled(join('bench', 'cycle', 'loops.ts'));
  const children = loops.map(({ name, protocol }) =>
    fork(script, [name], {
      execArgv: profileFolder && name === 'spotter' ? ['--cpu-prof', `--cpu-prof-dir=${profileFolder}`] : [],
      env: {
        ...Object.fromEntries(inherited),
        AWS_ENDPOINT_URL_BEDROCK_RUNTIME: urls[protocol],
        AWS_ACCESS_KEY_ID: 'DUMMYACCESSKEYID',
        AWS_SECRET_ACCESS_KEY: 'dummy',
        AWS_REGION: 'us-east-2',
        AWS_EC2_METADATA_DISABLED: 'true',
      },
    }),
  );
  try {
    for (const child of children) await timeOf(child, 200);
    const figures: Figure[] = [];
    for (const [cycles, rounds] of roundsByCycles) {
      const samples = children.map((): number[] => []);
      for (let round = 0; round < rounds; round++) {
        for (const [index, child] of children.entries()) samples[index]?.push((await timeOf(child, cycles)) / cycles);
      }
      figures.push(...figuresOf(cycles, samples.map(median)));
    }
    return figures;
  } finally {
    for (const child of children) if (child.connected) child.disconnect();
  }
}

function figuresOf(cycles: number, times: number[]): Figure[] {
  const [bare = 0, , strands = 0, vercel = 0, spotter = 0] = times;
  const all = loops.map(({ label }, index): Figure => {
    const ms = times[index] ?? 0;
    return { what: `One of ${cycles} cycles, ${label}`, measured: `${(ms / bare).toFixed(2)}x (${ms.toFixed(2)} ms)` };
  });
  return [
    ...all,
    atMost(`One of ${cycles} cycles, Spotter over the faster peer`, spotter / Math.min(strands, vercel), 1, 'x'),
  ];
}
