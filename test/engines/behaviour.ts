import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { type DataState, dataOn } from '../../src/core/log/data-state';
import type { ApplyStep } from '../../src/core/ports/engine';
import { describeChanges, userTables } from '../../src/data/cells';
import type { EngineKit } from './kit';
import { adopt, jobOf, within } from './steps';

/** What a user can count on, whichever engine holds the data. */
export function testBehaviour(kit: EngineKit) {
  const { id, random, endless, trigger } = kit.sql;
  const script = `
    CREATE TABLE class (id ${id}, name TEXT NOT NULL UNIQUE, seats INTEGER NOT NULL CHECK (seats >= 0));
    CREATE TABLE booking (
      id ${id}, class INTEGER NOT NULL REFERENCES class ON DELETE CASCADE, member TEXT, code BIGINT DEFAULT (${random}));
    CREATE TABLE account (id ${id}, email TEXT, password TEXT);
    CREATE TABLE audit (what TEXT);
    CREATE VIEW login AS SELECT email, password FROM account;
    INSERT INTO class (name, seats) VALUES ('yoga', 2), ('boxeo', 1);
    INSERT INTO booking (class, member) VALUES (1, 'Ana');
    INSERT INTO account (email, password) VALUES ('ana@example.com', 'dummy-secret');
    ${trigger('booked', 'AFTER INSERT ON booking', "INSERT INTO audit VALUES ('booked ' || NEW.member)")};
    ${trigger('unbooked', 'AFTER DELETE ON booking', "INSERT INTO audit VALUES ('unbooked ' || OLD.member)")}`;
  const book = (member: string, lesson = 1) =>
    `INSERT INTO booking (class, member) SELECT id, '${member}' FROM class
    WHERE id = ${lesson} AND seats > (SELECT count(*) FROM booking WHERE class = ${lesson})`;

  const engine = kit.open();
  afterAll(() => engine.dispose());
  const run = (state: DataState, sql, options?) => engine.run(state, jobOf(sql, options), within(60));
  const rows = async (state: DataState, sql: string, options?) => {
    const outcome = await run(state, sql, { readOnly: true, ...options });
    return outcome.kind === 'done' ? outcome.rows?.rows : expect.fail(JSON.stringify(outcome));
  };
  const write = async (state: DataState, sql) => {
    const outcome = await run(state, sql);
    expect(outcome).toMatchObject({ kind: 'done', changes: expect.anything() });
    return adopt(state, outcome);
  };
  const begin = async () => {
    const user = await kit.create(script);
    return { ...user, start: dataOn(await engine.takeSnapshot(user.source)) };
  };

  describe('a step', () => {
    test('reports its cascades and triggers, and changes neither its state nor the source', async () => {
      const { start, sql } = await begin();
      const outcome = await run(start, 'DELETE FROM class WHERE id = 1');
      expect(outcome).toMatchObject({ kind: 'done', changed: 1 });
      expect(Object.fromEntries(userTables(outcome.changes).map(({ table, rows }) => [table, rows]))).toMatchObject({
        class: [{ key: [1], before: [1, 'yoga', 2] }],
        booking: [{ key: [1], before: [1, 1, 'Ana', expect.anything()] }],
        audit: [{ after: ['unbooked Ana'] }],
      });
      expect(describeChanges(outcome.changes)).toBe('1 row added, 2 rows deleted');
      expect(await rows(start, 'SELECT count(*) FROM booking')).toEqual([[1]]);
      expect(await rows(adopt(start, outcome), 'SELECT count(*) FROM booking')).toEqual([[0]]);
      expect(await sql('SELECT count(*) FROM booking')).toEqual([['1']]);
    });

    test('is rolled back at a statement that must find a row and finds none', async () => {
      const { start } = await begin();
      const take = (lesson: number) => `UPDATE class SET seats = seats - 1 WHERE id = ${lesson} RETURNING seats`;
      const sell = (lesson: number) =>
        run(start, [book('Luis'), take(lesson), 'SELECT 7'], { orElse: [null, 'Full.', null], rowsFrom: 1 });
      expect(await sell(9)).toEqual({ kind: 'done', changed: 0, stoppedAt: 1 });
      expect(await rows(start, 'SELECT count(*) FROM booking')).toEqual([[1]]);
      const sold = await sell(1);
      expect(sold).toMatchObject({ changed: 2, rows: { rows: [[1]] } });
      expect(await rows(adopt(start, sold), 'SELECT id FROM booking ORDER BY id')).toEqual([[1], [2]]);
    });

    test('leaves nothing when it fails, is stopped or cancels itself out', async () => {
      const { start } = await begin();
      expect(await run(start, [book('Luis'), 'UPDATE class SET seats = -1'])).toMatchObject({
        kind: 'error',
        statement: 1,
      });
      expect(await engine.run(start, jobOf([book('Luis'), endless]), within(0.2))).toEqual({ kind: 'timeout' });
      const stop = new AbortController();
      const limits = { seconds: 60, signal: stop.signal, onBegin: () => setImmediate(() => stop.abort()) };
      expect(await engine.run(start, jobOf([book('Luis'), endless]), limits)).toEqual({ kind: 'cancelled' });
      const there = await run(start, ['UPDATE class SET seats = seats + 1', 'UPDATE class SET seats = seats - 1']);
      expect(there).toEqual({ kind: 'done', changed: 4 });
      expect(await rows(await write(start, book('Marta')), 'SELECT id, member FROM booking ORDER BY id')).toEqual([
        [1, 'Ana'],
        [2, 'Marta'],
      ]);
    });

    test('takes values as values, keeps every digit, and cuts its rows at the limit', async () => {
      const { start } = await begin();
      const parameters = { ':name': "x'); DROP TABLE class; -- :seats ñ", $big: { integer: '9007199254740993' } };
      const added = await run(
        start,
        'INSERT INTO booking (class, member, code) VALUES (2, :name, $big) RETURNING member, code',
        { parameters },
      );
      expect(added.rows).toEqual({ columns: ['member', 'code'], rows: [Object.values(parameters)], more: false });
      const optional = 'SELECT name FROM class WHERE :name IS NULL OR name = :name ORDER BY id';
      expect(await rows(start, optional, { parameters: { ':name': 'boxeo' } })).toEqual([['boxeo']]);
      const cut = await run(start, optional, { parameters: { ':name': null }, maxRows: 1, readOnly: true });
      expect(cut.rows).toEqual({ columns: ['name'], rows: [['yoga']], more: true });
      expect(await run(start, 'SELECT :absent')).toMatchObject({
        kind: 'error',
        message: expect.stringContaining(':absent'),
      });
      const empty = await run(start, book('Luis', 9), { whenEmpty: 'SELECT count(*) FROM class' });
      expect(empty).toMatchObject({ changed: 0, emptyRows: { rows: [[2]] } });
    });

    test('cannot end its transaction, write where it may only read, or learn a hidden column', async () => {
      const { start } = await begin();
      for (const sql of [['DELETE FROM audit', 'COMMIT'], 'DELETE FROM class; COMMIT'])
        expect(await run(start, sql)).toMatchObject({ kind: 'error' });
      for (const sql of ['DELETE FROM class', 'DELETE FROM class RETURNING id', 'DROP TABLE audit'])
        expect(await run(start, sql, { readOnly: true })).toMatchObject({ kind: 'error' });
      expect(await rows(start, 'SELECT count(*) FROM class')).toEqual([[2]]);
      const guarded = { hidden: { account: ['password'] } };
      expect(await rows(start, 'SELECT * FROM account', guarded)).toEqual([[1, 'ana@example.com', '[hidden]']]);
      expect(await rows(start, "SELECT email FROM login WHERE password LIKE 'dummy%'", guarded)).toEqual([]);
    });
  });

  describe('branches', () => {
    test('keep their random values, and a rerun gets the same ids', async () => {
      const { start } = await begin();
      const [one, other] = [await write(start, book('Luis')), await write(start, book('Marta'))];
      const newest = 'SELECT id, member, code FROM booking WHERE id > 1';
      const [first] = await rows(one, newest);
      expect(first).toEqual([
        2,
        'Luis',
        userTables(one.writes[0].changes).find(({ table }) => table === 'booking').rows[0].after[3],
      ]);
      expect(await rows(other, newest)).toEqual([[2, 'Marta', expect.anything()]]);
      expect(await rows(one, newest)).toEqual([first]);
      const again = await write(await write(one, 'DELETE FROM booking WHERE id = 2'), book('Eva'));
      expect(await rows(again, 'SELECT max(id) FROM booking')).toEqual([[3]]);
    });

    test('each see their own rows, at once and from another process', async () => {
      const { start } = await begin();
      const other = kit.open();
      onTestFinished(() => other.dispose());
      const states = await Promise.all([10, 20, 30].map((seats) => write(start, `UPDATE class SET seats = ${seats}`)));
      const asks = Array.from({ length: 24 }, async (_, at) => {
        const job = jobOf(at % 4 < 2 ? 'SELECT seats FROM class' : 'UPDATE class SET seats = seats RETURNING seats', {
          readOnly: at % 4 < 2,
        });
        return (await (at % 2 ? engine : other).run(states[at % 3], job, within(60))).rows?.rows.flat();
      });
      expect(await Promise.all(asks)).toEqual(asks.map((_, at) => Array(2).fill(10 + 10 * (at % 3))));
    });

    test('keep their snapshot when the source moves on', async () => {
      const { start, source, sql } = await begin();
      const taken = await engine.takeSnapshot(source);
      expect(taken.snapshot).toBe(start.snapshot);
      expect(await engine.hasChanged(source, taken)).toBe(false);
      await sql("UPDATE class SET name = 'pilates' WHERE id = 1");
      expect(await engine.hasChanged(source, taken)).toBe(true);
      const today = dataOn(await engine.takeSnapshot(source));
      expect(await rows(today, 'SELECT name FROM class WHERE id = 1')).toEqual([['pilates']]);
      expect(await rows(start, 'SELECT name FROM class WHERE id = 1')).toEqual([['yoga']]);
      expect((await engine.compare(start, today)).tables).toMatchObject([
        { table: 'class', changed: 1, rows: [{ differs: [1] }] },
      ]);
    });

    test('can be paged, listed with their changes, and compared', async () => {
      const { start } = await begin();
      const one = await write(start, [
        "INSERT INTO class (name, seats) VALUES ('Natación', 5)",
        'DELETE FROM class WHERE id = 2',
      ]);
      expect(await engine.page(one, 'class', 1, 5)).toMatchObject({
        rows: [[3, 'Natación', 5]],
        keys: [[3]],
        total: 2,
        more: false,
      });
      const changes = userTables(one.writes[0].changes)[0];
      const list = (query) =>
        engine.reader.list(
          one,
          { table: 'class', search: '', changes, at: { row: 0 }, pageSize: 10, ...query },
          within(60).signal,
        );
      expect(await list({})).toMatchObject({ total: 3, changes: { total: 2, deleted: 1 } });
      expect(await list({ search: 'NATACION' })).toMatchObject({ total: 1 });
      const other = await write(start, 'UPDATE class SET seats = 9 WHERE id = 1');
      expect((await engine.compare(one, other)).tables).toMatchObject([
        { table: 'class', onlyFirst: 1, onlySecond: 1, changed: 1 },
      ]);
    });
  });

  test('inspect finds what a statement gives, reaches and writes, and what is wrong with it', async () => {
    const { source } = await kit.create(script);
    const { tables, facts } = await engine.inspect(source, [
      ['SELECT name AS n FROM class WHERE id = :id'],
      [book('Luis')],
      ['SELECT nome FROM class'],
    ]);
    expect(tables.map(({ name }) => name).sort()).toEqual(['account', 'audit', 'booking', 'class', 'login']);
    expect(tables.find(({ name }) => name === 'booking').foreignKeys).toEqual([
      { columns: ['class'], table: 'class', references: ['id'] },
    ]);
    expect(facts.flat()).toMatchObject([
      { columns: ['n'], writes: false, reached: ['class'], written: [] },
      { writes: true, written: expect.arrayContaining(['booking', 'audit']) },
      { error: expect.stringContaining('nome') },
    ]);
  });

  describe.skipIf(kit.noApply)(kit.noApply ? `apply (${kit.noApply})` : 'apply', () => {
    async function approve(statements: string[], more: Partial<ApplyStep> = {}) {
      const user = await begin();
      let state = user.start;
      for (const sql of statements) state = await write(state, sql);
      const steps = state.writes.map((each, at) => ({
        ...each,
        tool: 'tool',
        isCode: false,
        statements: [{ sql: statements[at], parameters: {} }],
        ...more,
      }));
      return { ...user, state, plan: { from: user.start, steps } };
    }

    test('writes the rows as they were shown, and each effect once, beside the work of others', async () => {
      const { source, sql, state, plan } = await approve([book('Luis'), 'DELETE FROM booking WHERE id = 1']);
      await sql("UPDATE account SET email = 'new@example.com'");
      expect(await engine.conflictsOf(source, plan)).toMatchObject({ kind: 'applied' });
      expect(await sql('SELECT member FROM booking')).toEqual([['Ana']]);
      expect(await engine.apply(source, plan)).toMatchObject({ kind: 'applied' });
      const bookings = 'SELECT CAST(id AS TEXT), member, CAST(code AS TEXT) FROM booking';
      expect(await sql(bookings)).toEqual(await rows(state, bookings));
      expect(await sql('SELECT * FROM audit ORDER BY 1')).toEqual([['booked Luis'], ['unbooked Ana']]);
      expect(await sql('SELECT email FROM account')).toEqual([['new@example.com']]);
      expect(await engine.presenceOf(source, plan)).toBe('present');
      await sql(book('Eva'));
      expect(await sql('SELECT member FROM booking ORDER BY id')).toEqual([['Luis'], ['Eva']]);
    });

    test('names the rule or the orElse that would now refuse the step', async () => {
      const [rule, guard] = ['SELECT 1 FROM account', 'SELECT 1 FROM class WHERE id = 2 AND seats > 0'];
      const write = "INSERT INTO audit VALUES ('sold')";
      const { source, sql, plan } = await approve([write], {
        authorize: [
          { sql: 'SELECT 1', parameters: {}, message: 'Never.' },
          { sql: rule, parameters: {}, message: 'No account.' },
        ],
        statements: [
          { sql: write, parameters: {}, orElse: 'Never.' },
          { sql: guard, parameters: {}, orElse: 'Full.' },
        ],
      });
      const reasons = async () => (await engine.apply(source, plan)).conflicts?.map(({ reason }) => reason);
      expect(await engine.conflictsOf(source, plan)).toMatchObject({ kind: 'applied' });
      await sql('UPDATE class SET seats = 0');
      expect(await reasons()).toEqual(['would now stop halfway: Full.']);
      await sql('DELETE FROM account');
      expect(await reasons()).toEqual(['is no longer authorized: No account.']);
      expect(await sql('SELECT * FROM audit')).toEqual([]);
    });

    const authorize = [{ sql: "SELECT 1 FROM account WHERE email LIKE 'ana@%'", parameters: {} }];
    test.for([
      ['a row has changed', 'UPDATE class SET seats = 5 WHERE id = 2', "UPDATE class SET name = 'judo' WHERE id = 2"],
      ['a row is gone', 'UPDATE class SET seats = 5 WHERE id = 2', 'DELETE FROM class WHERE id = 2'],
      ['an id is taken', book('Luis'), book('Eva', 2)],
      [
        'a unique value is taken',
        "UPDATE class SET name = 'judo' WHERE id = 1",
        "UPDATE class SET name = 'judo' WHERE id = 2",
      ],
      ['a parent is gone', "INSERT INTO booking (class, member) VALUES (2, 'Luis')", 'DELETE FROM class WHERE id = 2'],
      ['a cascade would take a new child', 'DELETE FROM class WHERE id = 2', book('Eva', 2)],
      [
        'the step would now choose differently',
        book('Luis'),
        'UPDATE booking SET class = 2; UPDATE class SET seats = 0 WHERE id = 1',
      ],
      [
        'the step would now reach more rows',
        'UPDATE class SET seats = 9 WHERE seats = 1',
        "INSERT INTO class (name, seats) VALUES ('judo', 1)",
      ],
      ['its authorize finds no row', book('Luis'), 'DELETE FROM account'],
    ])('writes nothing when %s', async ([, statement, meanwhile]) => {
      const { source, sql, plan } = await approve(["INSERT INTO audit VALUES ('first')", statement], { authorize });
      await sql(meanwhile);
      const all = () =>
        Promise.all(['class', 'booking', 'audit'].map((table) => sql(`SELECT * FROM ${table} ORDER BY 1`)));
      const before = await all();
      expect(await engine.apply(source, plan)).toMatchObject({ kind: 'conflict' });
      expect(await all()).toEqual(before);
    });
  });
}
