import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

function useWalkthrough(language?: string) {
  const suite = useEditor({ account: false, language, env: () => ({ SPOTTER_LOCAL_SERVERS: '' }) });
  const page = () => suite.editor.frame('lesson');
  const chat = () => suite.editor.frame('chat');
  const mark = async (step: number) => (await page()).locator('.lesson-mark').nth(step - 1);
  const turnTo = async (step: number) => {
    await (await mark(step)).click();
    await (await page()).locator('h1', { hasText: new RegExp(`^${step}\\. `) }).waitFor();
  };
  const press = async (link: string) => (await page()).locator(`[data-link=${link}]`).click();
  return {
    suite,
    page,
    chat,
    turnTo,
    press,
    copy: (...path: string[]) =>
      join(suite.server.home, 'data/User/globalStorage/spotter.spotter/walkthrough/gimnasio-practica', ...path),
    isDone: async (step: number) => (await (await mark(step)).locator('.codicon-check').count()) > 0,
    done: async (step: number) => (await mark(step)).locator('.codicon-check').waitFor(),
    says: async (text: string | RegExp) => (await chat()).getByText(text).last().waitFor(),
    async open(step = 1) {
      await suite.editor.showSidebar();
      await suite.editor.page.getByRole('button', { name: /Open the Walkthrough|Abrir el tutorial/ }).click();
      await turnTo(step);
    },
    /** The whole step is in sight, its table or diagram included, and no page lies over a tab. */
    async look(name: string) {
      const { editor } = suite;
      const article = (await page()).locator('article');
      await expect
        .poll(() => article.evaluate((it) => [it.scrollHeight - it.clientHeight, it.scrollWidth - it.clientWidth]))
        .toEqual([0, 0]);
      await editor.screenshot(`walkthrough ${language ?? 'en'} ${name}`);
      for (const tab of await editor.page.locator('.tabs-container .tab.active').all())
        await tab.click({ trial: true });
    },
  };
}

describe.each(['en', 'es'])('in %s', (language) => {
  const { suite, page, chat, open, press, done, isDone, says, look, copy } = useWalkthrough(
    language === 'es' ? language : undefined,
  );

  async function wholeJson(name: string) {
    const { editor } = suite;
    await editor.editor(name).click();
    await editor.page.keyboard.press('Control+a');
    await editor.page.keyboard.press('Control+c');
    return JSON.parse(await editor.page.evaluate(() => navigator.clipboard.readText()));
  }

  async function next(link: string) {
    await (await page()).locator('footer button').last().click();
    await press(link);
  }

  test('with no folder and no account, each step in turn is in sight and does what it says', async () => {
    const { editor, server, model } = suite;
    await editor.page.goto(`http://${server.address}/?ew=true`);
    await open();
    await look('00');
    await press('example');
    await done(1);
    await editor.editor('gimnasio-practica.agent.yaml').waitFor();
    await says('gimnasio-practica');
    await look('01');
    expect(await editor.page.locator('.tabs-container .tab .italic').count()).toBe(0);

    await next('loop');
    await done(2);
    await says(/Duración: 8 semanas/);
    for (const reason of ['tool_use', 'end_turn'])
      await editor.page.getByRole('treeitem', { name: new RegExp(`assistant, .*${reason}`) }).waitFor();
    await (await page()).locator('svg', { hasText: 'toolResult' }).waitFor();
    await look('02');
    expect(await accessibilityFindings(await page())).toEqual([]);

    await next('messages');
    await done(3);
    await look('03');
    expect(await wholeJson('agent.messages')).toHaveLength(4);

    await next('context');
    await done(4);
    await look('04');
    expect((await wholeJson(language === 'es' ? 'solicitud' : 'request')).messages).toHaveLength(7);

    await next('tool');
    await done(5);
    await says('Asistencias de S002: 2.');
    await expect.poll(() => editor.editorText('.agent.')).toMatch(/contar_asistencias[\s\S]*result:/);
    await editor
      .editor('.agent.')
      .locator('.codelens-decoration', { hasText: /Try|Probar/ })
      .last()
      .waitFor();
    await look('05');

    await next('error');
    await done(6);
    await says(/Las rutinas disponibles son: R001, R002, R003/);
    await look('06');

    await next('lower');
    await says(/20 tokens/);
    await expect.poll(() => editor.editorText('.agent.')).toContain('maxTokens: 20 #');
    expect([await isDone(7), await (await chat()).getByText('¡Ánimo!').count()]).toEqual([false, 0]);
    await look('07a');
    await press('raise');
    await says('¡Ánimo!');
    await done(7);
    expect(readFileSync(copy('gimnasio-practica.agent.yaml'), 'utf8')).toContain('maxTokens: 1024');
    await look('07b');

    await next('cycle');
    await says(/Held before the model call|Detenido antes de la llamada al modelo/);
    await look('08');
    expect(await isDone(8)).toBe(false);
    for (let stop = 0; stop < 4; stop++) await press('cycle');
    await done(8);

    await next('play');
    await (await chat()).getByRole('button', { name: /Add a tool call|Agregar una llamada/ }).click();
    expect(await isDone(9)).toBe(false);
    await look('09');
    await (await chat()).getByRole('button', { name: /Use this reply|Usar esta respuesta/ }).click();
    await done(9);

    await next('propose');
    await says(/3 (rows deleted|filas eliminadas)/);
    await look('10');
    expect(await isDone(10)).toBe(false);
    await (await chat()).getByRole('button', { name: /^(Deny|Denegar)$/ }).click();
    await done(10);

    await next('write');
    const database = await editor.frame('database');
    const row = database.getByRole('row', { name: /S001\s+R003/ });
    await row.waitFor();
    expect(await isDone(11)).toBe(false);
    await look('11a');
    await press('rewind');
    await row.waitFor({ state: 'detached' });
    await database.getByRole('row', { name: /S003\s+R002/ }).waitFor();
    await done(11);
    await look('11b');

    await next('refuse');
    await done(12);
    await says(/Acceso no autorizado: DOC-030/);
    expect(await editor.page.locator('.part.panel').isVisible()).toBe(false);
    await look('12a');
    await press('misspell');
    await says(/Busca los anexos de seguridad de ACNE/);
    await look('12b');

    await next('model');
    await editor.pickRow('bedrock').waitFor();
    await editor.input.press('Escape');
    await editor.input.waitFor({ state: 'hidden' });
    await look('13');
    expect(await isDone(13)).toBe(false);
    await press('model');
    await editor.pickRow(language === 'es' ? 'Hacer de modelo' : 'Play the model').click();
    await done(13);
    expect(model.requests).toEqual([]);
  });
});

describe('out of order', () => {
  const { suite, page, chat, open, turnTo, press, done, isDone, says, copy } = useWalkthrough();

  test('a button that is pressed again adds no conversation, and keeps one that the learner asked in', async () => {
    const conversations = () =>
      readdirSync(copy('.spotter/conversations'), { recursive: true }).filter((name) => name.endsWith('.jsonl'));
    await open(6);
    await press('error');
    await done(6);
    expect(await isDone(1)).toBe(false);
    const first = conversations();
    await press('error');
    await expect.poll(() => conversations().map((name) => first.includes(name))).toEqual([false]);
    // Lessons take turns, so the one before is over when this one is.
    await turnTo(2);
    await press('loop');
    await done(2);
    await says(/Duración: 8 semanas/);
    await suite.editor.ask('¿Abren hoy?');
    await says('Not in the script');
    await press('loop');
    await suite.editor
      .row(/^¿Abren hoy\?/)
      .first()
      .waitFor();
    await suite.editor.row(/^2\. Watch the loop/).waitFor();
    expect(conversations()).toHaveLength(3);
  });

  test('on a slow machine a new tool is in force before its run, and a broken one leaves its step undone', async () => {
    const { editor } = suite;
    await open(5);
    await editor.slowDown(6);
    await press('tool');
    await done(5);
    await says('Asistencias de S002: 2.');
    const file = copy('gimnasio-practica.agent.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('name: consultar_rutina', 'name: ver_rutina'));
    await editor.row(/^ver_rutina/, 'Tools').waitFor();
    await turnTo(2);
    await press('loop');
    await (await page()).getByRole('alert').getByText('did not go as described').waitFor();
    expect(await isDone(2)).toBe(false);
  });

  test("raising the limit by hand gives a whole reply, and the copy's edits can be undone", async () => {
    const { editor } = suite;
    await open(7);
    await press('lower');
    await says(/cut at the limit of 20 tokens/);
    await editor.selectInAgentFile('maxTokens: 20');
    await editor.page.keyboard.insertText('maxTokens: 500');
    await editor.page.keyboard.press('Control+s');
    await expect.poll(() => readFileSync(copy('gimnasio-practica.agent.yaml'), 'utf8')).toContain('maxTokens: 500');
    await (await chat()).getByRole('button', { name: 'Retry' }).click();
    await says('¡Ánimo!');
    await done(7);

    await turnTo(1);
    await press('restore');
    await editor.dialogButton('Restore').click();
    await expect.poll(() => editor.editorText('.agent.')).toContain('maxTokens: 1024');
    await editor.reload();
    await done(7);
    await says('¡Ánimo!');
  });

  test('a step is taken by keyboard alone, which stays on its button', async () => {
    const { editor } = suite;
    await open(4);
    const { keyboard } = editor.page;
    const lesson = await page();
    for (const key of ['Tab', 'Enter']) await keyboard.press(key);
    await lesson.getByRole('heading', { name: /^5\./ }).waitFor();
    for (let mark = 5; mark <= 13; mark++) await keyboard.press('Tab');
    await keyboard.press('Enter');
    await done(5);
    await (await chat()).locator('.reply', { hasText: 'Asistencias de S002' }).waitFor();
    await lesson.locator('[data-link=tool]:focus').waitFor();
    await keyboard.press('Tab');
    for (const key of ['Tab', 'Enter']) await keyboard.press(key);
    await lesson.getByRole('heading', { name: /^6\./ }).waitFor();
    for (const theme of ['Light Modern', 'Dark High Contrast']) {
      await turnTo(theme === 'Light Modern' ? 2 : 8);
      await editor.setTheme(theme);
      await lesson.locator(theme === 'Light Modern' ? 'body.vscode-light' : 'body.vscode-high-contrast').waitFor();
      expect(await accessibilityFindings(lesson)).toEqual([]);
      await editor.screenshot(`walkthrough ${theme}`);
    }
  });

  test('going back a step works after an Apply', async () => {
    const { editor } = suite;
    await open(11);
    await press('write');
    const review = (await chat()).getByRole('button', { name: 'Review and apply' });
    await review.click();
    const apply = await editor.frame('apply');
    await expect.poll(() => apply.evaluate(() => innerHeight)).toBeGreaterThan(200);
    await apply.getByRole('button', { name: 'Apply', exact: true }).click();
    await review.waitFor({ state: 'hidden' });
    await editor.screenshot('walkthrough applied');
    await press('write');
    const database = await editor.frame('database');
    await review.waitFor();
    const row = database.getByRole('row', { name: /S001\s+R003/ });
    await row.waitFor();
    await press('rewind');
    await row.waitFor({ state: 'detached' });
    await done(11);
  });
});
