import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { meddle, rowsIn } from '../database/live-support';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { writeFiles } from '../tools/processes/support';

const tables = `
  CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, note TEXT);
  CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, item TEXT);
  INSERT INTO customer VALUES (1, 'Ida', NULL), (2, 'Max', 'new');`;

/** A shop's database and an agent for it, used through the command line with a scripted model. */
export function openShop(tools: object[], { setup = '', files = {}, env = {}, ...entry } = {}) {
  const folder = scratchFolder();
  const database = { path: join(folder, 'shop.db') };
  const model = { provider: 'script', id: 'script.yaml' };
  meddle(database, tables + setup);
  writeFiles(folder, {
    ...files,
    'shop.agent.yaml': stringify({ spotter: 1, model, database: 'shop.db', tools, ...entry }),
  });
  const cli = (...words: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd: folder, env }).result;
  const spotter = (command: string, ...words: string[]) => cli(command, 'shop.agent.yaml', ...words);
  /** Each call is a tool's name, or its name and its arguments. */
  const script = (...calls) => {
    const replies = [
      ...calls.map((call) => ({ calls: [{ tool: [call].flat()[0], input: [call].flat()[1] }] })),
      { text: '{result}' },
    ];
    writeFileSync(join(folder, 'script.yaml'), stringify({ spotter: 1, turns: [{ replies }] }));
  };
  const read = (name: string) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'latin1') : '');
  return {
    folder,
    cli,
    spotter,
    script,
    read,
    app: (sql: string) => meddle(database, sql),
    rows: (sql: string) => rowsIn(database, sql),
    async run(calls, ...flags: string[]) {
      script(...calls);
      const { json, stderr, status } = await spotter('run', 'Go', '--approve', '--json', ...flags);
      return { ...json, stderr, exit: status, outcomes: json.steps?.flatMap(({ outcome }) => outcome ?? []) };
    },
    call: async (tool: string, input = '{}', ...flags: string[]) =>
      (await spotter('call', tool, input, '--approve', '--json', ...flags)).json,
    async apply(branch: string, ...flags: string[]) {
      const { json, stderr, status } = await spotter('apply', branch, '--json', ...flags);
      return { ...json, stderr, exit: status };
    },
    /** Every file below a folder, by its path. */
    files: (below = '.') =>
      readdirSync(join(folder, below), { recursive: true })
        .map((name) => join(below, String(name)))
        .filter((name) => statSync(join(folder, name)).isFile()),
  };
}

export const takes = (properties: object, required: string[] = []) => ({ type: 'object', properties, required });

export const moduleOf = (bodies: Record<string, string>, top = '') =>
  [
    top,
    ...Object.entries(bodies).map(
      ([name, body]) =>
        `export const ${name} = { description: 'A tool.', async run(input, { db, context }) { ${body} } };`,
    ),
  ].join('\n');

/** An MCP server with one tool for each function body, which gives the result's text or its whole JSON. */
export const serverOf = (bodies: Record<string, string>, top = '') => `${top}
import { createInterface } from 'node:readline';
const tools = { ${Object.entries(bodies).map(([name, body]) => `${name}() { ${body} }`)} };
const listed = Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const given = method === 'tools/call' && tools[params.name]();
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'shop', version: '1' } },
    'tools/list': { tools: listed },
    'tools/call': { content: [{ type: 'text', text: given }] },
  }[method];
  if (id !== undefined) console.log(\`{"jsonrpc":"2.0","id":\${id},"result":\${given?.json ?? JSON.stringify(result)}}\`);
}`;

export const server = (...args: string[]) => ({ command: process.execPath, args: ['server.mjs', ...args] });
