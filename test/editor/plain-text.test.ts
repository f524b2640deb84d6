import { expect, test } from 'vitest';
import { copyGym, lookUp } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: (folder) => void copyGym(folder), settings: { 'workbench.hover.delay': 500 } });
const odd = '$(bug) **a** <b>b</b> [c](command:d)';

test('icons, markup and links from a question, a model or a result stay text in the tree and its tooltips', async () => {
  const { editor, model } = suite;
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  model.reply({ calls: [lookUp(odd)] }, { text: `Fin ${odd}` });
  await editor.ask(odd);
  // The last row is selected once the turn rests, after the redraw that would take a tooltip away.
  await editor.selectedRow().filter({ hasText: 'Fin' }).waitFor();
  const drawn = 'a[href], a[data-href], b, strong, .codicon-bug';
  for (const row of [editor.row(/^\$\(bug\)/).first(), editor.row(/Fin \$\(bug\)/).first()]) {
    expect(await row.textContent()).toContain(odd);
    const tooltip = editor.page.locator('.workbench-hover');
    await editor.page.mouse.move(800, 500);
    await tooltip.waitFor({ state: 'hidden' });
    await row.locator('.label-name').hover();
    expect(await tooltip.textContent()).toContain(odd);
    expect(await tooltip.locator(drawn).count()).toBe(0);
  }
  expect(await editor.pane('Messages').getByRole('tree').locator(drawn).count()).toBe(0);
  await editor.screenshot('plain-text');
});
