import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { askCancel, cancelLuis, copyGym } from '../support/gym';
import { answered } from './pages';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });

async function acceptName(name: RegExp) {
  const { editor, folder } = suite;
  await expect.poll(() => editor.input.inputValue()).toMatch(name);
  const path = join(folder, await editor.input.inputValue());
  await editor.input.press('Enter');
  return path;
}

test('an agent leaves as a Strands project with the data of its branch, and the branch as a trace', async () => {
  const { editor, model, folder } = suite;
  const chat = await editor.openChat();
  model.reply({ calls: [cancelLuis] }, { text: 'Cancelada.' });
  await editor.ask(askCancel);
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await answered(editor, 'Cancelada.');

  await editor.command('Spotter: Export Agent as a Strands Project');
  await editor.pickRow('strands-agents').click();
  await editor.pickRow('This branch').waitFor();
  await editor.screenshot('export-data');
  await editor.pickRow('This branch').click();
  const project = await acceptName(/gimnasio-python$/);
  const rendered = () =>
    Promise.all(
      editor.page.frames().map((frame) =>
        frame
          .locator('.markdown-body h1')
          .count()
          .catch(() => 0),
      ),
    );
  await expect.poll(rendered).toContain(1);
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
  const trace = await acceptName(/\.otlp\.json$/);
  await editor.editor('.otlp.json').waitFor();
  const { spans } = JSON.parse(readFileSync(trace, 'utf8')).resourceSpans[0].scopeSpans[0];
  expect(spans.map(({ name }) => name.split(' ')[0])).toEqual(['chat', 'execute_tool', 'chat', 'invoke_agent']);
});
