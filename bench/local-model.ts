// npm run bench:model -- LLAMA_SERVER. Sets a turn of the embedded model beside the same prompts on llama-server.
// Its source is in node_modules/node-llama-cpp/llama/gitRelease.bundle.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { defaultModel } from '../scripts/models/default-model';
import { freePort } from '../scripts/start/editors';
import { root } from '../scripts/vsix';
import { type Host, openAgent } from '../src/compose';
import { localWindow } from '../src/core/ports/model';
import { createExample } from '../src/hosts/new-agents';
import { LocalModels } from '../src/providers/local/models';
import type { Report } from '../src/views/report';
import { atMost, figureText, median } from './figures';

/** On shared cores, the speed of one round can be half that of the next. */
const rounds = 9;
const host: Host = { kind: 'cli', root };

async function timed<T>(work: () => Promise<T>): Promise<[seconds: number, result: T]> {
  const began = performance.now();
  const result = await work();
  return [(performance.now() - began) / 1000, result];
}

/** Each command is a new process, which loads the model. */
async function spotter(...parameters: string[]): Promise<Report> {
  const command = [join(root, 'dist', 'cli.js'), ...parameters, '--model', 'local', '--json'];
  return JSON.parse((await promisify(execFile)(process.execPath, command)).stdout);
}

/** The prompt of each model call of a branch, with how many of its tokens were new. */
async function callsOf(file: string, branch: string): Promise<{ prompt: string; read: number }[]> {
  const { controller, dispose } = openAgent(file, host);
  const { tree } = await controller.open(branch).finally(dispose);
  return tree.path(branch).flatMap((event) => {
    if (event.type !== 'reply' || !event.usage) return [];
    const { input } = controller.requestOf(tree, event) as { input: string[] };
    return { prompt: input.join('\n'), read: event.usage.inputTokens };
  });
}

/** From its start to the last reply. Resolves to the tokens that it wrote. */
async function onServer(program: string, prompts: string[]): Promise<number> {
  const port = await freePort();
  const flags = {
    '-m': new LocalModels().pathOf(defaultModel),
    '-t': availableParallelism(),
    '-c': localWindow,
    '-np': 1,
    '--port': port,
  };
  const server = spawn(program, Object.entries(flags).flat().map(String), { stdio: 'ignore' });
  await once(server, 'spawn');
  try {
    const isReady = (): Promise<boolean> =>
      fetch(`http://127.0.0.1:${port}/health`).then(
        ({ ok }) => ok,
        () => false,
      );
    while (server.exitCode === null && !(await isReady())) await sleep(50);
    let written = 0;
    for (const prompt of prompts) {
      const body = JSON.stringify({ prompt, temperature: 0 });
      const response = await fetch(`http://127.0.0.1:${port}/completion`, { method: 'POST', body });
      written += ((await response.json()) as { tokens_predicted: number }).tokens_predicted;
    }
    return written;
  } finally {
    server.kill();
  }
}

async function main(program: string | undefined, folder: string): Promise<boolean> {
  if (!program) throw new Error('Name a native build of llama-server: npm run bench:model -- PATH');
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}`);
  const { agentFile } = await createExample('gym', folder, host);
  await writeFile(agentFile, (await readFile(agentFile, 'utf8')).replace(/temperature: .*/, 'temperature: 0'));
  const ratios: number[] = [];
  let branch = '';
  for (let round = 1; round <= rounds; round++) {
    await rm(join(folder, '.spotter'), { recursive: true, force: true });
    const [own, report] = await timed(() => spotter('run', agentFile, '¿Cuánto dura la rutina R002?'));
    branch = report.branch;
    const prompts = (await callsOf(agentFile, branch)).map(({ prompt }) => prompt);
    const [theirs, written] = await timed(() => onServer(program, prompts));
    console.log(
      `Round ${round}: ${own.toFixed(1)} s for ${report.usage.outputTokens} tokens; llama-server ${theirs.toFixed(1)} s for ${written}`,
    );
    ratios.push(own / theirs);
  }
  const later = async (name: string, earlierCalls: number, ...parameters: string[]): Promise<Report> => {
    const [seconds, report] = await timed(() => spotter(...parameters));
    const read = (await callsOf(agentFile, report.branch)).slice(earlierCalls).map((call) => call.read);
    console.log(`${name}: ${seconds.toFixed(1)} s, reading ${read.join(' + ')} tokens`);
    return report;
  };
  const { steps } = await later('A second turn', 2, 'run', agentFile, '¿Y la R003?', '--continue', branch);
  await later("A rerun of the first turn's call", 1, 'rerun', agentFile, steps[1]?.id ?? '');
  const figure = atMost('A first turn beside llama-server', median(ratios), 1.15, 'x');
  console.log(figureText(figure));
  return figure.met === true;
}

void mkdtemp(join(tmpdir(), 'spotter-bench-')).then(async (folder) => {
  const isMet = await main(process.argv[2], folder).finally(() => rm(folder, { recursive: true }));
  process.exit(Number(!isMet));
});
