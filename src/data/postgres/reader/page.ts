import type { DataState } from '../../../core/log/data-state';
import type { Cell } from '../../../core/log/rows';
import type { Page } from '../../../core/ports/engine';
import { keylessKeys } from '../branch/net-rows';
import type { States } from '../branch/states';
import { ownRowsOf } from '../catalog/catalog';
import { cellOf } from '../values';
import { countedAhead } from './list-rows';
import { readTable } from './reading';
import { columnSql, isTable, ownOrder, rowDigest } from './row-sql';

/** Rows in the order of their keys. A copy's table with no key goes by its values, and any other keeps its own order. */
export async function readPage(
  states: States,
  state: DataState,
  table: string,
  offset: number,
  limit: number,
): Promise<Page> {
  if (![offset, limit].every((number) => Number.isSafeInteger(number) && number >= 0)) {
    throw new RangeError(`A page's offset and limit must be whole numbers from 0, not ${offset} and ${limit}.`);
  }
  return readTable(states, state, table, async ({ session, isLive }, relation) => {
    const { columns, key } = relation;
    const from = `FROM ${ownRowsOf(relation)} r`;
    const isKeyless = isTable(relation) && key.length === 0 && !isLive;
    const order = key.length > 0 || isKeyless ? `ORDER BY ${ownOrder(relation).join()}` : '';
    const most = isLive ? offset + limit + countedAhead.all : Number.MAX_SAFE_INTEGER - 1;
    const equalsAfter = `count(*) OVER (PARTITION BY ${rowDigest(relation)}) - row_number() OVER (PARTITION BY ${rowDigest(relation)})`;
    const fields = [...columns.map(({ name }) => columnSql(name)), ...(isKeyless ? [equalsAfter] : [])];
    const [found, counted] = await session.batch(`
      SELECT ${fields.join()} ${from} ${order}${isKeyless ? `, ${fields.length} DESC` : ''} LIMIT ${limit} OFFSET ${offset};
      SELECT count(*) FROM (SELECT ${from} LIMIT ${most + 1}) counted`);
    const rows = (found?.rows ?? []).map((row) => columns.map(({ typeOid }, at) => cellOf(row[at] ?? null, typeOid)));
    const names = columns.map(({ name }) => name);
    const numbered = keylessKeys(state, relation.name);
    const keyOf = (cells: Cell[], at: number): Cell[] =>
      isKeyless
        ? numbered(cells, Number(found?.rows[at]?.at(-1)))
        : key.map((name) => cells[names.indexOf(name)] ?? null);
    const total = Number(counted?.rows[0]?.[0]);
    const keys = rows.map((cells, at) => (isTable(relation) ? keyOf(cells, at) : []));
    const more = offset + rows.length < total;
    return { columns: names, rows, keys, more, ...(total > most ? { total: most, isTotalPartial: true } : { total }) };
  });
}
