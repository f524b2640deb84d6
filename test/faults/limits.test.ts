import { once } from 'node:events';
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadCases } from '../../src/features/cases/file/cases-file';
import { Recordings } from '../../src/features/cases/recording/recording-files';
import { readHistory } from '../../src/features/import/read-history';
import { EditorProvider } from '../../src/providers/vscode/provider';
import { useCaseEnvironment, writeCases } from '../cases/support';
import { open, openWith, outcomes, resultTexts } from '../support/agent';
import { start } from '../support/cli';
import { chunk, frame } from '../support/openai-replies';
import { cli, logFolder, noteTools, scripted, writeNote } from './support';

const grant = { approvals: 'grant' } as const;
const numbered = (amount: number, line: (at: number) => string) =>
  Array.from({ length: amount }, (_, at) => `${line(at)}\n`).join('');
const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);

test('an agent file, a script, a cases file and a recording are refused past each limit', async () => {
  const file = scripted([{ text: 'Hi.' }]);
  const folder = dirname(file);
  const agent = open(file);
  const { schemas } = useCaseEnvironment().environment;
  const cases = writeCases(folder, [{ name: 'one', ask: 'Go' }], 'test.agent.yaml');
  const [owner] = (await loadCases(cases, schemas)).cases;
  mkdirSync(join(folder, 'own.cases'));
  const readers = [
    [file, 1, () => agent.controller.agent()],
    [join(folder, 'test.script.yaml'), 1, () => agent.script(undefined)],
    [cases, 1, async () => Promise.reject((await loadCases(cases, schemas)).problems[0])],
    [join(folder, 'own.cases', 'one.recording.yaml'), 8, () => new Recordings(schemas).load(owner)],
  ] as const;
  const excesses = [
    [`a: ${nested(65)}`, /nests over 64/],
    [`a: ${'['.repeat(1e6)}`, /nests over 64/],
    [`a:\n${'- '.repeat(5e5)}x`, /nests over 64/],
    ['a: &a [*a]', /alias/],
    [`a0: &a0 [x]\n${numbered(40, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`)}`, /alias/],
    [`a0: &a0 {x: 1}\n${numbered(40, (at) => `a${at + 1}: &a${at + 1} {<<: [*a${at}, *a${at}]}`)}`, /alias/],
    [numbered(1001, (at) => `a${at}: [&a${at} x, *a${at}]`), /over 1,000 aliases/],
  ] as const;
  for (const [path, megabytes, read] of readers) {
    const messageFor = (text: string) => {
      writeFileSync(path, `spotter: 1\n${text}`);
      return read().catch(({ message }) => message);
    };
    expect(await messageFor('#'.repeat(megabytes * 2 ** 20))).toContain(`limit of ${megabytes} MB`);
    for (const [text, refusal] of excesses) expect(await messageFor(text)).toMatch(refusal);
  }
});

test('among a thousand keys, a repeated one is found, and only 200 unknown ones are listed', async () => {
  const { check } = open(scripted([]));
  const text = `spotter: 1\n${numbered(1000, (at) => `k${at}: 1`)}`;
  expect((await check(text)).problems).toHaveLength(200);
  const { problems } = await check(`${text}k7: 2\n`);
  expect(problems).toMatchObject([{ line: 1002, column: 1, message: expect.stringContaining('Remove one of') }]);
});

test('a database and its setup script are refused by their size, unread', async () => {
  for (const [name, bytes, refusal] of [
    ['test.sql', 64 * 2 ** 20, /64 MB/],
    ['test.db', 2 ** 30, /1 GB/],
  ] as const) {
    const file = scripted([]);
    writeFileSync(join(dirname(file), name), 'SQLite format 3\0');
    truncateSync(join(dirname(file), name), bytes + 1);
    await expect(open(file).ask('Go')).rejects.toThrow(refusal);
  }
});

test('a question that is piped in is refused past its limit, without waiting for its end', async () => {
  const file = scripted([]);
  const { child, result } = start(process.execPath, [cli, 'run', file, '-'], {
    cwd: dirname(file),
    input: 'a'.repeat(20e6),
  });
  const cutOff = once(child.stdin, 'error');
  const { status, stderr } = await result;
  expect([status, stderr]).toEqual([2, expect.stringContaining('longer than 1,000,000 characters')]);
  await cutOff;
});

test('arguments are taken up to their limits, and past them are a result that says why', async () => {
  const sized = (length: number) => `{"body":"${'a'.repeat(length - 11)}"}`;
  const deep = (levels: number) => `{"body":"a","a":${nested(levels - 1)}}`;
  const calls = [sized(1e6), sized(1e6 + 1), deep(64), deep(65), deep(200_000)];
  const { ask, answer } = open(scripted([]));
  const { branch } = await ask('Next', undefined, { stepping: true });
  const played = { action: 'playModel', calls: calls.map((json) => ({ name: 'write', json })) };
  const report = await answer(branch, played, { ...grant, stepping: false });
  expect(outcomes(report)).toEqual(['ok', 'invalid_input', 'ok', 'invalid_input', 'invalid_input']);
  expect(resultTexts(report).map((text) => /longer than|nest over 64/.exec(text)?.[0])).toEqual([
    undefined,
    'longer than',
    undefined,
    'nest over 64',
    'nest over 64',
  ]);
});

test('a huge result is cut, and huge row changes are refused, so that the log stays small', async () => {
  const many = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 70)';
  const tools = [
    ...noteTools,
    { name: 'wide', sql: 'SELECT hex(zeroblob(5000000)) AS body' },
    { name: 'fill', sql: `${many} INSERT INTO notes (body) SELECT hex(zeroblob(500000)) FROM n` },
  ];
  const replies = [{ calls: [{ tool: 'wide' }, { tool: 'fill' }] }, writeNote('a'), { text: 'Done.' }];
  const file = scripted(replies, { tools, limits: { toolSeconds: 60 } });
  const { ask, rows } = open(file);
  const report = await ask('Go', undefined, grant);
  expect([outcomes(report), await rows(report.branch, 'notes')]).toEqual([['ok', 'failed', 'ok'], ['1|a']]);
  const [wide, fill] = resultTexts(report);
  expect([wide.length <= 32_000, wide.slice(-90), fill]).toEqual([
    true,
    expect.stringContaining('Result cut'),
    expect.stringContaining('over 64 MB'),
  ]);
  expect(readFileSync(join(logFolder(file), `${report.branch}.jsonl`)).length).toBeLessThan(1e6);
});

test('row changes that do not fit in a string get the same message', async () => {
  // JSON takes six characters for each of these.
  const sql = "INSERT INTO notes (body) VALUES (printf('%.90000000c', char(1)))";
  const file = scripted([{ calls: [{ tool: 'fill' }] }, { text: 'Done.' }], {
    tools: [{ name: 'fill', sql }],
    limits: { toolSeconds: 60 },
  });
  expect(resultTexts(await open(file).ask('Go', undefined, grant))).toEqual([expect.stringContaining('over 64 MB')]);
});

test('a slow pattern in any part of a schema is a timeout, while this thread goes on', async () => {
  const pattern = '^(a+)+$';
  const trap = `${'a'.repeat(60)}!`;
  const tools = [
    { name: 'keys', input: { type: 'object', patternProperties: { [pattern]: {} } }, sql: 'SELECT 1' },
    {
      name: 'out',
      sql: `SELECT '${trap}' AS a`,
      output: { type: 'object', properties: { a: { type: 'string', pattern, default: trap, examples: [trap] } } },
    },
  ];
  const calls = [{ tool: 'keys', input: { [trap]: 1 } }, { tool: 'out' }];
  const { ask } = open(scripted([{ calls }, { text: 'Done.' }], { tools, limits: { toolSeconds: 1 } }));
  const report = await ask('Go');
  expect([outcomes(report), report.answer]).toEqual([['timeout', 'timeout'], 'Done.']);
});

describe('a reply that has no end', () => {
  const refusal = /reply passed the limit of 4,000,000 characters/;
  const piece = 'a'.repeat(50_000);

  test.each([
    ['text', { content: piece }],
    ['arguments', { tool_calls: [{ index: 0, function: { arguments: piece } }] }],
  ])('of %s from an OpenAI server is hung up on, and not asked for again', async (_, delta) => {
    const hangUps: Promise<unknown>[] = [];
    function* endless() {
      for (;;) yield frame(chunk(delta));
    }
    const server = createServer((_request, response) => {
      hangUps.push(pipeline(endless, response).catch(({ code }) => code));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    vi.stubEnv('OPENAI_BASE_URL', `http://127.0.0.1:${server.address().port}/v1`);
    const { ask } = await openWith({ model: { provider: 'openai', id: 'endless' }, database: undefined });
    expect(await ask('Go')).toMatchObject({ status: 'failed', error: { message: expect.stringMatching(refusal) } });
    expect(await Promise.all(hangUps)).toHaveLength(1);
  });

  test('from the stand-in for Bedrock ends the turn, and the next question works', async () => {
    const { ask, server } = await openWith({ database: undefined });
    server.reply({ text: 'a'.repeat(4_000_001), fault: 'stall' }, { text: 'Short.' });
    const { branch, error } = await ask('Go');
    expect([error.message, (await ask('Again', branch)).answer]).toEqual([expect.stringMatching(refusal), 'Short.']);
  });

  test.each([
    ['long', piece],
    ['empty', ''],
  ])('in %s pieces from an editor’s model is given up', async (_, value) => {
    async function* endless() {
      for (;;) yield { type: 'text', value };
    }
    const model = { id: 'm', name: 'm', vendor: 'v', needsConsent: () => false, send: async () => endless() };
    const request = { model: { provider: 'vscode' }, messages: [], tools: [], toolChoice: 'auto' };
    const options = { signal: new AbortController().signal, onDelta: () => undefined };
    const { failure } = await new EditorProvider(async () => [model]).call(request, options);
    expect(failure).toMatchObject({ retries: 0, message: expect.stringMatching(refusal) });
  });
});

test.each([
  ['size', ' '.repeat(10 * 2 ** 20 + 1), /10 MB/],
  ['nesting', `[{"role":"user","content":${nested(1e6)}}]`, /nests over 100/],
  ['messages', JSON.stringify(Array(2001).fill({ role: 'user', content: 'a' })), /over 2,000 messages/],
])('an import is refused past its limit of %s', (_, text, refusal) => {
  expect(() => readHistory(text, 'history')).toThrow(refusal);
});
