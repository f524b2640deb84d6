import { expect, test } from 'vitest';
import { copyGym } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });
// The race is lost only now and then, and mostly while a turn's end keeps the editor busy.
const tries = 40;

test('a picker that the palette opens from the chat stays open, and keeps the keyboard', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  const lost: number[] = [];
  for (let attempt = 0; attempt < tries; attempt++) {
    model.reply({ text: `Respuesta n${attempt}.` });
    await editor.ask('Gracias');
    await chat.locator('.reply', { hasText: `n${attempt}.` }).waitFor();
    await editor.command('Spotter: Import Conversation');
    await editor.pickRow('The clipboard').waitFor({ state: 'attached' });
    // Time for the keyboard to be taken, if it is going to be.
    await editor.page.waitForTimeout(300);
    if (!(await editor.input.evaluate((input) => input === document.activeElement))) lost.push(attempt);
    await editor.page.keyboard.press('Escape');
  }
  expect(lost).toEqual([]);
});
