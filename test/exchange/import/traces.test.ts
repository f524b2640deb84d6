import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportAgent } from '../../../src/features/export/export';
import { importHistory } from '../../../src/features/import/import-history';
import { openGym } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { askR002, cancelLuis, lookUp, textR002 } from '../../support/gym';
import { answer, answers, calls, messages, read, result, says, use, user } from './samples';

async function traceOf(gym, branch: string): Promise<string> {
  const { out } = await exportAgent(gym, { format: 'otlp', out: join(scratchFolder(), 't.json'), branch }, '.');
  return readFileSync(out, 'utf8');
}

test('a trace comes back as its conversation, in whatever order its spans are', async () => {
  const gym = await openGym();
  const earlier = [user('Antes'), calls(use('a'), use('b')), answers(result('a', ''), result('b', 'No', 'error'))];
  const { branch } = await importHistory(gym.controller, read(earlier));
  gym.server.reply({ text: 'Miro.', calls: [lookUp('R002'), lookUp(7)] }, { text: answer }, { text: answer });
  gym.server.reply({ text: answer }, { calls: [cancelLuis] });
  await gym.run({ kind: 'resume', branch });
  await gym.ask(askR002, branch);
  await gym.ask(askR002, branch);
  const held = await gym.ask('Cancela', branch);
  const text = await traceOf(gym, branch);
  expect(held.messages).toHaveLength(12);
  expect(messages(text)).toEqual(held.messages);
  const trace = JSON.parse(text);
  trace.resourceSpans[0].scopeSpans[0].spans.reverse();
  expect(messages(trace)).toEqual(held.messages);
  const unnumbered = text.replaceAll('spotter.order', 'other');
  expect(messages(unnumbered).at(-2)).toEqual(user('Cancela'));
});

test('a call that never ran is kept in an imported trace', async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R001')], stopReason: 'max_tokens' }, { text: answer });
  const { branch } = await gym.ask('Cortada');
  await gym.ask('Otra', branch);
  expect(messages(await traceOf(gym, branch))).toMatchObject([
    user('Cortada'),
    calls({ toolUse: { input: { rutina_id: 'R001' } } }),
    answers({ toolResult: { status: 'error' } }),
    user('Otra'),
    says(answer),
  ]);
});

test('a trace grows in step with its calls and turns, and has the prompt and the tools once', async () => {
  const gym = await openGym();
  const [sizes, perTurn] = [[], 3];
  let [branch, text] = [undefined, ''];
  for (let turn = 0; turn < 4; turn++) {
    gym.server.reply(...Array(perTurn).fill({ calls: [lookUp('R002')] }), { text: answer });
    ({ branch } = await gym.ask(askR002, branch));
    text = await traceOf(gym, branch);
    sizes.push(text.length);
  }
  expect((sizes[3] - sizes[2]) / (sizes[1] - sizes[0])).toBeLessThan(1.02);
  const count = (key: string) => text.split(`"${key}"`).length - 1;
  expect(['gen_ai.system_instructions', 'gen_ai.tool.definitions', textR002].map(count)).toEqual([1, 1, 4 * perTurn]);
  expect(count('spotter.tool.definitions.step')).toBe(4 * (perTurn + 1) - 1);
});
