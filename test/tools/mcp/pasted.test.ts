// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are an agent file's placeholders.
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { Variables } from '../../../src/features/export/project/variables';
import { open, openWith, outcomes, resultTexts, writeAgent } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { replaceIn } from '../../support/gym';
import { fixture } from './support';

const script = fixture('reporter.cjs');
const reporter = { command: process.execPath, args: [script] };

beforeEach(() => {
  vi.stubEnv('MI_SALA', 'norte');
  vi.stubEnv('MI_TOKEN', 'dummy-token');
  vi.stubEnv('MI_NODE', process.execPath);
  vi.stubEnv('OPENAI_API_KEY', 'dummy-model');
  return () => vi.unstubAllEnvs();
});

async function withServer(mcp: object, rules: object = { approval: 'never' }) {
  const agent = await openWith({ tools: [{ mcp: { ...reporter, ...mcp }, ...rules }] });
  const call = (name: string) => {
    agent.server.reply({ calls: [{ name, input: {} }] }, { text: 'Done.' });
    return agent.ask('Go');
  };
  return { ...agent, call, started: async () => JSON.parse(resultTexts(await call('report'))[0]) };
}

async function checked(entry: object) {
  const file = writeAgent(scratchFolder(), entry);
  const text = readFileSync(file, 'utf8');
  const { agent, problems } = await open(file).loadOnce();
  const found = problems.map(({ line, column, length, severity, message }) =>
    [severity, text.split('\n')[line - 1].substr(column - 1, length), message].join(' | '),
  );
  return { found, tools: agent?.setup.tools.map(({ name, approval }) => `${name} ${approval}`) };
}

test("an editor's keys and placeholders reach the server", async () => {
  vi.stubEnv('SALA_OUT', 'inherited');
  const { folder, file, started } = await withServer({
    type: 'stdio',
    command: '${env:MI_NODE}',
    args: [
      script,
      '${workspaceFolder}${/}a',
      '${userHome}',
      '--at=${MI_SALA}',
      '${NONE:-${pathSeparator}}',
      '$${a:b}',
      7,
    ],
    cwd: '${workspaceFolder}/${MI_SALA}',
    envFile: 'server.env',
    env: { SALA: '${env:MI_SALA}', SALA_N: 3.1, SALA_ON: true, SALA_OUT: null, SALA_X: '${env:MI_TOKEN}' },
    headers: {},
    disabled: false,
    autoApprove: [],
    gallery: true,
    version: '1.0.0',
    dev: { watch: '${config:x}' },
  });
  replaceIn(file, 'SALA_N: 3.1', 'SALA_N: 3.10');
  mkdirSync(join(folder, 'norte'));
  writeFileSync(
    join(folder, 'server.env'),
    '\uFEFFSALA=sur\n  \r\nSALA_F="a b"\rSALA_KEY=dummy-own\rOPENAI_API_KEY=dummy-model',
    'utf16le',
  );
  expect(await started()).toEqual({
    args: [join(folder, 'a'), homedir(), '--at=norte', sep, '${a:b}', '7'],
    cwd: realpathSync(join(folder, 'norte')),
    env: { SALA: 'norte', SALA_N: '3.10', SALA_ON: 'true', SALA_X: '[hidden]', SALA_F: 'a b', SALA_KEY: '[hidden]' },
  });
});

test('the database is swapped for its copy, however the entry names it', async () => {
  vi.stubEnv('MI_DB', '../test.db');
  const args = [script, '${workspaceFolder}/test.db', '${MI_DB}', '--key', '${MI_SALA}'];
  const { folder, started } = await withServer({ args, cwd: 'in', envFile: '.env' });
  mkdirSync(join(folder, 'in'));
  writeFileSync(join(folder, '.env'), 'SALA_DB=../test.db');
  const { args: given, env } = await started();
  expect(env.SALA_DB).toMatch(/spotter-.*test\.db$/);
  expect(env.SALA_DB).not.toContain(folder);
  expect(given).toEqual([env.SALA_DB, env.SALA_DB, '--key', '[hidden]']);
});

test.for([
  [{ env: { A: 'x ${input:api-key}' } }, /^error \| \$\{input:api-key\} \| .*write \$\{env:API_KEY\} here/],
  [{ args: ['${config:a.b}'] }, /^error \| \$\{config:a\.b\} \| Only an editor/],
  [{ command: '${workspaceFolder:web}/s' }, /cannot fill in \$\{workspaceFolder:web\}.* \$\$\{workspaceFolder:web\}/],
  [{ args: ['${A:-${B}}'] }, /cannot fill in \$\{A:-/],
  [{ args: ['${env:NONE}'] }, /mcp\.args\[0\] needs the variable NONE/],
  [{ args: ['${env:OPENAI_API_KEY:-x}'] }, /asks for OPENAI_API_KEY, which is kept from tools/],
  [{ cwd: '${NONE}' }, /mcp\.cwd needs the variable NONE/],
  [{ cwd: 'nowhere' }, /^error \| nowhere \| mcp\.cwd names no folder/],
  [{ envFile: '.' }, /mcp\.envFile names no file/],
  [{ type: 'sse' }, /^error \| type \| "type: sse" does not go with mcp\.command/],
  [{ headers: { A: 'b' } }, /^error \| headers \| mcp\.headers does not go with mcp\.command/],
  [{ oauth: {} }, /^error \| oauth \| .*not a known key/],
  [{ command: undefined, args: [], serverUrl: '${input:url}' }, /^error \| \$\{input:url\}/],
  [{ command: undefined, args: [], url: 'http://127.0.0.1/${NONE}' }, /mcp\.url needs the variable NONE/],
] as const)('%j is refused by name', async ([mcp, message]) => {
  const { found } = await checked({ tools: [{ mcp: { ...reporter, ...mcp } }] });
  expect(found).toEqual([expect.stringMatching(message)]);
});

test.for([
  { tools: [{ module: 'a.ts', env: { A: '${input:a}' } }] },
  { tools: [{ python: 'a.py', env: { A: '${input:a}' } }] },
  { program: { command: ['node', 'a.js'], env: { A: '${input:a}' } } },
])('so is a placeholder in %j', async (entry) => {
  expect((await checked(entry)).found).toEqual([expect.stringMatching(/^error \| \$\{input:a\} \| Only an editor/)]);
});

test("a module's env takes placeholders too", async () => {
  const env = { SALA: '${env:MI_SALA} ${workspaceFolder} ${NONE:-sur}' };
  const { folder, server, ask } = await openWith({ tools: [{ module: 'a.mjs', env, approval: 'never' }] });
  writeFileSync(join(folder, 'a.mjs'), "export const room = { description: 'Room.', run: () => process.env.SALA };");
  server.reply({ calls: [{ name: 'room', input: {} }] }, { text: 'Done.' });
  expect(resultTexts(await ask('Go'))).toEqual([`norte ${folder} sur`]);
});

test("an editor's approvals lift none, and what is disabled or malformed is left out", async () => {
  const mcp = { ...reporter, env: { NAMELESS: 1 }, alwaysAllow: ['report'], timeout: 60, disabledTools: ['a.b'] };
  const off = { command: 'spotter-no-such-program', cwd: '${input:a}', disabled: true };
  const { found, tools } = await checked({ tools: [{ mcp }, { mcp: off }] });
  expect(tools).toEqual(['report ask', 'crash ask']);
  expect(found).toEqual([
    expect.stringMatching(/^warning \| mcp \| Tool 4 .* has no name/),
    expect.stringMatching(/^warning \| alwaysAllow \| .*lifts no approval/),
    expect.stringMatching(/^warning \| timeout \| .*limits\.toolSeconds/),
  ]);
});

test.for([
  ['database', /in a terminal\. Nothing was changed\.$/],
  ['outside', /may have taken effect\. The database was not changed, but/],
] as const)('a crash under effects: %s says one thing of what was changed', async ([effects, message]) => {
  const report = await (await withServer({}, { effects, approval: 'never' })).call('crash');
  expect([outcomes(report), resultTexts(report)]).toEqual([['failed'], [expect.stringMatching(message)]]);
});

test('an export keeps variables, and writes no secret that stands as a default', () => {
  const folder = join(scratchFolder(), 'project-0123456789abcdefghijkl');
  mkdirSync(folder);
  const variables = new Variables();
  const kept = ['--token', '${env:A}', '--key=${B}', '${C:-sur}', `${folder}/data`];
  expect(variables.forArguments([...kept, '${API_KEY:-hush}', '--key=${D:-hush}'], 'args')).toEqual([
    ...kept,
    '${MCP_ARGUMENT}',
    '${MCP_ARGUMENT_2}',
  ]);
  const address = { url: '${BASE}/mcp?key=${env:E}' };
  expect(variables.forAddress(address, 'mcp')).toEqual(address);
  expect([...variables.named]).toEqual(['A', 'B', 'E', 'BASE']);
  expect([...variables.secret]).toEqual(expect.arrayContaining(['A', 'B', 'E']));
});
