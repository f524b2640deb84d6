import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { askR002, askR999, cancelLuis, copyGym, lookUp, replaceIn, textR002, textR999 } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const usage = { inputTokens: 1446, outputTokens: 55 };

describe('in an empty workspace', () => {
  const suite = useEditor();

  test('the sidebar leads to the gym example', async () => {
    const { editor } = suite;
    await editor.showSidebar();
    const create = editor.page.getByRole('button', { name: 'Create the Gym Example' });
    await create.waitFor();
    await editor.screenshot('welcome');
    await create.click();
    const chat = await editor.frame('chat');
    await chat.getByRole('button', { name: askR002 }).waitFor();
    expect(readdirSync(suite.folder)).toEqual(expect.arrayContaining(['gimnasio.agent.yaml', 'gimnasio.db']));
    expect(await chat.locator('.model').innerText()).toContain('bedrock · us.anthropic.claude-haiku-4-5');
    expect(await accessibilityFindings(chat)).toEqual([]);
    await editor.editor('.agent.').locator('.codelens-decoration', { hasText: 'Open chat' }).waitFor();
    await editor.screenshot('example');
  });
});

describe('on the gym', () => {
  const suite = useEditor({ prepare: copyGym });
  const agentFile = () => join(suite.folder, 'gimnasio.agent.yaml');

  /** Opens the chat, and has one question answered with one call. */
  async function firstTurn() {
    const chat = await suite.editor.openChat();
    suite.model.reply({ calls: [lookUp('R002')] }, { text: 'Ocho semanas.' });
    await suite.editor.ask(askR002);
    await chat.locator('.reply', { hasText: 'Ocho semanas.' }).getByRole('button', { name: 'Retry' }).waitFor();
    return chat;
  }

  test('the answer streams into the chat, and the tree shows the four messages', async () => {
    const { editor, model } = suite;
    model.reply(
      { calls: [lookUp('R002')], usage },
      { text: ['La rutina R002 ', 'dura **8 semanas**.'], fault: 'stall', usage },
    );
    const chat = await editor.openChat();
    await chat.getByRole('button', { name: askR002 }).click();
    await expect.poll(() => chat.locator('.streaming .markdown').innerText()).toBe('La rutina R002');
    await editor.row(/^3\. user/).waitFor();
    model.release();
    await chat.locator('.reply strong', { hasText: '8 semanas' }).waitFor();
    await expect
      .poll(async () => (await editor.rows()).slice(1))
      .toEqual([
        `Turn 1, ${askR002}`,
        `1. user, ${askR002}`,
        expect.stringMatching(/^2\. assistant, tool_use · 1,446 in, 55 out · \$0\.0019 · [\d.]+ m?s$/),
        'toolUse consultar_rutina, ok · rutina_id: "R002"',
        '3. user',
        `toolResult, ${textR002}`,
        expect.stringMatching(/^4\. assistant, end_turn/),
        'text, La rutina R002 dura **8 semanas**.',
      ]);
    await editor.screenshot('answered');
  });

  test('choosing a call in the chat reveals it in the tree, with its checks, SQL and result', async () => {
    const { editor } = suite;
    const chat = await firstTurn();
    await chat.getByRole('button', { name: /^consultar_rutina/ }).click();
    await expect.poll(() => editor.row(/^toolUse/).getAttribute('aria-selected')).toBe('true');
    await editor.row(/^SQL .*SELECT nombre, nivel/).waitFor();
    await editor.row(/^Checks, all passed/).click();
    await editor.row('Arguments valid, passed').waitFor();
    await editor.row(/^Recorded, as step/).waitFor();
    expect(await chat.locator('.card-body').innerText()).toContain(':rutina_id = "R002"');
    expect(await accessibilityFindings(chat)).toEqual([]);
    await editor.screenshot('call');
  });

  test('a node, the exact request and agent.messages open as read-only JSON', async () => {
    const { editor, model } = suite;
    await firstTurn();
    await editor.rowAction(editor.row(/^3\. user/), 'Open as JSON');
    await expect.poll(() => editor.editorText('user.json')).toContain('"toolResult"');
    await editor.page.keyboard.type('x');
    await editor.page.getByText('Cannot edit in read-only editor').first().waitFor();

    const whole = async (name: string) => {
      await editor.editor(name).click();
      await editor.page.keyboard.press('Control+a');
      await editor.page.keyboard.press('Control+c');
      return JSON.parse(await editor.page.evaluate(() => navigator.clipboard.readText()));
    };
    await editor.rowAction(editor.row(/^4\. assistant/), 'Open the Exact Request');
    await expect.poll(() => whole('request')).toEqual(model.requests[1].input);
    await editor.screenshot('request');
    await editor.command('Spotter: Open agent.messages');
    await expect
      .poll(async () => (await whole('agent.messages')).slice(0, 3))
      .toEqual(model.requests[1].input.messages);
  });

  test("the model gets the tool's plain-text error for R999, and the tree reveals a call in the chat", async () => {
    const { editor, model } = suite;
    const chat = await firstTurn();
    model.reply({ calls: [lookUp('R999')] }, { text: 'No encuentro la R999.' });
    await editor.ask(askR999);
    await chat.locator('.reply', { hasText: 'No encuentro la R999.' }).waitFor();
    expect(model.requests[3].input.messages).toHaveLength(7);
    expect(model.requests[3].input.messages[6].content[0].toolResult.content).toEqual([{ text: textR999 }]);
    await editor.row(/^toolUse consultar_rutina, empty/).click();
    await expect.poll(() => chat.locator('.place.selected').innerText()).toContain('R999');
    await chat.getByRole('button', { name: 'Copy' }).last().click();
    await expect.poll(() => editor.page.evaluate(() => navigator.clipboard.readText())).toBe('No encuentro la R999.');
  });

  test('Stop ends a stream and keeps what had arrived', async () => {
    const { editor, model } = suite;
    model.reply({ text: ['Érase una vez ', 'un gimnasio'], fault: 'stall' });
    const chat = await editor.openChat();
    await editor.ask('Cuéntame un cuento');
    await chat.locator('.streaming', { hasText: 'Érase una vez' }).waitFor();
    await chat.getByRole('button', { name: 'Stop', exact: true }).click();
    await chat.locator('.place', { hasText: /Érase una vez\s*Stopped/ }).waitFor();
    await model.requests.at(-1)?.closed;
    await editor.row(/^Turn 1, stopped/).waitFor();
  });

  test('a cut reply runs no call, leads to maxTokens, and can be retried', async () => {
    const { editor, model } = suite;
    model.reply({ text: 'Voy a cancelar', calls: [cancelLuis], stopReason: 'max_tokens' }, { text: 'Ahora cabe.' });
    const chat = await editor.openChat();
    await editor.ask('Cancela todo');
    await chat.getByRole('button', { name: /cancelar_inscripcion.*not run/ }).waitFor();
    await editor.screenshot('cut');
    await chat.getByRole('button', { name: 'Edit model.maxTokens' }).click();
    await editor.page.locator('.statusbar', { hasText: '(4 selected)' }).waitFor();
    await editor.page.keyboard.type('2048');
    await chat.getByText('unsaved changes').waitFor();
    await editor.page.keyboard.press('Control+s');
    await chat.getByText('unsaved changes').waitFor({ state: 'detached' });
    await chat.getByRole('button', { name: 'Retry' }).click();
    await chat.locator('.reply', { hasText: 'Ahora cabe.' }).waitFor();
    expect(model.requests.at(-1)?.input.inferenceConfig).toEqual({ maxTokens: 2048, temperature: 0.3 });
  });

  test('denied access names its remedy, offers the usable models, and Retry goes on', async () => {
    const { editor, model } = suite;
    model.reply(
      { error: { status: 403, name: 'AccessDeniedException', message: 'Not authorized' } },
      { text: 'Hola de nuevo.' },
    );
    const chat = await editor.openChat();
    await editor.ask('Hola');
    await chat.getByText('bedrock:InvokeModelWithResponseStream').first().waitFor();
    // The universal package has no local runtime, so only the script is on offer.
    await expect
      .poll(() => chat.locator('.offer').allInnerTexts())
      .toEqual([expect.stringContaining('scripted'), expect.stringContaining('Play the model')]);
    await editor.screenshot('denied');
    await chat.getByRole('button', { name: 'More models' }).click();
    await editor
      .pickRow('local · smollm3-3b')
      .getByText(/install Spotter's package for/)
      .waitFor();
    await editor.screenshot('picker');
    await editor.page.keyboard.press('Escape');
    await chat.getByRole('button', { name: 'Retry' }).click();
    await chat.locator('.reply', { hasText: 'Hola de nuevo.' }).waitFor();
    expect(model.requests.at(-1)?.input.messages).toEqual([{ role: 'user', content: [{ text: 'Hola' }] }]);
    expect(await chat.getByRole('alert').count()).toBe(0);
  });

  test('markup from a model stays text, and the chat is readable in each theme', async () => {
    const { editor, model } = suite;
    const markup = [
      `![pixel](${model.url}/pixel.png) <img src="${model.url}/tag.png"> <script>document.title = 'ran'</script>`,
      '[open](command:workbench.action.openSettings) [run](javascript:void(0))',
      '\n| Rutina | Semanas |\n|---|--:|\n| R002 | 8 |\n\n- uno\n- `dos`\n\n```sql\nSELECT 1\n```',
    ];
    model.reply({ calls: [lookUp('<b>R1</b>')] }, { text: markup.join('\n') });
    const chat = await editor.openChat();
    await editor.ask('<i>Formato</i>');
    await chat.locator('.reply table').waitFor();
    expect(await chat.locator('.turns').locator('img, script, b, i, [style]').count()).toBe(0);
    expect(await chat.locator('.turns a').evaluateAll((links) => links.map((link) => link.href))).toEqual([
      `${model.url}/pixel.png`,
    ]);
    expect(await chat.locator('meta[http-equiv]').getAttribute('content')).toMatch(
      /^default-src 'none'; script-src 'nonce-[^ ]+';/,
    );
    for (const theme of ['Light Modern', 'Dark High Contrast', 'Dark Modern']) {
      await editor.setTheme(theme);
      await expect.poll(() => chat.locator('body').getAttribute('data-vscode-theme-name')).toBe(theme);
      expect(await accessibilityFindings(chat)).toEqual([]);
      await editor.screenshot(theme);
    }
  });

  test('a broken agent file is reported by line, and the question is not lost', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    replaceIn(agentFile(), 'SELECT nombre, nivel,', 'SELECT nombre, nivell,');
    await chat.getByText('Did you mean "nivel"?').waitFor();
    await editor.ask('Una pregunta larga');
    await expect.poll(() => chat.getByRole('textbox', { name: 'Question' }).inputValue()).toBe('Una pregunta larga');
    await chat.getByRole('button', { name: /^Line \d+/ }).click();
    await editor.editor('.agent.').locator('.squiggly-error').waitFor();
    await editor.screenshot('broken');
    expect(model.requests).toHaveLength(0);
    replaceIn(agentFile(), 'nivell', 'nivel');
    await chat.getByRole('alert').waitFor({ state: 'detached' });
  });

  test('the chat, its draft and the conversations survive hiding and a reload', async () => {
    const { editor } = suite;
    const draft = async () => (await editor.frame('chat')).getByRole('textbox', { name: 'Question' }).inputValue();
    const chat = await firstTurn();
    suite.model.reply({ text: 'Hola de nuevo.' });
    await chat.getByRole('button', { name: 'Retry' }).click();
    await chat.locator('.reply', { hasText: 'Hola de nuevo.' }).waitFor();
    await chat.getByRole('textbox', { name: 'Question' }).fill('Una pregunta larga');
    await editor.command('File: New Untitled Text File');
    await editor.editor('Untitled').waitFor();
    await editor.command('View: Close Editor');
    await expect.poll(draft).toBe('Una pregunta larga');
    await editor.reload();
    await (await editor.frame('chat')).locator('.reply', { hasText: 'Hola de nuevo.' }).waitFor();
    expect(await draft()).toBe('Una pregunta larga');
    await editor.row(/^¿Cuánto dura.*2 branches/).waitFor();
  });

  test('a conversation can be renamed and deleted', async () => {
    const { editor } = suite;
    await firstTurn();
    await editor.rowMenu(editor.row(/^¿Cuánto dura/), 'Rename Conversation');
    await editor.input.fill('Dudas de rutinas');
    await editor.input.press('Enter');
    await editor.rowMenu(editor.row(/^Dudas de rutinas/), 'Delete Conversation');
    await editor.dialogButton('Delete').click();
    await editor.row(/^Dudas de rutinas/).waitFor({ state: 'detached' });
    expect(readdirSync(join(suite.folder, '.spotter', 'conversations', 'gimnasio.agent.yaml'))).toEqual([]);
  });

  test('conversations follow an agent file that is renamed outside the editor, once the user agrees', async () => {
    const { editor, folder } = suite;
    await firstTurn();
    const conversation = editor.row(/\d{4}-\d\d-\d\d \d\d:\d\d/).first();
    await conversation.waitFor();
    renameSync(join(folder, 'gimnasio.agent.yaml'), join(folder, 'gym.agent.yaml'));
    const offer = editor.page.locator('.notification-toast', { hasText: 'Was it renamed to gym.agent.yaml?' });
    await offer.waitFor();
    await conversation.waitFor({ state: 'detached' });
    await editor.screenshot('renamed');
    await offer.getByRole('button', { name: 'Yes, Move Conversations' }).click();
    await conversation.waitFor();
  });
});
