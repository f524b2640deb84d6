import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openWith, outcomes, resultTexts } from '../support/agent';
import { header, python } from './support';

const code = `
import os, sqlite3
from strands import tool

with sqlite3.connect(os.environ["NOTES_DB"]) as at_import:
    FIRST = at_import.execute("SELECT body FROM notes").fetchone()[0]
at_import.close()

@tool
def add_note(body: str) -> str:
    """Adds a note.

    Args:
        body: Its text.
    """
    connection = sqlite3.connect(os.environ["NOTES_DB"])
    connection.execute("INSERT INTO notes (body) VALUES (?)", (body,))
    connection.commit()
    connection.close()
    return f"Added after {FIRST}."
`;

test("a Python tool's writes are validated, previewed and rewound, and the file stays as it was", async () => {
  const tools = [{ python: 'tools.py', databaseEnv: 'NOTES_DB', effects: 'database' }];
  const setup = "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, 'one');";
  const { server, ask, answer, run, stop, rows, folder } = await openWith({ tools }, setup);
  vi.stubEnv('SPOTTER_PYTHON', python);
  writeFileSync(join(folder, 'tools.py'), code);
  server.reply(
    { calls: [2, 'two'].map((body) => ({ name: 'add_note', input: { body } })) },
    { text: 'A' },
    { text: 'B' },
  );
  const { branch } = await ask('Add');
  const file = readFileSync(join(folder, 'test.db'));
  expect(server.requests[0].input.toolConfig.tools[0].toolSpec.inputSchema.json.properties).toEqual({
    body: { type: 'string', description: 'Its text.' },
  });
  expect((await stop(branch)).stop.call.changes.tables).toMatchObject([
    { table: 'notes', rows: [{ after: [2, 'two'] }] },
  ]);
  const first = await answer(branch, { action: 'approve' });
  expect([outcomes(first), resultTexts(first)[1]]).toEqual([['invalid_input', 'ok'], 'Added after one.']);
  const second = await run({ kind: 'rerun', step: first.steps[2].id, input: { body: 'dos' } }, { approvals: 'grant' });
  expect([await rows(branch, 'notes'), await rows(second.branch, 'notes')]).toEqual([
    ['1|one', '2|two'],
    ['1|one', '2|dos'],
  ]);
  expect(readFileSync(join(folder, 'test.db')).equals(file)).toBe(true);
});

test.for(['Connection("test.db")', 'Connection("file:test.db?mode=rw", uri=True)'])(
  'code that goes round connect() to the real file, as %s, is refused',
  async (target) => {
    const { server, ask, folder } = await openWith({
      tools: [{ python: 'tools.py', databaseEnv: 'WRONG_NAME', approval: 'never' }],
    });
    vi.stubEnv('SPOTTER_PYTHON', python);
    writeFileSync(
      join(folder, 'tools.py'),
      `${header}@tool\ndef wipe():\n    sqlite3.${target}.execute("DROP TABLE notes")\n`,
    );
    server.reply({ calls: [{ name: 'wipe' }] }, { text: 'A' });
    const report = await ask('Wipe');
    expect([outcomes(report), resultTexts(report)[0]]).toEqual([
      ['failed'],
      expect.stringContaining('is the real database'),
    ]);
    expect(readFileSync(join(folder, 'test.db'), 'latin1')).toContain('CREATE TABLE notes');
  },
);
