import { own, sameJson } from '../../../base/json';
import type { Cell, Changes, RowChange, TableChanges } from '../../../core/log/rows';
import { callsIn, type ToolStep, type Turn } from '../../../core/log/turns';
import type { TableInfo } from '../../../core/ports/table-info';
import { userTables } from '../../../data/cells';
import { secretColumns } from '../../../data/secret-columns';
import { type ChangeKind, changeKinds, type Row } from '../case';
import { plainValue, type RunData } from './run-data';

/** The net change to a row. Both versions also have any `rowid`, and one that does not exist is empty. */
export interface ChangedRow {
  key: Cell[];
  before: Row;
  after: Row;
  /** The columns that tell which row it was, and those that got a value. */
  where: string[];
  set: string[];
}

/** The rows of one table that were inserted, or updated, or deleted. */
export interface ChangedRows {
  table: string;
  kind: ChangeKind;
  rows: ChangedRow[];
  /** The column that the database numbers by itself. */
  idColumn?: string;
  /** The columns whose values must stay out of cases and reports. */
  secret: string[];
}

/** All that some turns did to the data, in a case's terms. */
export interface NetChanges {
  lists: ChangedRows[];
  /** By name: an object's new SQL, or "dropped". */
  schema: Map<string, string>;
  steps: { step: ToolStep; changes: Changes }[];
}

export async function netChangesIn(turns: Turn[], data: RunData): Promise<NetChanges> {
  const steps: NetChanges['steps'] = [];
  for (const step of callsIn(turns)) {
    const changes = await data.changesAt(step.event);
    if (changes) steps.push({ step, changes });
  }
  const net = await data.netOf(
    turns,
    steps.map(({ changes }) => changes),
  );
  const tables = net ? await data.tables(data.endOf(turns) ?? steps.at(-1)?.step.event) : [];
  const changed = userTables(net);
  const lists = [...new Set(changed.map(({ table }) => table))].flatMap((table) =>
    listsOf(
      table,
      changed.filter((each) => each.table === table),
      tables.filter(({ name }) => name === table),
      data.engine === 'sqlite',
    ),
  );
  return { lists, schema: new Map(net?.schema?.map(({ name, after = 'dropped' }) => [name, after])), steps };
}

function kindOf({ before, after }: RowChange): ChangeKind {
  if (!before) return 'inserted';
  return after ? 'updated' : 'deleted';
}

/** A table that was altered during the turns has several `shapes`, and a dropped table has no `info`. */
function listsOf(table: string, shapes: TableChanges[], info: TableInfo[], hasRowids: boolean): ChangedRows[] {
  const secret = [...shapes.flatMap((shape) => shape.secret ?? []), ...(own(secretColumns(info), table) ?? [])];
  const keys = info.flatMap((each) => each.columns).filter(({ primaryKey }) => primaryKey);
  const idType = hasRowids ? /^integer$/i : /^(smallint|integer|bigint)$/;
  const idColumn = keys.length === 1 && idType.test(keys[0]?.type ?? '') ? keys[0]?.name : undefined;
  const isNamedByKey = keys.length > 0 && !keys.some(({ name }) => secret.includes(name));
  const written = ({ key, before, after }: RowChange, columns: string[]): ChangedRow => {
    const hasRowid = hasRowids && key.length === 1 && typeof key[0] === 'number';
    const rowOf = (cells: Cell[] | undefined): Row =>
      Object.fromEntries([
        ...(cells && hasRowid ? [['rowid', key[0]]] : []),
        ...(cells ?? []).map((cell, at) => [columns[at], plainValue(cell)]),
      ]);
    const otherwise = hasRowid ? ['rowid'] : columns;
    const where = isNamedByKey || (hasRowids && !hasRowid) ? keys.map(({ name }) => name) : otherwise;
    const set = columns.filter((_, at) => after && !sameJson(before?.[at], after[at]));
    return { key, before: rowOf(before), after: rowOf(after), where: before ? where : [], set };
  };
  const rowsOf = (kind: ChangeKind): ChangedRow[] =>
    shapes.flatMap(({ rows, columns }) => rows.flatMap((row) => (kindOf(row) === kind ? written(row, columns) : [])));
  return changeKinds
    .map((kind) => ({ table, kind, rows: rowsOf(kind), idColumn, secret }))
    .filter((list) => list.rows.length > 0);
}
