import { appendFileSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { unappliedOf } from '../../../src/conversation/apply/unapplied';
import { open, outcomes, useModelServer } from '../../support/agent';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { cancelLuis, copyGym, enrol, lookUp, replaceIn, textR002, textR999 } from '../../support/gym';

const cli = join(dist, 'cli.js');
const findLuis = { name: 'buscar_socios', input: { nombre: 'Luis' } };
const hasNodeSqlite = Boolean(process.getBuiltinModule?.('node:sqlite'));
const soon = { timeout: 30_000 };
const extraTools = `
  - { name: apagada, enabled: false, sql: SELECT 1 }
  - { name: prohibida, approval: deny, sql: DELETE FROM inscripciones }
  - name: quien
    input: { type: object, properties: { nota: true } }
    authorize: { sql: SELECT 1 WHERE $user = 'ana' }
    sql: SELECT $user AS usuario, :nota AS nota
  - { name: eterna, sql: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n" }
toolChoice: none
limits: { toolSeconds: 300 }
`;

function gym() {
  const file = copyGym(scratchFolder());
  appendFileSync(file, extraTools);
  return file;
}

/** The official client on the built command. With `onAsk`, it can ask its user. */
async function connect(file: string, flags: string[] = [], onAsk?) {
  const client = new Client({ name: 'probe', version: '1' }, { capabilities: onAsk ? { elicitation: {} } : {} });
  if (onAsk) client.setRequestHandler(ElicitRequestSchema, ({ params }) => onAsk(params.message));
  const args = [cli, 'mcp', file, ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  const call = async ({ name, input = {} }, signal?) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, undefined, { signal });
    return { text: content[0].text, isError, ...(content[1] && { notice: content[1].text }) };
  };
  return { client, call };
}

async function recorded(file: string) {
  const agent = open(file);
  const [branch] = await agent.controller.ids();
  return { ...agent, branch, ...(await agent.controller.open(branch)) };
}

function logOf(file: string) {
  const folder = join(dirname(file), '.spotter', 'conversations', 'gimnasio.agent.yaml');
  return readFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.jsonl')),
    ),
    'utf8',
  );
}

test('lists the enabled tools, and calls them with the same checks and texts', async () => {
  const { client, call } = await connect(gym());
  const { tools } = await client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint, annotations.destructiveHint])).toEqual([
    ['consultar_rutina', true, false],
    ['buscar_rutinas', true, false],
    ['buscar_socios', true, false],
    ['inscribir_socio', false, false],
    ['cancelar_inscripcion', false, true],
    ['prohibida', false, true],
    ['quien', true, false],
    ['eterna', true, false],
  ]);
  expect(tools[0]).toMatchObject({ description: /^Devuelve el nombre/, inputSchema: { required: ['rutina_id'] } });
  expect(client.getInstructions()).toContain('a copy of the database');
  expect(await call(lookUp('R002'))).toEqual({ text: textR002, isError: false });
  expect(await call(lookUp('R999'))).toEqual({ text: textR999, isError: false });
  for (const [refused, cause] of [
    [lookUp(2), 'must be a string'],
    [{ name: 'consultar' }, 'There is no tool named'],
    [{ name: 'apagada' }, 'is disabled'],
    [{ name: 'quien' }, 'needs the application to supply "user"'],
    [{ name: 'prohibida' }, 'is never allowed'],
  ]) {
    expect(await call(refused)).toEqual({ text: expect.stringContaining(cause), isError: true });
  }
  expect(await call(cancelLuis)).toEqual({
    text: expect.stringContaining("needs the user's approval"),
    isError: true,
    notice: expect.stringContaining('--approve'),
  });
});

test('calls see earlier writes, the file does not, and the session is a conversation that can go on', async () => {
  const file = gym();
  const { call } = await connect(file, ['--approve', '--set', 'user=ana']);
  const before = await call(findLuis);
  const database = join(dirname(file), 'gimnasio.db');
  const bytes = readFileSync(database);
  const [written, after] = await Promise.all([call(cancelLuis), call(findLuis)]);
  expect([before.text.includes('R002'), after.text.includes('R002')]).toEqual([true, false]);
  expect((await call({ name: 'prohibida' })).isError).toBe(true);
  expect((await call({ name: 'quien' })).text).toBe('[{"usuario":"ana","nota":null}]');
  expect(readFileSync(database).equals(bytes)).toBe(true);

  const { branch, tree, report, ask } = await recorded(file);
  expect(written).toEqual({
    text: 'Cancelada la inscripción de S002 en la rutina R002.',
    isError: false,
    notice: expect.stringMatching(`not yet applied.*spotter apply .* ${branch}$`),
  });
  expect([tree.title, unappliedOf(tree, branch).steps.length]).toEqual(['MCP session: probe', 1]);
  expect(tree.path(branch).find(({ type }) => type === 'reply')).toMatchObject({ author: 'import', client: 'probe' });
  expect((await report(branch)).questions[0].text).toBe('[MCP] probe called buscar_socios. Spotter asked no model.');
  (await useModelServer()).reply({ text: 'Una baja.' });
  expect((await ask('¿Qué ha pasado?', branch)).answer).toBe('Una baja.');
  expect(await call(findLuis)).toEqual(after);
});

test("asks the client's user, with the rows, and a cancelled call changes nothing", async () => {
  const file = gym();
  const onAsk = vi.fn();
  const { call } = await connect(file, [], onAsk);
  onAsk.mockReturnValueOnce({ action: 'decline' }).mockReturnValueOnce({ action: 'cancel' });
  onAsk.mockRejectedValueOnce(new Error('No window'));
  for (let round = 0; round < 3; round++) expect((await call(cancelLuis)).isError).toBe(true);
  expect(onAsk.mock.calls[0][0]).toMatch(/^Approve this call to cancelar_inscripcion\?.*- inscripciones: .*S002/s);

  const leaving = new AbortController();
  onAsk.mockImplementationOnce(() => new Promise(() => leaving.abort()));
  await expect(call(cancelLuis, leaving.signal)).rejects.toThrow();
  const bored = new AbortController();
  const endless = call({ name: 'eterna' }, bored.signal);
  await expect.poll(() => logOf(file), soon).toContain('called eterna');
  bored.abort();
  await expect(endless).rejects.toThrow();

  onAsk.mockReturnValue({ action: 'accept' });
  await call({ name: 'prohibida' });
  await call(cancelLuis);
  expect(onAsk).toHaveBeenCalledTimes(5);
  const { report, branch } = await recorded(file);
  expect(outcomes(await report(branch)).join(' ')).toBe('denied denied denied cancelled cancelled denied ok');
});

test('follows the agent file, and the database file until it has writes of its own', async () => {
  const file = gym();
  const { client, call } = await connect(file, ['--approve']);
  const changed = vi.fn();
  client.setNotificationHandler(ToolListChangedNotificationSchema, changed);
  await call(findLuis);
  replaceIn(file, 'name: apagada, enabled: false', 'name: encendida');
  await expect.poll(() => changed.mock.calls.length, soon).toBe(1);
  const text = readFileSync(file, 'utf8');
  replaceIn(file, 'FROM rutinas', 'FROM rutina');
  expect(await call(findLuis)).toEqual({ text: expect.stringMatching(/yaml:\d+:\d+: /), isError: true });
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('encendida');
  writeFileSync(file, text);

  const { branch, controller } = await recorded(file);
  const [database, original] = ['gimnasio.db', 'original.db'].map((name) => join(dirname(file), name));
  copyFileSync(database, original);
  const other = await connect(file, ['--approve']);
  const [, otherBranch] = /(\w+)$/.exec((await other.call(cancelLuis)).notice);
  expect(otherBranch).not.toBe(branch);
  await controller.saveAs(otherBranch, `${database}.new`);
  copyFileSync(`${database}.new`, database);
  expect((await call(findLuis)).text).not.toContain('R002');
  await call(enrol('S002', 'R003'));
  copyFileSync(original, database);
  expect(await call(findLuis)).toMatchObject({
    text: expect.stringContaining('R003'),
    notice: expect.stringContaining('The database file has changed'),
  });
});

test('writes only protocol on standard output, and ends when its input does', async () => {
  const file = gym();
  const clientInfo = { name: 'pipe', version: '1' };
  const input = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: cancelLuis.name, arguments: cancelLuis.input } },
    { id: 3, method: 'tools/call', params: { name: 'eterna' } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\nnot JSON\n`);
  const options = { cwd: dirname(file), input: input.join('') };
  const { status, stdout, stderr } = await start(process.execPath, [cli, 'mcp', file, '--approve'], options).result;
  const sent = stdout.trimEnd().split('\n');
  expect([status, sent.map((line) => JSON.parse(line).id)]).toEqual([0, [1, 2]]);
  expect(stderr).toMatch(/not yet applied.*\n$/);
  const { report, branch } = await recorded(file);
  expect(outcomes(await report(branch))).toEqual(['ok', 'cancelled']);

  replaceIn(file, 'FROM rutinas', 'FROM rutina');
  expect(await start(process.execPath, [cli, 'mcp', file], options).result).toMatchObject({ status: 2, stdout: '' });
});

test('a session is applied later, or at once with --apply', async ({ skip }) => {
  skip(!hasNodeSqlite, 'applying needs node:sqlite');
  const file = gym();
  const later = await connect(file, ['--approve']);
  await later.call(cancelLuis);
  const { controller, branch } = await recorded(file);
  expect(await controller.apply(branch)).toMatchObject({ kind: 'applied' });

  const atOnce = await connect(file, ['--approve', '--apply']);
  expect(await atOnce.call(enrol('S002', 'R003'))).toEqual({ text: expect.stringContaining('queda'), isError: false });
  const { text } = await later.call(findLuis);
  expect([text.includes('R002'), text.includes('R003')]).toEqual([false, true]);
});

test('with --apply, a write that the file does not take is an error, and the session goes on', async ({ skip }) => {
  skip(!hasNodeSqlite, 'applying needs node:sqlite');
  const file = gym();
  const { call } = await connect(file, ['--apply'], () => {
    const database = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(join(dirname(file), 'gimnasio.db'));
    database.exec("INSERT INTO inscripciones (socio_id, rutina_id, fecha) VALUES ('S002', 'R003', '2001-01-01')");
    database.close();
    return { action: 'accept' };
  });
  expect(await call(enrol('S002', 'R003'))).toEqual({ text: expect.stringContaining('1 conflict'), isError: true });
  expect(await call(findLuis)).toEqual({ text: expect.stringContaining('R003'), isError: false });
});
