import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { copyGym } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym, askForTrust: true });

test('nothing runs in an untrusted workspace, and everything does once it is trusted', async () => {
  const { editor, folder, model } = suite;
  await editor.showSidebar();
  const manage = editor.page.locator('.sidebar').getByRole('button', { name: 'Manage Workspace Trust' });
  await manage.waitFor();
  await editor.screenshot('untrusted');
  await editor.page.locator('.command-center-center').click();
  await editor.input.fill('>Spotter: ');
  await editor.pickRow('Spotter: Focus on Messages').waitFor();
  expect(
    await editor.page.locator('.quick-input-list .monaco-list-row', { hasText: /Chat|Ask|Example|Try/ }).count(),
  ).toBe(0);
  await editor.page.keyboard.press('Escape');
  expect(readdirSync(folder).sort()).toEqual(readdirSync('resources/examples/gym').sort());

  await manage.click();
  await editor.page
    .getByRole('button', { name: /^Trust/ })
    .first()
    .click();
  await editor.page.locator('.workspace-trust-trusted').waitFor();
  await editor.page
    .locator('.monaco-modal-editor-block')
    .getByRole('button', { name: /^Close/ })
    .last()
    .click();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  model.reply({ text: 'Ya puedo.' });
  await editor.ask('Hola');
  await (await editor.frame('chat')).locator('.reply', { hasText: 'Ya puedo.' }).waitFor();
});
