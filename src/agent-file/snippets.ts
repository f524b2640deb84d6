import type { TableInfo } from '../core/database';
import type { JsonObject } from '../core/json';
import { t } from '../core/l10n';

export interface ToolSnippet {
  label: string;
  detail: string;
  /** What the user is meant to replace stands between « and ». */
  tool: JsonObject;
}

/** Snippet syntax for a text with «placeholders». Equal placeholders are edited together. */
export function asSnippet(text: string): string {
  const stops: string[] = [];
  return text.replace(/[$\\]/g, '\\$&').replace(/«([^»]*)»/g, (_, placeholder: string) => {
    if (!stops.includes(placeholder)) stops.push(placeholder);
    return `\${${stops.indexOf(placeholder) + 1}:${placeholder}}`;
  });
}

/** Starting points for a tool, filled in from a table of the database so that they work as they are. */
export function toolSnippets(tables: TableInfo[]): ToolSnippet[] {
  const isPlain = ({ name }: { name: string }): boolean => /^[a-z_]\w*$/i.test(name);
  const sample = tables.find(
    (each) => each.kind === 'table' && isPlain(each) && each.columns.length > 1 && each.columns.every(isPlain),
  );
  const keyColumn = sample?.columns.find((column) => column.primaryKey) ?? sample?.columns[0];
  const otherColumn = sample?.columns.find((column) => column !== keyColumn);
  const [table, key, column] = [sample?.name ?? 'items', keyColumn?.name ?? 'id', otherColumn?.name ?? 'name'].map(
    (name) => `«${name}»`,
  );
  const keyInput = { type: /int/i.test(keyColumn?.type ?? '') ? 'integer' : 'string', description: '«Which row.»' };
  const input = (properties: JsonObject): JsonObject => ({
    type: 'object',
    properties,
    required: Object.keys(properties),
  });
  const description = '«What it is for, and when to use it.»';
  return [
    {
      label: t`Look up one row`,
      detail: t`By its key, with a helpful text when there is none`,
      tool: {
        name: '«look_up»',
        description,
        input: input({ [`${key}`]: keyInput }),
        sql: `SELECT * FROM ${table} WHERE ${key} = :${key}`,
        empty: `There is no row with ${key} {${key}}.`,
      },
    },
    {
      label: t`Search`,
      detail: t`The rows in which a column contains a text`,
      tool: {
        name: '«search»',
        description,
        input: input({ text: { type: 'string', description: '«The text to look for.»' } }),
        sql: `SELECT * FROM ${table} WHERE ${column} LIKE '%' || :text || '%'`,
        empty: 'Nothing matches {text}.',
      },
    },
    {
      label: t`Change a row`,
      detail: t`Writes, so each call waits for approval`,
      tool: {
        name: '«change_row»',
        description,
        input: input({ [`${key}`]: keyInput, value: { type: 'string', description: '«The new value.»' } }),
        sql: `UPDATE ${table} SET ${column} = :value WHERE ${key} = :${key}`,
        empty: `There is no row with ${key} {${key}}.`,
      },
    },
  ];
}

/** Entries for tools that exist elsewhere. They work once the user has named their file or server. */
export const sourceSnippets: ToolSnippet[] = [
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
