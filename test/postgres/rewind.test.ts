import { expect, test } from 'vitest';
import { select, startWith, write } from './support/engine';

test('a rewind undoes cascades, triggers, equal rows and sequences', async () => {
  const { state } = await startWith(`
    CREATE TABLE parent (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text, data jsonb, twice int GENERATED ALWAYS AS (id * 2) STORED);
    CREATE TABLE child (parent int REFERENCES parent ON DELETE CASCADE, note text);
    CREATE TABLE audit (what text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (TG_OP); RETURN NULL; END $$;
    INSERT INTO parent (name) VALUES ('a "b", \\c'), ('');
    INSERT INTO child VALUES (1, NULL), (1, NULL), (2, '');
    CREATE TRIGGER noted AFTER INSERT OR DELETE ON parent FOR EACH ROW EXECUTE FUNCTION note()`);
  const all = (on) =>
    Promise.all(['parent', 'child', 'audit'].map((name) => select(on, `SELECT * FROM ${name} ORDER BY 1`)));
  const before = await all(state);
  const add = `INSERT INTO parent (name, data) VALUES ('new', '{"n": 1.10}')`;
  const added = await write(state, add);
  const deleted = await write(added, 'DELETE FROM parent WHERE id = 1');
  expect(await all(deleted)).toEqual([
    [
      [2, '', null, 4],
      [3, 'new', { json: '{"n": 1.10}' }, 6],
    ],
    [[2, '']],
    [['DELETE'], ['INSERT']],
  ]);
  expect(await all(state)).toEqual(before);
  expect((await write(state, add)).writes[0].changes).toEqual(added.writes[0].changes);
  expect(await select(await write(deleted, add), 'SELECT max(id) FROM parent')).toEqual([[4]]);
});
