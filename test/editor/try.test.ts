import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Frame } from 'playwright-core';
import { expect, test } from 'vitest';
import { copyGym, replaceIn, textR002, textR999 } from '../support/gym';
import { columnsOf, pageWith, tab } from './pages';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: copyGym });
const agentFile = () => join(suite.folder, 'gimnasio.agent.yaml');
const run = (page: Frame) => page.getByRole('button', { name: 'Run' }).click();

async function tryTool(name: string) {
  const { editor } = suite;
  await editor.rowAction(editor.row(new RegExp(`^${name}`), 'Tools'), 'Try Tool');
  return pageWith(editor, 'try', name);
}

test("Try opens in the chat's group, calls no model, and puts the result before the checks", async () => {
  const { editor, model } = suite;
  await editor.ready();
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  await editor.openChat();
  await editor.selectInAgentFile('name: consultar_rutina');
  await editor.editor('.agent.').locator('.codelens-decoration a', { hasText: 'Try' }).first().click();
  const page = await editor.frame('try');
  expect(await columnsOf(editor)).toEqual([['gimnasio.agent.yaml'], ['Chat: gimnasio', 'Try: consultar_rutina']]);

  await page.locator('input:focus').waitFor();
  await editor.page.keyboard.press('Enter');
  await page.getByText('rutina_id is required').waitFor();
  await editor.page.keyboard.type('R999');
  await editor.page.keyboard.press('Enter');
  await page.getByText(textR999).waitFor();
  expect(await page.locator('.field-label').allInnerTexts()).toEqual(['Result, as the model gets it', 'SQL', 'Checks']);
  expect(await accessibilityFindings(page)).toEqual([]);
  expect(model.requests).toEqual([]);
  await editor.screenshot('try');
});

test('the form follows the file, and an old result says that it is old', async () => {
  const { editor } = suite;
  await editor.ready();
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  const page = await tryTool('buscar_rutinas');
  await page.getByLabel('nivel').selectOption({ label: 'avanzado' });
  await run(page);
  await page.getByText('R003: Powerlifting').waitFor();

  await editor.selectInAgentFile(', avanzado');
  await editor.page.keyboard.press('Delete');
  await editor.page.locator('.tab.dirty').waitFor();
  await run(page);
  await page.getByText('Your edit changed this form, so nothing was run.').waitFor();
  expect(await page.locator('option:checked').innerText()).toBe('(left out)');
  await run(page);
  await page.getByText('R001: ').waitFor();

  replaceIn(agentFile(), 'nivel) ORDER BY rutina_id', 'nivel) ORDER BY nombre');
  await page.getByText('This result is from before your edit.').waitFor();
  await editor.screenshot('try-old');

  replaceIn(agentFile(), 'ORDER BY nombre', 'ORDER BY nada');
  await page.getByRole('alert').waitFor();
  replaceIn(agentFile(), 'name: buscar_rutinas', 'name: listar_rutinas');
  replaceIn(agentFile(), 'ORDER BY nada', 'ORDER BY nombre');
  await page.getByRole('heading', { name: 'listar_rutinas' }).waitFor();
  await tab(editor, 'Try: listar_rutinas').waitFor();
  expect(await page.locator('[role=alert], pre').count()).toBe(0);
});

test("a slow tool's result stands only on its own page", async () => {
  const { editor, folder } = suite;
  const [started, released] = [join(folder, 'flags', 'started'), join(folder, 'flags', 'released')];
  writeFileSync(
    join(folder, 'slow.ts'),
    `import { existsSync, mkdirSync } from 'node:fs';
     export const lenta = {
       description: 'Waits.',
       async run() {
         mkdirSync(${JSON.stringify(started)}, { recursive: true });
         while (!existsSync(${JSON.stringify(released)})) await new Promise((done) => setTimeout(done, 50));
         return 'At last.';
       },
     };`,
  );
  replaceIn(agentFile(), '\ntools:\n', '\nlimits: { toolSeconds: 120 }\ntools:\n  - module: slow.ts\n');
  await editor.ready();
  await run(await tryTool('lenta'));
  await expect.poll(() => existsSync(started)).toBe(true);
  const other = await tryTool('consultar_rutina');
  writeFileSync(released, '');
  await other.getByLabel('rutina_id').fill('R002');
  await run(other);
  await other.getByText(textR002).waitFor();
  await (await tryTool('lenta')).getByText('At last.').waitFor();
  const again = await tryTool('consultar_rutina');
  expect(await again.locator('pre').first().innerText()).toBe(textR002);
});

test('after a reload each tool has its one tab, with what was typed in it and its result', async () => {
  const { editor } = suite;
  await editor.ready();
  await (await tryTool('consultar_rutina')).getByLabel('rutina_id').fill('R00');
  const before = await tryTool('buscar_socios');
  await before.getByLabel('nombre').fill('Ana');
  await run(before);
  await before.getByText('S001: Ana').waitFor();
  await before.getByLabel('nombre').fill('Lu');
  await editor.reload();
  const shown = await pageWith(editor, 'try', 'buscar_socios');
  expect(await shown.getByLabel('nombre').inputValue()).toBe('Lu');
  await shown.getByText('S001: Ana').waitFor();
  await run(shown);
  await shown.getByText('S002: Luis').waitFor();
  const hidden = await tryTool('consultar_rutina');
  expect(await hidden.getByLabel('rutina_id').inputValue()).toBe('R00');
  expect(await columnsOf(editor)).toEqual([['Try: consultar_rutina', 'Try: buscar_socios']]);
});
