import { expect, test } from 'vitest';
import { copyGym, lookUp, replaceIn } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({
  prepare(folder) {
    const file = copyGym(folder);
    replaceIn(file, 'tools:\n', 'conversationManager: { summary: 2 }\ntools:\n');
    replaceIn(file, 'region: us-east-2', 'region: us-east-2\n  contextTokens: 4000');
  },
});
const usage = (inputTokens: number) => ({ inputTokens, outputTokens: 40 });

test('the chat charts the growing context and its cost, warns of a repeat, and the tree dims what is summarized', async () => {
  const { editor, model } = suite;
  await editor.ready();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  const chat = await editor.frame('chat');
  const turns = [
    [
      { calls: [lookUp('R001')], usage: usage(900) },
      { text: 'Seis semanas.', usage: usage(1050) },
    ],
    [
      { calls: [lookUp('R002')], usage: usage(1100) },
      { calls: [lookUp('R002')], usage: usage(1250) },
      { text: 'Ocho semanas.', usage: usage(1400) },
    ],
    [
      { text: 'R001 dura 6 semanas.', usage: usage(300) },
      { text: 'De nada.', usage: usage(1000) },
    ],
  ];
  for (const [index, replies] of turns.entries()) {
    model.reply(...replies);
    await editor.ask(`Pregunta ${index + 1}`);
    await chat
      .locator('.reply', { hasText: replies.at(-1).text })
      .getByRole('button', { name: 'Retry' })
      .waitFor();
  }
  await chat.getByText('same call, 2 times').waitFor();
  await chat.getByText('Summary of 1 earlier turn').waitFor();
  await editor.row(/^Turn 1, no longer sent/).waitFor();
  await chat.getByText('Context · 7,000 in, 280 out · $0.0092').click();
  await chat.getByText('Last call: 1,000 tokens, 25.0% of a window of 4,000').waitFor();
  expect(await chat.locator('.growth g').count()).toBe(6);
  expect(await chat.locator('.turns').innerText()).not.toMatch(/\d in, |\$/);
  expect(await accessibilityFindings(chat)).toEqual([]);
  await editor.screenshot('context');
});
