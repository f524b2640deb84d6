import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { haiku, open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, expectSame, folderWith, formats, invalid, project, python } from './support';

const secret = 'not-a-real-secret';
const server = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const others = [
  {
    mcp: { command: process.execPath, args: [server], env: { SHOP_TOKEN: secret } },
    enabled: false,
    tools: { echo: { enabled: true }, 'get-sum': { enabled: true, authorize: { sql: 'SELECT 1 WHERE :a < 10' } } },
  },
  { builtin: 'query' },
];
const otherCalls = [
  ['echo', { message: `hola ${secret}` }],
  ['get-sum', { a: 1, b: 2 }],
  ['get-sum', { a: 11, b: 2 }],
  ['get-sum', { a: 1, b: 2 ** 53 + 2 }],
  ['get-env'],
  ['files_read'],
  ['a_b'],
  [`a_b_${createHash('sha256').update('a.b').digest('hex').slice(0, 8)}`],
  ['query', { sql: 'SELECT body FROM notes' }],
];
const otherErrors = [/not authorized/, /too large/, /Unknown tool|not found/];
const env = { MCP_SHOP_TOKEN: secret };

async function listen(handler) {
  const http = createServer(handler);
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  return `http://127.0.0.1:${http.address().port}`;
}

/** The entry of a server whose names no model takes. Each tool says its name, and the header that it got. */
async function webServer() {
  const url = await listen(async (request, response) => {
    const mcp = new McpServer({ name: 'files', version: '1' });
    for (const name of ['files.read', 'a.b', 'a_b']) {
      const text = `${name} ${request.headers['x-team']}`;
      mcp.registerTool(name, { description: 'Reads.' }, () => ({ content: [{ type: 'text', text }] }));
    }
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  });
  return { mcp: { url, headers: { 'X-Team': 'blue' } } };
}

test('Python tools, with a db.py of their own, and MCP tools run behind the same checks; mypy passes', async () => {
  vi.stubEnv('SPOTTER_PYTHON', python);
  const folder = folderWith({
    'db.py': `import os, sqlite3
def add(body):
    with sqlite3.connect(os.environ["NOTES_DB"]) as connection:
        return connection.execute("INSERT INTO notes (body) VALUES (?)", (body,)).lastrowid`,
    'words/__init__.py': '',
    'words/loud.py': 'def shout(text): return text.upper()',
    'unused.py': '',
    'tools.py': `from strands import ToolContext, tool
import db
@tool(context=True)
def add_note(tool_context: ToolContext, body: str = "nada") -> str:
    """Adds a note."""
    from words import (
        loud,
    )
    print("noise")
    return f"{db.add(loud.shout(body))} by {tool_context.invocation_state['user']}"`,
  });
  const file = writeAgent(folder, {
    model: { ...haiku, reasoningTokens: 1024, maxTokens: 2000, temperature: 0.5, idleSeconds: 30 },
    context: { user: 'ana' },
    tools: [{ python: 'tools.py', databaseEnv: 'NOTES_DB', effects: 'database' }, ...others, await webServer()],
  });
  const reply = {
    reasoning: { text: 'Hm.', signature: 'abc' },
    ...calls(['add_note'], ['add_note', { body: 1 }], ...otherCalls),
  };
  const { texts, projects, runs } = await expectSame(file, [reply, done], {
    only: ['strands-python'],
    env,
    errors: [...invalid(), ...otherErrors],
  });
  expect([texts[0], texts[2], texts.at(-1)]).toEqual([
    'success: 1 by ana',
    'success: Echo: hola [hidden]',
    'success: [{"body":"NADA"}]',
  ]);
  expect(texts).toEqual(expect.arrayContaining(['files.read', 'a.b', 'a_b'].map((name) => `success: ${name} blue`)));
  expect(runs[0].stdout).not.toContain('noise');
  expect(readdirSync(join(projects[0].folder, 'own_tools'))).not.toContain('unused.py');
  expect(readFileSync(join(projects[0].folder, 'tools.py'), 'utf8')).not.toContain(secret);
  await expectClean(projects[0]);
});

test('module tools and MCP tools run behind the same checks; tsc passes', async () => {
  const folder = folderWith({
    'lib/mood.ts': 'export enum Mood { Good = "bien" }',
    'old.js': "exports.old = { description: 'Old.', effects: 'database', run: () => 'viejo' };",
    'tools.ts': `import type { Tool } from 'spotter/tools';
import { Mood } from './lib/mood';
export const add: Tool = { description: 'Adds.', effects: 'database', async run(_, { db, context }) {
  console.log('noise');
  await db.execute('INSERT INTO notes (body) VALUES (?)', [Mood.Good]);
  return db.one("SELECT count(*) n, :who who, 9007199254740993 big, x'ff' raw FROM notes", { who: context.user });
} };
export default [{ name: 'fail', description: 'Fails.', async run(_, { db }) {
  await db.execute('DELETE FROM notes');
  throw new Error('No.');
} }];`,
  });
  const tools = [{ module: 'tools.ts' }, { module: 'old.js' }, ...others, await webServer()];
  const file = writeAgent(folder, { context: { user: 'ana' }, tools });
  const reply = calls(['add'], ['fail'], ['old'], ...otherCalls);
  const { texts, projects, runs } = await expectSame(file, [reply, done], {
    only: ['strands-ts'],
    env,
    errors: [/No\.$/, ...otherErrors],
  });
  expect([texts[0], texts.at(-1)]).toEqual([
    `success: {"n":1,"who":"ana","big":"9007199254740993","raw":"x'ff'"}`,
    'success: [{"body":"bien"}]',
  ]);
  expect(runs[0].json).toHaveLength(4);
  await expectClean(projects[0]);
  rmSync(join(projects[0].folder, 'test.db'));
  const { results } = await projects[0].run([calls(otherCalls[0], otherCalls.at(-1)), done], ['--approve']);
  expect(results).toEqual([
    expect.stringContaining('needs the variable MCP_SHOP_TOKEN'),
    expect.stringContaining('unable to open database file'),
  ]);
});

/** Calls `sum`, then answers. The shared stand-in takes a message only as a string, and Strands sends a list of parts. */
async function startChatServer() {
  const bodies = [];
  const call = { index: 0, id: 'call_1', type: 'function', function: { name: 'sum', arguments: '{}' } };
  const url = await listen(async (request, response) => {
    const isFirst = bodies.push(await json(request)) === 1;
    const choices = [
      { delta: { role: 'assistant', ...(isFirst ? { tool_calls: [call] } : { content: 'Hecho.' }) } },
      { delta: {}, finish_reason: isFirst ? 'tool_calls' : 'stop' },
    ];
    const events = choices.map((choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`${events.join('')}data: [DONE]\n\n`);
  });
  return { bodies, url: `${url}/v1` };
}

test('an OpenAI-compatible model is called at OPENAI_BASE_URL, and an agent needs no database', async () => {
  const file = writeAgent(scratchFolder(), {
    model: { provider: 'openai', id: 'qwen', baseUrl: 'http://127.0.0.1:1/v1', temperature: 0.2, maxTokens: 50 },
    database: undefined,
    tools: [{ name: 'sum', sql: 'SELECT 1 + 1 AS two' }],
  });
  const agent = open(file);
  await Promise.all(
    formats.map(async (format) => {
      const model = await startChatServer();
      const exported = await project(agent, format);
      const unset = await exported.launch(['Hola'], { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' });
      expect([unset.status, unset.stderr]).toEqual([1, expect.stringContaining('Set OPENAI_BASE_URL')]);
      const { stdout, stderr } = await exported.launch(['Hola'], {
        OPENAI_BASE_URL: model.url,
        OPENAI_API_KEY: 'dummy',
      });
      expect(stdout.trim(), stderr).toBe('Hecho.');
      expect(model.bodies[1]).toMatchObject({ model: 'qwen', temperature: 0.2, max_tokens: 50 });
      expect(model.bodies[1].messages.at(-1)).toMatchObject({ role: 'tool', content: '[{"two":2}]' });
      await expectClean(exported, { types: false });
    }),
  );
});

test("a module's statements share a connection, and a quoted typo in one is an error", async () => {
  const folder = folderWith({
    'tools.mjs': `export const add = { description: 'Adds.', effects: 'database', async run(_, { db }) {
  await db.execute("INSERT INTO notes (body) VALUES ('a'), ('b')");
  return db.one('SELECT last_insert_rowid() AS id, changes() AS count');
} };
export const typo = { description: 'Deletes.', effects: 'database', run: (_, { db }) => db.execute('DELETE FROM notes WHERE "bodi" > 1') };`,
  });
  const file = writeAgent(folder, { tools: [{ module: 'tools.mjs' }] });
  const { texts } = await expectSame(file, [calls(['add'], ['typo']), done], {
    only: ['strands-ts'],
    errors: [/no such column: bodi/],
  });
  expect(texts).toEqual(['success: {"id":2,"count":2}', expect.stringContaining('no such column: bodi')]);
});
