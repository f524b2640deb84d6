import type { JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { TableInfo } from '../../core/ports/table-info';
import { sqlName } from '../../data/sql/joins';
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
  columnsOf(table: TableInfo): Column[];
  /** What to ask the user, if it is about one column and not about them all. */
  columnPrompt?: string;
  /** `taken` has the names of the agent's other tools. */
  toolFor(table: TableInfo, column: Column, taken: Set<string>): JsonObject;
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
function keyOf({ kind, columns }: TableInfo): Column[] {
  const key = columns.filter(({ primaryKey }) => primaryKey);
  if (kind !== 'table' || !key.every(jsonTypeOf)) return [];
  return key.length > 0 ? key : [rowid];
}

function readableColumns({ columns, unusable }: TableInfo): Column[] {
  return unusable?.cannot === 'read' ? [] : columns.filter(jsonTypeOf);
}

/** A row's key is changed only where the row has nothing else. */
function changeableColumns(table: TableInfo): Column[] {
  const columns = table.unusable || keyOf(table).length === 0 ? [] : readableColumns(table);
  const plain = columns.filter(({ primaryKey }) => !primaryKey);
  return plain.length > 0 ? plain : columns;
}

function inputOf(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties) };
}

/** The parts of a tool that is about one row, with an argument for each column of the key. */
function byKey(table: TableInfo): { properties: JsonObject; where: string; empty: string } {
  const taken = new Set<string>();
  const key = keyOf(table).map((column) => ({ column, name: reserveName(argumentName(column), taken) }));
  return {
    properties: Object.fromEntries(
      key.map(({ column, name }) => [name, property(column, `The row's ${column.name}.`)]),
    ),
    where: key.map(({ column, name }) => `${sqlName(column.name)} = :${name}`).join(' AND '),
    empty: `There is no row with ${key.map(({ name }) => `${name} {${name}}`).join(' and ')}.`,
  };
}

function argumentName({ name }: Column): string {
  return snakeCase(name, 'key').replace(/^\d/, '_$&');
}

function property(column: Column, description: string): JsonObject {
  return { type: jsonTypeOf(column) ?? 'string', description: `«${description}»` };
}

function select(table: TableInfo): string {
  return `SELECT ${keyOf(table).includes(rowid) ? 'rowid, *' : '*'} FROM ${sqlName(table.name)}`;
}

export const sqlSnippets: SqlSnippet[] = [
  {
    label: t`Look up one row`,
    detail: t`By its key, with a helpful text when there is none`,
    columnsOf: (table) => (table.unusable?.cannot === 'read' ? [] : keyOf(table)),
    toolFor(table, _column, taken) {
      const { properties, where, empty } = byKey(table);
      return {
        name: `«${reserveName(`get_${snakeCase(table.name, 'row')}`, taken)}»`,
        description: `«Returns one row of ${table.name}.»`,
        input: inputOf(properties),
        sql: `${select(table)} WHERE ${where}`,
        empty,
      };
    },
  },
  {
    label: t`Search`,
    detail: t`The rows in which a column contains a text`,
    columnsOf: (table) => readableColumns(table).toSorted((a, b) => Number(isPlainText(b)) - Number(isPlainText(a))),
    columnPrompt: t`The column to search`,
    toolFor: (table, column, taken) => ({
      name: `«${reserveName(`search_${snakeCase(table.name, 'rows')}`, taken)}»`,
      description: `«Finds the rows of ${table.name} whose ${column.name} contains a text.»`,
      input: inputOf({ text: { type: 'string', description: '«The text to look for.»' } }),
      sql: `${select(table)} WHERE ${sqlName(column.name)} LIKE '%' || :text || '%'`,
      empty: 'Nothing matches {text}.',
    }),
  },
  {
    label: t`Change a row`,
    detail: t`Writes, so each call waits for approval`,
    columnsOf: changeableColumns,
    columnPrompt: t`The column to change`,
    toolFor(table, column, taken) {
      const { properties, where, empty } = byKey(table);
      const value = reserveName(`new_${snakeCase(column.name, 'value')}`, new Set(Object.keys(properties)));
      return {
        name: `«${reserveName(`set_${snakeCase(table.name, 'row')}_${snakeCase(column.name, 'value')}`, taken)}»`,
        description: `«Changes the ${column.name} of one row of ${table.name}.»`,
        input: inputOf({ ...properties, [value]: property(column, `The new ${column.name}.`) }),
        sql: `UPDATE ${sqlName(table.name)} SET ${sqlName(column.name)} = :${value} WHERE ${where}`,
        empty,
      };
    },
  },
];

function isPlainText(column: Column): boolean {
  return jsonTypeOf(column) === 'string' && !column.primaryKey;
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
