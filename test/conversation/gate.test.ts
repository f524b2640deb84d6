import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { stalenessOf } from '../../src/views/staleness';
import { variantsOf } from '../../src/views/variants';
import { open, openGym, openWith, outcomes, results, resultTexts } from '../support/agent';
import { askCancel, askR002, cancelLuis, enrol, lookUp, replaceIn, textR002, textR003 } from '../support/gym';

const roll = {
  name: 'roll',
  sql: 'INSERT INTO notes (body) VALUES (hex(randomblob(16))) RETURNING body',
  result: '{body}',
};

describe('approval', () => {
  test('shows the rows, cascades included, and changes only the branch', async () => {
    const { server, ask, answer, stop, rows, folder } = await openGym();
    server.reply({ calls: [cancelLuis] }, { text: 'Hecho.' });
    const { branch } = await ask(askCancel);
    const file = readFileSync(join(folder, 'gimnasio.db'));
    const { at, call } = (await stop(branch)).stop;
    expect([at, call.changes.tables.map(({ table, rows }) => [table, rows.length])]).toEqual([
      'approval',
      [
        ['inscripciones', 1],
        ['asistencias', 2],
      ],
    ]);
    expect(await rows(branch, 'inscripciones')).toHaveLength(3);
    expect((await answer(branch, { action: 'approve' })).status).toBe('answered');
    expect(await rows(branch, 'asistencias')).toEqual(['1|2026-01-13', '3|2026-02-17']);
    expect(readFileSync(join(folder, 'gimnasio.db')).equals(file)).toBe(true);
  });

  test('adopts the very result that was shown, even after a restart', async () => {
    const { server, ask, stop, file } = await openWith({ tools: [roll] });
    server.reply({ calls: [{ name: 'roll' }] }, { text: 'Done.' });
    const { branch } = await ask('Roll');
    const shown = (await stop(branch)).stop.call.text;
    const restarted = open(file);
    expect(resultTexts(await restarted.answer(branch, { action: 'approve' }))).toEqual([shown]);
    expect(await restarted.rows(branch, 'notes')).toEqual([`1|${shown}`]);
  });

  test('is asked for each call, until the tool is approved for the conversation', async () => {
    const { server, ask, answer, rows, stop } = await openGym();
    server.reply(
      { calls: [enrol('S001', 'R002'), enrol('S001', 'R003'), enrol('S002', 'R003'), cancelLuis] },
      { text: 'Ya.' },
      { calls: [enrol('S003', 'R001')] },
    );
    const { branch } = await ask('Todo');
    await answer(branch, { action: 'deny', reason: 'No quiere' });
    await answer(branch, { action: 'approve', forConversation: true });
    const report = await answer(branch, { action: 'deny' });
    expect(outcomes(report)).toEqual(['denied', 'ok', 'ok', 'denied']);
    expect(results(report.messages)[0]).toMatchObject({
      status: 'error',
      content: [{ text: expect.stringContaining('No quiere') }],
    });
    expect((await rows(branch, 'inscripciones')).map((row) => row.slice(0, 11)).slice(3)).toEqual([
      '4|S001|R003',
      '5|S002|R003',
    ]);
    expect((await stop((await ask('Otra conversación')).branch)).stop.at).toBe('approval');
  });

  test('is asked again, with new rows, when the tool was edited while it waited', async () => {
    const { server, ask, answer, stop, file, rows } = await openGym();
    server.reply({ calls: [cancelLuis] });
    const { branch } = await ask(askCancel);
    replaceIn(file, 'DELETE FROM inscripciones WHERE socio_id = :socio_id AND', 'DELETE FROM inscripciones WHERE');
    await answer(branch, { action: 'approve' });
    expect((await stop(branch)).stop.call.changes.tables[0].rows).toHaveLength(2);
    expect(await rows(branch, 'inscripciones')).toHaveLength(3);
  });

  test('cannot be stepped past', async () => {
    const { server, ask, answer } = await openGym();
    server.reply({ calls: [cancelLuis] });
    await expect(answer((await ask(askCancel)).branch, { action: 'continue' })).rejects.toThrow('approve, deny');
  });

  test('one stop answered from two views, and from a second window, runs its tool once', async () => {
    const { server, ask, run, stop, rows, file } = await openWith({ tools: [roll] });
    server.reply({ calls: [{ name: 'roll' }, { name: 'roll' }] });
    const { branch } = await ask('Roll');
    const approve = { kind: 'answer', stop: (await stop(branch)).id, answer: { action: 'approve' } };
    await Promise.all([run(approve), run(approve), run({ ...approve, answer: { action: 'deny' } })]);
    expect(outcomes(await open(file).run(approve))).toEqual(['ok']);
    expect(await rows(branch, 'notes')).toHaveLength(1);
    expect((await stop(branch)).stop.at).toBe('approval');
  });
});

describe('while another branch runs', () => {
  test('an answer is refused rather than kept for later, and Stop stops that branch', async () => {
    const { server, ask, run, answer, controller, stop } = await openGym();
    server.reply({ calls: [cancelLuis] }, { text: 'Uno dos', fault: 'stall' });
    const { branch, questions } = await ask(askCancel);
    const running = run({ kind: 'rerun', step: questions[0].id });
    await server.stalled();
    await expect(answer(branch, { action: 'approve' })).rejects.toThrow('still running');
    await controller.stop(branch);
    expect([(await running).status, (await stop(branch)).stop.at]).toEqual(['cancelled', 'approval']);
  });
});

describe('stepping', () => {
  test('that is turned on at an approval holds the next stop', async () => {
    const { server, ask, answer } = await openGym();
    server.reply({ calls: [cancelLuis] });
    const { branch, held } = await ask(askCancel);
    expect([held, (await answer(branch, { action: 'approve' }, { stepping: true })).held]).toEqual([
      'approval',
      'result',
    ]);
  });

  test('holds before each model call, and before and after each tool call', async () => {
    const { server, ask, answer, stop } = await openGym();
    server.reply({ calls: [lookUp('R002'), cancelLuis] }, { text: 'Ya.' });
    const { branch } = await ask('Dos cosas', undefined, { stepping: true });
    const seen = [];
    for (let held = await stop(branch); held; held = await stop(branch)) {
      seen.push(`${held.stop.at} ${server.requests.length}`);
      await answer(branch, { action: held.stop.at === 'approval' ? 'approve' : 'step' });
    }
    expect(seen).toEqual(['model 0', 'call 1', 'result 1', 'call 1', 'approval 1', 'result 1', 'model 1']);
  });

  test('Continue runs to the next breakpoint', async () => {
    const { server, ask, answer, stop } = await openGym();
    const options = { breakpoints: new Set(['buscar_rutinas']) };
    server.reply({ calls: [lookUp('R002')] }, { calls: [{ name: 'buscar_rutinas' }] }, { text: 'Ya.' });
    const { branch } = await ask('Hola', undefined, { ...options, stepping: true });
    await answer(branch, { action: 'continue' }, options);
    expect((await stop(branch)).stop).toMatchObject({ at: 'call', call: { name: 'buscar_rutinas' } });
    expect((await answer(branch, { action: 'continue' }, options)).status).toBe('answered');
  });

  test("keeps the model's proposal beside the user's arguments, validates them, and tells the model", async () => {
    const { server, ask, answer } = await openGym();
    const options = { breakpoints: new Set(['consultar_rutina']) };
    server.reply({ calls: [lookUp('R002'), lookUp('R001')] }, { text: 'Ya.' });
    const { branch } = await ask(askR002, undefined, options);
    for (const id of ['R003', 3]) {
      await answer(branch, { action: 'editInput', input: { rutina_id: id } }, options);
      await answer(branch, { action: 'continue' }, options);
    }
    const [, { content: proposed }, { content: answered }] = server.requests[1].input.messages;
    expect(proposed.map(({ toolUse }) => toolUse.input.rutina_id)).toEqual(['R002', 'R001']);
    expect(answered.map(({ toolResult }) => toolResult.content[0].text)).toEqual([
      `[The user changed the arguments of this call to {"rutina_id":"R003"}.]\n${textR003}`,
      expect.stringContaining('rutina_id must be a string'),
    ]);
  });

  test('a supplied result runs nothing, and an edited one keeps its rows and its original', async () => {
    const { server, ask, answer, stop, rows } = await openWith({ tools: [{ ...roll, approval: 'never' }] });
    server.reply({ calls: [{ name: 'roll' }, { name: 'roll' }] }, { text: 'Done.' });
    const { branch } = await ask('Roll', undefined, { breakpoints: new Set(['roll']) });
    await answer(branch, { action: 'setResult', text: '' });
    for (let steps = 0; steps < 2; steps++) await answer(branch, { action: 'step' });
    await answer(branch, { action: 'setResult', text: 'six' });
    const { returned } = (await stop(branch)).stop.call;
    expect(resultTexts(await answer(branch, { action: 'continue' }))).toEqual(['', 'six']);
    expect(await rows(branch, 'notes')).toEqual([`1|${returned}`]);
  });

  test('while the file is broken a stop waits, and can still be stopped', async () => {
    const { server, ask, answer, file, controller, report } = await openGym();
    server.reply({ calls: [cancelLuis] });
    const { branch } = await ask(askCancel);
    replaceIn(file, 'tools:', 'tols:');
    await expect(answer(branch, { action: 'approve' })).rejects.toThrow('Did you mean "tools"?');
    await controller.stop(branch);
    expect(outcomes(await report(branch))).toEqual(['cancelled']);
  });
});

describe('rerun', () => {
  test("takes a call again with today's file, at no cost for earlier steps, and leaves the old branch whole", async () => {
    const { server, ask, run, report, file, controller } = await openGym();
    server.reply({ calls: [lookUp('R002')] }, { text: 'A' }, { text: 'B' }, { text: 'C' });
    const first = await ask(askR002);
    replaceIn(file, 'Nivel: {nivel}', 'Dificultad: {nivel}');
    const { tree } = await controller.open(first.branch);
    const stale = stalenessOf(turnsOf(tree, first.branch), (await controller.agent()).setup);
    expect(stale).toEqual({ tools: ['consultar_rutina'], step: first.steps[1].id });

    const second = await run({ kind: 'rerun', step: stale.step });
    expect([resultTexts(second), server.requests.length]).toEqual([[textR002.replace('Nivel', 'Dificultad')], 3]);
    expect(second.steps.map(({ id }) => first.steps.some((step) => step.id === id))).toEqual([true, false, false]);
    expect(await report(first.branch)).toEqual(first);
    expect((await ask('¿Y?', first.branch)).messages.slice(0, 4)).toEqual(first.messages);
    expect(stalenessOf(turnsOf(tree, second.branch), (await controller.agent()).setup)).toBeUndefined();

    replaceIn(file, 'Devuelve el nombre', 'Da el nombre');
    expect(stalenessOf(turnsOf(tree, second.branch), (await controller.agent()).setup).step).toBe(first.steps[0].id);
  });

  test('starts from the data as it was, after a restart and a change to the database file', async () => {
    const { server, ask, file, folder, controller } = await openGym();
    server.reply({ calls: [enrol('S001', 'R003'), cancelLuis] }, { text: 'A' }, { text: 'B' });
    const first = await ask('Dos cosas', undefined, { approvals: 'grant' });
    replaceIn(file, 'path: gimnasio.db', 'path: otra.db');
    replaceIn(join(folder, 'gimnasio.sql'), 'Luis Romero', 'Otro Nombre');
    await controller.takeSnapshot(await controller.agent());
    const restarted = open(file);
    const second = await restarted.run({ kind: 'rerun', step: first.steps[2].id }, { approvals: 'refuse' });
    const enrolled = async (branch: string) =>
      (await restarted.rows(branch, 'inscripciones')).map((row) => row.slice(0, 6));
    expect(await enrolled(second.branch)).toEqual(['1|S001', '2|S002', '3|S003', '4|S001']);
    expect(await enrolled(first.branch)).toEqual(['1|S001', '3|S003', '4|S001']);
    expect(await restarted.rows(second.branch, 'socios')).toContain('S002|Luis Romero');
  });

  test('reruns of one step are its siblings, whichever branch they were started from', async () => {
    const { server, ask, run, controller } = await openGym();
    server.reply({ text: 'A' }, { text: 'B' }, { text: 'C' });
    const first = await ask('Uno');
    const second = await run({ kind: 'rerun', step: first.questions[0].id, question: 'Dos' });
    const third = await run({ kind: 'rerun', step: second.questions[0].id });
    const { tree } = await controller.open(first.branch);
    const branches = [first, second, third].map(({ branch }) => branch);
    expect(
      branches.map((branch) =>
        turnsOf(tree, branch).map(({ event, key }) => [event.text, variantsOf(tree, branch).get(key)]),
      ),
    ).toEqual(['Uno', 'Dos', 'Dos'].map((text, index) => [[text, { index, branches }]]));
  });

  test('the way back leads to the branch that was added to last', async () => {
    const { server, ask, run, controller } = await openGym();
    server.reply({ calls: [lookUp('R002')] }, { text: 'A' }, { text: 'B' }, { text: 'C' });
    const first = await ask('Uno');
    const second = await run({ kind: 'rerun', step: first.steps[1].id });
    const third = await run({ kind: 'rerun', step: first.questions[0].id });
    const variants = variantsOf((await controller.open(first.branch)).tree, third.branch);
    expect([...variants]).toEqual([[third.questions[0].id, { index: 1, branches: [second.branch, third.branch] }]]);
  });

  test('refuses what is no step, or an edit of the wrong kind, and makes no branch', async () => {
    const { server, ask, run, controller } = await openGym();
    server.reply({ text: 'A' });
    const { branch, steps } = await ask('Uno');
    await expect(run({ kind: 'rerun', step: `${branch}-1` })).rejects.toThrow('has no step');
    await expect(run({ kind: 'rerun', step: '../../x-3' })).rejects.toThrow('has no step');
    await expect(run({ kind: 'rerun', step: steps[0].id, input: {} })).rejects.toThrow('not a tool call');
    await expect(run({ kind: 'rerun', step: steps[0].id, question: 'x' })).rejects.toThrow('not a question');
    expect((await controller.open(branch)).tree.branches).toEqual([branch]);
  });
});
