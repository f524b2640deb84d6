import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { askR002, copyGym, lookUp } from '../support/gym';
import { useEditor } from './suite';

const launch = {
  type: 'spotter',
  request: 'launch',
  name: 'As Luis',
  agent: 'gimnasio.agent.yaml',
  question: askR002,
  context: { socio: 'S002', token: 'luis-own-key' },
};
const suite = useEditor({
  async prepare(folder) {
    await copyGym(folder);
    appendFileSync(join(folder, launch.agent), 'context: { socio: S001, token: null }\n');
    mkdirSync(join(folder, '.vscode'), { recursive: true });
    writeFileSync(join(folder, '.vscode', 'launch.json'), JSON.stringify({ configurations: [launch] }));
  },
});

test("the chat names a launch's context values, never a secret's, and says when the secret is gone", async () => {
  const { editor, model } = suite;
  model.reply({ calls: [lookUp('R002')] }, { text: 'Dura 8 semanas.' });
  await editor.ready();
  await editor.row(/^consultar_rutina/, 'Tools').waitFor();
  await editor.selectInAgentFile('consultar_rutina');
  await editor.page.keyboard.press('F5');
  const chat = await editor.frame('chat');
  await chat.locator('p', { hasText: 'Dura 8 semanas.' }).waitFor();
  await editor.screenshot('launch-context');
  const shown = await chat.locator('body').innerText();
  expect(shown).toContain('This branch has its own context: socio = "S002".');
  expect(shown).not.toContain('luis-own-key');
  expect(shown).not.toContain('no value for token');

  await editor.page.locator('.debug-toolbar').getByRole('button', { name: /^Stop/ }).click();
  await (await editor.frame('chat')).getByText('This branch has no value for token.').waitFor();
  await editor.screenshot('launch-ended');
});
