import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { conflictText } from '../../src/conversation/apply/conflicts';
import { unappliedOf } from '../../src/conversation/apply/unapplied';
import { rowCount } from '../../src/data/cells';
import { engine } from '../database/support';
import { open, openGym, openWith } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';
import { askCancel, cancelLuis, enrol, replaceIn } from '../support/gym';

const sqlite = process.getBuiltinModule?.('node:sqlite');
const needsSqlite = 'needs node:sqlite, of Node 22.16 or later';
const grant = { approvals: 'grant' };

async function gym() {
  const agent = await openGym();
  const database = join(agent.folder, 'gimnasio.db');
  const treeOf = async (branch: string) => (await agent.controller.open(branch)).tree;
  return {
    ...agent,
    database,
    enrolled: (file = database) =>
      new engine.Database(readFileSync(file))
        .exec('SELECT socio_id || rutina_id FROM inscripciones ORDER BY 1')[0]
        .values.flat(),
    otherProgram(sql: string) {
      const connection = new sqlite.DatabaseSync(database);
      connection.exec(sql);
      connection.close();
    },
    unapplied: async (branch: string) => rowCount(unappliedOf(await treeOf(branch), branch).changes),
    hasMoved: async (branch: string) =>
      agent.controller.hasFileChanged(await treeOf(branch), branch, await agent.controller.agent()),
    spotter: (command: string, ...rest: string[]) =>
      start(process.execPath, [join(dist, 'cli.js'), command, agent.file, ...rest, '--json'], { cwd: agent.folder })
        .result,
  };
}

describe('apply', () => {
  test('says so when the file was restored after the branch was applied', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { spotter, database } = await gym();
    const { branch } = (await spotter('run', askCancel, '--model', 'script', '--approve')).json;
    const backup = readFileSync(database);
    await spotter('apply', branch);
    expect((await spotter('apply', branch)).stderr).not.toContain('applied earlier');
    writeFileSync(database, backup);
    expect((await spotter('apply', branch)).stderr).toContain(
      'applied earlier, and the database no longer has those rows',
    );
  });

  test('blames the branch for a rule that it breaks only while nobody has changed the file', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { server, ask, controller, file, otherProgram } = await gym();
    replaceIn(file, 'setup: gimnasio.sql', 'setup: gimnasio.sql\n  foreignKeys: false');
    replaceIn(file, 'tools:\n', 'tools:\n  - { name: baja, sql: DELETE FROM socios }\n');
    server.reply({ calls: [{ name: 'baja' }] }, { text: 'A' });
    const { branch } = await ask('Baja', undefined, grant);
    replaceIn(file, 'foreignKeys: false', 'foreignKeys: true');
    expect(conflictText(await controller.apply(branch))).toContain("the branch's own rows break its rules");
    otherProgram("INSERT INTO socios VALUES ('S004', 'Inés')");
    expect(conflictText(await controller.apply(branch))).toMatch(/Redo the branch.*\n {2}baja\(\)/);
  });

  test('writes what is unapplied, once, and the branch goes on from there', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { server, ask, controller, enrolled, unapplied, hasMoved, file, otherProgram, run } = await gym();
    server.reply(
      { calls: [cancelLuis] },
      { text: 'A' },
      { calls: [enrol('S002', 'R003')] },
      { text: 'B' },
      { text: 'C' },
    );
    const { branch, questions } = await ask(askCancel, undefined, grant);
    expect([await unapplied(branch), await hasMoved(branch)]).toEqual([3, false]);
    expect(await controller.apply(branch)).toEqual({ kind: 'applied', rows: 3 });
    expect(await open(file).controller.apply(branch)).toEqual({ kind: 'applied', rows: 0 });
    expect([await unapplied(branch), await hasMoved(branch)]).toEqual([0, false]);

    await ask('Otra', branch, grant);
    otherProgram("INSERT INTO socios VALUES ('S004', 'Inés')");
    await expect(controller.apply(branch, [])).rejects.toThrow('has changed since these rows were shown');
    expect(await controller.apply(branch)).toEqual({ kind: 'applied', rows: 1 });
    expect([enrolled(), await hasMoved(branch)]).toEqual([['S001R001', 'S002R003', 'S003R002'], true]);
    const rerun = await run({ kind: 'rerun', step: questions[0].id });
    expect([await unapplied(rerun.branch), await hasMoved(rerun.branch)]).toEqual([0, true]);
  });

  test.for([
    ['UPDATE stock SET n = n - 1', 'conflict', [[9], [1]]],
    ['DELETE FROM log', 'conflict', [[10], [0]]],
    ["INSERT INTO log VALUES ('hi')", 'applied', [[10], [3]]],
  ])("never takes another conversation's identical %s for its own", async ([sql, kind, counts], { skip }) => {
    skip(!sqlite, needsSqlite);
    const setup =
      "CREATE TABLE stock (id INTEGER PRIMARY KEY, n); INSERT INTO stock VALUES (1, 10); CREATE TABLE log (body); INSERT INTO log VALUES ('old');";
    const { server, ask, controller, folder } = await openWith(
      { tools: [{ name: 'go', sql, approval: 'never' }] },
      setup,
    );
    server.reply({ calls: [{ name: 'go' }] }, { text: 'A' }, { calls: [{ name: 'go' }] }, { text: 'B' });
    const [first, second] = [await ask('Go'), await ask('Go')];
    await controller.apply(first.branch);
    expect((await controller.apply(second.branch)).kind).toBe(kind);
    const file = new engine.Database(readFileSync(join(folder, 'test.db')));
    expect(file.exec('SELECT n FROM stock UNION ALL SELECT count(*) FROM log')[0].values).toEqual(counts);
  });

  test('auto starts each question from the file as it is then', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { server, ask, file, enrolled, otherProgram, hasMoved } = await gym();
    replaceIn(file, 'setup: gimnasio.sql', 'setup: gimnasio.sql\n  apply: auto');
    server.reply({ calls: [enrol('S001', 'R003')] }, { text: 'A' }, { calls: [enrol('S004', 'R001')] }, { text: 'B' });
    const { branch } = await ask('Una', undefined, grant);
    otherProgram(
      "INSERT INTO socios VALUES ('S004', 'Inés'); INSERT INTO inscripciones (socio_id, rutina_id) VALUES ('S004', 'R002')",
    );
    expect((await ask('Otra', branch, grant)).status).toBe('answered');
    expect([enrolled().slice(-2), enrolled().length, await hasMoved(branch)]).toEqual([
      ['S004R001', 'S004R002'],
      6,
      false,
    ]);
  });

  test("warns of another branch's rows, and says when a branch can only be saved", async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { spotter, file } = await gym();
    const flags = ['--model', 'script', '--approve'];
    const { steps } = (await spotter('run', askCancel, ...flags, '--apply')).json;
    const dryRunOfRerun = async () =>
      spotter('apply', (await spotter('rerun', steps[3].id, ...flags)).json.branch, '--dry-run');
    expect((await dryRunOfRerun()).stderr).toContain('Another branch of this conversation has been applied');
    replaceIn(
      file,
      'DELETE FROM inscripciones WHERE socio_id = :socio_id AND rutina_id = :rutina_id',
      'DROP TABLE asistencias',
    );
    expect((await dryRunOfRerun()).json).toMatchObject({
      status: 'refused',
      error: { message: expect.stringContaining('Save it as a new') },
    });
  });

  test('that was cut short after its commit is not written again with later steps', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const tools = [{ name: 'tick', sql: "INSERT INTO ticks VALUES ('same')", approval: 'never' }];
    const { server, ask, controller, file, folder } = await openWith({ tools }, 'CREATE TABLE ticks (body)');
    server.reply({ calls: [{ name: 'tick' }] }, { text: 'A' }, { calls: [{ name: 'tick' }] }, { text: 'B' });
    const { branch } = await ask('Tick');
    await controller.apply(branch);
    const { file: log } = await controller.open(branch);
    writeFileSync(log, readFileSync(log, 'utf8').replace(/^.*"type":"applied".*\n/m, ''));
    const restarted = open(file);
    await restarted.ask('Again', branch);
    expect(await restarted.controller.apply(branch)).toEqual({ kind: 'applied', rows: 1 });
    expect(
      new engine.Database(readFileSync(join(folder, 'test.db'))).exec('SELECT count(*) FROM ticks')[0].values,
    ).toEqual([[2]]);
  });

  test('from the command line: a conflict writes nothing and is shown', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { spotter, otherProgram, enrolled } = await gym();
    const { branch } = (await spotter('run', askCancel, '--model', 'script', '--approve')).json;
    expect((await spotter('apply', branch, '--dry-run')).json).toMatchObject({ status: 'pending', rows: 3 });
    otherProgram("UPDATE inscripciones SET fecha = '2026-03-01' WHERE socio_id = 'S002'");
    const { status, json, stderr } = await spotter('apply', branch);
    expect([status, json.status, stderr]).toEqual([
      1,
      'conflict',
      expect.stringMatching(/Nothing was written.*The file has: .*2026-03-01/s),
    ]);
    expect(enrolled()).toHaveLength(3);
    expect((await spotter('run', askCancel, '--model', 'script', '--continue', branch)).stderr).toContain(
      'has changed since',
    );
    const fresh = await spotter('run', askCancel, '--model', 'script', '--approve', '--apply');
    expect([fresh.status, fresh.json.applied.rows, enrolled()]).toEqual([0, 3, ['S001R001', 'S003R002']]);
  });

  test('auto applies each approved write, stops the turn at a conflict, and leaves a rerun alone', async ({ skip }) => {
    skip(!sqlite, needsSqlite);
    const { server, ask, answer, run, file, enrolled, otherProgram, unapplied } = await gym();
    replaceIn(file, 'setup: gimnasio.sql', 'setup: gimnasio.sql\n  apply: auto');
    server.reply({ calls: [enrol('S001', 'R003'), cancelLuis] });
    const { branch } = await ask('Dos cosas');
    expect(enrolled()).toHaveLength(3);
    const { steps } = await answer(branch, { action: 'approve' });
    expect(enrolled()).toContain('S001R003');
    otherProgram("INSERT INTO asistencias VALUES (2, '2026-03-01')");
    expect(await answer(branch, { action: 'approve' })).toMatchObject({
      status: 'failed',
      error: { message: expect.stringContaining('Nothing was written') },
    });
    expect([(await run({ kind: 'resume', branch })).status, server.requests.length]).toEqual(['failed', 1]);
    server.reply({ text: 'A' });
    const rerun = await run(
      { kind: 'rerun', step: steps[1].id, input: { socio_id: 'S003', rutina_id: 'R001' } },
      grant,
    );
    expect([await unapplied(rerun.branch), enrolled()]).toEqual([4, ['S001R001', 'S001R003', 'S002R002', 'S003R002']]);
  });

  test('never writes to another file than the one that the conversation began on', async () => {
    const { server, ask, controller, file } = await gym();
    server.reply({ calls: [enrol('S001', 'R003')] }, { text: 'A' });
    const { branch } = await ask('Inscribe', undefined, grant);
    replaceIn(file, 'path: gimnasio.db', 'path: otra.db');
    await expect(controller.apply(branch)).rejects.toThrow(
      'began on gimnasio.db, and the agent file now names otra.db',
    );
  });

  test('without node:sqlite is refused with the remedy', async ({ skip }) => {
    skip(Boolean(sqlite), 'needs a Node without node:sqlite');
    const { spotter, enrolled, file, ask, server } = await gym();
    const { status, json } = await spotter('run', askCancel, '--model', 'script', '--approve', '--apply');
    expect([status, json.status, json.applied]).toEqual([
      1,
      'answered',
      expect.objectContaining({ status: 'refused', error: { message: expect.stringContaining('22') } }),
    ]);
    expect(enrolled()).toHaveLength(3);
    replaceIn(file, 'setup: gimnasio.sql', 'setup: gimnasio.sql\n  apply: auto');
    expect([(await ask('Hola')).error.message, server.requests]).toEqual([expect.stringContaining('node:sqlite'), []]);
  });
});

test('a branch can be saved as a new file, but never over one', async () => {
  const { spotter, enrolled, folder } = await gym();
  const { branch } = (await spotter('run', askCancel, '--model', 'script', '--approve')).json;
  expect((await spotter('apply', branch, '--save-as', 'gimnasio.db')).status).toBe(2);
  expect((await spotter('apply', branch, '--save-as', 'nueva.db')).status).toBe(0);
  expect([existsSync(join(folder, 'nueva.db')), enrolled(join(folder, 'nueva.db')).length, enrolled().length]).toEqual([
    true,
    2,
    3,
  ]);
});

test('a write that is held after it ran is in a saved file, and an apply says to step first', async () => {
  const agent = await gym();
  agent.server.reply({ calls: [enrol('S001', 'R003')] });
  const { branch } = await agent.ask('Inscribe a Ana', undefined, { stepping: true });
  for (const action of ['step', 'step']) await agent.answer(branch, { action });
  expect((await agent.answer(branch, { action: 'approve' })).held).toBe('result');
  const copy = join(agent.folder, 'copy.db');
  await agent.controller.saveAs(branch, copy);
  expect(agent.enrolled(copy)).toContain('S001R003');
  await expect(agent.controller.apply(branch)).rejects.toThrow('Step or continue first');
});
