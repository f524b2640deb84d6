import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { onScratch, useDatabase } from '../postgres/support/agents';
import { open, useModelServer, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, folderWith, formats, loaded, project, python, resultsIn } from './support';

const ida = { email: 'ida@example.com', postcode: '10115' };
const charges: [string, unknown] = ['query', { sql: 'SELECT * FROM charge ORDER BY 1, 2' }];
const policy = `# Política\n\n""" ''' \`\${x}\` \\N{DASH} \\ \n\t\u2028 𝒳 日本語\n`;

/** The example, with tools for the corners of `sets`. */
async function shopOn(engine: string) {
  const folder = scratchFolder();
  cpSync('resources/examples/shop', folder, { recursive: true });
  const file = join(folder, 'shop.agent.yaml');
  const entry = parse(readFileSync(file, 'utf8'));
  const bytes = engine === 'SQLite' ? "x'00ff'" : "'\\x00ff'::bytea";
  const sets = { customer: 'id' };
  const tools = [
    { name: 'sign_out', sql: 'SELECT NULL AS id', sets },
    { name: 'anyone', sql: 'UPDATE customer SET active = TRUE RETURNING id', sets },
    { name: 'withheld', sql: 'SELECT 2 AS id', sets, output: { type: 'object', required: ['name'] } },
    { name: 'halfway', sql: ['SELECT 2 AS id', { sql: 'SELECT 1 WHERE 1 = 0', orElse: 'Stopped.' }], sets },
    {
      name: 'remember',
      sql: `SELECT 9007199254740993 AS big, CAST(8 AS REAL) AS ratio, ${bytes} AS bytes, 'dummy-of-ida' AS api_token`,
      sets: { big: 'big', ratio: 'ratio', bytes: 'bytes', session: 'api_token' },
    },
    {
      name: 'recall',
      sql: `SELECT $big + 0 AS big, $ratio / 16 AS half, $session AS said, length($session) AS size WHERE $bytes = ${bytes}`,
    },
  ];
  entry.tools.push(...tools.map((tool) => ({ description: tool.name, ...tool })));
  entry.limits = { modelCalls: 3 };
  if (engine === 'PostgreSQL') {
    await useDatabase(readFileSync(join(folder, 'shop.sql'), 'utf8'));
    entry.database = onScratch;
  }
  writeFileSync(file, stringify(entry));
  writeFileSync(join(folder, 'policy.md'), `\ufeff${policy.replaceAll('\n', '\r\n')}`);
  return open(file);
}

const turns = {
  'I am Ida. A lamp, please.': [
    calls(['buy', { item: 1 }], charges, ['sign_in', { ...ida, postcode: '0' }], ['cancel_order', { order: 102 }]),
    calls(['sign_in', ida], charges),
    { text: 'Are you sure?' },
  ],
  Sí: [
    calls(['buy', { item: 9 }], ['buy', { item: 3, quantity: 3 }], ['buy', { item: 2 }], ['buy', { item: 1 }]),
    { error: { status: 400, name: 'ValidationException', message: 'Refused once.' } },
  ],
  'Cancel them all.': [103, 101, 102].map((order) => calls(['cancel_order', { order }])),
  'Go on.': [calls(['anyone'], ['withheld'], ['halfway'], charges), { text: 'Cut', stopReason: 'max_tokens' }],
  'Hello?': [{ text: '' }],
  'Goodbye.': [
    calls(['remember'], ['recall'], ['sign_out'], charges),
    calls(['sign_in', { email: 'zoe@example.com', postcode: '50667' }], ['buy', { item: 4 }]),
    done,
  ],
};

test.each(['SQLite', 'PostgreSQL'])('the shop holds the same conversation as in Spotter, on %s', async (engine) => {
  const agent = await shopOn(engine);
  const [questions, replies] = [Object.keys(turns), Object.values(turns).flat()];
  const server = await useModelServer();
  server.reply(...replies);
  let branch: string | undefined;
  for (const question of questions) ({ branch } = await agent.ask(question, branch, { approvals: 'grant' }));
  const texts = resultsIn(server.requests.map(({ input }) => input));
  expect(texts).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^error: buy needs "customer".* Call sign_in /),
      'error: An order cannot come to more than $500.',
      'success: Item 2 is sold out, or too few are left. Nothing was charged.',
      'success: Order 104 is placed, and $45 was charged.',
      expect.stringMatching(/"big":9007199254740993,"half":0.50*,"said":"\[hidden\]","size":12/),
    ]),
  );
  expect(texts.at(-1)).toBe('error: This account is closed, so it cannot buy.');
  // Strands puts a word before each error, and a project has its own for a call that failed.
  const comparable = (text: string) =>
    text.replace('Error: ', '').replace(/^error: .*(several rows|output schema).*/s, '$1');
  await Promise.all(
    formats.map(async (format) => {
      const exported = await project(agent, format);
      const env = engine === 'PostgreSQL' ? await loaded(exported) : {};
      // Each way to give questions is used once.
      const [words, lines] =
        engine === 'SQLite' ? [[], questions] : [[...questions.slice(0, 2), '-'], questions.slice(2)];
      const run = await exported.converse(replies, [...words, '--approve'], `\ufeff${lines.join('\r\n\r\n')}`, env);
      expect(run.results.map(comparable), format).toEqual(texts.map(comparable));
      expect(run.requests.map(({ system }) => system)).toEqual(replies.map(() => [{ text: policy }]));
      const asked = run.requests.at(-1).messages.flatMap(({ role, content }) => (role === 'user' ? content : []));
      expect(asked.flatMap(({ text }) => text ?? [])).toEqual(questions);
      expect(run.stdout).toMatch(/^Are you sure\?\s.*Hecho\.\s+$/s);
      expect([run.status, run.stderr]).toEqual([1, expect.stringMatching(/Refused once.*limit_?turns.*max.*token/is)]);
      await expectClean(exported);
    }),
  );
});

const code = {
  'strands-python': {
    entry: { python: 'login.py' },
    source: `from strands import ToolContext, tool

@tool
def login(id: int) -> dict:
    """Signs in."""
    return {"id": id, "api_token": f"dummy-of-{id}"} if id else {"reason": "Unknown."}

@tool(context=True)
def peek(tool_context: ToolContext) -> str:
    """Tells who."""
    return repr(tool_context.invocation_state.get("customer") or 0)
`,
  },
  'strands-ts': {
    entry: { module: 'login.ts' },
    source: `export const login = { description: 'Signs in.', input: { type: 'object', properties: { id: { type: 'integer' } } },
  run: ({ id }) => (id ? { id, api_token: 'dummy-of-' + id } : { reason: 'Unknown.' }) };
export const peek = { description: 'Tells who.', run(_input, { context }) {
  const seen = JSON.stringify(context.customer ?? 0);
  context.customer = 99;
  return seen;
} };`,
  },
};

test.each(formats)('%s: what code sets belongs to one agent, and the caller need not give it', async (format) => {
  vi.stubEnv('SPOTTER_PYTHON', python);
  const { entry, source } = code[format];
  const tools = [
    { ...entry, approval: 'never', tools: { login: { sets: { customer: 'id', session: 'api_token' } } } },
    { name: 'me', description: 'Says who.', sql: 'SELECT $customer AS id', result: '{id}' },
  ];
  const folder = folderWith({ [Object.values(entry)[0]]: source });
  const exported = await project(open(writeAgent(folder, { context: { customer: 75, shop: 'north' }, tools })), format);
  const look = [calls(['peek'], ['me']), done];
  const { stdout, requests } = await exported.embed(
    [calls(['login', { id: 7 }], ['login', { id: 0 }]), done, ...look, ...look],
    {
      python: `given = {"shop": "south"}
one, other = create_agent(given), create_agent(given)
for agent in (one, one, other): agent("Hola")
print(*given)`,
      ts: `const given = { shop: 'south' };
        const [one, other] = [createAgent(given), createAgent(given)];
        for (const agent of [one, one, other]) await agent.invoke('Hola');
        console.log(...Object.keys(given));`,
    },
  );
  expect(stdout.trim()).toBe('shop');
  expect(resultsIn(requests.slice(0, 4))).toEqual([
    expect.stringMatching(/^success: .*"api_token": ?"\[hidden\]"/),
    expect.stringContaining('Unknown.'),
    'success: 7',
    'success: 7',
  ]);
  expect(resultsIn(requests)).toEqual(['success: 0', expect.stringMatching(/^error: .*Call login first/)]);
  await expectClean(exported);
});
