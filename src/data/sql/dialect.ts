import type { Json } from '../../base/json';
import type { Cell } from '../../core/log/rows';
import type { HeldTables, HiddenColumns, SchemaObject } from '../../core/ports/engine';
import type { TableInfo } from '../../core/ports/table-info';
import type { SqlToken } from './tokens';

/** How one engine reads SQL. Every function is pure. data/dialects.ts has the dialect of each engine. */
export interface Dialect {
  /** The engine's name, as its makers write it. */
  title: string;
  /** A table with no key still has a column that names each row. */
  hasRowid: boolean;
  /** Leaves out white space and comments. */
  tokenize(sql: string): SqlToken[];
  /** The tokens of each statement, without its closing semicolon. */
  splitStatements(sql: string): SqlToken[][];
  parametersOf(sql: string): readonly SqlToken[];
  /** What stands before a parameter's number. */
  numberSign: '?' | '$';
  /** The parameters that must be bound as real numbers even when they are whole. */
  realParameters(sql: string): string[];
  /** A JSON value as it is bound to a parameter. */
  toCell(value: Json): Cell;
  /** For an engine with more types than a cell has: whether a value in a case is the one that it writes as this text. */
  isWrittenAs?(written: Json, text: string): boolean;
  /** For an error that may come of quoting as another engine does. */
  quotingAdvice?(error: string, sql: string): string | undefined;
  /** What one of the engine's error messages is about. */
  parseError(message: string): SqlErrorSubject;
  /** A name in SQL, quoted only where it has to be. */
  writeName(name: string): string;
  /** A table's name from an agent file, as SQL. */
  quoteTable(written: string): string;
  /** Whether that is another way to write a name of `TableInfo`'s. */
  spellsTable(written: string, name: string): boolean;
  /** For an engine that is not a server: what an exported project needs in order to hold a query to some tables. */
  standInsFor?(tables: TableInfo[], schema: SchemaObject[], held: HeldTables, hidden?: HiddenColumns): object;
  /** The JSON Schema type of an argument for a column of this type. A model cannot write bytes, so those have none. */
  jsonTypeOf(columnType: string): string | string[] | undefined;
  /** The condition that a column contains a text, whatever its case. `column` and `text` are SQL. */
  contains(column: string, columnType: string, text: string): string;
}

export function writeTable(dialect: Pick<Dialect, 'writeName'>, { name, sqlName }: TableInfo): string {
  return sqlName ?? dialect.writeName(name);
}

export interface SqlErrorSubject {
  missingTable?: string;
  missingColumn?: string;
  /** The table or alias that stands before the missing column. */
  qualifier?: string;
  /** The text at a syntax error. */
  near?: string;
}
