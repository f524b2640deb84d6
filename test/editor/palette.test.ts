import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Frame } from 'playwright-core';
import { expect, test } from 'vitest';
import { copyGym } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });

/** Holds back the message by which VS Code gives the chat the keyboard as the palette closes, as a busy machine does. */
async function withLateFocus(chat: Frame, meanwhile: () => Promise<unknown>) {
  const { page } = suite.editor;
  await page.evaluate(() => {
    const { postMessage } = MessagePort.prototype;
    MessagePort.prototype.postMessage = function (message, ...rest) {
      if (message?.channel !== 'focus') return postMessage.call(this, message, ...rest);
      window.deliver = () => {
        MessagePort.prototype.postMessage = postMessage;
        this.postMessage(message);
        this.postMessage({ channel: 'message', args: { message: { ticket: 'behind it' } } });
      };
    };
  });
  await chat.evaluate(() =>
    addEventListener('message', ({ data }) => data.ticket === 'behind it' && Object.assign(window, { hasCome: true })),
  );
  await page.locator('.command-center-center').click();
  await suite.editor.input.press('Escape');
  await page.waitForFunction(() => window.deliver);
  await meanwhile();
  await page.evaluate(() => window.deliver());
  await chat.waitForFunction(() => window.hasCome);
}

async function chatWithKeyboard() {
  const chat = await suite.editor.openChat();
  await chat.getByRole('textbox', { name: 'Question' }).click();
  return chat;
}

test('a picker that the palette opens from the chat keeps the keyboard, and then gives it back', async () => {
  const { editor } = suite;
  const chat = await chatWithKeyboard();
  await withLateFocus(chat, async () => {
    await editor.command('Spotter: Import Conversation');
    await editor.pickRow('The clipboard').waitFor();
  });
  await editor.page.keyboard.type('clip');
  expect(await editor.input.inputValue()).toBe('clip');

  await editor.page.keyboard.press('Escape');
  await chat.waitForFunction(() => document.hasFocus() && document.activeElement.matches('.composer textarea'));
});

test('a file that the palette opens from the chat keeps the keyboard', async () => {
  const { editor } = suite;
  await withLateFocus(await chatWithKeyboard(), async () => {
    await editor.command('Spotter: Open Agent File');
    await expect.poll(() => editor.editor('.agent.').getAttribute('class')).toContain('focused');
  });
  await editor.page.keyboard.insertText('# Mine\n');
  await expect.poll(() => editor.editorText('.agent.')).toMatch(/^# Mine\n/);
});

test('Save goes to a file that opened while the report that the chat had the keyboard was on its way', async () => {
  const { editor, folder } = suite;
  await editor.page.evaluate(() => {
    const { set } = Object.getOwnPropertyDescriptor(MessagePort.prototype, 'onmessage');
    const held = [];
    Object.defineProperty(MessagePort.prototype, 'onmessage', {
      set(receive) {
        set.call(this, (event) => {
          window.reported = /^did-(focus|blur)$/.exec(event.data?.channel)?.[1] ?? window.reported;
          return event.data?.channel === 'did-focus' ? held.push(() => receive(event)) : receive(event);
        });
      },
    });
    addEventListener('focusin', ({ target }) => {
      if (target.closest('.monaco-editor')) for (const deliver of held.splice(0)) setTimeout(deliver);
    });
  });
  const chat = await chatWithKeyboard();
  await editor.page.locator('.command-center-center').click();
  await editor.page.waitForFunction(() => window.reported === 'blur');
  await chat.getByRole('textbox', { name: 'Question' }).click();
  await editor.page.waitForFunction(() => window.reported === 'focus');
  await editor.command('Spotter: Open Agent File');
  await expect.poll(() => editor.editor('.agent.').getAttribute('class')).toContain('focused');
  await editor.page.keyboard.insertText('# Mine\n');
  await editor.page.locator('.editor-group-container.active .tab.dirty').waitFor();
  await editor.page.keyboard.press('Control+s');
  await expect.poll(() => readFileSync(join(folder, 'gimnasio.agent.yaml'), 'utf8')).toMatch(/^# Mine\n/);
});
