import { expect, test } from 'vitest';
import { openAgent } from '../../src/compose';
import { askR002, copyGym, enrol } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({
  async prepare(folder) {
    const { controller, dispose } = openAgent(copyGym(folder), { kind: 'cli', root: process.cwd() });
    let branch: string | undefined;
    for (let turn = 0; turn < 110; turn++)
      branch = await controller.run({ kind: 'ask', branch, text: askR002 }, { model: { provider: 'script' } });
    await dispose();
  },
});

async function fromEnd() {
  const list = (await suite.editor.frame('chat')).locator('.turns');
  return list.evaluate(({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight);
}

async function openLongChat() {
  await suite.editor.ready();
  await suite.editor.row(/^¿Cuánto dura/).click();
  const chat = await suite.editor.frame('chat');
  await chat.getByText('Turns 1 to 90 are hidden').waitFor();
  return chat;
}

test('hidden turns are named, and the keyboard goes on from those that it shows, and back to the end', async () => {
  const { editor } = suite;
  const chat = await openLongChat();
  await chat.getByRole('button', { name: 'Show earlier turns' }).press('Enter');
  await chat.getByText('Turns 1 to 60 are hidden').waitFor();
  await chat.locator('.place:focus').waitFor();

  await chat.locator('.card-toggle').first().click();
  await chat.locator('.place.selected').waitFor();
  await editor.command('Spotter: Previous Step');
  await chat.getByText('Turns 1 to 45 are hidden').scrollIntoViewIfNeeded();
  await editor.screenshot('hidden turns');
  await chat.getByRole('button', { name: 'Back to the end' }).click();
  await expect.poll(fromEnd).toBeLessThan(2);
});

test('Pause says that it waits for the reply, and the Database view opens on the table that was written', async () => {
  const { editor, model } = suite;
  const chat = await openLongChat();
  model.reply({ text: ['Un momento.'], calls: [enrol('S001', 'R003')], fault: 'stall' }, { text: 'Hecho.' });
  await editor.ask('Inscribe a Ana');
  await chat.getByText('Un momento').waitFor();
  await editor.command('Spotter: Pause');
  await chat.getByText('Pausing after this step').waitFor();
  await editor.screenshot('pausing');
  model.release();
  await chat.getByRole('button', { name: 'Continue' }).click();
  await chat.getByText('If you approve').waitFor();
  await editor.row(/^toolUse inscribir_socio, needs approval/).waitFor();
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Hecho.' }).waitFor();
  await editor.command('Spotter: Show Database');
  await (await editor.frame('database')).getByRole('columnheader', { name: 'rutina_id' }).waitFor();
  await expect.poll(fromEnd).toBeLessThan(2);
  await editor.screenshot('long chat');
});
