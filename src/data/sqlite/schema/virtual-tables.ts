import { keywordOf, nameOf, type SqlToken, sameName, textOf } from '../../sql/tokens';
import { isOnlyInOfficialBuild } from '../builds/build';
import type { SqlConnection } from '../connection';
import { targetOf } from '../copy/statement-rules';
import { splitStatements, tokenize } from '../dialect/tokenizer';
import { readSchema } from './schema';

/** A search index or an R-tree. */
export interface VirtualTable {
  name: string;
  module: string;
  /** Whether its changes are recorded as rows. Otherwise a write to it leaves a snapshot. */
  isFollowed: boolean;
  /** The tables in which it keeps its data. */
  storage: string[];
  /** The one of them that has a row for each of its rows. Absent when it is only an index, with no text of its own. */
  rowTable?: string;
  /** The table or view whose text it indexes. */
  contentTable?: string;
  /** Every name in its definition, in lower case. */
  names: string[];
}

/** A trigger, cut down to its statements that write to virtual tables. */
export interface IndexTrigger {
  table: string;
  /** From TRIGGER up to BEGIN. */
  head: string;
  writes: { target: string; sql: string }[];
}

const fts3 = ['content', 'segments', 'segdir', 'docsize', 'stat'];
const rtree = ['rowid', 'node', 'parent'];
// SQLite knows a table for storage only where it has the module. The first suffix is that of the row table.
const suffixes = new Map(
  Object.entries({
    fts3,
    fts4: fts3,
    fts5: ['content', 'data', 'idx', 'docsize', 'config'],
    rtree,
    rtree_i32: rtree,
    geopoly: rtree,
  }),
);
const verbs = new Set(['INSERT', 'REPLACE', 'UPDATE', 'DELETE', 'SELECT', 'WITH', 'VALUES']);

export function readVirtualTables(connection: SqlConnection): VirtualTable[] {
  const tables = connection.all<[string, string | null]>(
    "SELECT name, iif(rootpage, NULL, sql) FROM main.sqlite_schema WHERE type = 'table'",
  );
  const find = (wanted: string): string | undefined => tables.find(([name]) => sameName(name, wanted))?.[0];
  return tables.flatMap(([name, sql]) => {
    const tokens = tokenize(sql ?? '');
    const [using, ...options] = tokens.slice(tokens.findIndex((token) => keywordOf(token) === 'USING') + 1);
    const module = using ? nameOf(using).toLowerCase() : '';
    const [ofRows, ...others] = suffixes.get(module) ?? [];
    if (!ofRows) return [];
    const content = module === 'fts3' ? undefined : contentOption(options);
    const rowTable = content === undefined ? find(`${name}_${ofRows}`) : undefined;
    // An index without text can still keep its UNINDEXED columns in a row table.
    const storage = [...(content ? [] : [ofRows]), ...others].flatMap((suffix) => find(`${name}_${suffix}`) ?? []);
    const names = options.map((token) => nameOf(token).toLowerCase());
    return {
      name,
      module,
      isFollowed: isOnlyInOfficialBuild(module),
      storage,
      rowTable,
      contentTable: content || undefined,
      names,
    };
  });
}

export function readStorageTables(connection: SqlConnection): Set<string> {
  return new Set(readVirtualTables(connection).flatMap(({ storage }) => storage));
}

/** These tables, and those that the virtual ones among them read: their storage, and any that their definitions name. */
export function withTablesBehind(connection: SqlConnection, tables: string[]): Set<string> {
  const objects = readSchema(connection).filter(({ type }) => type === 'table' || type === 'view');
  const virtual = readVirtualTables(connection);
  const reached = new Set(tables);
  for (const table of reached) {
    for (const name of virtual.find(({ name }) => name === table)?.storage ?? []) reached.add(name);
    const named = tokenize(objects.find(({ name, rootPage }) => name === table && !rootPage)?.sql ?? '').map(nameOf);
    for (const { name } of objects) if (named.some((each) => sameName(each, name))) reached.add(name);
  }
  return reached;
}

export function readIndexTriggers(connection: SqlConnection): IndexTrigger[] {
  const schema = readSchema(connection);
  const virtual = schema.filter(({ type, rootPage }) => type === 'table' && rootPage === 0);
  return schema.flatMap(({ type, table, sql }) => {
    if (type !== 'trigger' || sql === null || virtual.length === 0) return [];
    const tokens = tokenize(sql);
    const begin = tokens.findIndex((token, at) => keywordOf(token) === 'BEGIN' && verbs.has(keywordOf(tokens[at + 1])));
    const body = textOf(sql, tokens.slice(begin + 1));
    const writes = splitStatements(body).flatMap((each) => {
      const target = virtual.find(({ name }) => sameName(name, targetOf(each)))?.name;
      return target ? { target, sql: textOf(body, each) } : [];
    });
    return writes.length > 0 ? { table, head: textOf(sql, tokens.slice(1, begin)), writes } : [];
  });
}

/** The virtual tables that triggers on these tables write. */
export function keptByTriggers(connection: SqlConnection, tables: { table: string }[]): Set<string> {
  const fired = readIndexTriggers(connection).filter((trigger) =>
    tables.some(({ table }) => sameName(table, trigger.table)),
  );
  return new Set(fired.flatMap(({ writes }) => writes.map(({ target }) => target)));
}

/** Within a transaction, a search index holds new words in memory until a savepoint begins. */
export function flushIndexes(connection: SqlConnection): void {
  connection.exec('SAVEPOINT flush_indexes; RELEASE flush_indexes');
}

/** An open search index goes on with what it has read of its storage, so it must be closed when that is written. */
export function reopenIndexes(connection: SqlConnection): void {
  connection.exec('PRAGMA writable_schema = RESET');
}

function contentOption(tokens: SqlToken[]): string | undefined {
  const at = tokens.findIndex((token, at) => keywordOf(token) === 'CONTENT' && tokens[at + 1]?.text === '=');
  const value = tokens[at + 2];
  if (at < 0 || !value) return undefined;
  return value.kind === 'symbol' ? '' : nameOf(value);
}
