import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { TableInfo } from '../../core/ports/table-info';
import { type Dialect, writeTable } from '../../data/sql/dialect';
import { type Column, jsonTypeOf, reserveName, snakeCase } from './column-inputs';

interface Labelled {
  label: string;
  detail: string;
}

export interface SourceSnippet extends Labelled {
  /** What the user is meant to replace stands between « and ». */
  tool: JsonObject;
}

/**
 * A tool's arguments and their types follow from its table and column, so those are chosen first and are no
 * placeholders: the tool works as it is inserted.
 */
export interface SqlSnippet extends Labelled {
  /** The columns that it can be about. None means that it does not suit the table. */
  columnsOf(table: TableInfo, dialect: Dialect): Column[];
  /** What to ask the user, if it is about one column and not about them all. */
  columnPrompt?: string;
  /** `taken` has the names of the agent's other tools. */
  toolFor(table: TableInfo, column: Column, taken: Set<string>, dialect: Dialect): JsonObject;
}

/** Snippet syntax for a text with «placeholders». Equal placeholders are edited together. */
export function asSnippet(text: string): string {
  const stops: string[] = [];
  return text.replace(/[$\\]/g, '\\$&').replace(/«([^»]*)»/g, (_, placeholder: string) => {
    if (!stops.includes(placeholder)) stops.push(placeholder);
    return `\${${stops.indexOf(placeholder) + 1}:${placeholder.replaceAll('}', '\\}')}}`;
  });
}

/** Stands in for the tables when none is known, for the user to correct. */
export const exampleTable: TableInfo = {
  name: 'items',
  kind: 'table',
  columns: [
    { name: 'id', type: 'INTEGER', primaryKey: true, notNull: true },
    { name: 'name', type: 'TEXT', primaryKey: false, notNull: false },
  ],
  foreignKeys: [],
};

const rowid: Column = { name: 'rowid', type: 'INTEGER', primaryKey: true, notNull: true };

/** The columns that name one row. None when a model could not write them, or there is no such thing. */
function keyOf({ kind, columns }: TableInfo, dialect: Dialect): Column[] {
  const key = columns.filter(({ primaryKey }) => primaryKey);
  if (kind !== 'table' || !key.every((column) => jsonTypeOf(column, dialect))) return [];
  return key.length > 0 || !dialect.hasRowid ? key : [rowid];
}

function readableColumns({ columns, unusable }: TableInfo, dialect: Dialect): Column[] {
  return unusable?.cannot === 'read' ? [] : columns.filter((column) => jsonTypeOf(column, dialect));
}

/** A row's key is changed only where the row has nothing else. */
function changeableColumns(table: TableInfo, dialect: Dialect): Column[] {
  const columns = table.unusable || keyOf(table, dialect).length === 0 ? [] : readableColumns(table, dialect);
  const plain = columns.filter(({ primaryKey }) => !primaryKey);
  return plain.length > 0 ? plain : columns;
}

function inputOf(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties) };
}

/** The parts of a tool that is about one row, with an argument for each column of the key. */
function byKey(table: TableInfo, dialect: Dialect): { properties: JsonObject; where: string; empty: string } {
  const taken = new Set<string>();
  const key = keyOf(table, dialect).map((column) => ({ column, name: reserveName(argumentName(column), taken) }));
  return {
    properties: Object.fromEntries(
      key.map(({ column, name }) => [name, property(column, dialect, `The row's ${column.name}.`)]),
    ),
    where: key.map(({ column, name }) => `${dialect.writeName(column.name)} = :${name}`).join(' AND '),
    empty: `There is no row with ${key.map(({ name }) => `${name} {${name}}`).join(' and ')}.`,
  };
}

function argumentName({ name }: Column): string {
  return snakeCase(name, 'key').replace(/^\d/, '_$&');
}

function property(column: Column, dialect: Dialect, description: string): JsonObject {
  const type = jsonTypeOf(column, dialect) ?? 'string';
  const each = column.values && { enum: column.values };
  // Some services refuse a list whose items are not described.
  return { type, ...(type.includes('array') ? { items: each ?? {} } : each), description: `«${description}»` };
}

function select(table: TableInfo, dialect: Dialect): string {
  return `SELECT ${keyOf(table, dialect).includes(rowid) ? 'rowid, *' : '*'} FROM ${writeTable(dialect, table)}`;
}

export const sqlSnippets: SqlSnippet[] = [
  {
    label: t`Look up one row`,
    detail: t`By its key, with a helpful text when there is none`,
    columnsOf: (table, dialect) => (table.unusable?.cannot === 'read' ? [] : keyOf(table, dialect)),
    toolFor(table, _column, taken, dialect) {
      const { properties, where, empty } = byKey(table, dialect);
      return {
        name: `«${reserveName(`get_${snakeCase(table.name, 'row')}`, taken)}»`,
        description: `«Returns one row of ${table.name}.»`,
        input: inputOf(properties),
        sql: `${select(table, dialect)} WHERE ${where}`,
        empty,
      };
    },
  },
  {
    label: t`Search`,
    detail: t`The rows in which a column contains a text`,
    columnsOf: (table, dialect) =>
      readableColumns(table, dialect).toSorted(
        (a, b) => Number(isPlainText(b, dialect)) - Number(isPlainText(a, dialect)),
      ),
    columnPrompt: t`The column to search`,
    toolFor: (table, column, taken, dialect) => ({
      name: `«${reserveName(`search_${snakeCase(table.name, 'rows')}`, taken)}»`,
      description: `«Finds the rows of ${table.name} whose ${column.name} contains a text.»`,
      input: inputOf({ text: { type: 'string', description: '«The text to look for.»' } }),
      sql: `${select(table, dialect)} WHERE ${dialect.contains(dialect.writeName(column.name), column.type, ':text')}`,
      empty: 'Nothing matches {text}.',
    }),
  },
  {
    label: t`Change a row`,
    detail: t`Writes, so each call waits for approval`,
    columnsOf: changeableColumns,
    columnPrompt: t`The column to change`,
    toolFor(table, column, taken, dialect) {
      const { properties, where, empty } = byKey(table, dialect);
      const value = reserveName(`new_${snakeCase(column.name, 'value')}`, new Set(Object.keys(properties)));
      return {
        name: `«${reserveName(`set_${snakeCase(table.name, 'row')}_${snakeCase(column.name, 'value')}`, taken)}»`,
        description: `«Changes the ${column.name} of one row of ${table.name}.»`,
        input: inputOf({ ...properties, [value]: property(column, dialect, `The new ${column.name}.`) }),
        sql: `UPDATE ${writeTable(dialect, table)} SET ${dialect.writeName(column.name)} = :${value} WHERE ${where}`,
        empty,
      };
    },
  },
];

function isPlainText(column: Column, dialect: Dialect): boolean {
  return jsonTypeOf(column, dialect) === 'string' && /char|clob|text/i.test(column.type) && !column.primaryKey;
}

/** Entries for tools that exist elsewhere. They work once the user has named their file or server. */
export const sourceSnippets: SourceSnippet[] = [
  { label: t`TypeScript or JavaScript module`, detail: t`The tools that it exports`, tool: { module: '«tools.ts»' } },
  {
    label: t`Python file`,
    detail: t`Its Strands @tool functions`,
    tool: { python: '«tools.py»', databaseEnv: '«DATABASE_PATH»' },
  },
  {
    label: t`MCP server, by command`,
    detail: t`Over standard input and output`,
    tool: { mcp: { command: '«node»', args: ['«server.js»'] } },
  },
  {
    label: t`MCP server, by URL`,
    detail: t`Over streamable HTTP`,
    tool: { mcp: { url: '«http://localhost:3000/mcp»' } },
  },
];
