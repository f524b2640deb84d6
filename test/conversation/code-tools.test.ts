import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { callsIn } from '../../src/core/log/turns';
import { stalenessOf } from '../../src/views/staleness';
import { open, openWith, outcomes, resultTexts } from '../support/agent';
import { replaceIn } from '../support/gym';

const module = `
import { appendFileSync } from 'node:fs';
const input = { type: 'object', properties: { body: { type: 'string' } }, required: ['body'] };
export const send = {
  description: 'Sends a letter, and notes it.',
  input,
  async run({ body }: { body: string }, { db }) {
    appendFileSync('sent.txt', body);
    console.log('sending');
    await db.execute('INSERT INTO notes (body) VALUES (?)', [body]);
    return 'Sent.';
  },
};
export const note = {
  description: 'Notes something.',
  input,
  effects: 'database',
  run: async ({ body }, { db }) => ({ changed: await db.execute('INSERT INTO notes (body) VALUES (?)', [body]) }),
};
`;
const send = (body: unknown = 'a') => ({ name: 'send', input: { body } });
const note = { name: 'note', input: { body: 'n' } };

async function withModule(rules: object = {}, rest: object = {}) {
  const agent = await openWith({ tools: [{ module: 'tools.ts', ...rules }], ...rest });
  writeFileSync(join(agent.folder, 'tools.ts'), module);
  const letters = join(agent.folder, 'sent.txt');
  return { ...agent, sent: () => (existsSync(letters) ? readFileSync(letters, 'utf8') : '') };
}

describe('a tool with effects outside the database', () => {
  test.for([
    ['is then denied', { body: 'b' }, 'The tool ran, but'],
    ['is refused as invalid', { body: 7 }, 'body'],
  ])('is still known to have run when its edited call %s', async ([, input, told]) => {
    const { server, ask, answer, stop, sent, state } = await withModule();
    server.reply({ calls: [send('a')] }, { text: 'Done.' });
    const { branch } = await ask('Send');
    await answer(branch, { action: 'approve' });
    await answer(branch, { action: 'editInput', input });
    if (await stop(branch)) await answer(branch, { action: 'deny' });
    const [{ record }] = callsIn((await state(branch)).turns);
    expect([sent(), record.notRewound, record.text]).toEqual(['a', true, expect.stringContaining(told)]);
  });

  test('is not reported as never run when Spotter fails while it runs', async () => {
    const { server, ask, controller } = await withModule();
    const { tools } = controller.ports;
    controller.ports.tools = (agent) => Object.assign(tools(agent), { execute: () => Promise.reject(new Error('Oh')) });
    server.reply({ calls: [send('a')] });
    const report = await ask('Send', undefined, { approvals: 'grant' });
    expect([report.error, resultTexts(report)]).toEqual([
      { message: 'Oh' },
      [expect.stringContaining('not known whether it took effect')],
    ]);
  });

  test('runs only once it is approved, and then has its rows approved', async () => {
    const { server, ask, answer, stop, sent, rows } = await withModule();
    server.reply({ calls: [send('a'), send('b'), send('c')] }, { text: 'Done.' });
    const { branch } = await ask('Send');
    expect([(await stop(branch)).stop.call.unrun, sent()]).toEqual([true, '']);
    await answer(branch, { action: 'approve' });
    expect((await stop(branch)).stop.call).toMatchObject({
      notRewound: true,
      log: expect.stringContaining('sending'),
      changes: { tables: [{ table: 'notes' }] },
    });
    expect([sent(), await rows(branch, 'notes')]).toEqual(['a', []]);
    for (const action of ['approve', 'approve', 'deny']) await answer(branch, { action });
    const report = await answer(branch, { action: 'deny' });
    expect([outcomes(report), sent(), await rows(branch, 'notes')]).toEqual([
      ['ok', 'denied', 'denied'],
      'ab',
      ['1|a'],
    ]);
    expect(resultTexts(report).slice(1)).toEqual([
      expect.stringMatching(/^The tool ran, but/),
      expect.stringContaining('it was not run'),
    ]);
  });

  test('is never repeated by a rerun without asking, whatever its policy', async () => {
    const { server, ask, run, answer, sent } = await withModule({ approval: 'never' });
    server.reply(
      { calls: [send('a')] },
      { text: 'A' },
      { text: 'B' },
      { calls: [send('b')] },
      { text: 'C' },
      { calls: [send('c')] },
      { text: 'D' },
    );
    const first = await ask('Send');
    expect(outcomes(await run({ kind: 'rerun', step: first.steps[1].id }, { approvals: 'refuse' }))).toEqual([
      'denied',
    ]);
    const again = await run({ kind: 'rerun', step: first.questions[0].id });
    expect([again.held, sent()]).toEqual(['approval', 'a']);
    await answer(again.branch, { action: 'approve', forConversation: true });
    expect([(await ask('Another', again.branch)).status, sent()]).toEqual(['answered', 'abc']);
  });

  test('that was running when the process ended is not run again, and its fate is said to be unknown', async () => {
    const { server, ask, controller, file, sent } = await withModule({ approval: 'never' });
    server.reply({ calls: [send('a')] }, { text: 'A' }, { text: 'B' }, { text: 'C' });
    const { branch } = await ask('Send');
    const { file: log } = await controller.open(branch);
    const crashed = /^.*"type":"running"[^\n]*\n/s.exec(readFileSync(log, 'utf8'))[0];
    for (const command of [
      { kind: 'resume', branch },
      { kind: 'ask', branch, text: 'And?' },
    ]) {
      writeFileSync(log, crashed);
      const report = await open(file).run(command);
      expect([report.status, resultTexts(report), sent()]).toEqual([
        'answered',
        [expect.stringContaining('not known whether')],
        'a',
      ]);
    }
  });

  test('passes the same checks as SQL before it runs', async () => {
    const authorize = { sql: 'SELECT 1 WHERE :body = $user' };
    const { server, ask, sent } = await withModule({ tools: { send: { authorize }, note: { enabled: false } } });
    server.reply({ calls: [note, send(1), send('eva'), send('ana')] }, { text: 'A' });
    const report = await ask('Send', undefined, { context: { user: 'ana' }, approvals: 'refuse' });
    expect([outcomes(report), sent()]).toEqual([['disabled', 'invalid_input', 'unauthorized', 'denied'], '']);
  });
});

test('a tool that keeps to the database is previewed and rewound, and an edit marks its steps', async () => {
  const { server, ask, run, answer, stop, rows, folder, controller } = await withModule();
  server.reply({ calls: [note] }, { text: 'A' }, { text: 'B' });
  const { branch } = await ask('Note');
  expect((await stop(branch)).stop.call).toMatchObject({
    text: '{"changed":1}',
    changes: { tables: [{ table: 'notes' }] },
  });
  const first = await answer(branch, { action: 'approve' });
  replaceIn(join(folder, 'tools.ts'), '[body]) })', '[body.toUpperCase()]) })');
  const stale = stalenessOf(turnsOf((await controller.open(branch)).tree, branch), (await controller.agent()).setup);
  expect(stale).toEqual({ tools: ['note'], step: first.steps[1].id });
  const second = await run({ kind: 'rerun', step: stale.step }, { approvals: 'grant' });
  expect([await rows(branch, 'notes'), await rows(second.branch, 'notes')]).toEqual([['1|n'], ['1|N']]);
});

test('code gets the defaults that were authorized, and an inherited token reaches neither the model nor the log', async () => {
  const { server, ask, folder, controller } = await withModule({ approval: 'never' });
  const input = "{ type: 'object', properties: { id: { default: 7 } } }";
  writeFileSync(
    join(folder, 'tools.ts'),
    `export const show = { description: 'Shows.', input: ${input}, run({ id }) { console.log(process.env.SHOP_TOKEN); return id + ' ' + process.env.SHOP_TOKEN; } };`,
  );
  vi.stubEnv('SHOP_TOKEN', 'dummy-token-value');
  server.reply({ calls: [{ name: 'show' }] }, { text: 'A' });
  const report = await ask('Show');
  expect(resultTexts(report)).toEqual(['7 [hidden]']);
  expect(readFileSync((await controller.open(report.branch)).file, 'utf8')).not.toContain('dummy-token-value');
});

test('a result that fails its output schema is withheld, with its rows', async () => {
  const output = { type: 'object', properties: { changed: { const: 2 } } };
  const { server, ask, rows } = await withModule({ approval: 'never', tools: { note: { output } } });
  server.reply({ calls: [note] }, { text: 'A' });
  const report = await ask('Note');
  expect([outcomes(report), await rows(report.branch, 'notes')]).toEqual([['invalid_output'], []]);
});

test('what is wrong with a source is reported at its entry, and unsaved text starts nothing', async () => {
  const { controller, check, file, folder } = await withModule({ tools: { sedn: { approval: 'deny' } } });
  expect((await controller.check()).problems).toMatchObject([
    { message: expect.stringContaining('Did you mean "send"?') },
  ]);
  writeFileSync(
    join(folder, 'loud.mjs'),
    "import fs from 'node:fs'; fs.writeFileSync('started', ''); throw new Error('Broken on purpose');",
  );
  const text = readFileSync(file, 'utf8').replace('tools.ts', 'loud.mjs');
  expect([(await check(text)).problems, existsSync(join(folder, 'started'))]).toEqual([[], false]);
  writeFileSync(file, text);
  const line = text.split('\n').findIndex((each) => each.includes('loud.mjs')) + 1;
  expect((await controller.check()).problems).toMatchObject([
    { line, message: expect.stringContaining('Broken on purpose') },
  ]);
});

test("a real MCP server's tools are validated, asked for and logged without its secrets", async () => {
  const everything = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');
  const mcp = { command: process.execPath, args: [everything, 'stdio'], env: { SERVICE_KEY: 'a-secret-value' } };
  const { server, ask, answer, stop, controller } = await openWith({ tools: [{ mcp }] });
  server.reply(
    {
      calls: [
        { name: 'get-sum', input: { a: '1', b: 2 } },
        { name: 'get-sum', input: { a: 1, b: 2 } },
      ],
    },
    { text: 'Three.' },
  );
  const { branch } = await ask('Add');
  expect((await stop(branch)).stop.call.unrun).toBe(true);
  const report = await answer(branch, { action: 'approve' });
  expect([outcomes(report), resultTexts(report)[1]]).toEqual([['invalid_input', 'ok'], expect.stringContaining('3')]);
  expect(readFileSync((await controller.open(branch)).file, 'utf8')).not.toContain('a-secret-value');
});
