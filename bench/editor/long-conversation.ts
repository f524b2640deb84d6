import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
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

/** A long one takes a minute or two to make, so it is kept for the next run. */
export async function conversationIn(folder: string, steps: number): Promise<Conversation> {
  const kept = resolve('.cache', 'bench', `steps-${steps}`);
  const facts = `${kept}.json`;
  if (!existsSync(facts)) writeFileSync(facts, JSON.stringify(await makeConversation(kept, steps)));
  cpSync(kept, folder, { recursive: true });
  return { ...JSON.parse(readFileSync(facts, 'utf8')), file: join(folder, 'gimnasio.agent.yaml') };
}

/** The gym example, asked its scripted questions until the conversation has this many steps. */
async function makeConversation(folder: string, steps: number): Promise<Conversation> {
  rmSync(folder, { recursive: true, force: true });
  cpSync(join('resources', 'examples', 'gym'), folder, { recursive: true });
  const file = join(folder, 'gimnasio.agent.yaml');
  const { controller, dispose } = openAgent(file, { kind: 'cli', root: resolve('.') });
  const checked = await controller.check();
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
