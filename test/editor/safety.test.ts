import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { bytesOf, engine } from '../database/support';
import { haiku } from '../support/agent';
import { startOpenAiServer } from '../support/openai-server';
import { patienceMs } from './pace.mts';
import { answered as answeredIn } from './pages';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

/** The part of Chinook that is used here. SPOTTER_CHINOOK names the real file, to look at the screenshots. */
const tracks = `
  CREATE TABLE Track(TrackId INTEGER PRIMARY KEY, Name TEXT, AlbumId, MediaTypeId, GenreId, Composer TEXT, Milliseconds, Bytes, UnitPrice);
  INSERT INTO Track VALUES (3477, 'Amy Amy Amy (Outro)', 322, 2, 9,
    'Astor Campbell, Delroy "Chris" Cooper, Donovan Jackson, Dorothy Fields, Earl Chinna Smith, Felix Howard, Gordon Williams, James Moody, Jimmy McHugh, Matt Rowe, Salaam Remi & Stefan Skarbek',
    663426, 10564704, 0.99)`;
const tools = [
  {
    name: 'credit',
    description: 'Replaces a name among the composers of a track.',
    input: { type: 'object', properties: { name: { type: 'string' } } },
    sql: "UPDATE Track SET Composer = replace(Composer, 'Matt Rowe', :name) WHERE TrackId = 3477",
  },
];
const local = await startOpenAiServer();
beforeEach(() => local.reset());
afterAll(() => local.close());

const suite = useEditor({
  env: () => ({ SPOTTER_LOCAL_SERVERS: local.url }),
  prepare(folder) {
    mkdirSync(folder);
    const { SPOTTER_CHINOOK } = process.env;
    if (SPOTTER_CHINOOK) copyFileSync(SPOTTER_CHINOOK, join(folder, 'music.db'));
    else writeFileSync(join(folder, 'music.db'), bytesOf(tracks));
    writeFileSync(
      join(folder, 'music.agent.yaml'),
      stringify({ spotter: 1, model: haiku, database: 'music.db', tools }),
    );
  },
});
const file = (name = 'music.db') => new engine.Database(readFileSync(join(suite.folder, name)));
const composers = (name?: string) => file(name).exec('SELECT Composer FROM Track WHERE TrackId = 3477')[0].values[0][0];
const credit = (name: string) => ({ calls: [{ name: 'credit', input: { name } }] });
const chat = () => suite.editor.frame('chat');
const press = async (name: string) => (await chat()).getByRole('button', { name, exact: true }).last().click();
const answered = (text: string) => answeredIn(suite.editor, text);

async function newConversation() {
  await suite.editor.command('Spotter: New Conversation');
  await (await chat()).locator('.welcome').waitFor();
}

async function creditInFull(approval = 'Approve') {
  await suite.editor.openChat();
  suite.model.reply(credit('Matthew Rowe'), { text: 'Credited.' });
  await suite.editor.ask('Credit him');
  await press(approval);
  await answered('Credited.');
}

test('the approval card shows both versions of a long value, with the difference in sight', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  model.reply(credit('Matthew Rowe'), { text: 'Credited.' });
  await editor.ask('Credit Matthew Rowe in full');
  const card = (await chat()).locator('.card.held');
  await card.waitFor();
  expect(await card.locator('mark').allInnerTexts()).toEqual(['Matt', 'Matthew']);
  await card.locator('ins mark').click({ trial: true });
  expect(await accessibilityFindings(await chat())).toEqual([]);
  await editor.screenshot('long-approval');
  await press('Show all');
  expect(await card.locator('ins').innerText()).toBe(composers().replace('Matt Rowe', 'Matthew Rowe'));
  await press('Open every row and value');
  await expect.poll(() => editor.editorText('All%20changes')).toContain('Astor Campbell');
  await editor.screenshot('all-changes');
  await editor.command('View: Close Editor');
  await press('Approve');
  await answered('Credited.');
});

test('an Apply page that is left open follows the branch, and offers no row that the chat shows as denied', async () => {
  const { editor, model } = suite;
  await creditInFull();
  await press('Review and apply');
  const page = await editor.frame('apply');
  await page.locator('ins mark', { hasText: 'Matthew' }).waitFor();
  await editor.screenshot('long-apply');
  model.reply(credit('M. Rowe'), { text: 'Left as it was.' });
  await press('Retry');
  await press('Deny');
  await answered('Left as it was.');
  await page.getByText('This branch has nothing to apply').waitFor();
  await page.getByText('branch 2').waitFor();
  expect(await page.getByRole('button', { name: 'Apply', exact: true }).isDisabled()).toBe(true);
  await editor.reload();
  await (await editor.frame('apply')).getByText('branch 2').waitFor();
});

test('Compare marks where two long values differ', async () => {
  await creditInFull();
  suite.model.reply({ text: 'Left as it was.' });
  await press('Retry');
  await answered('Left as it was.');
  await (await chat()).getByRole('button', { name: /^Compare/ }).click();
  const page = await suite.editor.frame('compare');
  await page.locator('.grid mark', { hasText: 'Matthew' }).scrollIntoViewIfNeeded();
  expect(await page.locator('.grid mark').allInnerTexts()).toEqual(['Matthew', 'Matt']);
  await suite.editor.screenshot('long-compare');
});

test('a conflict leads to a redo, which shows what differs and can be applied', async () => {
  const { editor } = suite;
  await creditInFull();
  const edited = file().run("UPDATE Track SET Composer = replace(Composer, 'Moody', 'Moodie') WHERE TrackId = 3477");
  writeFileSync(join(suite.folder, 'music.db'), edited.export());
  await press('Review and apply');
  const page = await editor.frame('apply');
  await page.getByRole('button', { name: 'Apply', exact: true }).click();
  await page.getByText('was changed by another program').waitFor();
  expect((await page.locator('th').allInnerTexts()).slice(1, 4)).toEqual(['Version', 'TrackId', 'Composer']);
  expect(await accessibilityFindings(page)).toEqual([]);
  await editor.screenshot('long-conflict');
  writeFileSync(
    join(suite.folder, 'music.db'),
    edited.run("UPDATE Track SET Composer = replace(Composer, 'Fields', 'Field') WHERE TrackId = 3477").export(),
  );
  await page.locator('mark', { hasText: /^Field$/ }).waitFor();
  await page.getByRole('button', { name: "Redo on today's data" }).click();
  await page.getByText('other changes').waitFor();
  expect(await page.locator('.field.changes').first().locator('mark').allInnerTexts()).toEqual([
    'Fields',
    'Moody',
    'Field',
    'Moodie',
  ]);
  await editor.screenshot('redo');
  await page.getByRole('button', { name: 'Apply', exact: true }).click();
  await page.getByText('Applied 1 row change').waitFor();
  expect(composers()).toMatch(/Moodie.*Matthew Rowe/);
});

test('a write that is held after it ran is listed and saved, and applied only after a step', async () => {
  const { editor, model, folder } = suite;
  await editor.openChat();
  await editor.titleAction(/Step Mode/);
  await (await chat()).locator('[aria-pressed=true]').waitFor();
  model.reply(credit('Matthew Rowe'));
  await editor.ask('Credit him');
  await press('Step');
  await (await chat()).getByText('held before it runs').first().waitFor();
  await press('Step');
  await press('Approve');
  await (await chat()).getByText('held after it ran').first().waitFor();
  await editor.command('Spotter: Apply');
  const page = await editor.frame('apply');
  const apply = page.getByRole('button', { name: 'Apply', exact: true });
  await page.getByText('Step or continue first').waitFor();
  await page.locator('ins mark', { hasText: 'Matthew' }).waitFor();
  expect(await apply.isDisabled()).toBe(true);

  const original = readFileSync(join(folder, 'music.db'));
  await page.getByRole('button', { name: 'Save as a new file' }).click();
  await editor.input.fill('music.db');
  await editor.page.locator('.quick-input-message', { hasText: 'music.db already exists' }).waitFor();
  await editor.screenshot('save-as-taken');
  await editor.input.press('Enter');
  await editor.input.fill('copy.db');
  await editor.input.press('Enter');
  await editor.page.locator('.notification-toast', { hasText: 'copy.db' }).waitFor();
  expect(composers('copy.db')).toContain('Matthew Rowe');
  expect(readFileSync(join(folder, 'music.db'))).toEqual(original);

  await press('Step');
  await apply.click();
  await page.getByText('Applied 1 row change').waitFor();
  expect(composers()).toContain('Matthew Rowe');
});

test('a standing approval shows, and can be withdrawn', async () => {
  await creditInFull('Approve for this conversation');
  await (await chat()).getByText('credit runs without asking').waitFor();
  await press('Ask me again');
  await (await chat()).getByText('runs without asking').waitFor({ state: 'detached' });
  suite.model.reply(credit('Anyone'));
  await suite.editor.ask('Again');
  await (await chat()).locator('.card.held').waitFor();
});

test('a question that was left is withdrawn, and the chat says so', async () => {
  await suite.editor.openChat();
  suite.model.reply(credit('Anyone'), { text: 'Hello.' });
  await suite.editor.ask('Again');
  await (await chat()).locator('.card.held').waitFor();
  await suite.editor.titleAction('Stop');
  await (await chat()).getByText('Stopped.').first().waitFor();
  await suite.editor.ask('Hi');
  await (await chat()).getByText('Withdrawn. The model no longer gets this turn.').waitFor();
  await answered('Hello.');
  expect(JSON.stringify(suite.model.requests.at(-1).input.messages)).not.toContain('Again');
  await suite.editor.screenshot('withdrawn');
});

test('no decision appears where Step or Continue was, and a key waits for an open edit', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  await editor.titleAction(/Step Mode/);
  await (await chat()).locator('[aria-pressed=true]').waitFor();
  model.reply(credit('Anyone'));
  await editor.ask('Once more');
  await press('Step');
  const card = (await chat()).locator('.card.held');
  await card.waitFor();
  const header = editor.pane('Messages').locator('.pane-header');
  const spans = async (names: RegExp) => {
    const found = [];
    await header.hover();
    for (const place of [card, header]) {
      const boxes = await vi.waitUntil(
        async () => {
          // In one look, since a redraw replaces the buttons.
          const seen = await place
            .getByRole('button', { name: names })
            .evaluateAll((buttons) => buttons.map((button) => button.getBoundingClientRect().toJSON()));
          return seen.length > 0 && seen.every(({ width }) => width > 0) && seen;
        },
        { timeout: patienceMs },
      );
      found.push([Math.min(...boxes.map(({ left }) => left)), Math.max(...boxes.map(({ right }) => right))]);
    }
    return found;
  };
  const pace = await spans(/^(Step|Continue)( \(|$)/);
  await editor.screenshot('held-call');

  await press('Edit arguments');
  await card.getByRole('textbox').fill('{"name": "Edited"}');
  await editor.page.keyboard.press('F10');
  await press('Use these arguments');
  await card.getByText(/^(arguments )?edited$/).waitFor();
  await press('Step');
  await card.getByText('If you approve').or(card.getByText('No row would change')).waitFor();
  const decisions = await spans(/^(Approve|Deny)$/);
  await editor.screenshot('held-approval');
  expect(decisions.map(([left, right], at) => right <= pace[at][0] + 1 || left >= pace[at][1] - 1)).toEqual([
    true,
    true,
  ]);
});

test('the chosen model follows a renamed file, and a history changes service only when the user agrees', async () => {
  const { editor, model } = suite;
  const pick = async (row: string) => {
    await (await chat()).locator('.model').click();
    await editor.input.fill(row);
    await editor.pickRow(row).click();
    await (await chat()).locator('.model', { hasText: row }).waitFor();
  };
  await creditInFull();
  const asked = model.requests.length;
  await newConversation();
  await pick('openai');
  // Before the question, since the tree comes to the front to show a turn that began while it was in sight.
  await editor.page.locator('.activitybar .action-label[aria-label^="Explorer"]').click();
  local.reply({ text: 'One.' }, { text: 'Two.' }, { text: 'Three.' });
  await editor.ask('Private');
  await answered('One.');

  await editor.rowMenu(editor.page.getByRole('treeitem', { name: 'music.agent.yaml' }), 'Rename');
  await editor.page.locator('.explorer-item input').fill('songs.agent.yaml');
  await editor.page.keyboard.press('Enter');
  await editor.page.getByRole('tab', { name: /^Chat: songs/ }).waitFor();
  await answered('One.');
  await editor.ask('More');
  await answered('Two.');
  await editor.screenshot('renamed');

  await editor.showSidebar();
  // A tree that was hidden shows its old rows first.
  await editor.row(/^text.*Two\./).waitFor();
  await editor
    .row(/^Credit him/)
    .first()
    .click();
  await answered('Credited.');
  await pick('bedrock');
  await editor
    .row(/^Private/)
    .first()
    .click();
  await answered('Two.');
  await editor.ask('And more');
  await editor.dialogButton(/^Send to bedrock/).waitFor();
  await editor.screenshot('history-consent');
  await editor.dialogButton(/^Keep openai/).click();
  await answered('Three.');
  expect(model.requests.length).toBe(asked);
});
