import type { TableInfo } from '../core/database';
import type { JsonObject } from '../core/json';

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
      label: 'Look up one row',
      detail: 'By its key, with a helpful text when there is none',
      tool: {
        name: '«look_up»',
        description,
        input: input({ [`${key}`]: keyInput }),
        sql: `SELECT * FROM ${table} WHERE ${key} = :${key}`,
        empty: `There is no row with ${key} {${key}}.`,
      },
    },
    {
      label: 'Search',
      detail: 'The rows in which a column contains a text',
      tool: {
        name: '«search»',
        description,
        input: input({ text: { type: 'string', description: '«The text to look for.»' } }),
        sql: `SELECT * FROM ${table} WHERE ${column} LIKE '%' || :text || '%'`,
        empty: 'Nothing matches {text}.',
      },
    },
    {
      label: 'Change a row',
      detail: 'Writes, so each call waits for approval',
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
  { label: 'TypeScript or JavaScript module', detail: 'The tools that it exports', tool: { module: '«tools.ts»' } },
  {
    label: 'Python file',
    detail: 'Its Strands @tool functions',
    tool: { python: '«tools.py»', databaseEnv: '«DATABASE_PATH»' },
  },
  {
    label: 'MCP server, by command',
    detail: 'Over standard input and output',
    tool: { mcp: { command: '«node»', args: ['«server.js»'] } },
  },
  {
    label: 'MCP server, by URL',
    detail: 'Over streamable HTTP',
    tool: { mcp: { url: '«http://localhost:3000/mcp»' } },
  },
];
