import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({
  prepare: (folder) => cpSync(join('resources', 'examples', 'contracts'), folder, { recursive: true }),
});

test('an answer links to its rows, by mouse and by keyboard, and what no tool returned is marked', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  model.reply(
    { calls: [{ name: 'buscar_documentos', input: { proveedor: 'ACME', tipo_documento: 'anexo_seguridad' } }] },
    {
      calls: [
        { name: 'obtener_documento', input: { id: 'DOC-019' } },
        { name: 'eliminar_documento', input: { id: 'DOC-011' } },
      ],
    },
    {
      text: 'El anexo firmado es **DOC-021**. El borrador, del 15 de enero de 2026, da 48 horas.\n\nLo completa DOC-099, que firmó Pedro Ruiz el 3 de abril de 2026.',
    },
  );
  await editor.ask('¿Cuál es el anexo de seguridad vigente de ACME?');
  await chat.getByText('2 calls made · 1 call refused · no row changed · 3 values not found').click();
  expect(await chat.locator('.from-none').allInnerTexts()).toEqual(['DOC-099', 'Pedro Ruiz', '3 de abril de 2026']);

  await chat.getByRole('button', { name: 'DOC-021', exact: true }).click();
  const panel = chat.getByRole('region', { name: 'From buscar_documentos, row 3, column id' });
  expect(await panel.locator('tbody tr:nth-child(3) mark').innerText()).toBe('DOC-021');
  await chat.locator('.place.selected', { hasText: 'buscar_documentos' }).waitFor();
  await editor
    .row(/^toolUse buscar_documentos/)
    .and(editor.page.locator('[aria-selected=true]'))
    .waitFor();
  await editor.screenshot('provenance');
  expect(await accessibilityFindings(chat)).toEqual([]);

  for (const key of ['Escape', 'Tab', 'Enter']) await editor.page.keyboard.press(key);
  const date = chat.getByRole('region', { name: 'From obtener_documento, row 1, column fecha' });
  expect(await date.locator('mark').innerText()).toBe('2026-01-15');
  await editor.screenshot('provenance by keyboard');
  await date.getByRole('button', { name: 'Back to the answer' }).click();
  expect(await chat.locator(':focus').innerText()).toBe('15 de enero de 2026');
});

test('the user plays the model: a good call, a bad one, and then the answer', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  await chat.getByRole('button', { name: /step mode/i }).click();
  await chat.locator('[aria-pressed=true]').waitFor();
  await editor.ask('Abre el contrato.');
  await chat.getByRole('button', { name: 'Write the reply' }).click();
  await chat.getByRole('button', { name: 'Add a tool call' }).click();
  const [first, second] = [1, 2].map((number) => chat.getByRole('group', { name: `Call ${number}` }));
  await first.getByRole('combobox').selectOption('obtener_documento');
  await expect.poll(() => first.getByLabel('Arguments').inputValue()).toBe('{\n  "id": ""\n}');
  await first.getByLabel('Arguments').fill('{"id": 10}');
  await first.getByText('id must be a string').waitFor();
  await first.getByLabel('Arguments').fill('{"id": "DOC-010"}');
  await first.getByText('id must be a string').waitFor({ state: 'detached' });
  await chat.getByRole('button', { name: 'Add a tool call' }).click();
  await second.getByRole('combobox').selectOption({ label: 'Another name…' });
  await second.getByLabel('Name of the tool').fill('firmar');
  await second.getByText('The agent has no tool named "firmar".').waitFor();
  await editor.screenshot('play the model');
  expect(await accessibilityFindings(chat)).toEqual([]);
  await chat.getByRole('button', { name: 'Use this reply' }).click();
  for (const [index, state] of [
    'held before it runs',
    'held after it ran',
    'held before it runs',
    'unknown tool, held',
  ].entries()) {
    const card = chat.locator('.card').nth(index >> 1);
    await card.getByText(state).waitFor();
    await card.getByRole('button', { name: 'Step', exact: true }).click();
  }

  await editor.rowMenu(editor.row(/^Held before the model call/), "Write the Model's Reply");
  await chat.locator('.play textarea:focus').waitFor();
  await chat.getByRole('textbox', { name: 'Answer' }).fill('DOC-010 cuesta 240.000 EUR al año.');
  await chat.getByRole('textbox', { name: 'Answer' }).press('Control+Enter');
  await chat.locator('.reply', { hasText: 'end_turn' }).getByText('written by you').waitFor();
  await editor.row(/^4\. assistant, written by you/).waitFor();
  expect(await chat.locator('.from-result').allInnerTexts()).toEqual(['DOC-010', '240.000']);
  expect([await chat.locator('.spending').count(), model.requests.length]).toEqual([0, 0]);
  await chat.locator('.reply').last().hover();
  await editor.screenshot('played');
});

test('the quiet buttons open their pages', async () => {
  const { editor, model } = suite;
  let chat = await editor.openChat();
  model.reply({ text: 'No lo sé.' }, { text: 'Son 20.000 EUR al mes.' });
  await editor.ask('¿Cuánto cuesta?');
  await chat.getByRole('button', { name: 'Retry' }).click();
  await chat.locator('.from-none', { hasText: '20.000' }).waitFor();
  await chat.getByRole('button', { name: 'Retry' }).waitFor();
  await editor.screenshot('quiet buttons');
  const pages = { Compare: 'compare', 'Resample this decision': 'resample', 'Save as test': 'saveCase' };
  for (const [name, page] of Object.entries(pages)) {
    await chat.getByRole('button', { name, exact: true }).last().click();
    expect(await (await editor.frame(page)).locator('main').innerText()).not.toBe('');
    await editor.command('Spotter: Open Chat');
    chat = await editor.frame('chat');
  }
});
