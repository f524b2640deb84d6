import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, expectSame, folderWith, python } from './support';

const session = 'eyJhbGciOiJub25lIn0.e30';
const token = 's3cr3t-VALUE-123456';

test('secret columns and secret context values reach no model through SQL', async () => {
  const setup = `CREATE TABLE account (id INTEGER PRIMARY KEY, email TEXT, password_hash TEXT, api_token TEXT);
    INSERT INTO account VALUES (1, 'ida@example.com', 'HASH-OF-IDA', 'TOKEN-OF-IDA');
    CREATE VIEW logins AS SELECT password_hash AS proof FROM main.account;
    CREATE TABLE seen (what TEXT);`;
  const tools = [
    { name: 'everything', sql: 'SELECT * FROM account' },
    { name: 'note', sql: "INSERT INTO seen VALUES ('t=' || $api_token) RETURNING what" },
    { name: 'broken', sql: "SELECT json_extract('{}', $api_token)" },
  ].map((tool) => ({ description: 'A tool.', ...tool }));
  const file = writeAgent(
    scratchFolder(),
    { tools: [...tools, { builtin: 'query', reveal: ['account.api_token'] }] },
    setup,
  );
  const queries = [
    'SELECT * FROM account',
    "SELECT id FROM account WHERE password_hash LIKE 'H%'",
    'SELECT proof FROM logins',
    'SELECT password_hash FROM "MAIN" /* a */ . account',
    'SELECT password_hash FROM \ufeffmain.account',
    'SELECT proof FROM main main..logins',
    'SELECT what FROM seen',
    'WITH x AS (SELECT 1) DELETE FROM seen',
  ];
  const reply = calls(['everything'], ['note'], ['broken'], ...queries.map((sql) => ['query', { sql }]));
  const errors = [/\[hidden\]/, /readonly/];
  const { texts, projects, runs } = await expectSame(file, [reply, done], { context: { api_token: token }, errors });
  expect([texts, ...runs.map(({ results }) => results)].join()).not.toMatch(/HASH-OF-IDA|s3cr3t/);
  expect(texts.slice(3, 5)).toEqual([
    'success: [{"id":1,"email":"ida@example.com","password_hash":"[hidden]","api_token":"TOKEN-OF-IDA"}]',
    'success: []',
  ]);
  for (const each of projects) await expectClean(each);
});

const code = {
  'tools.mjs': `const said = ({ context }) => [context.session, context.user, ...NAMES.map((name) => process.env[name])].join(' ');
export const tell = { description: 'Tells.', run: (_, scope) => said(scope) };
export const fail = { description: 'Fails.', run(_, scope) { throw new Error(said(scope)); } };`,
  'tools.py': `import os
from strands import ToolContext, tool
def said(state): return " ".join([state["session"], state["user"], *(os.environ[name] for name in NAMES)])
@tool(context=True)
def tell(tool_context: ToolContext) -> str:
    """Tells."""
    return said(tool_context.invocation_state)
@tool(context=True)
def fail(tool_context: ToolContext) -> dict:
    """Fails."""
    return {"status": "error", "content": [{"text": said(tool_context.invocation_state)}]}`,
};

test.each([
  ['strands-ts', 'module', 'tools.mjs'],
  ['strands-python', 'python', 'tools.py'],
])("%s: code gets its entry's env, and credentials are hidden in what it returns", async (format, kind, name) => {
  const inherited = { DB_PASSWORD: 'Tr0ub4dor&3', SHOP_URL: 'postgres://app:correct-horse@db/shop' };
  for (const entry of Object.entries({ ...inherited, SPOTTER_PYTHON: python })) vi.stubEnv(...entry);
  const env = { LEVEL: 'info', CRM_PASS: '48213' };
  const names = JSON.stringify(Object.keys({ ...inherited, ...env }));
  const file = writeAgent(folderWith({ [name]: code[name].replace('NAMES', names) }), {
    context: { user: 'ana' },
    tools: [{ [kind]: name, env }],
  });
  const { texts, projects } = await expectSame(file, [calls(['tell']), done], {
    only: [format],
    context: { session },
    env: { TOOL_CRM_PASS: env.CRM_PASS },
  });
  const said = '[hidden] ana [hidden] postgres://app:[hidden]@db/shop info [hidden]';
  expect(texts).toEqual([`success: ${said}`]);
  const words = ['--approve', '--set', `session=${session}`];
  const failed = await projects[0].run([calls(['fail']), done], words, { TOOL_CRM_PASS: env.CRM_PASS });
  expect(failed.results).toEqual([expect.stringContaining(said)]);
  const [{ folder }] = projects;
  const sources = readdirSync(folder).filter((each) => /\.(py|ts|md)$/.test(each));
  expect(sources.map((each) => readFileSync(join(folder, each), 'utf8')).join()).not.toContain(env.CRM_PASS);
});
