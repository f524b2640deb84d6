import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyGym, replaceIn } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym, language: 'es', target: 'universal' });

test('a page is told the language, and is given its words as data', async () => {
  const { editor } = suite;
  await editor.page.locator('.activitybar .action-label[aria-label^="Spotter"]').click();
  await editor.page
    .locator('.sidebar')
    .getByRole('button', { name: /^(Abrir (el )?chat|Open Chat)$/i })
    .last()
    .click();
  const chat = await editor.frame('chat');
  expect(await chat.locator('html').getAttribute('lang')).toBe('es');
  expect(JSON.parse((await chat.locator('#translations').textContent()) ?? '')['{0} rows']).toBe('{0} filas');
});

test('a diagnostic that a worker wrote is in Spanish', async () => {
  const { editor, folder } = suite;
  replaceIn(join(folder, 'gimnasio.agent.yaml'), 'temperature: 0.3', 'temperatura: 0.3');
  await editor.page.locator('.command-center-center').click();
  await editor.input.fill('gimnasio.agent.yaml');
  await editor.pickRow('gimnasio.agent.yaml').click();
  await editor.editor('.agent.').locator('.squiggly-error').waitFor();
  await editor.command('View: Focus Problems');
  const problem = 'model.temperatura no es una clave conocida. ¿Quisiste decir "temperature"?';
  await editor.page.locator('.markers-panel .monaco-list-row', { hasText: problem }).waitFor();
  await editor.screenshot('spanish diagnostic');
});
