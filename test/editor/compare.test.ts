import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyGym, enrol, lookUp, replaceIn } from '../support/gym';
import { answered, columnsOf, pageWith, tab } from './pages';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({
  prepare: (folder) =>
    replaceIn(copyGym(folder), 'name: inscribir_socio\n', 'name: inscribir_socio\n    approval: never\n'),
});
const usage = { inputTokens: 900, outputTokens: 40 };
const agentFile = () => join(suite.folder, 'gimnasio.agent.yaml');

test('two branches are compared with no question, and a step opens in the chat', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  const replies = [
    ...[{ calls: [enrol('S001', 'R003')] }, { text: 'Ana ya está en la rutina R003.' }],
    ...[
      { calls: [lookUp('R002')] },
      { calls: [enrol('S001', 'R002')] },
      { text: 'Ana ya está en la <b>rutina</b> R002.' },
    ],
  ];
  model.reply(...replies.map((reply) => ({ ...reply, usage })));
  await editor.ask('Inscribe a Ana en una rutina de fuerza.');
  const retry = chat.locator('.reply', { hasText: 'Ana ya está' }).getByRole('button', { name: 'Retry' });
  await retry.waitFor();
  replaceIn(agentFile(), 'system: |\n', 'system: |\n  Consulta la rutina antes de inscribir.\n');
  await retry.click();
  await chat.locator('.reply', { hasText: '<b>rutina</b>' }).waitFor();

  await editor.command('Spotter: Compare Branches');
  const page = await editor.frame('compare');
  await page.getByText('The first difference is at step 2.').waitFor();
  await page.locator('.diff-line.side-B', { hasText: 'Consulta la rutina antes' }).waitFor();
  await page.getByText('1 row with other values').waitFor();
  expect(await page.locator('.compared-answer').last().textContent()).toContain('<b>rutina</b> R002');
  expect(await accessibilityFindings(page)).toEqual([]);
  const text = await page.locator('main').innerText();
  const parts = ['Ana ya está en la rutina R003.', 'Inscribe a Ana en una', 'Only B asks for', '"rutina_id":"R003"'];
  expect(parts.map((part) => text.split(part).length - 1)).toEqual([1, 1, 1, 1]);
  await page.getByRole('button', { name: 'Open step 5 of A in the chat' }).click();
  await chat.locator('.reply', { hasText: 'rutina R003.' }).waitFor();
  await editor.page.locator('.monaco-list-row.selected', { hasText: 'inscribir_socio' }).waitFor();
  await page.getByRole('heading', { name: 'Compare branches' }).scrollIntoViewIfNeeded();
  await editor.screenshot('compare');
  await page.locator('.totals').scrollIntoViewIfNeeded();
  await editor.screenshot('compare-rows');

  model.reply({ text: 'De nada.', usage });
  await editor.ask('Gracias');
  await page.locator('.compared-answer.side-A', { hasText: 'De nada.' }).waitFor();
  await page.getByRole('button', { name: 'Swap sides' }).click();
  await page.locator('.compared-answer.side-B', { hasText: 'De nada.' }).waitFor();
  await page.getByRole('button', { name: 'Choose another branch as A' }).click();
  await editor.pickRow('Branch 2').waitFor();
  await editor.screenshot('compare-pick');
  await editor.pickRow('Branch 2').click();
  await chat.getByRole('button', { name: /^Compare/ }).click();
  await page.locator('.compared-answer.side-A', { hasText: 'De nada.' }).waitFor();

  await editor.reload();
  await (await editor.frame('compare')).locator('.compared-answer.side-A', { hasText: 'De nada.' }).waitFor();
  expect((await columnsOf(editor)).flat()).toEqual([
    'Chat: gimnasio',
    expect.stringMatching(/^Compare 1 and 2: Inscribe/),
  ]);
});

test('a decision is resampled before and after an edit, and can be stopped', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  model.reply({ text: 'Unas ocho semanas.', usage });
  await editor.ask('¿Cuánto dura la de hipertrofia?');
  await answered(editor, 'Unas ocho');
  await chat.getByRole('button', { name: /^Resample/ }).click();
  const page = await editor.frame('resample');
  await page.getByText('10 model calls, about $0.0121.').waitFor();
  const lookUps = (id: string, times: number) => Array(times).fill({ calls: [lookUp(id)], usage });
  model.reply(
    ...lookUps('hipertrofia', 2),
    ...[6, 8, 8, 8, 9, 10, 11, 12].map((weeks) => ({ text: `Unas ${weeks} semanas.`, usage })),
  );
  await page.getByRole('button', { name: 'Ask', exact: true }).click();
  await page.getByRole('button', { name: 'Ask afresh' }).waitFor();

  replaceIn(agentFile(), 'no inventes datos', 'consulta siempre antes de responder');
  await page.getByRole('heading', { name: "With today's file" }).waitFor();
  model.reply(...lookUps('R002', 9), ...lookUps('hipertrofia', 1));
  await page.getByRole('button', { name: 'Ask', exact: true }).click();
  await page.getByText('by more than chance').waitFor();
  expect(await page.locator('.choice b').allTextContents()).toEqual(['2 of 10', '10 of 10', '8 of 10', '0 of 10']);
  expect(await accessibilityFindings(page)).toEqual([]);
  await editor.screenshot('resample');

  model.reply(...Array(2).fill({ text: 'Casi', fault: 'stall' }));
  await page.getByLabel('Times on each side').fill('11');
  await page.getByLabel('Times on each side').press('Enter');
  await expect.poll(() => model.pending).toBe(0);
  await page.getByRole('progressbar').waitFor();
  await page.locator('.diff').scrollIntoViewIfNeeded();
  await editor.screenshot('resample-running');
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.getByText('2 model calls').waitFor();
  await editor.command('Spotter: Resample This Decision');
  expect(await editor.page.getByRole('tab', { name: /^Resample/ }).count()).toBe(1);
  expect(await chat.locator('.reply').count()).toBe(1);
});

test('each decision has a tab of its own beside the agent file, whose replies outlast a reload', async () => {
  const { editor, model } = suite;
  await editor.ready();
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  await editor.openChat();
  model.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' });
  await editor.ask('¿Y la R002?');
  await answered(editor, 'Ocho.');
  await editor.command('Spotter: Resample This Decision');
  const last = await pageWith(editor, 'resample', 'after 1 tool result');
  model.reply({ text: 'Ocho semanas.' }, { text: 'Dos meses.' });
  await last.getByLabel('Times').fill('2');
  await last.getByLabel('Times').press('Enter');
  await last.getByText('2 of 2').waitFor();

  await editor.row(/^toolUse consultar_rutina/).click();
  await editor.page.locator('.monaco-list-row.selected', { hasText: 'consultar_rutina' }).waitFor();
  await editor.command('Spotter: Resample This Decision');
  await pageWith(editor, 'resample', 'first decision');
  const [left, right] = await columnsOf(editor);
  expect([left, right.toSorted()]).toEqual([
    ['gimnasio.agent.yaml'],
    ['Chat: gimnasio', 'Resample step 2: ¿Y la R002?', 'Resample step 4: ¿Y la R002?'],
  ]);

  await editor.reload();
  await pageWith(editor, 'resample', 'first decision');
  await tab(editor, 'Resample step 4').click();
  const restored = await pageWith(editor, 'resample', 'after 1 tool result');
  await restored.getByText('Dos meses.').waitFor();
  await restored.getByLabel('Times').fill('3');
  await restored.getByText('1 model call').waitFor();
  expect(model.requests).toHaveLength(4);

  await editor.command('Spotter: New Conversation');
  await (await editor.frame('chat')).locator('.welcome').waitFor();
  model.reply({ text: 'Nueve.' });
  await editor.ask('¿Y la R002?');
  await answered(editor, 'Nueve.');
  await editor.command('Spotter: Resample This Decision');
  await tab(editor, 'Resample step 2: ¿Y la R002? (2)').waitFor();
});
