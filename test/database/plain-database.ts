import type { Engine } from 'sql.js';
import { expect } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import type { Database as Subject } from '../../src/core/ports/engine';
import { engine, jobOf, within } from './support';

/** Runs a job the ordinary way, on a new connection with a real commit. Undefined when it fails. */
export function runPlainly(bytes: Uint8Array, statements: string[]): Uint8Array | undefined {
  const plain = new engine.Database(bytes.slice());
  try {
    return plain.run(`PRAGMA foreign_keys = ON; BEGIN; ${statements.join(';')}; COMMIT`).export();
  } catch {
    return undefined;
  } finally {
    plain.close();
  }
}

/** One query for the schema and every row, with rowids and types, as text that no conversion can blur. */
function dumpQuery(plain: Engine): string {
  const column = (query: string) => plain.exec(query)[0]?.values.flat() ?? [];
  const tables = column("SELECT name FROM sqlite_schema WHERE type = 'table'").map((table) => {
    const names = column(`SELECT name FROM pragma_table_xinfo('${table}')`);
    const cells = [...(table === 'pair' ? [] : ['_rowid_']), ...names].map((name) => `quote(${name}), hex(${name})`);
    return `SELECT hex(concat_ws(' ', '${table}', ${cells.join()})) FROM ${table}`;
  });
  return ["SELECT rowid || ' ' || name || ' ' || ifnull(sql, '') FROM sqlite_schema", ...tables].join(' UNION ALL ');
}

export async function expectSameRows(subject: Subject, state: DataState, bytes: Uint8Array): Promise<void> {
  const plain = new engine.Database(bytes.slice());
  const query = dumpQuery(plain);
  const rows = plain.exec(query)[0]?.values;
  plain.close();
  expect(await subject.run(state, jobOf(query), within(30))).toEqual({
    kind: 'done',
    changed: 0,
    rows: { columns: expect.anything(), rows, more: false },
  });
}
