import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { open, outcomes, resultTexts, useModelServer, writeAgent } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';

const text = { type: 'string' };
const needs = (a) => ({ type: 'object', properties: { a }, required: ['a'] });

/** An MCP server that lists these tools, and answers each call with its arguments. */
function echoServer(folder: string, tools: object[]) {
  const code = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'echo', version: '1' } },
      'tools/list': { tools: ${JSON.stringify(tools)} },
      'tools/call': { content: [{ type: 'text', text: JSON.stringify(params?.arguments) }] },
    }[method];
    if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });`;
  writeFileSync(join(folder, 'echo.cjs'), code);
  return { mcp: { command: process.execPath, args: ['echo.cjs'] }, approval: 'never' };
}

async function callAll(agent, calls: [string, unknown][]) {
  const server = await useModelServer();
  server.reply({ calls: calls.map(([name, input]) => ({ name, input })) }, { text: 'Hecho.' });
  const report = await agent.ask('Hola');
  const offered = server.requests[0].input.toolConfig.tools.map(({ toolSpec }) => toolSpec);
  return { offered, outcomes: outcomes(report), texts: resultTexts(report) };
}

test("a server's odd tool costs only itself", async () => {
  const folder = scratchFolder();
  const server = echoServer(folder, [
    { name: 'untyped', inputSchema: { properties: { a: true } } },
    { name: 'dangling', inputSchema: needs({ $ref: '#/$defs/Gone' }) },
    { name: 'never', inputSchema: needs({ ...text, enum: [1] }) },
    { name: 'badOutput', inputSchema: {}, outputSchema: { type: 'thing' } },
    { name: 'deep', inputSchema: Array(150).fill(0).reduce(needs, text) },
    { name: 'mine', inputSchema: {} },
  ]);
  const agent = open(writeAgent(folder, { tools: [server, { name: 'mine', sql: 'SELECT 1 AS n' }] }));
  const { problems } = await agent.controller.check();
  expect(problems.map(({ severity, message }) => `${severity}: ${message}`).sort()).toEqual(
    ['badOutput', 'dangling', 'deep', 'mine', 'never'].map((name) =>
      expect.stringMatching(`^warning: The tool ${name} is left out`),
    ),
  );
  const { offered, outcomes, texts } = await callAll(agent, [
    ['untyped', { a: [1] }],
    ['mine', {}],
    ['never', { a: 1 }],
  ]);
  expect(offered).toMatchObject([{ name: 'untyped', inputSchema: { json: { type: 'object' } } }, { name: 'mine' }]);
  expect(outcomes).toEqual(['ok', 'ok', 'disabled']);
  expect(texts).toEqual(['{"a":[1]}', '[{"n":1}]', expect.stringContaining('its schema cannot work')]);
});

test('null for an optional argument is sent if the schema takes it, and otherwise left out', async () => {
  const folder = scratchFolder();
  const rows = { type: 'array', items: { anyOf: [{ $ref: '#/$defs/Row' }, { type: 'null' }] } };
  const inputSchema = {
    properties: { a: text, size: { type: 'integer', default: 5 }, due: { type: ['string', 'null'] }, rows },
    required: ['a'],
    $defs: { Row: { type: 'object', properties: { note: text }, additionalProperties: text } },
  };
  const server = {
    ...echoServer(folder, [{ name: 't', inputSchema }]),
    authorize: { sql: 'SELECT 1 WHERE :size = 5' },
  };
  const sql = { name: 'sql', input: { properties: { a: text } }, sql: 'SELECT :a' };
  const { outcomes, texts } = await callAll(open(writeAgent(folder, { tools: [server, sql] })), [
    ['t', { a: 'x', size: null, due: null, rows: [{ note: null }, null] }],
    ['t', { a: null }],
    ['t', { a: 'x', rows: [{ other: null }] }],
    ['sql', { a: null }],
  ]);
  expect(outcomes).toEqual(['ok', 'invalid_input', 'invalid_input', 'invalid_input']);
  expect(JSON.parse(texts[0])).toEqual({ a: 'x', size: 5, due: null, rows: [{}, null] });
  expect(texts[1]).toContain('a must be a string, but it is null');
});

test("a module's unreadable schema, or two tools of one name, cost only those tools", async () => {
  const folder = scratchFolder();
  const code = `const tool = { description: 'A tool.', run: () => 'ran' };
    export const good = { ...tool, input: true };
    export const zod = { ...tool, input: { parse() {} } };
    export default [{ ...tool, name: 'twin' }, { ...tool, name: 'twin' }];`;
  writeFileSync(join(folder, 'tools.mjs'), code);
  const { agent, problems } = await open(writeAgent(folder, { tools: [{ module: 'tools.mjs' }] })).controller.check();
  expect(agent?.setup.tools.map(({ name }) => name)).toEqual(['good']);
  expect(problems).toMatchObject([
    { severity: 'warning', message: expect.stringMatching(/zod is left out.*:3: .*z.toJSONSchema/) },
    { severity: 'warning', message: expect.stringMatching(/twin is left out.*Two tools/) },
  ]);
});

test('a broken schema in the agent file fails the check, and the other tools still run', async () => {
  const folder = scratchFolder();
  const broken = { name: 'broken', input: { properties: 5 }, sql: 'SELECT :a', result: '{a}' };
  const file = writeAgent(folder, { tools: [broken, { name: 'good', sql: 'SELECT 1' }] });
  const spotter = (...words) => start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd: folder }).result;
  const [checked, called] = await Promise.all([spotter('check', file), spotter('call', file, 'good')]);
  expect([checked.status, called.status]).toEqual([2, 0]);
  for (const { stderr } of [checked, called])
    expect(stderr.match(/yaml:11:19: properties must be an object.*broken is left out/g)).toHaveLength(1);
});

test('a whole schema in the agent file may be true, and input needs no type', async () => {
  const folder = scratchFolder();
  const server = echoServer(folder, [{ name: 'echo', inputSchema: {}, outputSchema: { type: 'thing' } }]);
  const tools = [
    { name: 'any', input: true, output: true, sql: 'SELECT 1 AS n' },
    { name: 'untyped', input: { properties: { a: text } }, sql: 'SELECT :a AS a' },
    { ...server, tools: { echo: { output: true } } },
  ];
  const { offered, outcomes } = await callAll(open(writeAgent(folder, { tools })), [
    ['any', { b: 1 }],
    ['untyped', { a: 'x' }],
    ['untyped', { a: 1 }],
    ['echo', {}],
  ]);
  expect(offered.map(({ inputSchema }) => inputSchema.json.type)).toEqual(['object', 'object', 'object']);
  expect(outcomes).toEqual(['ok', 'ok', 'invalid_input', 'ok']);
});
