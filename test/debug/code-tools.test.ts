import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWith, outcomes, resultTexts } from '../support/agent';
import { everything } from '../tools/mcp/support';
import { debug } from './support';

const module = `
export const note = {
  description: 'Notes something.',
  input: { type: 'object', properties: { body: { type: 'string' } }, required: ['body'] },
  effects: 'database',
  run: async ({ body }, { db }) => ({ changed: await db.execute('INSERT INTO notes (body) VALUES (?)', [body]) }),
};
export const boom = { description: 'Fails.', effects: 'database', run() { throw new Error('No luck'); } };
`;
const bodies = "SELECT group_concat(body, '+') FROM notes";
const note = (body: string) => ({ name: 'note', input: { body } });

async function withTools(...tools: object[]) {
  const agent = await openWith({ tools });
  writeFileSync(join(agent.folder, 'tools.ts'), module);
  return { ...agent, session: await debug(agent) };
}

test("a module's tool stops on its condition, takes an edited argument, and is stepped back over", async () => {
  const { server, session } = await withTools({ module: 'tools.ts', approval: 'never' });
  server.reply({ calls: [note('a'), note('b')] }, { text: 'Done.' });
  expect(await session.breakAt({ at: 'tools.ts', condition: 'body == "b"' })).toMatchObject([{ verified: true }]);
  expect(await session.launch({ question: 'Note' })).toMatchObject({
    reason: 'breakpoint',
    name: 'note("b")',
    line: expect.stringContaining('tools.ts'),
  });
  await session.stopAfter(() => session.set(['Arguments', 'body'], '"c"'));
  await session.move('next');
  expect(await session.move('continue')).toMatchObject({ reason: 'end' });
  await session.move('stepBack');
  expect(await session.evaluate(bodies)).toContain('a+c');
  await session.move('stepBack');
  expect(await session.evaluate(bodies)).not.toContain('a+c');
});

test("a module's failure is an exception that can be broken on", async () => {
  const { server, session } = await withTools({ module: 'tools.ts', approval: 'never' });
  server.reply({ calls: [note('a'), { name: 'boom' }] }, { text: 'Done.' });
  await session.breakOn({ error: undefined });
  expect(await session.launch({ question: 'Try' })).toMatchObject({ reason: 'exception', name: 'boom()' });
  expect((await session.values('Result')).text).toContain('No luck');
});

test("an MCP server's tool stops before it runs, and its result can be set", async () => {
  const mcp = { command: process.execPath, args: [join(everything, 'index.js'), 'stdio'] };
  const { server, session, report } = await withTools({ mcp, approval: 'never' });
  server.reply({ calls: [{ name: 'echo', input: { message: 'hi' } }] }, { text: 'Done.' });
  await session.breakAt({ at: 'mcp' });
  expect(await session.launch({ question: 'Echo' })).toMatchObject({ name: 'echo("hi")' });
  await session.move('next');
  expect((await session.values('Result')).text).toContain('Echo: hi');
  await session.stopAfter(() => session.set(['Result', 'text'], '"Silence"'));
  await session.move('continue');
  const whole = await report(session.branch());
  expect([outcomes(whole), resultTexts(whole)]).toEqual([['ok'], [expect.stringContaining('Silence')]]);
});
