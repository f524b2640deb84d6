// npm run pictures: makes docs/images from the installed extension, with the scripted model.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { noCodeServer } from '../editor/code-server';
import { useEditor } from '../editor/suite';
import { askCancel, copyGym } from '../support/gym';
import { Film } from './film';

if (noCodeServer) throw new Error(`npm run pictures ${noCodeServer}.`);
if (!which.sync('ffmpeg', { nothrow: true })) throw new Error('npm run pictures needs ffmpeg 5.1 or later on PATH.');

const images = join('docs', 'images');
const settings = { 'spotter.model': 'script', 'window.title': 'gimnasio', 'workbench.statusBar.visible': false };

const suite = useEditor({ account: false, prepare: copyGym, settings });

test('the animation: ask, approve, see the row, go back, rerun', async () => {
  const { editor } = suite;
  const { page } = editor;
  await page.setViewportSize({ width: 1100, height: 800 });
  await editor.showSidebar();
  await page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  const chat = await editor.frame('chat');
  await chat.getByText('The model is scripted').waitFor();
  await editor.command('Spotter: Show Database');
  await editor.pane('Tools').locator('.pane-header').click();
  const database = await editor.frame('database');
  await database.getByRole('button', { name: 'inscripciones' }).click();
  const { y } = await page.locator('.part.panel').boundingBox();
  await page.mouse.move(700, y);
  await page.mouse.down();
  await page.mouse.move(700, 560, { steps: 4 });
  await page.mouse.up();
  const film = new Film(page);

  const question = chat.getByRole('button', { name: 'Inscribe a Ana en la rutina R003.' });
  await film.shoot('Ask the agent to enrol Ana. The model is scripted; the tools are real.', 3, question);
  await question.click();
  const approve = chat.getByRole('button', { name: 'Approve', exact: true });
  await approve.waitFor();
  await film.shoot('A write waits for you, and shows the row that it would add', 3.5, approve);
  await approve.click();
  await chat.locator('.reply', { hasText: 'queda inscrito' }).last().waitFor();
  await editor.row(/^6\. assistant/).waitFor();

  const row = database.getByRole('row', { name: /S001\s+R003/ });
  await editor.row(/^toolUse inscribir_socio/).click();
  await row.waitFor();
  await film.shoot('Approved: the row is in the database', 3, row);
  const back = database.getByRole('button', { name: 'Previous step' });
  await film.shoot('Go back a step…', 1.5, back);
  await back.click();
  await row.waitFor({ state: 'detached' });
  await film.shoot('…and the database goes back too', 3.5, database.getByRole('grid'));

  const rerun = editor.row(/^4\. assistant/).getByRole('button', { name: 'Rerun from Here' });
  await film.shoot('Rerun from any step', 2, rerun);
  await rerun.click();
  await approve.waitFor();
  await film.shoot('A new branch starts from the data as it was. The old one stays.', 3.5, editor.row(/^Branch 2/));
  await film.saveGif(join(images, 'spotter.gif'));
  expect(statSync(join(images, 'spotter.gif')).size).toBeLessThan(1e6);
});

test('the picture: a deletion that waits for approval', async () => {
  const { editor } = suite;
  await editor.page.setViewportSize({ width: 1280, height: 880 });
  const chat = await editor.openChat();
  await chat.getByRole('button', { name: askCancel }).click();
  await editor.row(/^Rows, if approved/).waitFor();
  await chat.getByText('If you approve: 3 rows deleted').waitFor();
  await editor.page.mouse.move(0, 0);
  await editor.page.waitForTimeout(700);
  await editor.page.screenshot({ path: join(images, 'spotter.png') });
});
