import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../../src/base/errors';
import { BadFile } from '../../../src/base/problems';
import { importHistory } from '../../../src/features/import/import-history';
import { readHistoryInWorker } from '../../../src/features/import/read-in-worker';
import { LogFile } from '../../../src/store/log-file';
import { factsText } from '../../../src/views/provenance/provenance-text';
import { openGym, outcomes, resultTexts } from '../../support/agent';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { askR002, cancelLuis, copyGym, lookUp, replaceIn, textR002, textR003 } from '../../support/gym';
import { answer, answers, calls, oneTurn, openAiCall, openAiTurn, read, result, says, use, user } from './samples';

async function gym() {
  const agent = await openGym();
  return { ...agent, load: (source) => importHistory(agent.controller, read(source)) };
}

test('an imported result is not counted as a call that was made', async () => {
  const { load, report } = await gym();
  const { branch } = await load([user('Hola'), calls(use('a')), answers(result('a')), says('Ya')]);
  const [{ calls: facts, rows, schemaChanges }] = (await report(branch)).provenance;
  expect(facts).toMatchObject([{ fate: 'imported' }]);
  expect(factsText({ calls: facts, rows, schemaChanges })).toBe('1 result imported · no row changed');
});

test('an imported write changes no row until its step is rerun', async () => {
  const { load, rows, report, run, server, folder } = await gym();
  const write = use('w', cancelLuis.input, cancelLuis.name);
  const { branch, notes } = await load({
    system: 'Otro',
    messages: [user('Cancela'), calls(write, use('x', {}, 'avisar')), answers(result('w'), result('x')), says('Ya')],
  });
  expect(notes).toEqual([
    'The imported results passed no check and changed no row here. Rerun a step to run its tool.',
    'At every imported step, the data is that of gimnasio.db as it is now.',
    'The agent lacks these tools, so a rerun refuses them: avisar.',
    "The history's system prompt differs from the agent file's, and was left out.",
  ]);
  const [before, file] = [await rows(branch, 'inscripciones'), readFileSync(join(folder, 'gimnasio.db'))];
  expect([server.requests, before.some((row) => row.includes('S002|R002'))]).toEqual([[], true]);
  server.reply({ text: 'Hecho' });
  const rerun = await run({ kind: 'rerun', step: (await report(branch)).steps[1].id }, { approvals: 'grant' });
  expect(outcomes(rerun)).toEqual(['ok', 'unknown_tool']);
  expect(await rows(rerun.branch, 'inscripciones')).toEqual(before.filter((row) => !row.includes('S002|R002')));
  expect(readFileSync(join(folder, 'gimnasio.db')).equals(file)).toBe(true);
});

test('a history that ends in mid-turn goes on from there', async () => {
  const { load, run, server } = await gym();
  const both = { role: 'assistant', tool_calls: [openAiCall('a'), openAiCall('b', '{"rutina_id": "R003"}')] };
  const tool = (tool_call_id) => ({ role: 'tool', tool_call_id, content: 'old' });
  for (const [source, texts] of [
    [oneTurn.slice(0, 1), []],
    [oneTurn.slice(0, 2), [textR002]],
    [
      [user('a'), both, tool('a')],
      ['old', textR003],
    ],
    [
      [user('a'), both, tool('b')],
      ['This call had no result when the conversation was imported.', 'old'],
    ],
  ]) {
    const { branch, notes } = await load(source);
    server.reply({ text: answer });
    const resumed = await run({ kind: 'resume', branch });
    expect([notes.at(-1), resumed.answer, resultTexts(resumed)]).toEqual([
      expect.stringContaining('unfinished'),
      answer,
      texts,
    ]);
  }
});

test('the agent.messages of a branch come back equal, however its turns ended', async () => {
  const { ask, load, report, run, server } = await gym();
  server.reply({ reasoning: { text: 'hm', signature: 's' }, text: 'Miro.', calls: [lookUp('R002'), lookUp(7)] });
  server.reply({ text: answer }, { calls: [lookUp('R001')], stopReason: 'max_tokens' }, { text: '' });
  server.reply({ text: 'Ahora sí.' }, { calls: [cancelLuis] });
  const { branch } = await ask(askR002);
  await ask('Cortada', branch);
  await ask('Vacía', branch);
  await run({ kind: 'resume', branch });
  const { messages } = await ask('Retenida', branch);
  expect(messages).toHaveLength(12);
  expect((await report((await load(messages)).branch)).messages).toEqual(messages);
});

test('whatever imports gives legal requests', async () => {
  const { load, ask, run, report, server, file } = await gym();
  replaceIn(file, 'temperature: 0.3\n  maxTokens: 1024', 'reasoningTokens: 1024\n  maxTokens: 4096');
  const text = fc.constantFrom('', ' ', 'hola');
  const id = fc.constantFrom('a', 'b', 'a.b', 'a_b', 'tooluse_2', 'ñ'.repeat(70), '__proto__');
  const call = fc.record({
    id,
    input: fc.jsonValue({ maxDepth: 1 }),
    name: fc.constantFrom('', 'a b', 'buscar_rutinas'),
    text,
  });
  const extra = fc.oneof(
    text.map((words) => ({ text: words })),
    fc.constant({ reasoning: { text: 'r' } }),
  );
  const round = fc
    .tuple(fc.uniqueArray(call, { selector: (each) => each.id, maxLength: 3 }), fc.array(extra, { maxLength: 2 }))
    .map(([made, extras]) => [
      calls(...made.map((each) => use(each.id, each.input, each.name)), ...extras),
      ...made.toReversed().map((each) => answers(result(each.id, each.text, 'error'))),
    ]);
  const histories = fc
    .tuple(
      fc.array(
        fc.oneof(
          round,
          round,
          text.map((words) => [user(words)]),
        ),
        { maxLength: 4 },
      ),
      fc.nat(2),
    )
    .map(([rest, cut]) => [user('a'), ...rest.flat().slice(0, -cut || undefined)]);
  let imported = 0;
  for (const source of fc.sample(histories, { seed: 7, numRuns: 60 })) {
    const loaded = await (async () => load(source))().catch((error) => expect(error).toBeInstanceOf(BadFile) && false);
    if (!loaded) continue;
    imported += 1;
    const { branch } = loaded;
    server.reply({ text: answer });
    const isOpen = (await report(branch)).status !== 'answered' && imported % 2 === 0;
    expect((await (isOpen ? run({ kind: 'resume', branch }) : ask('¿Y?', branch))).answer).toBe(answer);
  }
  expect([imported > 30, server.refusals]).toEqual([true, []]);
});

test('a log that cannot be written to its end is removed', async ({ onTestFinished }) => {
  const { load, controller } = await gym();
  const { append } = LogFile.prototype;
  onTestFinished(() => void Object.assign(LogFile.prototype, { append }));
  LogFile.prototype.append = function (branch, body, parent) {
    if (body.type === 'result') throw new Error('disk full');
    return append.call(this, branch, body, parent);
  };
  await expect(load(oneTurn)).rejects.toThrow('disk full');
  expect(await controller.ids()).toEqual([]);
});

test('spotter import prints what show does, and leaves nothing behind for a broken file', async () => {
  const cwd = scratchFolder();
  const agent = copyGym(cwd);
  const spotter = (parameters, input?) =>
    start(process.execPath, [join(dist, 'cli.js'), ...parameters], { cwd, input }).result;
  const refused = await spotter(['import', agent, '-'], JSON.stringify(oneTurn.toSpliced(2, 1)));
  expect([refused.status, existsSync(join(cwd, '.spotter'))]).toEqual([2, false]);
  expect(refused.stderr).toMatch(/^<stdin>:1:\d+: Message 2: The call "c1"/);

  writeFileSync(
    join(cwd, 'h.json'),
    `\ufeff${JSON.stringify(openAiTurn, null, 2).replaceAll('\n', '\r\n')}`,
    'utf16le',
  );
  const { status, json, stderr } = await spotter(['import', agent, 'h.json', '--json']);
  expect([status, json.status, json.messages]).toEqual([0, 'answered', oneTurn]);
  expect(stderr).toContain('passed no check and changed no row here');
  expect((await spotter(['show', agent, json.branch, '--json'])).json).toEqual(json);
});

test("the editor's worker reads a history, and refuses a broken one, just as the command line does", async () => {
  const inWorker = (source: unknown) => readHistoryInWorker(dist, { text: JSON.stringify(source) }, 'h.txt');
  const odd = [user('Hola'), calls(use('a', JSON.parse('{"__proto__": "\\ud83d"}'))), answers(result('a'))];
  for (const source of [oneTurn, openAiTurn, odd]) expect(await inWorker(source)).toEqual(read(source));
  const broken = [user('Hola'), calls(use('a')), answers(result('b'))];
  const [there, here] = await Promise.all(
    [inWorker(broken), Promise.resolve(broken).then(read)].map((reading) => reading.catch((error) => error)),
  );
  expect(there).toBeInstanceOf(BadFile);
  expect(there.problems).toEqual(here.problems);
});

test("the editor's worker reads a saved file itself, and says when there is none", async () => {
  const path = join(scratchFolder(), 'conversación 1.json');
  const missing = await readHistoryInWorker(dist, { path }, '').catch((error) => error);
  expect(missing).toBeInstanceOf(UserError);
  expect(missing.message).toBe(`The history ${path} does not exist. Check the path.`);
  writeFileSync(path, `\ufeff${JSON.stringify(oneTurn, null, 2).replaceAll('\n', '\r\n')}`, 'utf16le');
  expect(await readHistoryInWorker(dist, { path }, '')).toEqual(read(oneTurn));
});
