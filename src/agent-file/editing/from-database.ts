import { Document, isMap, isNode, type YAMLSeq } from 'yaml';
import { type JsonObject, own } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import { defaultBedrockModel } from '../../core/model-names';
import type { TableInfo } from '../../core/ports/table-info';
import { dialectOf } from '../../data/dialects';
import { secretColumns } from '../../data/secret-columns';
import { type Dialect, writeTable } from '../../data/sql/dialect';
import { quoteIdentifier, sameName } from '../../data/sql/tokens';
import { unusableNotes } from '../../data/sql/unusable';
import type { DatabaseEntry } from '../database';
import { qualifiedNames } from '../hidden-columns';
import { type Column, jsonTypeOf, reserveName, snakeCase } from './column-inputs';

// More tools make the model's choice harder, and `query` can do the rest.
const maxLookups = 3;
const maxListings = 2;
const longestOutline = 3000;

/**
 * The text of an agent file for a SQLite file's path or a server's entry. The database's names reach the file only as
 * values, and the SQL only quoted.
 */
export function agentTextFor(name: string, database: string | DatabaseEntry, all: TableInfo[]): string {
  const isFile = typeof database === 'string';
  const dialect = dialectOf(isFile ? 'sqlite' : 'postgres');
  const secret = secretColumns(all);
  const tables = all.map((table) => ({
    ...table,
    columns: table.columns.filter((column) => !own(secret, table.name)?.includes(column.name)),
  }));
  const lookups = lookupsFor(
    dialect,
    tables.filter((table) => table.kind === 'table' && table.unusable?.cannot !== 'read'),
  );
  const document = new Document({
    spotter: 1,
    name,
    system: systemFor(dialect, outlineOf(dialect, tables)),
    model: { provider: 'bedrock', id: defaultBedrockModel, region: 'us-east-2', maxTokens: 2048 },
    database,
    questions: [t`What is in this database?`],
    tools: [{ builtin: 'schema' }, { builtin: 'query' }, ...lookups],
  });
  const comment = (node: unknown, ...lines: string[]): void => {
    if (isNode(node))
      Object.assign(node, { commentBefore: lines.map((line) => ` ${line}`).join('\n'), spaceBefore: true });
  };
  const keyOf = (key: string): unknown =>
    isMap(document.contents) && document.contents.items.find((pair) => String(pair.key) === key)?.key;
  comment(keyOf('model'), t`With no AWS account, choose the local model in the chat.`);
  comment(
    keyOf('database'),
    isFile
      ? t`Tools work on a copy. The file changes only when you apply a branch.`
      : t`These tools read the database as it is now. With a tool that writes they work on a copy, until you apply a branch.`,
    ...unusableNotes(tables),
  );
  comment(keyOf('tools'), t`schema describes the tables, and query runs the model's own SQL, read-only.`);
  const items = (document.get('tools') as YAMLSeq).items;
  const hidden = qualifiedNames(secret);
  if (hidden.length > 0) {
    comment(
      items[1],
      t`These columns are named like secrets, so the model does not get their values: ${summarize(hidden.join(', '), 400)}.`,
      t`To let it read one, add "reveal: [table.column]" to this tool.`,
    );
  }
  for (const item of items.slice(3)) if (isNode(item)) item.spaceBefore = true;
  comment(
    items[2],
    t`Lookups drawn from the keys. Edit their descriptions: the model chooses tools by them.`,
    t`A tool whose SQL writes shows its rows, and waits for your approval.`,
  );
  return document.toString({ lineWidth: 0 });
}

function systemFor({ title }: Dialect, outline: string | undefined): string {
  const opening = `You answer questions about a ${title} database, in the language of the question. Never make up data.`;
  return outline
    ? `${opening}\nThese are its tables:\n${outline}\nTo answer, call query with one SELECT. Join tables only by their REFERENCES.\n`
    : `${opening}\nCall schema to see its tables, then query to read them.\n`;
}

/** A small model makes columns up instead of calling `schema`, so a short outline goes in the prompt. */
function outlineOf(dialect: Dialect, tables: TableInfo[]): string | undefined {
  const outline = tables
    .filter((table) => table.unusable?.cannot !== 'read')
    .map((table) => lineOf(dialect, table, tables))
    .join('\n');
  return outline && outline.length <= longestOutline ? outline : undefined;
}

function lineOf(dialect: Dialect, table: TableInfo, tables: TableInfo[]): string {
  const described = table.columns.map((column) => {
    const key = table.foreignKeys.find((each) => each.columns.includes(column.name));
    const parent = key && (tables.find(({ name }) => name === key.table)?.sqlName ?? dialect.writeName(key.table));
    return dialect.writeName(column.name) + (parent ? ` REFERENCES ${parent}` : '');
  });
  return `${writeTable(dialect, table)}(${described.join(', ')})`;
}

function canLookUp(dialect: Dialect, column: Column): boolean {
  return [jsonTypeOf(column, dialect) ?? 'array'].flat().every((type) => type !== 'array');
}

function lookupsFor(dialect: Dialect, tables: TableInfo[]): JsonObject[] {
  const referrers = (table: TableInfo): number =>
    tables.filter((other) => other.foreignKeys.some((key) => sameName(table.name, key.table))).length;
  const byKey = tables
    .toSorted((a, b) => referrers(b) - referrers(a))
    .flatMap((table) => {
      const [key, ...others] = table.columns.filter((column) => column.primaryKey);
      return key && others.length === 0 && canLookUp(dialect, key) ? [{ table, column: key }] : [];
    })
    .slice(0, maxLookups);
  const byParent = byKey
    .flatMap(({ table: parent }) => childrenOf(dialect, parent, tables).slice(0, 1))
    .slice(0, maxListings);
  const taken = new Set<string>();
  const unique = (wanted: string): string => reserveName(wanted, taken);
  return [
    ...byKey.map(({ table, column }) =>
      lookup(
        dialect,
        unique(`get_${snakeCase(table.name, 'row')}`),
        `Returns one row of ${table.name}. Only for when the question gives its ${column.name}.`,
        table,
        column,
      ),
    ),
    ...byParent.map(({ table, column }) =>
      lookup(
        dialect,
        unique(`list_${snakeCase(table.name, 'rows')}_by_${snakeCase(column.name, 'key')}`),
        `Lists rows of ${table.name}. Only for when the question gives their ${column.name}.`,
        table,
        column,
      ),
    ),
  ];
}

function childrenOf(dialect: Dialect, parent: TableInfo, tables: TableInfo[]): { table: TableInfo; column: Column }[] {
  return tables.flatMap((table) =>
    table.foreignKeys.flatMap((key) => {
      const column = table.columns.find((each) => key.columns.length === 1 && sameName(each.name, key.columns[0]));
      return column && canLookUp(dialect, column) && table !== parent && sameName(parent.name, key.table)
        ? [{ table, column }]
        : [];
    }),
  );
}

function lookup(dialect: Dialect, name: string, description: string, table: TableInfo, column: Column): JsonObject {
  const parameter = snakeCase(column.name, 'key');
  // To SQLite a type is only a word, and such a column can hold anything.
  const isUuid = column.type === 'uuid' && dialect === dialectOf('postgres');
  const withoutBraces = (text: string): string => text.replace(/[{}]/g, '');
  return {
    name,
    description,
    input: {
      type: 'object',
      properties: {
        [parameter]: {
          type: jsonTypeOf(column, dialect) ?? 'string',
          ...(column.values && { enum: column.values }),
          ...(isUuid && { format: 'uuid' }),
          description: `The ${column.name} to look for.`,
        },
      },
      required: [parameter],
    },
    sql: `SELECT * FROM ${table.sqlName ?? quoteIdentifier(table.name)} WHERE ${quoteIdentifier(column.name)} = :${parameter}`,
    empty: `${withoutBraces(table.name)} has no row with ${withoutBraces(column.name)} {${parameter}}. Use query to search it.`,
  };
}
