import { expect, test } from 'vitest';
import { defaultModel } from '../../scripts/models/default-model';
import { bestTarget } from '../../scripts/vsix';
import { LocalModels } from '../../src/providers/local/models';
import { askR002, askR999, copyGym, replaceIn, saysMissing } from '../support/gym';
import { usersModels } from '../support/users-models';
import { useEditor } from './suite';

const suite = useEditor({
  prepare: (folder) => replaceIn(copyGym(folder), 'temperature: 0.3', 'temperature: 0'),
  account: false,
  target: bestTarget(),
  env: () => ({ SPOTTER_MODELS: usersModels }),
});

test("with no account, the embedded model answers the gym's two questions", { timeout: 1_200_000 }, async ({
  skip,
  annotate,
}) => {
  const isThere = await new LocalModels({ folder: usersModels }).isDownloaded(defaultModel);
  skip(!isThere, 'needs the default model, which `npm run test:model` gets');
  const { editor } = suite;
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  const chat = await editor.frame('chat');
  await chat.getByRole('button', { name: defaultModel }).click();
  const answer = async (since: number) => {
    const turn = chat.locator('.turn').last();
    await turn.getByRole('button', { name: 'Retry' }).waitFor({ timeout: 600_000 });
    await annotate(`${await turn.innerText()}\n${Math.round((Date.now() - since) / 1000)} s`);
    const text = await turn.locator('.markdown').last().innerText();
    expect(text).not.toMatch(/[<>{}|]/);
    return text;
  };

  await chat.getByRole('button', { name: askR002 }).click();
  const began = Date.now();
  await chat.getByText(/Reading the prompt.*[1-9]\d%/).waitFor({ timeout: 600_000 });
  await editor.screenshot('reading');
  expect(await answer(began)).toContain('8 semanas');

  await editor.screenshot('default-model');
  await editor.command('Spotter: New Conversation');
  await chat.getByRole('button', { name: askR999 }).click();
  await chat.locator('.turn', { hasText: askR999 }).waitFor();
  expect(await answer(Date.now())).toMatch(saysMissing);
});
