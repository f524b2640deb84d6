import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { askCancel, cancelLuis, copyGym } from '../support/gym';
import { useEditor } from './suite';

let folder = '';
const suite = useEditor({
  prepare(workspace) {
    folder = workspace;
    copyGym(folder);
  },
});

async function acceptPath(ending: RegExp) {
  const { editor } = suite;
  await expect.poll(() => editor.input.inputValue()).toMatch(ending);
  const path = await editor.input.inputValue();
  await editor.input.press('Enter');
  return path;
}

test('an agent leaves as a Strands project with the data of its branch, and the branch as a trace', async () => {
  const { editor, model } = suite;
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  model.reply({ calls: [cancelLuis] }, { text: 'Cancelada.' });
  await editor.ask(askCancel);
  const chat = await editor.frame('chat');
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Cancelada.' }).getByRole('button', { name: 'Retry' }).waitFor();

  await editor.command('Spotter: Export Agent as a Strands Project');
  await editor.pickRow('strands-agents').click();
  await editor.pickRow('This branch').waitFor();
  await editor.screenshot('export-data');
  await editor.pickRow('This branch').click();
  const project = await acceptPath(/gimnasio-python$/);
  await editor.editor('gimnasio-python/README.md').waitFor();
  expect(
    ['main.py', 'db.py', 'toolkit/checks.py', 'ruff.toml'].filter((name) => !existsSync(join(project, name))),
  ).toEqual([]);
  expect(readFileSync(join(project, 'gimnasio.db'))).not.toEqual(readFileSync(join(folder, 'gimnasio.db')));
  await editor.page.getByRole('button', { name: 'Show List' }).waitFor();
  await editor.screenshot('export-project');
  await editor.page.getByRole('button', { name: 'Show List' }).click();
  await editor.page.locator('.monaco-dialog-box').getByText('There are no branches.').waitFor();
  await editor.page.keyboard.press('Escape');

  await editor.command('Spotter: Export Branch');
  await editor.pickRow('OpenTelemetry').click();
  const trace = await acceptPath(/\.otlp\.json$/);
  await editor.editor('.otlp.json').waitFor();
  const { spans } = JSON.parse(readFileSync(trace, 'utf8')).resourceSpans[0].scopeSpans[0];
  expect(spans.map(({ name }) => name.split(' ')[0])).toEqual(['chat', 'execute_tool', 'chat', 'invoke_agent']);
});
