import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { complete } from '../../src/agent-file/editing/completion';
import { unappliedSteps } from '../../src/conversation/apply/steps';
import { typedCall } from '../../src/conversation/typed-call';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';

const setup = `
CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT, stock INTEGER);
CREATE TABLE charge (item INTEGER, amount INTEGER);
INSERT INTO item VALUES (1, 'lamp', 0), (2, 'rug', 5);`;
const input = { type: 'object', properties: { id: { type: 'integer' } } };
const charge = 'INSERT INTO charge VALUES (:id, 500)';
const take = {
  sql: 'UPDATE item SET stock = stock - 1 WHERE id = :id AND stock > 0',
  orElse: 'Item {id} is sold out.',
};

function shopWith(tool: object, rest: object = {}, folder = scratchFolder()) {
  const agent = open(writeAgent(folder, { tools: [{ name: 'buy', input, ...tool }], ...rest }, setup));
  const { controller } = agent;
  return {
    ...agent,
    buy: (id: number) =>
      controller.tryCall(typedCall('buy', `{"id": ${id}}`), { approvals: 'grant' }, new AbortController().signal),
    problems: async () => (await agent.loadOnce()).problems.map(({ line, message }) => `${line}: ${message}`),
  };
}

describe('orElse', () => {
  test('rolls the call back with its own text, in place of result, empty and output', async () => {
    const output = { type: 'array', minItems: 1 };
    const { buy } = shopWith({
      sql: [charge, take, 'SELECT 1 AS changed'],
      result: 'Sold.',
      empty: 'Nothing.',
      output,
    });
    const stopped = await buy(1);
    expect(stopped).toMatchObject({ outcome: 'empty', text: 'Item 1 is sold out.', rolledBack: true });
    expect(stopped.sql.statements).toEqual([charge, take.sql]);
    expect(stopped.changes).toBeUndefined();
    const sold = await buy(2);
    expect(sold).toMatchObject({ outcome: 'ok', text: 'Sold.' });
    expect(sold.changes.tables.map(({ table }) => table).sort()).toEqual(['charge', 'item']);
  });

  const returning = { ...take, sql: `${take.sql} RETURNING stock` };
  const guard = { sql: 'SELECT name FROM item', orElse: 'The shop is empty.' };
  test.for([
    [[returning, charge], '{stock} left.', '4 left.'],
    [[returning, charge], undefined, '[{"stock":4}]'],
    [[returning, `${charge} RETURNING amount`], '{stock} left.', '4 left.'],
    [[returning, guard], '{stock} left.', '4 left.'],
    [[guard, charge], 'Sold {id}.', 'Sold 2.'],
    [[charge, guard], undefined, '1 row changed.'],
    [[guard, charge], 'Have {name}.', 'Have lamp.\nHave rug.'],
    [[guard], undefined, '[{"name":"lamp"},\n{"name":"rug"}]'],
  ])('the rows of %j fill the result %j', async ([sql, result, text]) => {
    expect(await shopWith({ sql, result }).buy(2)).toMatchObject({ outcome: 'ok', text });
  });

  test('leaves nothing to apply', async () => {
    const folder = scratchFolder();
    const replies = [{ calls: [{ tool: 'buy', input: { id: 1 } }] }, { text: '{result}' }];
    writeFileSync(join(folder, 'test.script.yaml'), JSON.stringify({ spotter: 1, turns: [{ replies }] }));
    const { ask, controller } = shopWith({ sql: [charge, take] }, { model: { provider: 'script' } }, folder);
    const { branch, answer } = await ask('A lamp.', undefined, { approvals: 'grant' });
    expect(answer).toBe('Item 1 is sold out.');
    expect(unappliedSteps((await controller.open(branch)).tree, branch)).toEqual([]);
  });
});

test('the first rule that finds no row refuses, with its own message', async () => {
  const authorize = [
    { sql: 'SELECT 1 FROM item WHERE id = :id', message: 'There is no item {id}.' },
    { sql: 'SELECT 1 FROM item WHERE id = :id AND stock > 0', message: 'Sold out.' },
  ];
  const { buy } = shopWith({ authorize, sql: charge });
  expect(await buy(9)).toMatchObject({ outcome: 'unauthorized', text: 'There is no item 9.' });
  expect(await buy(1)).toMatchObject({ outcome: 'unauthorized', text: 'Sold out.' });
  expect(await buy(2)).toMatchObject({ outcome: 'ok' });
});

test.for([
  [{ authorize: [{ sql: 'SELECT 1' }, { sql: 'SELECT 1 FROM itme' }], sql: charge }, /^17: .*itme/],
  [{ authorize: [{ sql: 'SELECT 1' }, { sql: charge }], sql: charge }, /^17: authorize.sql may only read/],
  [{ authorize: [{ sql: 'SELECT 1', message: 'No {di}.' }], sql: charge }, /^17: {di} is neither/],
  [{ sql: [charge, { sql: 'DELETE FROM itme', orElse: 'None.' }] }, /^17: .*itme/],
  [{ sql: [charge, { ...take, orElse: 'No {di}.' }] }, /^18: {di} is neither/],
  [{ sql: [charge, { sql: take.sql, orelse: 'None.' }] }, /^18: .*Did you mean "orElse"/],
])('a slip in a list is reported at its line: %j', async ([tool, problem]) => {
  expect(await shopWith(tool).problems()).toEqual([expect.stringMatching(problem)]);
});

describe('systemFile', () => {
  const withPrompt = (content: string | Buffer, rest = {}) => {
    const folder = scratchFolder();
    mkdirSync(join(folder, 'rules'));
    writeFileSync(join(folder, 'rules', 'policy.md'), content);
    return { ...shopWith({ sql: charge }, { systemFile: 'rules\\policy.md', ...rest }, folder), folder };
  };

  test('is read as people save it, and again after an edit', async () => {
    const { controller, folder } = withPrompt(Buffer.from('\ufeffSé breve.\r\nNo {id}.\r\n', 'utf16le'));
    expect((await controller.agent()).setup.system).toBe('Sé breve.\nNo {id}.\n');
    writeFileSync(join(folder, 'rules', 'policy.md'), 'Be long.');
    expect((await controller.agent()).setup.system).toBe('Be long.');
  });

  test.for([
    ['Be brief.', { systemFile: 'policy.md' }, /^16: The prompt file .*policy.md does not exist/],
    ['Be brief.', { system: 'Be long.' }, /takes the place of system/],
    [' \n', {}, /is empty/],
  ])('is refused when %j comes with %j', async ([content, rest, problem]) => {
    expect(await withPrompt(content, rest).problems()).toEqual([expect.stringMatching(problem)]);
  });
});

test.for([
  ['    authorize:\n      - sql: SELECT 1\n        mes|', 'message'],
  ['    authorize:\n      - sql: SELECT 1 WHERE :|', 'id'],
  ['    authorize:\n      - { sql: SELECT 1, message: "No {|" }', 'id'],
  ['    sql:\n      - sql: SELECT 1\n        or|', 'orElse'],
  ['    sql:\n      - sql: SELECT 1 WHERE :|', 'id'],
  ['    sql:\n      - { sql: SELECT 1, orElse: "No {|" }', 'id'],
  ['    auth|', 'authorize'],
  ['sys|', 'systemFile'],
])('completion in %j offers %s', async ([end, label]) => {
  const text = `spotter: 1\ntools:\n  - name: buy\n    input: ${JSON.stringify(input)}\n${end}\n`;
  const facts = { tables: [], inspect: async () => ({ facts: [] }) };
  const { items } = await complete('a.agent.yaml', text.replace('|', ''), text.indexOf('|'), facts);
  expect(items.map((item) => item.label)).toContain(label);
});
