/** Holds the model's SQL to some tables and rows. A temporary stand-in from query.json takes each table's name. */
import { readFileSync } from 'node:fs';
import { type Transaction, tokenize } from '../db.ts';
import { type Call, runStatement } from './checks.ts';

type StandIn = { name: string; empty: string; plain?: string; fenced?: string; fill?: string };
type Rules = { whole: string[]; standIns: StandIn[]; context?: string; pattern: string };

const jsonTables = ['json_each', 'json_tree', 'jsonb_each', 'jsonb_tree'];
const objectsSql = "SELECT name, tbl_name, rootpage, type FROM main.sqlite_schema WHERE type <> 'trigger'";

export async function holdToTables(call: Call, db: Transaction, sql: string, tables: string[]): Promise<void> {
  const rules: Rules = JSON.parse(readFileSync(new URL('../query.json', import.meta.url), 'utf8'));
  const tokens = tokenize(sql);
  const words = new Set(tokens.map(nameOf));
  const used = rules.standIns.filter(({ name }) => words.has(name.toLowerCase()));
  await db.run('PRAGMA query_only = OFF');
  await db.run('SAVEPOINT trial');
  for (const { empty } of used) await db.run(empty);
  if (!(await readsOnlyListed(db, sql, words, rules.whole, used)))
    throw new Error(`The query uses a table that is not available. The tables are: ${tables.join(', ')}.`);
  await db.run('ROLLBACK TO trial');
  if (rules.context) await runStatement(call, db, rules.context);
  // Only a query that can neither fail nor stall on a row may be merged with the rule, and use any index.
  const shape = tokens.map((each) => (each[0] === "'" ? "'" : /^["`[]/.test(each) ? each.replace(/\W/g, '_') : each));
  const way = new RegExp(rules.pattern, 'i').test(shape.join(' ')) ? 'plain' : 'fenced';
  const needsRowid = ['rowid', 'oid', '_rowid_'].some((name) => words.has(name));
  for (const { [way]: view, empty, fill = '' } of used)
    for (const statement of view && !(needsRowid && fill) ? [view] : [empty, fill]) await db.run(statement);
  // This has FTS write out its index while it still may.
  await db.run('SAVEPOINT filled');
  await db.run('PRAGMA query_only = ON');
}

/** With every stand-in empty, whatever else the bytecode opens is what the statement itself has named. */
async function readsOnlyListed(db: Transaction, sql: string, words: Set<string>, whole: string[], used: StandIn[]) {
  const all = async (query: string) => (await db.run(query, [], Infinity)).values.map((row) => row.map(String));
  const objects = await all(objectsSql);
  for (const [name, , , type] of objects)
    if (type !== 'index' && words.has(name.toLowerCase()) && !whole.includes(name) && !name.startsWith('sqlite_'))
      await db.run(`CREATE TEMP VIEW IF NOT EXISTS ${quote(name)} AS SELECT * FROM "spotter unlisted"`);
  const program = await all(`EXPLAIN ${sql.replace(/^[\s;]+/, '')}`).catch((error: Error) =>
    error.message.includes('no such table') ? undefined : Promise.reject(error),
  );
  const pages = objects.flatMap(([, table, page]) => (whole.includes(table) ? page : []));
  // Bytecode knows a virtual table only by its address, which a query of that table shows too.
  const addresses: string[] = [];
  for (const name of [...whole, ...jsonTables, ...used.map((each) => each.name)])
    if (words.has(name.toLowerCase()))
      addresses.push(...(await all(`EXPLAIN SELECT * FROM ${quote(name)}`)).map((step) => step[5]));
  return program?.every(([, opcode, , page, database, address]) => {
    if (opcode === 'VOpen') return addresses.includes(address);
    return !['OpenRead', 'ReopenIdx'].includes(opcode) || (database === '0' ? pages.includes(page) : page !== '1');
  });
}

function nameOf(token: string): string {
  const [mark] = token;
  const inner = mark === '[' ? token.slice(1, -1) : token.slice(1, -1).replaceAll(mark + mark, mark);
  return ('"\'`['.includes(mark) ? inner : token).toLowerCase();
}

function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
