import { join } from 'node:path';
import { expect, test } from 'vitest';
import { askCancel, cancelLuis, copyGym, enrol, lookUp, replaceIn } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: copyGym, language: 'es' });

const usage = { inputTokens: 900, outputTokens: 40 };
const button = (page, name: string) => page.getByRole('button', { name, exact: true });
const tabs = {
  chat: 'Chat',
  apply: 'Aplicar a',
  compare: 'Comparar',
  saveCase: 'Guardar como prueba',
  resample: 'Muestrear',
  try: 'Probar',
};

async function show(name: string) {
  await suite.editor.page.getByRole('tab', { name: new RegExp(`^${tabs[name]}`) }).click();
  return suite.editor.frame(name);
}

async function ask(question: string) {
  const box = (await show('chat')).getByRole('textbox', { name: 'Pregunta' });
  await box.fill(question);
  await box.press('Enter');
}

/** Each from a Spanish control, with the keyboard. */
async function openEveryPage() {
  const { editor, model } = suite;
  await editor.ready();
  await editor.page.locator('.sidebar').getByRole('button', { name: 'Abrir el chat', exact: true }).last().click();
  expect(await (await editor.frame('chat')).locator('html').getAttribute('lang')).toBe('es');
  const replies = [
    { text: 'No lo sé.' },
    { calls: [lookUp('R002'), cancelLuis] },
    { text: 'Luis dejó la rutina R002, de 8 semanas. Le queda la R777.' },
    ...[{ calls: [lookUp('R002')] }, { calls: [lookUp('R002')] }, { text: 'Hecho.' }],
    { calls: [enrol('S003', 'R001')] },
  ];
  model.reply(...replies.map((reply) => ({ ...reply, usage })));
  await ask(askCancel);
  const chat = await editor.frame('chat');
  await button(chat, 'Reintentar').press('Enter');
  await button(chat, 'Aprobar').press('Enter');
  await button(chat, 'Reintentar').waitFor();
  const controls = {
    apply: 'Revisar y aplicar',
    compare: 'Comparar',
    saveCase: 'Guardar como prueba',
    resample: 'Volver a muestrear esta decisión',
  };
  for (const [name, control] of Object.entries(controls)) {
    await button(chat, control).first().press('Enter');
    await editor.frame(name);
  }
  const resample = await editor.frame('resample');
  await resample.getByLabel('Veces').fill('3');
  await resample.getByLabel('Veces').press('Enter');
  await button(resample, 'Preguntar de nuevo').waitFor();
  await ask('Inscribe a Marta en R001.');
  await button(chat, 'Aprobar').waitFor();
  const tool = editor.page.getByRole('treeitem', { name: /^consultar_rutina, .*se ejecuta sin preguntar/ });
  await editor.rowAction(tool, 'Probar herramienta');
  await (await editor.frame('try')).getByLabel('rutina_id').fill('R002');
  await editor.command('Spotter: Mostrar la base de datos');
  await button(await editor.frame('database'), 'Paso anterior').waitFor();
}

const looks = [
  { look: 'dark', theme: 'Dark Modern', width: 1500 },
  { look: 'light', theme: 'Light Modern', width: 1500 },
  { look: 'contrast', theme: 'Dark High Contrast', width: 1500 },
  { look: 'narrow', theme: 'Dark Modern', width: 950 },
];

/** What is wrong with a page: what axe finds, and a width that the page does not fit in. */
async function flawsOf(page, theme: string) {
  await page.locator(`body[data-vscode-theme-name="${theme}"]`).waitFor();
  const overflows = await page
    .locator('html, .turns, .banners')
    .evaluateAll((boxes) =>
      boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `too wide: ${box.className || 'the page'}`),
    );
  return [...(await accessibilityFindings(page)), ...overflows];
}

test('each page opens by keyboard, is accessible and fits, in three themes and in a narrow window', async () => {
  const { editor } = suite;
  await openEveryPage();
  const check = async (name: string, { look, theme }, picture = name) => {
    expect.soft(await flawsOf(await editor.frame(name), theme), `${picture}, ${look}`).toEqual([]);
    await editor.screenshot(`spanish ${picture} ${look}`);
  };
  const wear = async ({ theme, width }) => {
    await editor.setTheme(theme);
    await editor.page.setViewportSize({ width, height: 1100 });
  };
  const drawn = { apply: '.grid', compare: '.grid', saveCase: '.case-yaml', resample: '.spread', try: '.checks' };
  for (const look of looks) {
    await wear(look);
    for (const [name, content] of Object.entries(drawn)) {
      const page = await show(name);
      if (name === 'try') await button(page, 'Ejecutar').press('Enter');
      await page.locator(content).first().waitFor();
      await check(name, look);
    }
    await (await show('chat')).locator('.from-none', { hasText: 'R777' }).waitFor();
    await check('chat', look);
    expect.soft(await flawsOf(await editor.frame('database'), look.theme), `database, ${look.look}`).toEqual([]);
  }

  const chat = await show('chat');
  await button(chat, 'Modo paso a paso: detenerse antes de cada paso').press('Enter');
  await chat.locator('[aria-pressed=true]').waitFor();
  await ask('¿Y Ana?');
  await button(chat, 'Enviar ahora').press('Enter');
  await button(chat, 'Escribir la respuesta').press('Enter');
  await button(chat, 'Agregar una llamada').press('Enter');
  await chat.locator('.spending summary').press('Enter');
  for (const look of looks.toReversed()) {
    await wear(look);
    await check('chat', look, 'play');
  }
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
