import type { BuiltinTool } from '../core/log/setup';
import type { ToolSpec } from '../core/ports/model';
import type { Dialect } from '../data/sql/dialect';

type Listed = Record<string, boolean | string>;

function heldNote(tables: Listed): string {
  const names = Object.keys(tables).filter((name) => tables[name]);
  if (names.length === 0) return ' It can read no table.';
  const hasRules = names.some((name) => tables[name] !== true);
  return ` It reads only these tables: ${names.join(', ')}.${hasRules ? ' Rows that are not for this user are left out already.' : ''}`;
}

export const builtinsFor = ({ title }: Dialect, tables?: Listed): Record<BuiltinTool['kind'], ToolSpec> => ({
  schema: {
    name: 'schema',
    description: "Lists the database's tables with their columns and keys. Call it before you write a query.",
    input: {
      type: 'object',
      properties: { table: { type: 'string', description: 'Leave it out to see every table.' } },
    },
  },
  query: {
    name: 'query',
    description: `Runs one read-only ${title} SELECT statement, and returns its rows as JSON.${tables ? heldNote(tables) : ''}`,
    input: {
      type: 'object',
      properties: { sql: { type: 'string', description: 'One SELECT statement, with its values written in it.' } },
      required: ['sql'],
    },
  },
});
