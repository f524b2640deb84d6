/** Tools that let the model read the tables and write its own queries. */
import { noRows, parametersOf, type Rows, Timeout, type Transaction, tokensOf, transaction } from '../db.ts';
import { type HiddenColumns, quoted, runWithout } from './hidden-columns.ts';
import { fits, jsonLines, jsonList, withinLimits } from './results.ts';
import { checkList, checkRows, withoutSecrets } from './sql-tool.ts';
import { didYouMean, messageOf } from './text.ts';
import { type Call, type Definition, Refusal, type Tool } from './tool.ts';

interface Table {
  name: string;
  kind: string;
  columns: { name: string; type: string; primaryKey: boolean; notNull: boolean }[];
  foreignKeys: { columns: string[]; table: string; references: string[] }[];
}

const onlyReading = 'This statement writes, and only reading is allowed here. Use a SELECT.';
const tablesSql = `
  SELECT name, type FROM pragma_table_list
  WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY name COLLATE NOCASE`;
const columnsSql = 'SELECT name, type, pk, "notnull" FROM pragma_table_xinfo(?) WHERE hidden <> 1';
const keysSql = `
  SELECT id, ifnull(parent.name, "table"), "from",
    ifnull("to", (SELECT name FROM pragma_table_info("table") WHERE pk = seq + 1))
  FROM pragma_foreign_key_list(?)
  LEFT JOIN sqlite_schema AS parent ON parent.type = 'table' AND parent.name = "table" COLLATE NOCASE
  ORDER BY id DESC, seq`;

export function schemaTool(tool: Definition): Tool {
  return {
    ...tool,
    async run(call) {
      const wanted = String(call.arguments.table ?? '');
      const all = await readTables();
      const tables = all.filter(({ name }) => !wanted || name.toLowerCase() === wanted.toLowerCase());
      checkList(tool, tables);
      if (all.length === 0) return 'The database has no tables.';
      if (tables.length === 0) return withinLimits([`There is no table named "${wanted}".${knownTables(wanted, all)}`]);
      const lines = tables.map(describe);
      if (tables.length === 1 || fits(lines.join('\n'))) return withinLimits(lines);
      const names = namesOf(all).join(', ');
      return withinLimits([`There are too many tables to describe at once. Call schema again with one of: ${names}.`]);
    },
  };
}

export function queryTool(tool: Definition & { hidden?: HiddenColumns }): Tool {
  return {
    ...tool,
    async run(call) {
      const rows = withoutSecrets(await query(call, tool.hidden), call);
      checkRows(tool, rows);
      return withinLimits(jsonLines(rows), rows.more, jsonList);
    },
  };
}

async function query(call: Call, hidden: HiddenColumns | undefined): Promise<Rows> {
  const sql = String(call.arguments.sql);
  try {
    requireOneQuery(sql);
    return await transaction('read', (db) => runWithout(hidden, db, sql));
  } catch (error) {
    if (error instanceof Timeout) throw error;
    const cause = messageOf(error).includes('readonly database') ? onlyReading : call.hide(messageOf(error));
    const text = `The query failed: ${cause.replace(/\.$/, '')}.${await hintFor(cause, sql)}`;
    throw new Refusal(withinLimits([text, `Call ${call.tool.name} again with the corrected SQL.`]));
  }
}

/** A read-only connection would still run ATTACH, or a PRAGMA that makes it writable. */
function requireOneQuery(sql: string): void {
  const tokens = tokensOf(sql).map((token) => token.toUpperCase());
  const amount = tokens.filter((token, at) => token !== ';' && (tokens[at - 1] ?? ';') === ';').length;
  if (amount === 0) throw new Error('The SQL is empty. Write one statement.');
  if (amount > 1)
    throw new Error(`The SQL holds ${amount} statements. Give one at a time, or a list with one in each item.`);
  const verb = tokens.find((token) => ![';', 'EXPLAIN', 'QUERY', 'PLAN'].includes(token)) ?? '';
  if (!['SELECT', 'WITH', 'VALUES'].includes(verb)) throw new Error(onlyReading);
  const parameter = parametersOf(sql)[0] ?? tokens.find((token) => token === '?' || token === '#');
  if (parameter) throw new Error(`The parameter ${parameter} has no value. Supply one, or write the value in the SQL.`);
}

async function hintFor(error: string, sql: string): Promise<string> {
  const table = /no such table: (?:main\.)?(.+)/.exec(error)?.[1];
  if (table) return knownTables(table, await readTables());
  const column = /no such column: "?(?:[^". ]+\.)*([^"]+)/.exec(error.replace(/\. .*/, ''))?.[1];
  if (!column) return '';
  const words = tokensOf(sql).map((token) => token.replace(/^["`[]|["`\]]$/g, '').toLowerCase());
  const used = (await readTables()).filter(({ name }) => words.includes(name.toLowerCase()));
  const known = used.map(({ name, columns }) => ` ${name} has: ${namesOf(columns).join(', ')}.`);
  return didYouMean(column, namesOf(used.flatMap(({ columns }) => columns))) + known.join('');
}

function namesOf(things: { name: string }[]): string[] {
  return things.map(({ name }) => name);
}

function knownTables(wanted: string, tables: Table[]): string {
  const known = tables.length > 0 ? `The tables are: ${namesOf(tables).join(', ')}.` : 'The database has no tables.';
  return `${didYouMean(wanted, namesOf(tables))} ${known}`;
}

function readTables(): Promise<Table[]> {
  return transaction('read', async (db) =>
    Promise.all((await db.all(tablesSql)).values.map(([name, kind]) => readTable(db, `${name}`, `${kind}`))),
  );
}

async function readTable(db: Transaction, name: string, kind: string): Promise<Table> {
  // A broken view must not hide the other tables.
  const { values } = await db.all(columnsSql, [name]).catch(() => noRows);
  const keys = new Map<unknown, Table['foreignKeys'][number]>();
  for (const [id, parent, column, reference] of (await db.all(keysSql, [name])).values) {
    const key = keys.get(id) ?? { columns: [], table: `${parent}`, references: [] };
    keys.set(id, key);
    key.columns.push(`${column}`);
    if (reference) key.references.push(`${reference}`);
  }
  const columns = values.map(([name, type, pk, notNull]) => ({
    name: `${name}`,
    type: `${type}`,
    primaryKey: Boolean(pk),
    notNull: Boolean(notNull),
  }));
  return { name, kind, columns, foreignKeys: [...keys.values()] };
}

function describe({ name, kind, columns, foreignKeys }: Table): string {
  const parts = columns.map(
    ({ name, type, notNull }) => `${quoted(name)}${type && ` ${type}`}${notNull ? ' NOT NULL' : ''}`,
  );
  const primary = quoted(...namesOf(columns.filter(({ primaryKey }) => primaryKey)));
  if (primary) parts.push(`PRIMARY KEY (${primary})`);
  for (const key of foreignKeys)
    parts.push(
      `FOREIGN KEY (${quoted(...key.columns)}) REFERENCES ${quoted(key.table)} (${quoted(...key.references)})`,
    );
  return `${kind === 'view' ? 'VIEW' : 'TABLE'} ${quoted(name)} (${parts.join(', ')})`;
}
