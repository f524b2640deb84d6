import pg from 'pg';
import { afterAll, expect, test } from 'vitest';
import { copyPostgresGym, gymScript } from '../postgres/support/agents';
import { createDatabase } from '../postgres/support/databases';
import { startServer } from '../postgres/support/server';
import { cancelLuis, enrol } from '../support/gym';
import { answered, tab } from './pages';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const server = await startServer();
const user = await createDatabase(`${gymScript}; CREATE TABLE visitas (socio_id text)`, server.adminUrl);
const suite = useEditor({
  prepare: (folder) => copyPostgresGym(folder, { urlEnv: 'DATABASE_URL' }),
  env: () => ({ DATABASE_URL: user.url }),
});
afterAll(server.remove);

const enrolments = async () =>
  (await user.sql('SELECT socio_id, rutina_id FROM inscripciones ORDER BY 1, 2')).map((row) => row.join(' '));

test('the gym on PostgreSQL is approved, rewound, compared, applied and copied again', async () => {
  const { editor, model } = suite;
  let chat = await editor.openChat();
  const press = (name: string) => chat.getByRole('button', { name, exact: true }).click();
  await editor.command('Spotter: Show Database');
  const view = await editor.frame('database');
  const says = (text: string | RegExp) => view.locator('.database:not(.stale)').getByText(text).first().waitFor();
  await says(`postgres://127.0.0.1:${server.port}/${user.name}, as it is now`);
  await says('2026-01-13');
  await editor.screenshot('postgres-live');

  // The copy waits for this lock, on a table that no tool uses.
  const other = new pg.Client(user.url);
  await other.connect();
  await other.query('BEGIN; LOCK visitas');
  await editor.ask('Inscribe a Ana.');
  await chat.locator('.streaming', { hasText: 'Copying the database' }).waitFor();
  await press('Stop');
  await chat.getByText('Stopped before the database was copied.').waitFor();
  await editor.screenshot('postgres-stopped');
  expect(await editor.rows()).toEqual([]);
  await other.end();

  model.reply({ calls: [enrol('S001', 'R003')] }, { text: 'Ana queda en la R003.' });
  await editor.ask('Inscribe a Ana.');
  await chat.locator('.card-body', { hasText: '1 row added' }).waitFor();
  await editor.screenshot('postgres-approval');
  await press('Approve');
  await answered(editor, 'Ana queda en la R003.');
  await chat.getByText(/^Database copied/).waitFor();

  await chat.getByRole('button', { name: /^inscribir_socio/ }).click();
  await view.locator('.database:not(.stale) tr.added', { hasText: 'R003' }).waitFor();
  await says(/^Database copied/);
  expect([...(await accessibilityFindings(chat)), ...(await accessibilityFindings(view))]).toEqual([]);
  await editor.screenshot('postgres-marks');
  await view.getByRole('button', { name: 'Previous step' }).click();
  await says('3 rows');

  model.reply({ calls: [cancelLuis] }, { text: 'Luis deja la R002.' });
  await press('Retry');
  await chat.locator('.card-body', { hasText: '3 rows deleted' }).waitFor();
  await press('Approve');
  await answered(editor, 'Luis deja la R002.');
  await editor.command('Spotter: Compare Branches');
  const comparison = await editor.frame('compare');
  await comparison.getByText('2 rows only in A').last().scrollIntoViewIfNeeded();
  await editor.screenshot('postgres-compare');
  await tab(editor, /Compare/)
    .getByRole('button', { name: /^Close/ })
    .click();
  expect(await enrolments()).toEqual(['S001 R001', 'S002 R002', 'S003 R002']);

  await user.sql(`UPDATE inscripciones SET fecha = '2026-02-09' WHERE socio_id = 'S002'`);
  chat = await editor.frame('chat');
  await press('Review and apply');
  const page = await editor.frame('apply');
  await page.getByRole('button', { name: 'Apply', exact: true }).click();
  await page.getByText('was changed by another program').waitFor();
  await editor.screenshot('postgres-conflict');
  await page.getByRole('button', { name: "Redo on today's data" }).click();
  await page.getByText('other changes').waitFor();
  await editor.screenshot('postgres-redo');
  await page.getByRole('button', { name: 'Apply', exact: true }).click();
  await page.getByText('Applied 3 row changes').waitFor();
  await editor.screenshot('postgres-applied');
  expect(await enrolments()).toEqual(['S001 R001', 'S003 R002']);
  await tab(editor, /Apply/)
    .getByRole('button', { name: /^Close/ })
    .click();

  await user.sql(`INSERT INTO socios VALUES ('S004', 'Nuria Gil')`);
  await view.getByRole('button', { name: 'Take a new copy' }).click();
  const notices = editor.page.locator('.notifications-toasts');
  await notices.getByText('The database was copied.').waitFor();
  await editor.screenshot('postgres-new-copy');
  await view.getByRole('button', { name: /^socios/ }).click();
  await says('3 rows');
  await notices.getByRole('button', { name: 'New Conversation' }).click();
  await says('Nuria Gil');
  model.reply({ text: 'Hola.' });
  await editor.ask('Hola');
  await answered(editor, 'Hola.');
  await says('At the end of the branch');
  await says('Nuria Gil');

  await server.stop();
  await editor.reload();
  chat = await editor.frame('chat');
  await chat.getByText('The database cannot be used now').waitFor();
  await chat.locator('.reply', { hasText: 'Hola.' }).waitFor();
  await editor.row(/^Turn 1, Hola/).waitFor();
  await editor.screenshot('postgres-down');
  await server.start();
  await press('Try again');
  await chat.getByText('The database cannot be used now').waitFor({ state: 'detached' });
});
