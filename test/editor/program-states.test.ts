import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  copyNodeProgram,
  debugToolbar,
  noStrands,
  openFile,
  python,
  settings,
  terminalText,
  writeGymProgram,
} from './program-support';
import { useEditor } from './suite';

const suite = useEditor({
  prepare: writeGymProgram,
  account: false,
  env: () => ({ SPOTTER_PYTHON: python }),
  settings,
});

async function openNodeProgram(body: string) {
  const { editor, folder } = suite;
  const writeIds = `require('node:fs').writeFileSync('pid', \`\${process.pid} \${process.ppid}\`);`;
  await copyNodeProgram(folder, `${writeIds} ${body}`, { effects: 'database' });
  const chat = await editor.openChat();
  return { chat, button: (name: string) => chat.getByRole('button', { name, exact: true }) };
}

function processIds() {
  const [program, extensionHost] = readFileSync(join(suite.folder, 'pid'), 'utf8').split(' ').map(Number);
  return { program, extensionHost };
}

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0) && !(existsSync('/proc') && / Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

test('a program with no account is offered other models, and its model is played', async ({ skip }) => {
  skip(noStrands !== undefined, noStrands);
  const { editor } = suite;
  await openFile(editor, 'main.py');
  await editor.command('Spotter: Debug with Spotter');
  const chat = await editor.frame('chat');
  await chat.getByText('It has not called a model yet.').waitFor();
  await editor.screenshot('program starting');
  await chat.getByRole('alert').filter({ hasText: 'Unable to locate credentials' }).waitFor();
  await chat.getByRole('heading', { name: /Run it with another model/ }).waitFor();
  await debugToolbar(editor).waitFor({ state: 'hidden' });
  await editor.screenshot('program with no account');
  await chat.getByRole('button', { name: 'More models…' }).click();
  await editor.pickRow("the program's own").waitFor();
  await editor.screenshot('program model picker');
  await editor.page.keyboard.press('Escape');

  await chat.getByRole('button', { name: /^Play the model/ }).click();
  await chat.getByRole('button', { name: 'Add a tool call' }).click();
  await chat.getByRole('combobox').selectOption('consultar_rutina');
  await chat.getByRole('textbox', { name: /Arguments/ }).fill('{"rutina_id": "R003"}');
  await editor.screenshot('program played');
  await chat.getByRole('button', { name: 'Use this reply' }).click();
  await chat.locator('.card', { hasText: 'held before it runs' }).getByRole('button', { name: 'Step' }).click();
  await chat.getByText('Powerlifting 5/3/1: 12 semanas.').waitFor();
  expect(suite.model.requests).toEqual([]);
});

test('a program that reads its terminal takes lines from there and from the chat, and Ctrl+C ends it', async () => {
  const { editor } = suite;
  const { page } = editor;
  const { chat, button } = await openNodeProgram(
    `database().exec("INSERT INTO notes VALUES ('0', 'seed')"); const history = []; console.log('Ready.');
     for await (const line of lines()) console.log(await ask(line, history));`,
  );
  await editor.screenshot('program welcome');
  await button('Run the program').click();
  await expect.poll(() => terminalText(editor)).toContain('Ready.');
  await button('Show the terminal').click();
  await page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
  await page.keyboard.type('Hellx');
  await page.keyboard.press('Backspace');
  await page.keyboard.type('o\n');
  await chat.locator('.reply', { hasText: 'Done: Hello' }).waitFor();
  await editor.ask('add:milk+add:7');
  await chat.locator('.reply', { hasText: 'Done: Added' }).waitFor();
  await chat.getByText('The program is running.').waitFor();
  await chat.locator('.card-toggle').last().click();
  await chat.getByText("The arguments do not meet the program's own schema").waitFor();
  await editor.screenshot('program waits for input');

  await button('Show the terminal').click();
  await page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
  await page.keyboard.press('Control+c');
  await chat.getByText('The program was ended').waitFor();
  expect(isAlive(processIds().program)).toBe(false);

  await editor.ask('Again');
  await chat.getByText('The program ended (exit status 0).').waitFor();
  expect(await chat.locator('.question').allInnerTexts()).toEqual(['Again']);
  expect(await terminalText(editor)).toMatch(/\^C.*Done: Again/s);

  await button('Run the program').click();
  await chat.getByText('It has not called a model yet.').waitFor();
  await editor.command('Terminal: Kill All Terminals');
  await chat.locator('.welcome').waitFor();
  expect(await chat.getByRole('alert').count()).toBe(0);
});

test('the focus follows a sub-agent, and a stop that a killed editor left is retried', async () => {
  const { editor } = suite;
  let { chat, button } = await openNodeProgram(`console.log(await ask('helper:add:milk'));`);
  const questions = () => chat.locator('.question').allInnerTexts();
  await button('Step through it').click();
  await chat.locator('.banner', { hasText: 'Held before the model call' }).waitFor();
  await button('Step').click();
  await chat.locator('.card.held').getByRole('button', { name: 'Step' }).click();
  await expect.poll(questions).toEqual(['add:milk']);
  await chat.getByText('Conversation 2 of 2 in this run').waitFor();
  await editor.screenshot('program sub-agent');
  await button('Back to helper').click();
  await chat.getByText('The program is held on another branch.').waitFor();
  expect(await chat.locator('.card .state').innerText()).toBe('waiting');
  await editor.screenshot('program held in its sub-agent');
  await button('Sub-agent: add:milk').click();
  await chat.locator('.banner', { hasText: 'Held before the model call' }).waitFor();

  const { program, extensionHost } = processIds();
  process.kill(extensionHost, 'SIGKILL');
  await expect.poll(() => isAlive(program)).toBe(false);
  await editor.page.reload();
  chat = await editor.openChat();
  button = (name) => chat.getByRole('button', { name, exact: true });
  await editor
    .row(/held before the model call/)
    .first()
    .click();
  // Which branch was shown is saved a moment later, and the kill may come first.
  await editor.row(/^Branch 2/).click();
  await chat.getByText('The program that was held here is no longer running.').waitFor();
  expect(await button('Step').count()).toBe(0);
  await editor.screenshot('program lost');
  await button('Retry').click();
  await chat.getByText('The program ended (exit status 0).').waitFor();
  await expect.poll(questions).toEqual(['helper:add:milk']);
  await editor.screenshot('program retried');

  await editor.command('Spotter: Open Agent File');
  await editor.page.locator('.codelens-decoration').getByText('Step through it').click();
  await (await editor.frame('chat')).locator('.banner', { hasText: 'Held before the model call' }).waitFor();
  await editor.screenshot('program agent file');
  const held = processIds().program;
  await editor.reload();
  await expect.poll(() => isAlive(held)).toBe(false);
});
