import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verdictMessage } from '../../src/features/cases/results';
import { openWith } from '../support/agent';
import { replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts, writeCases } from './support';

const setup = `CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, tag TEXT);
  INSERT INTO notes VALUES (1, 'Rice', 'food'), (2, 'Milk', 'drink');`;
const tools = [
  { name: 'list', sql: 'SELECT id, body FROM notes' },
  { name: 'first', sql: 'SELECT body, tag FROM notes WHERE id = 1', result: 'First: {body}.' },
  { name: 'retag', sql: "UPDATE notes SET tag = 'old' WHERE id = 2" },
  { name: 'guarded', sql: 'SELECT 7', authorize: { sql: 'SELECT 1 WHERE false' } },
];
const code = `export const total = { description: 'Sums.', effects: 'database', run: () => ({ total: 12 }) };`;

/** A case that expects nothing, so that only its recording can tell. */
async function recorded(entry = {}, isCode = false) {
  const agent = await openWith({ tools: isCode ? [{ module: 'tools.mjs' }] : tools }, setup);
  const calls = isCode ? [{ name: 'total' }] : tools.map(({ name }) => ({ name }));
  writeFileSync(join(agent.folder, 'tools.mjs'), code);
  const { runFile } = useCaseEnvironment();
  const file = writeCases(agent.folder, [{ name: 'all', ask: 'Go', approve: true, ...entry }], agent.file);
  const run = async (mode: string) => {
    if (mode !== 'replay') agent.server.reply({ calls }, { text: 'Done.' });
    return (await runFile(file, { mode }))[0];
  };
  return { ...agent, run, recording: (await run('record')).recorded };
}

test.for([
  ['a column added', 'SELECT id, body FROM', 'SELECT id, body, tag FROM'],
  ['a column renamed', 'SELECT id, body FROM', 'SELECT id, body AS text FROM'],
  ['another order of rows', 'id, body FROM notes', 'id, body FROM notes ORDER BY body'],
  ['another template', 'First: {body}.', 'It is {body} ({tag}).'],
  ['a key added by code', 'total: 12', "total: 12, unit: 'kg'"],
])('with %s a case is stale, and can be recorded again', async ([, from, to]) => {
  const isCode = from.startsWith('total');
  const { file, folder, run } = await recorded({}, isCode);
  replaceIn(isCode ? join(folder, 'tools.mjs') : file, from, to);
  const stale = await run('replay');
  expect(verdictMessage(stale)).toContain('It now returns: ');
  expect(verdicts([stale, await run('record'), await run('replay')])).toEqual(['stale', 'passed', 'passed']);
});

test.for([
  ['fewer rows', 'id, body FROM notes', 'id, body FROM notes LIMIT 1', 'returns: [{"id":1,"body":"Rice"}]'],
  ['another column', 'SELECT id, body FROM', 'SELECT id, tag FROM', '"tag":"food"'],
  ['values in the wrong rows', 'SELECT id, body FROM', 'SELECT 3 - id AS id, body FROM', '{"id":2,"body":"Rice"}'],
  ['another row', 'WHERE id = 1', 'WHERE id = 2', 'returns: First: Milk.'],
  ['no row', 'WHERE id = 1', 'WHERE id = 3', 'returns: No rows found.'],
  ['a lost WHERE', "'old' WHERE id = 2", "'old'", 'returns: 2 rows changed.'],
  ['an error', 'SELECT id, body FROM', 'SELECT id, json(body) FROM', 'malformed JSON'],
  ['a lost rule', 'WHERE false', 'WHERE true', 'guarded ended as ok'],
  ['another value from code', 'total: 12', 'total: 21', 'returns: {"total":21}'],
])('a tool with %s fails in every mode, until its recording is deleted', async ([, from, to, said]) => {
  const isCode = from.startsWith('total');
  const { file, folder, run, server, recording } = await recorded({}, isCode);
  const before = readFileSync(recording, 'utf8');
  replaceIn(isCode ? join(folder, 'tools.mjs') : file, from, to);
  for (const mode of ['replay', 'live', 'record']) {
    const result = await run(mode);
    expect([result.status, verdictMessage(result)]).toEqual(['failed', expect.stringContaining(said)]);
    expect(verdictMessage(result)).toMatch(/Mend the tool\..* delete own\.cases.all\.recording\.yaml/);
  }
  expect([readFileSync(recording, 'utf8'), server.requests.length]).toEqual([before, 2]);
  rmSync(recording);
  expect((await run('record')).status).toBe('passed');
});

test('other rows are no fault of a tool when the data has changed, or the recorded run had failed', async () => {
  const moved = await recorded();
  replaceIn(join(moved.folder, 'test.sql'), 'Rice', 'Tea');
  expect(verdicts([await moved.run('replay'), await moved.run('record')])).toEqual(['stale', 'passed']);

  const failing = await recorded({ expect: { answer: { contains: ['Milk'] } } });
  replaceIn(failing.file, 'WHERE id = 1', 'WHERE id = 2');
  expect((await failing.run('record')).recorded).toBe(failing.recording);
});

test('a random part of a result hides nothing else of it', async () => {
  const { server, folder, file, ...agent } = await openWith({ tools: [{ module: 'tools.mjs' }] });
  const module = join(folder, 'tools.mjs');
  writeFileSync(
    module,
    `const noise = () => Buffer.from(crypto.getRandomValues(new Uint8Array(300))).toString('base64');
    const tool = (run) => ({ description: 'Reads.', effects: 'database', run });
    export const json = tool(() => ({ a: noise(), balance: 120, z: noise() }));
    export const text = tool(() => 'Owes 35. Trace ' + noise());`,
  );
  const { saveAndTry, runFile } = useCaseEnvironment();
  server.reply({ calls: [{ name: 'json' }, { name: 'text' }] }, { text: 'Done.' });
  const saved = await saveAndTry({ ...agent, file }, (await agent.ask('Go', undefined, { approvals: 'grant' })).branch);
  const results = [saved.result];
  for (const [from, to] of [
    ['120', '999'],
    ['35', '53'],
  ]) {
    replaceIn(module, from, to);
    results.push(...(await runFile(saved.file)));
    replaceIn(module, to, from);
  }
  expect(verdicts(results)).toEqual(['passed', 'execution', 'execution']);
});
