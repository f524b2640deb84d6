import { join } from 'node:path';
import type { Frame } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { askCancel, askR002, cancelLuis, copyGym, lookUp, replaceIn } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: copyGym });
const agentFile = () => join(suite.folder, 'gimnasio.agent.yaml');
const slowReply = { text: ['Un momento. ', 'Ya está.'], fault: 'stall' } as const;

const box = (chat: Frame) => chat.getByRole('textbox', { name: 'Question' }).last();
const button = (chat: Frame, name: string) => chat.getByRole('button', { name, exact: true }).last();
const waiting = (chat: Frame) => chat.getByRole('list', { name: 'Waiting questions' }).getByRole('listitem');
const boxHolds = (chat: Frame, text: string) => expect.poll(() => box(chat).inputValue()).toBe(text);
const hasKeyboard = (chat: Frame, selector: string) =>
  chat.waitForFunction((wanted) => document.hasFocus() && document.activeElement?.matches(wanted), selector);
/** The last text of each request that the model got. */
const sent = () => suite.model.requests.map(({ input }) => input.messages.at(-1).content.at(-1).text ?? 'results');

async function answered(chat: Frame, text: string) {
  await chat.locator('.reply', { hasText: text }).getByRole('button', { name: 'Retry' }).waitFor();
}

async function exchange(chat: Frame, question: string, text: string) {
  suite.model.reply({ text });
  await suite.editor.ask(question);
  await answered(chat, text);
}

async function newConversation(chat: Frame) {
  await suite.editor.titleAction('New Conversation');
  await chat.locator('.welcome').waitFor();
}

async function turnOnStepMode(chat: Frame) {
  await chat.getByRole('button', { name: /^Step mode/ }).click();
  await chat.locator('[aria-pressed=true]').waitFor();
}

describe('drafts', () => {
  test('a draft stays with its conversation, through closing the tab and a reload', async () => {
    const { editor } = suite;
    let chat = await editor.openChat();
    await exchange(chat, 'Primera', 'Uno.');
    await box(chat).fill('Para la primera');
    await newConversation(chat);
    await boxHolds(chat, '');
    await box(chat).fill('Sin empezar');
    await editor.row(/^Primera/).click();
    await boxHolds(chat, 'Para la primera');

    await editor.command('View: Close All Editors');
    await editor.page.getByRole('tab', { name: /^Chat/ }).waitFor({ state: 'detached' });
    chat = await editor.openChat();
    await boxHolds(chat, 'Para la primera');
    await editor.reload();
    chat = await editor.frame('chat');
    await boxHolds(chat, 'Para la primera');
    await newConversation(chat);
    await boxHolds(chat, 'Sin empezar');
  });

  test('what is typed between choosing a conversation and seeing it goes to that conversation', async () => {
    const { editor } = suite;
    const chat = await editor.openChat();
    await exchange(chat, 'Primera', 'Uno.');
    await box(chat).fill('Antes');
    // The page's messages are held back, as on a slow connection.
    await chat.evaluate(() => {
      const held = [];
      const hold = (event) => {
        event.stopImmediatePropagation();
        held.push(event.data);
      };
      addEventListener('message', hold, true);
      Object.assign(window, {
        hasSwitched: () => held.some(({ update }) => update?.state?.turns.length === 0),
        deliver() {
          removeEventListener('message', hold, true);
          for (const data of held) dispatchEvent(new MessageEvent('message', { data }));
        },
      });
    });
    await editor.titleAction('New Conversation');
    await chat.waitForFunction(() => window.hasSwitched());
    await box(chat).click();
    await editor.page.keyboard.type('Luego');
    await chat.evaluate(() => window.deliver());
    await chat.locator('.welcome').waitFor();
    await boxHolds(chat, 'Luego');
    await editor.row(/^Primera/).click();
    await boxHolds(chat, 'Antes');
  });

  test('a question waits its turn, can be taken back, and goes to the conversation that it was typed in', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    model.reply(slowReply, { text: 'Dos.' });
    for (const question of ['Primera', 'Mejor no', 'Segunda']) await editor.ask(question);
    await expect.poll(() => waiting(chat).count()).toBe(2);
    await chat.getByText('Un momento.').waitFor();
    expect(await accessibilityFindings(chat)).toEqual([]);
    await editor.screenshot('waiting questions');
    await waiting(chat).first().getByRole('button', { name: 'Take back' }).click();
    await boxHolds(chat, 'Mejor no');

    await newConversation(chat);
    expect(await waiting(chat).count()).toBe(0);
    model.release();
    await expect.poll(sent).toEqual(['Primera', 'Segunda']);
    expect(model.requests[1].input.messages).toHaveLength(3);
    expect(await chat.locator('.welcome').isVisible()).toBe(true);
    await editor.row(/^Primera/).click();
    await chat.locator('.reply', { hasText: 'Dos.' }).waitFor();
    await boxHolds(chat, 'Mejor no');
  });

  test('neither Enter nor Escape ends an approval, and Send now does', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    model.reply({ calls: [cancelLuis] }, { text: 'No la cancelo.' }, { calls: [cancelLuis] }, { text: 'Hola.' });
    await editor.ask(askCancel);
    await button(chat, 'Approve').waitFor();
    await box(chat).press('Escape');
    await editor.ask('Otra vez');
    await button(chat, 'Send now').waitFor();
    await button(chat, 'Deny').click();
    await chat.locator('.turn', { hasText: 'Otra vez' }).locator('.card.held').waitFor();

    await editor.ask('Hola');
    await button(chat, 'Send now').click();
    await answered(chat, 'Hola.');
    await chat.getByText('Withdrawn. The model no longer gets this turn.').waitFor();
    expect(sent()).toEqual([askCancel, 'results', 'Otra vez', 'Hola']);
    expect(JSON.stringify(model.requests[3].input.messages)).not.toContain('Otra vez');
  });

  test('a question comes back unsent when the turn before it is stopped or fails, or the window reloads', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    const denied = { error: { status: 403, name: 'AccessDeniedException', message: 'Not authorized' } };
    model.reply(slowReply, { calls: [cancelLuis] }, denied, { calls: [cancelLuis] });
    await editor.ask('Primera');
    await chat.getByText('Un momento.').waitFor();
    await editor.ask('Segunda');
    await waiting(chat).waitFor();
    await box(chat).fill('A medias');
    await box(chat).press('Escape');
    await boxHolds(chat, 'Segunda\nA medias');
    await chat.getByText('is back in the box').waitFor();

    await editor.ask('Tercera');
    await button(chat, 'Approve').waitFor();
    expect(await chat.getByText('is back in the box').count()).toBe(0);
    await editor.ask('Cuarta');
    await waiting(chat).waitFor();
    await button(chat, 'Deny').click();
    await boxHolds(chat, 'Cuarta');

    await editor.ask('Quinta');
    await button(chat, 'Approve').waitFor();
    await editor.ask('Sexta');
    await waiting(chat).waitFor();
    await editor.reload();
    await boxHolds(await editor.frame('chat'), 'Sexta');
    expect(sent()).toEqual(['Primera', 'Tercera', 'results', 'Quinta']);
    // The stopped question and the failed one were withdrawn.
    expect(model.requests[3].input.messages).toEqual([{ role: 'user', content: [{ text: 'Quinta' }] }]);
  });

  test('a double click on a suggested question asks it once', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    model.reply({ text: 'Ocho semanas.' });
    // Both clicks land before the page is drawn again.
    await button(chat, askR002).evaluate((suggestion: HTMLElement) => [suggestion.click(), suggestion.click()]);
    await answered(chat, 'Ocho semanas.');
    expect([sent(), await chat.getByRole('alert').count(), await waiting(chat).count()]).toEqual([[askR002], 0, 0]);
  });
});

describe('the keyboard', () => {
  test('it is in the question box after the model picker, and after the editing of a question', async () => {
    const { editor } = suite;
    const { keyboard } = editor.page;
    const chat = await editor.openChat();
    await hasKeyboard(chat, '.composer textarea');
    await exchange(chat, 'Primera', 'Uno.');
    for (const leave of [() => keyboard.press('Escape'), () => editor.pickRow('scripted').click()]) {
      await chat.locator('.model').click();
      await editor.pickRow('scripted').waitFor();
      await leave();
      await hasKeyboard(chat, '.composer textarea');
      await keyboard.type('a ');
    }
    await button(chat, 'Edit and rerun this question').click();
    await hasKeyboard(chat, '.inline-editor textarea');
    await keyboard.press('Escape');
    await keyboard.type(' b');
    await boxHolds(chat, 'a a  b');
  });

  test('it goes from stop to stop but never to Approve, and a word that is typed there goes to the box', async () => {
    const { editor, model } = suite;
    const { keyboard } = editor.page;
    const chat = await editor.openChat();
    await turnOnStepMode(chat);
    model.reply({ calls: [cancelLuis] });
    await editor.ask(askCancel);
    await button(chat, 'Step').waitFor();
    await hasKeyboard(chat, '.composer textarea');
    await button(chat, 'Step').press('Enter');
    await hasKeyboard(chat, '.card.held .stepping .primary');
    await keyboard.press('Enter');
    await button(chat, 'Approve').waitFor();
    await hasKeyboard(chat, '.card-toggle');
    await button(chat, 'Approve').focus();
    await keyboard.type('no lo hagas');
    await boxHolds(chat, 'no lo hagas');
    await chat.getByText('needs approval', { exact: true }).waitFor();
  });

  test('neither a play form nor an editor that is drawn again takes it', async () => {
    const { editor } = suite;
    const chat = await editor.openChat();
    await exchange(chat, 'Primera', 'Uno.');
    await button(chat, 'Edit and rerun this question').click();
    await newConversation(chat);
    await chat.locator('.model').click();
    await editor.pickRow('Play the model').click();
    await chat.getByText('You play the model').waitFor();
    await editor.ask('Segunda');
    await chat.getByRole('textbox', { name: 'Answer' }).waitFor();
    await editor.page.keyboard.type('sigo aqui');
    await boxHolds(chat, 'sigo aqui');

    // The tree is drawn after the chat, and until then the first conversation stands where the second will.
    await editor.selectedRow().filter({ hasText: 'Held before the model call' }).waitFor();
    await editor.row(/^Primera/).click();
    await chat.locator('.inline-editor', { hasText: 'Rerun' }).waitFor();
    await editor.page.keyboard.type('x');
    expect(await chat.evaluate(() => document.hasFocus())).toBe(false);
    expect(await chat.locator('.inline-editor textarea').inputValue()).toBe('Primera');
  });

  test('F10 and F5 wait for an open edit, whose refusal is meant for a person and goes once it is mended', async () => {
    const { editor, model } = suite;
    const { keyboard } = editor.page;
    const chat = await editor.openChat();
    await turnOnStepMode(chat);
    model.reply({ calls: [lookUp('R001')] });
    await editor.ask(askR002);
    await button(chat, 'Step').click();
    await button(chat, 'Edit arguments').click();
    const typed = chat.getByRole('textbox', { name: 'Arguments' });
    await typed.fill('{"rutina_id": 2}');
    await keyboard.press('Control+Enter');
    expect(await chat.getByRole('alert').innerText()).toBe(
      'rutina_id must be a string, but it is the number 2. Put it in double quotes: "2".',
    );
    await typed.fill('{"rutina_id": "R002"}');
    await chat.getByRole('alert').waitFor({ state: 'detached' });
    for (const key of ['F10', 'F5']) await keyboard.press(key);
    await button(chat, 'Use these arguments').click();
    await chat.getByRole('button', { name: /R002.*arguments edited.*held before it runs/ }).waitFor();
  });
});

describe('what the chat says', () => {
  test('throttling is one line, which goes once it works', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    const throttled = { error: { status: 429, name: 'ThrottlingException', message: 'Too many requests' } };
    model.reply(throttled, throttled, { text: 'Hola.', fault: 'stall', faultAt: 'headers' });
    await editor.ask('Hola');
    await chat.locator('.streaming', { hasText: 'Retry 2 of' }).waitFor();
    expect(await chat.getByText(/Retry \d of/).count()).toBe(1);
    await expect.poll(() => model.requests.length).toBe(3);
    model.release();
    await answered(chat, 'Hola.');
    expect(await chat.locator('.turns').innerText()).not.toMatch(/Retry \d|Too many/);
  });

  test('a refusal goes when the situation changes, and an approval says that its tool changed', async () => {
    const { editor, model } = suite;
    const chat = await editor.openChat();
    model.reply({ calls: [cancelLuis] });
    await editor.ask(askCancel);
    await button(chat, 'Edit arguments').click();
    await chat.getByRole('textbox', { name: 'Arguments' }).fill('{}');
    await button(chat, 'Use these arguments').click();
    await chat.getByRole('alert').waitFor();
    replaceIn(agentFile(), 'DELETE FROM', 'DELETE  FROM');
    await chat.getByText('The tool has changed since this was shown').waitFor();
    await chat.getByRole('alert').waitFor({ state: 'detached' });
    await button(chat, 'Cancel').click();
    await button(chat, 'Approve').click();
    await chat.getByText('The tool changed, so you are asked again').waitFor();
    await editor.screenshot('tool changed');
  });
});
