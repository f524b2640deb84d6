import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { exportAgent } from '../../src/features/export/export';
import { writeNewFolder } from '../../src/features/export/new-files';
import { toSource } from '../../src/features/export/project/files/source-text';
import { readOwnCode } from '../../src/features/export/project/own-code';
import { Variables } from '../../src/features/export/project/variables';
import { open, openGym, useModelServer, writeAgent } from '../support/agent';
import { start } from '../support/cli';
import { dist, productRoot, scratchFolder } from '../support/files';
import { askCancel, cancelLuis, copyGym, lookUp, textR002 } from '../support/gym';

const spotter = (cwd, ...words) => start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd }).result;
const write = (agent, format, out, branch?: string) => exportAgent(agent, { format, out, branch }, productRoot);

async function spansOf(agent, branch?: string) {
  const { out } = await write(agent, 'otlp', join(scratchFolder(), 'trace.json'), branch);
  const flat = (list) => Object.fromEntries(list.map(({ key, value }) => [key, Object.values(value)[0]]));
  return JSON.parse(readFileSync(out, 'utf8')).resourceSpans[0].scopeSpans[0].spans.map((span) => ({
    ...span,
    attributes: flat(span.attributes),
    events: span.events?.map((event) => [event.name, flat(event.attributes)['spotter.author']]),
    start: Number(span.startTimeUnixNano.slice(0, -6)),
    end: Number(span.endTimeUnixNano.slice(0, -6)),
  }));
}

test('the command writes the latest branch, or the one named, and replaces nothing', async () => {
  const gym = await openGym();
  const run = (...words) => spotter(gym.folder, 'export', gym.file, ...words);
  expect(await run('--format', 'messages', '--out', 'm.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('has no conversations yet'),
  });
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' }, { text: 'Otra.' });
  const first = await gym.ask('Hola');
  const second = await gym.run({ kind: 'rerun', step: first.steps[0].id });
  const latest = await run('--format', 'messages', '--out', 'new/m.json', '--json');
  const out = join(gym.folder, 'new', 'm.json');
  expect(latest.json).toEqual({ format: 'messages', out, branch: second.branch, files: ['m.json'], notes: [] });
  const again = await run('--format', 'otlp', '--out', out);
  expect([again.status, again.stderr]).toEqual([2, expect.stringContaining('already exists')]);
  expect(JSON.parse(readFileSync(out, 'utf8'))).toEqual(second.messages);
  const named = await write(gym, 'messages', join(gym.folder, 'first.json'), first.branch);
  expect(JSON.parse(readFileSync(named.out, 'utf8'))).toEqual(first.messages);
});

test("a project gets the file's data, or a branch's", async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [cancelLuis] }, { text: 'Hecho.' });
  const { branch } = await gym.ask(askCancel, undefined, { approvals: 'grant' });
  const enrolments = async (name, from?: string) => {
    const { out } = await write(gym, 'strands-python', join(gym.folder, name), from);
    const reader = open(writeAgent(out, { database: 'gimnasio.db', tools: [{ builtin: 'query' }] }));
    const input = { sql: "SELECT count(*) n FROM inscripciones WHERE socio_id = 'S002' AND rutina_id = 'R002'" };
    return (await reader.controller.tryCall({ toolUseId: 'a', name: 'query', input }, {}, new AbortController().signal))
      .text;
  };
  expect([await enrolments('file'), await enrolments('branch', branch)]).toEqual(['[{"n":1}]', '[{"n":0}]']);
});

test.each(['strands-python', 'strands-ts'])(
  '%s: a project has only the helpers that its tools need',
  async (format) => {
    const folder = scratchFolder();
    const { files } = await write(
      open(writeAgent(folder, { tools: [{ builtin: 'schema' }] })),
      format,
      join(folder, 'p'),
    );
    expect(files.filter((name) => /\/(sql|query|schema|external|mcp.server|own.code)\./.test(name))).toEqual([
      expect.stringMatching(/^toolkit\/schema\./),
    ]);
  },
);

test('a refused or failed export leaves things as they were', async () => {
  const folder = scratchFolder();
  const gym = open(copyGym(folder));
  const before = readdirSync(folder);
  await expect(write(gym, 'strands-ts', folder)).rejects.toThrow('is not empty');
  await expect(write(gym, 'strands-ts', gym.file)).rejects.toThrow('cannot be written');
  await expect(write(gym, 'strands-ts', join(folder, 'p'), 'nope')).rejects.toThrow('no branch "nope"');
  await expect(write(gym, 'strands-ts', '')).rejects.toThrow('The path is empty');
  const full = () => Promise.reject(new Error('No space'));
  await expect(
    writeNewFolder(
      folder,
      new Map([
        ['a', ''],
        ['b/c', ''],
      ]),
      full,
    ),
  ).rejects.toThrow('No space');
  expect(readdirSync(folder)).toEqual(before);

  const twins = open(writeAgent(folder, { tools: ['a-b', 'a_b'].map((name) => ({ name, sql: 'SELECT 1' })) }));
  await expect(write(twins, 'strands-python', join(folder, 'p'))).rejects.toThrow('a-b and a_b for the same name');
  expect(existsSync(join(folder, 'p'))).toBe(false);
  mkdirSync(join(folder, 'empty'));
  expect((await write(gym, 'strands-ts', join(folder, 'empty'))).files).toContain('gimnasio.db');
});

test('what is not carried is on the screen and in the README, and no secret is written', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'tools.js'), "exports.greet = { description: 'Greets.', run: () => 'Hi' };");
  const input = { type: 'object', properties: { a: { type: 'string', format: 'url', pattern: '^\\p{L}' } } };
  const file = writeAgent(folder, {
    name: '<b>[x](y)',
    model: { provider: 'script' },
    toolChoice: 'required',
    conversationManager: { window: 2 },
    context: { author: 'ana', api_key: 'hush-hush' },
    tools: [
      { module: 'tools.js' },
      { name: 'link', input, sql: 'INSERT INTO notes (body) VALUES (:a)' },
      { name: 'off', sql: 'SELECT 1', enabled: false },
    ],
  });
  const { json, stderr } = await spotter(folder, 'export', file, '--format', 'strands-python', '--out', 'p', '--json');
  expect(json.notes).toEqual(
    [
      /^Left out, .*: greet\./,
      /^Left out, because they are disabled: off\./,
      /^There are no branches/,
      /needs a description.*: link\./,
      /cannot use the model scripted/,
      /^toolChoice is sent/,
      /^conversationManager was left out/,
      /^context\.api_key looks like a secret.* CONTEXT_API_KEY /,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  const read = (name) => readFileSync(join(json.out, name), 'utf8');
  for (const note of json.notes)
    expect([stderr, read('README.md')]).toEqual(Array(2).fill(expect.stringContaining(note)));
  expect(read('README.md')).toContain('# \\<b\\>\\[x\\](y)\n');
  expect(read('main.py')).toContain('"author": "ana"');
  expect(json.files.filter((name) => read(name).includes('hush-hush'))).toEqual([]);
});

test.each(['strands-python', 'strands-ts'])(
  '%s: the database is ignored, private, and without deleted rows',
  async (format) => {
    const setup = `PRAGMA secure_delete = OFF; CREATE TABLE notes (body TEXT);
    INSERT INTO notes VALUES ('Kept'), ('Forgotten Person'); DELETE FROM notes WHERE rowid = 2;`;
    const folder = scratchFolder();
    const name = '#shop [1].db';
    const file = writeAgent(folder, { database: { path: name, setup: 'test.sql' } }, setup);
    const { out } = await write(open(file), format, join(folder, 'p'));
    const bytes = readFileSync(join(out, name), 'latin1');
    expect([bytes.includes('Kept'), bytes.includes('Forgotten')]).toEqual([true, false]);
    if (process.platform !== 'win32') expect(statSync(join(out, name)).mode & 0o777).toBe(0o600);
    const git = (...words) => start('git', words, { cwd: out }).result;
    await git('init');
    const files = ['', '-wal', '-shm', '-journal', '-lock'].map((ending) => name + ending);
    expect((await git('check-ignore', 'README.md', ...files)).stdout.trim().split('\n')).toEqual(files);
  },
);

test.each(['messages', 'otlp'])('%s: the file is as private as the database, and holds no secret', async (format) => {
  const folder = scratchFolder();
  const [inFile, given] = ['hush-in-the-file', 'hush-that-was-given'];
  const tools = [{ name: 'tell', sql: 'SELECT $api_key, $token' }];
  const agent = open(writeAgent(folder, { system: `The key is ${inFile}.`, context: { api_key: inFile }, tools }));
  (await useModelServer()).reply({ calls: [{ name: 'tell', input: {} }] }, { text: `It is ${inFile}.` });
  await agent.ask('Hola', undefined, { context: { token: given } });
  chmodSync(join(folder, 'test.db'), 0o600);
  const { out } = await write(agent, format, join(folder, 'out.json'));
  expect(readFileSync(out, 'utf8')).toContain('It is [hidden].');
  expect(readFileSync(out, 'utf8')).not.toContain('hush');
  if (process.platform !== 'win32') expect(statSync(out).mode & 0o777).toBe(0o600);
});

test.each([
  [{}, 'names test.db itself'],
  [{ databaseEnv: 'SHOP', env: { OPENAI_BASE_URL: 'http://127.0.0.1:1' } }, 'sets OPENAI_BASE_URL'],
  [{ env: { SHOP: 'file:test.db?key=hush' } }, "both the database's path"],
])('code that would reach past the project is refused: %o', async (entry, message) => {
  const folder = scratchFolder();
  const code = "exports.where = { description: 'Says where.', run: () => process.env.SHOP ?? './test.db' };";
  writeFileSync(join(folder, 'tools.js'), code);
  const agent = open(writeAgent(folder, { tools: [{ module: 'tools.js', ...entry }] }));
  await expect(write(agent, 'strands-ts', join(folder, 'p'))).rejects.toThrow(message);
});

test.each([
  [undefined, true],
  ['https://api.openai.com/v1', true],
  ['http://127.0.0.1:1/v1', false],
])('at %s, the note on the Responses API is there: %s', async (baseUrl, isNoted) => {
  const folder = scratchFolder();
  const agent = open(writeAgent(folder, { model: { provider: 'openai', id: 'gpt-5', baseUrl } }));
  const { notes } = await write(agent, 'strands-ts', join(folder, 'p'));
  expect(notes.some((note) => note.includes('Responses API'))).toBe(isNoted);
});

test('a secret context value that the prompt repeats is refused, and a question that does is left out', async () => {
  const context = { api_key: 'hush-hush' };
  const exported = (entry, folder = scratchFolder()) =>
    write(open(writeAgent(folder, { context, ...entry })), 'strands-ts', join(folder, 'p'));
  await expect(exported({ system: 'Use hush-hush.' })).rejects.toThrow('context.api_key looks like a secret');
  const { out } = await exported({ questions: ['Is it hush-hush?', 'Who am I?'] });
  expect(readFileSync(join(out, 'README.md'), 'utf8')).toContain('-- "Who am I?"');
});

test("a model that was chosen in place of the file's keeps the project from the file's service", async () => {
  const folder = scratchFolder();
  const request = { format: 'strands-ts', out: join(folder, 'p'), model: { provider: 'local' } };
  const { out } = await exportAgent(open(writeAgent(folder, {})), request, productRoot);
  expect(readFileSync(join(out, 'main.ts'), 'utf8')).toContain('modelId: process.env.AGENT_BEDROCK_MODEL');
});

test('a context value is a secret by its name or its shape', () => {
  const secrets = {
    dsn: 'postgres://app:pass@127.0.0.1/db',
    auth: 'hush',
    header: 'Bearer hush',
    stripe_key: 'sk_live_hush',
    password: 48151623,
  };
  const plain = {
    tenant_key: 'north',
    secretary: 4,
    max_tokens: 500,
    has_password: true,
    tenant: '123e4567-e89b-12d3-a456-426614174000',
  };
  const variables = new Variables();
  for (const entry of Object.entries({ ...secrets, ...plain })) variables.forContext(...entry);
  const hidden = Object.entries({ ...secrets, ...plain }).filter(([name]) => variables.context.has(name));
  expect(Object.fromEntries(hidden)).toEqual(secrets);
});

test("a server's secrets become variables, and its other values stay", () => {
  const variables = new Variables();
  const named = (name) => `\${${name}}`;
  const secrets = [
    '--api-key',
    'hush',
    '--token=hush',
    'postgres://ana:hush@127.0.0.1/db',
    'hush0123456789abcdefghijklmn',
  ];
  const env = { LEVEL: 'info', DB_PASS: 'hush', KEY: named('MINE') };
  expect(variables.forArguments(['-y', '@a/server-everything', ...secrets], 'args')).toEqual([
    '-y',
    '@a/server-everything',
    '--api-key',
    ...['', '_2', '_3', '_4'].map((n) => named(`MCP_ARGUMENT${n}`)),
  ]);
  expect(variables.forTable(env, 'env', 'MCP')).toEqual({ ...env, DB_PASS: named('MCP_DB_PASS') });
  const headers = { Authorization: `Bearer ${named('CRM')}`, 'X-Key': 'hush' };
  expect(variables.forAddress({ url: 'http://127.0.0.1/mcp?k=hush', headers }, 'mcp')).toEqual({
    url: named('MCP_URL'),
    headers: { ...headers, 'X-Key': named('MCP_X_KEY') },
  });
  expect([...variables.named]).toEqual(['MINE', 'CRM']);
});

test('code is copied with the local files that it imports, and no others', async () => {
  const folder = scratchFolder();
  const files = {
    'py/tools.py': '\ufeffimport a as x, \\\r\n  año\r\nimport os; import b\r\ntry: from pack import c\r\nexcept: pass',
    'py/pack/c.py': 'from . import (\n  d,  # and no more\n)',
    'js/in/tools.ts': "import a from '../a.js'; import 'left-pad/x'; require('./b'); import('node:fs');",
  };
  const python = ['a.py', 'año.py', 'b.py', 'pack/__init__.py', 'pack/d.py'];
  const empty = [...[...python, 'unused.py', '.env'].map((name) => `py/${name}`), 'js/a.ts', 'js/in/b/index.js'];
  for (const name of [...Object.keys(files), ...empty]) {
    mkdirSync(join(folder, name, '..'), { recursive: true });
    writeFileSync(join(folder, name), files[name] ?? '');
  }
  const inPython = await readOwnCode([join(folder, 'py', 'tools.py')], 'python');
  expect([...inPython.files.keys()].sort()).toEqual(
    [...python, 'pack/c.py', 'tools.py'].map((name) => `own_tools/${name}`).sort(),
  );
  const inScript = await readOwnCode([join(folder, 'js', 'in', 'tools.ts')], 'typescript');
  expect([[...inScript.files.keys()], inScript.packages]).toEqual([
    ['own-tools/in/tools.ts', 'own-tools/a.ts', 'own-tools/in/b/index.js'],
    ['left-pad'],
  ]);
});

test('any value, written as TypeScript, reads back as itself', () => {
  const pieces = [
    '\n',
    '\n',
    ' ',
    '\r',
    '\t',
    '`',
    '$',
    '{',
    '}',
    '\\',
    '"',
    "'",
    'a',
    '\u2028',
    '\ud83d',
    '𝒳',
    '__proto__',
  ];
  const text = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.array(fc.tuple(text, text)), (entries) => {
      const value = Object.fromEntries(entries);
      const read = new Function(`return ${toSource(value, 'typescript')}`)();
      expect(Object.entries(read)).toEqual(Object.entries(value));
    }),
    { numRuns: 1000 },
  );
});

test('a trace has each step with its own time, tokens and messages, without the wait for approval', async () => {
  const gym = await openGym();
  const usage = { inputTokens: 10, outputTokens: 3, cacheReadInputTokens: 100 };
  gym.server.reply(
    { calls: [lookUp('R002'), cancelLuis], usage },
    { text: 'Hecho.', usage },
    { text: 'Co', stopReason: 'max_tokens' },
  );
  const { branch } = await gym.ask(askCancel);
  const heldAt = Date.parse((await gym.stop(branch)).at);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000, shouldAdvanceTime: true });
  await gym.answer(branch, { action: 'approve' });
  await gym.ask('Más', branch).finally(() => vi.useRealTimers());

  const [asked, looked, cancelled, answered, turn, , cutTurn] = await spansOf(gym);
  expect([asked, looked, cancelled, answered].map((span) => [span.traceId, span.parentSpanId])).toEqual(
    Array(4).fill([turn.traceId, turn.spanId]),
  );
  expect([turn.name, cancelled.name, cancelled.end]).toEqual([
    'invoke_agent gimnasio',
    'execute_tool cancelar_inscripcion',
    heldAt,
  ]);
  const replies = (await gym.controller.open(branch)).tree.path(branch).filter(({ type }) => type === 'reply');
  expect([asked.end, asked.end - asked.start]).toEqual([Date.parse(replies[0].at), replies[0].ms]);
  expect(turn.attributes).toMatchObject({ 'gen_ai.usage.input_tokens': '220', 'gen_ai.usage.output_tokens': '6' });
  expect(answered.attributes).toMatchObject({
    'gen_ai.provider.name': 'aws.bedrock',
    'gen_ai.request.temperature': 0.3,
  });
  const sent = JSON.parse(answered.attributes['gen_ai.input.messages']);
  expect(sent.map(({ role }) => role)).toEqual(['assistant', 'tool']);
  expect(sent[1].parts[0]).toEqual({ type: 'tool_call_response', id: 'tooluse_1', response: textR002 });
  expect([cutTurn.status.code, cutTurn.attributes['error.type'], cutTurn.traceId === turn.traceId]).toEqual([
    2,
    'cut_off',
    false,
  ]);
});

test('a reply that was imported, or that the user wrote, is not a model call', async () => {
  const gym = await openGym();
  const held = await gym.ask('Hola', undefined, { stepping: true });
  await gym.answer(held.branch, { action: 'playModel', text: 'Escrito a mano.' }, { stepping: false });
  expect((await spansOf(gym)).map(({ name, events }) => [name, events])).toEqual([
    ['invoke_agent gimnasio', [['spotter.reply', 'user']]],
  ]);

  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' });
  const { out } = await write(gym, 'messages', join(gym.folder, 'm.json'), (await gym.ask('Hola')).branch);
  const { json } = await spotter(gym.folder, 'import', gym.file, out, '--json');
  const [turn, ...others] = await spansOf(gym, json.branch);
  expect([others, turn.events]).toEqual([
    [],
    ['reply', 'result', 'reply'].map((what) => [`spotter.${what}`, 'import']),
  ]);
  expect(Object.keys(turn.attributes).filter((key) => /provider|model|usage/.test(key))).toEqual([]);
});
