import { cpSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { openAgent } from '../../src/compose';

export interface Conversation {
  file: string;
  branch: string;
  /** The key of its last step. */
  last: string;
  logBytes: number;
}

const questions = ['¿Cuánto dura la rutina R002 y qué nivel tiene?', '¿Qué me puedes decir de la rutina R999?'];
const stepsInTurn = 3;

/** The gym example, asked its scripted questions until the conversation has this many steps. */
export async function makeConversation(folder: string, steps: number): Promise<Conversation> {
  cpSync(join('resources', 'examples', 'gym'), folder, { recursive: true });
  const file = join(folder, 'gimnasio.agent.yaml');
  const { controller, dispose } = openAgent(file, { kind: 'cli', root: resolve('.') });
  const checked = await controller.ports.load();
  controller.ports.load = async () => checked;
  let branch: string | undefined;
  for (let turn = 0; turn * stepsInTurn < steps; turn++) {
    const text = questions[turn % questions.length] ?? '';
    branch = await controller.run({ kind: 'ask', branch, text }, { model: { provider: 'script' } });
  }
  const log = await controller.open(branch ?? '');
  const taken = log.tree.path(branch ?? '').filter(({ type }) => type === 'reply' || type === 'result');
  await dispose();
  if (taken.length < steps) throw new Error(`The conversation has ${taken.length} steps, not ${steps}.`);
  return { file, branch: branch ?? '', last: taken.at(-1)?.id ?? '', logBytes: statSync(log.file).size };
}
