import pg from 'pg';
import { expect, test } from 'vitest';
import { database } from '../support/engine';
import { open } from './support';
import { trigger } from './trigger';

const applies = 200;
const script = `
  CREATE TABLE counter (id int PRIMARY KEY, by_app int DEFAULT 0, by_agent int DEFAULT 0);
  CREATE TABLE entry (id serial PRIMARY KEY, who text, at timestamptz DEFAULT now());
  CREATE TABLE parent (id int PRIMARY KEY);
  CREATE TABLE child (id serial PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE);
  CREATE TABLE audit (id serial PRIMARY KEY, what text, at timestamptz DEFAULT now());
  ${trigger('entered', 'AFTER INSERT ON entry FOR EACH ROW', 'INSERT INTO audit (what) VALUES (NEW.who)')}
  INSERT INTO counter SELECT generate_series(0, ${applies});
  INSERT INTO parent SELECT generate_series(0, ${applies});
  INSERT INTO child (parent) SELECT id FROM parent;`;

test('200 applies against a concurrent writer lose nothing', { timeout: 600_000 }, async () => {
  const { user, source, plan } = await open(script);
  const app = new pg.Client({ connectionString: user.url });
  await app.connect();
  const done = { increments: 0, entries: [] as string[], children: [] as number[], deleted: [] as number[] };
  let [turn, sinceTurn, isOver] = [0, 0, false];

  const count = async (id: number) => {
    await app.query('UPDATE counter SET by_app = by_app + 1 WHERE id = $1', [id]);
    done.increments++;
  };
  const write = async (round: number) => {
    await count(applies);
    // The first apply gets its id from the sequence, and later ones find theirs taken.
    if (turn > 0) {
      await app.query('INSERT INTO entry (who) VALUES ($1)', [`app ${round}`]);
      done.entries.push(`app ${round}`);
    }
    // Every other apply has its own rows written to. The moment varies: before it, within it or after it.
    const id = turn;
    if (id % 2 === 0 || ++sinceTurn < (id % 23) * 8) return;
    if (id % 6 === 1) await count(id);
    else if (id % 6 === 3) {
      if ((await app.query('DELETE FROM parent WHERE id = $1', [id])).rowCount) done.deleted.push(id);
    } else {
      const adopt = 'INSERT INTO child (parent) SELECT id FROM parent WHERE id = $1 FOR KEY SHARE RETURNING id';
      done.children.push(...(await app.query(adopt, [id])).rows.map((row) => row.id));
    }
  };
  const writer = (async () => {
    for (let round = 0; !isOver; round++) await write(round);
  })();

  const applied: number[] = [];
  try {
    for (; turn < applies; turn++) {
      const id = turn % 8 === 0 ? 'DEFAULT' : -turn;
      sinceTurn = Number.NEGATIVE_INFINITY;
      const planned = await plan(
        { sql: [`INSERT INTO entry VALUES (${id}, 'agent ${turn}')`, `DELETE FROM parent WHERE id = ${turn}`] },
        `UPDATE counter SET by_agent = by_agent + 1 WHERE id = ${turn}`,
      );
      sinceTurn = 0;
      if ((await database.apply(source, planned)).kind === 'applied') applied.push(turn);
    }
  } finally {
    isOver = true;
    await writer;
    await app.end();
  }

  const column = async (sql: string) => (await user.sql(sql)).flat();
  const numbers = async (sql: string) => (await column(`${sql} ORDER BY 1`)).map(Number);
  const entries = [...done.entries, ...applied.map((each) => `agent ${each}`)].sort();
  expect((await column('SELECT who FROM entry')).sort()).toEqual(entries);
  expect((await column('SELECT what FROM audit')).sort()).toEqual(entries);
  expect(await numbers('SELECT sum(by_app) FROM counter')).toEqual([done.increments]);
  expect(await numbers('SELECT id FROM counter, generate_series(1, by_agent)')).toEqual(applied);
  expect(await numbers(`SELECT generate_series(0, ${applies}) EXCEPT TABLE parent`)).toEqual(
    [...applied, ...done.deleted].sort((one, other) => one - other),
  );
  expect(await numbers(`SELECT id FROM child WHERE id > ${applies + 1}`)).toEqual(done.children);
  expect(applied.length).toBeGreaterThan(applies / 4);
  expect(applies - applied.length).toBeGreaterThan(applies / 10);
});
