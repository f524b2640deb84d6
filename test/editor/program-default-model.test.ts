import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defaultModel } from '../../scripts/models/default-model';
import { bestTarget } from '../../scripts/vsix';
import { LocalModels } from '../../src/providers/local/models';
import { replaceIn } from '../support/gym';
import { usersModels } from '../support/users-models';
import { noStrands, openFile, python, settings, terminalText, writeGymProgram } from './program-support';
import { useEditor } from './suite';

/** The folder of another main.py and herramientas.py that look up the same routine, to run in place of ours. */
const { SPOTTER_GYM_PROGRAM: otherProgram } = process.env;

const suite = useEditor({
  prepare: (folder) => {
    if (otherProgram) return cpSync(otherProgram, folder, { recursive: true });
    writeGymProgram(folder);
    replaceIn(join(folder, 'main.py'), 'region_name', 'temperature=0, region_name');
  },
  account: false,
  target: bestTarget(),
  env: () => ({ SPOTTER_MODELS: usersModels, SPOTTER_PYTHON: python }),
  settings,
});

test('with no account, a Strands program is stepped, edited and rerun on the embedded model', {
  timeout: 1_200_000,
}, async ({ skip, annotate }) => {
  skip(noStrands !== undefined, noStrands);
  const isThere = await new LocalModels({ folder: usersModels }).isDownloaded(defaultModel);
  skip(!isThere, 'needs the default model, which `npm run test:model` gets');
  const { editor, folder, model } = suite;
  const slow = { timeout: 600_000 };
  await openFile(editor, 'main.py');
  await editor.command('Spotter: Debug with Spotter');
  const chat = await editor.frame('chat');
  const button = (name: string) => chat.getByRole('button', { name, exact: true });
  const card = (state: string) => chat.locator('.card', { hasText: 'consultar_rutina' }).filter({ hasText: state });
  const answer = async () => {
    await chat.getByText('The program ended (exit status 0).').waitFor(slow);
    await annotate(await chat.locator('.turn').last().innerText());
    return chat.locator('.markdown').last().innerText();
  };
  await chat.getByRole('button', { name: defaultModel }).waitFor();
  await editor.screenshot('program offers the local model');
  await chat.getByRole('button', { name: defaultModel }).click();

  await chat.locator('.banner', { hasText: 'Held before the model call' }).waitFor(slow);
  await button('Step').click();
  await card('held before it runs').waitFor(slow);
  await button('Step').click();
  await card('8 semanas').waitFor();
  await editor.row(/^held after it ran/).waitFor();
  await editor.screenshot('program held on the local model');
  await button('Continue').click();
  expect(await answer()).toContain('8 semanas');
  await expect.poll(() => terminalText(editor)).toContain('8 semanas');

  replaceIn(join(folder, 'herramientas.py'), '} semanas."', ' * 7} días."');
  await card('ok').locator('.card-toggle').click();
  await button('Rerun from here').click();
  await editor.dialogButton('Rerun').click();
  await card('56 días').waitFor(slow);
  await button('Compare').waitFor(slow);
  expect(await answer()).toContain('56');
  await editor.screenshot('program rerun on the local model');

  await button('Compare').click();
  await (await editor.frame('compare')).getByText(/The tool's results differ./).waitFor();
  await editor.screenshot('program compared on the local model');
  expect(model.requests).toEqual([]);
});
