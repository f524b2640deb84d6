import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { currentLanguage } from '../../src/base/l10n';
import { openAgent } from '../../src/compose';
import type { Command, RunOptions } from '../../src/conversation/commands';
import { stateOf } from '../../src/core/log/fold';
import type { Answer } from '../../src/core/loop/gate';
import { cellText } from '../../src/data/cells';
import { WorkerSchemas } from '../../src/tools/validation/schemas';
import { reportOf } from '../../src/views/report';
import { startBedrockServer } from './bedrock-server';
import { productRoot, scratchFolder } from './files';
import { copyGym } from './gym';

export const haiku = { provider: 'bedrock', id: 'us.anthropic.claude-haiku-4-5-20251001-v1:0' };

/** Writes an agent file, with a database made from `setup`. */
export function writeAgent(
  folder: string,
  entry: object,
  setup = 'CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);',
) {
  const file = join(folder, 'test.agent.yaml');
  writeFileSync(join(folder, 'test.sql'), setup);
  writeFileSync(
    file,
    stringify({ spotter: 1, model: haiku, database: { path: 'test.db', setup: 'test.sql' }, ...entry }),
  );
  return file;
}

const schemasByLanguage = new Map<string, WorkerSchemas>();

/** Starting ajv is most of what it costs to open an agent. A worker keeps the language that it began in. */
function sharedSchemas() {
  const { tag } = currentLanguage();
  if (!schemasByLanguage.has(tag)) schemasByLanguage.set(tag, new WorkerSchemas(join(productRoot, 'dist')));
  return schemasByLanguage.get(tag);
}

/** The real product on an agent file, as one window or one process has it. Waits between retries are only noted. */
export function open(file: string) {
  const opened = openAgent(file, { kind: 'cli', root: productRoot, schemas: sharedSchemas() });
  onTestFinished(opened.dispose);
  const { controller } = opened;
  const waits: number[] = [];
  const { wait } = controller.ports;
  controller.ports.wait = async (ms) => void waits.push(ms);
  const report = async (branch: string) => reportOf((await controller.open(branch)).tree, branch);
  const state = async (branch: string) => stateOf((await controller.open(branch)).tree, branch);
  const run = async (command: Command, options?: RunOptions) => report(await controller.run(command, options));
  const stop = async (branch: string) => (await state(branch)).held?.event;
  return {
    ...opened,
    waits,
    reallyWait: () => Object.assign(controller.ports, { wait }),
    report,
    state,
    run,
    stop,
    ask: (text: string, branch?: string, options?: RunOptions) => run({ kind: 'ask', text, branch }, options),
    answer: async (branch: string, answer: Answer, options?: RunOptions) =>
      run({ kind: 'answer', stop: (await stop(branch))?.id, answer }, options),
    rows: async (branch: string, table: string) =>
      (await controller.data.page((await state(branch)).data, table, 0, 1000)).rows.map((row) =>
        row.map(cellText).join('|'),
      ),
  };
}

/** The loopback stand-in for Bedrock, with the AWS SDK pointed at it. A request that it refuses fails the test. */
export async function useModelServer() {
  const server = await startBedrockServer();
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await server.close();
    if (server.refusals.length > 0) throw new Error(`Illegal request: ${server.refusals.join('\n')}`);
  });
  return server;
}

export async function openGym() {
  const folder = scratchFolder();
  return { ...open(copyGym(folder)), folder, server: await useModelServer() };
}

export async function openWith(entry: object, setup?: string) {
  const folder = scratchFolder();
  return { ...open(writeAgent(folder, entry, setup)), folder, server: await useModelServer() };
}

export const outcomes = (report) => report.steps.filter((step) => step.kind === 'tool').map((step) => step.outcome);
export const results = (messages) =>
  messages.flatMap(({ content }) => content.flatMap((block) => block.toolResult ?? []));
export const resultTexts = (report) => results(report.messages).map((result) => result.content[0].text);
