/** Runs SQL that the model wrote. It can only read. */
import { type Transaction, token, tokenize, transaction } from '../db.ts';
import { type Call, checkAuthorized } from './checks.ts';
import { holdToTables } from './held.ts';
import { hiddenMark } from './hiding.ts';
import { jsonLines, withinLimits } from './results.ts';
import { checkRows, hideRows } from './sql.ts';

/** By table, the columns that the model must not read. */
type Hidden = Record<string, string[]>;

const columnsSql = "SELECT name FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1";
const storageSql = "SELECT name FROM pragma_table_list WHERE type = 'shadow' AND instr(name, ? || '_') = 1";

/** With `tables`, query.json says which rows and columns the model may read. */
export function runQuery(call: Call, { hidden, tables }: { hidden?: Hidden; tables?: string[] } = {}): Promise<string> {
  const sql = hidden || tables ? removeMain(`${call.arguments.sql}`) : `${call.arguments.sql}`;
  const tokens = tokenize(sql.toUpperCase());
  // A read-only connection would still run ATTACH or a PRAGMA.
  const verb = tokens.find((word) => ![';', 'EXPLAIN', 'QUERY', 'PLAN'].includes(word)) ?? '';
  if (!['SELECT', 'WITH', 'VALUES'].includes(verb) || (hidden && /sqlite_(dbpage|stat[34])/i.test(sql)))
    throw new Error('Only reading is allowed here. Use a SELECT on the tables.');
  // node:sqlite would ignore a second statement, and take NULL for a parameter.
  if (tokens.slice(tokens.indexOf(verb), -1).includes(';') || tokens.some((each) => /^[:@$?#]/.test(each)))
    throw new Error('Give one statement, with no parameters.');
  return transaction('read', async (db) => {
    await checkAuthorized(call, db);
    if (tables) await holdToTables(call, db, sql, tables);
    if (hidden) await hideColumns(db, hidden);
    const rows = hideRows(call, await db.run(sql));
    checkRows(call, rows);
    return withinLimits(jsonLines(rows), rows.more, { asList: true });
  });
}

/** A temporary view takes each table's name, so not even a WHERE learns what it leaves out. */
async function hideColumns(db: Transaction, hidden: Hidden): Promise<void> {
  const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
  const list = async (sql: string, ...values: string[]) => (await db.run(sql, values, Infinity)).values.map(String);
  const replaceTable = (name: string, query: string) =>
    db.run(`CREATE TEMP VIEW IF NOT EXISTS ${quote(name)} AS ${query}`);
  await db.run('PRAGMA query_only = OFF');
  for (const [table, secret] of Object.entries(hidden)) {
    const isSecret = (name: string): boolean => secret.some((each) => each.toLowerCase() === name.toLowerCase());
    const shown = (await list(columnsSql, table)).map(
      (name) => (isSecret(name) ? `'${hiddenMark}' AS ` : '') + quote(name),
    );
    if (shown.length > 0) await replaceTable(table, `SELECT ${shown} FROM main.${quote(table)}`);
    for (const name of await list(storageSql, table)) await replaceTable(name, `SELECT '${hiddenMark}' AS hidden`);
  }
  // The file's own views read the real tables, so each gets a temporary copy.
  for (const view of await list("SELECT sql FROM main.sqlite_schema WHERE type = 'view'"))
    await db.run(removeMain(view).replace('CREATE VIEW', 'CREATE TEMP VIEW'));
  await db.run('PRAGMA query_only = ON');
}

/** main.account would reach past the temporary view. */
function removeMain(sql: string): string {
  const tokens = [...sql.matchAll(token)].filter((match) => match[1]);
  const at = tokens.findIndex(([text], index) => /^["'`[]?main["'`\]]?$/i.test(text) && tokens[index + 1]?.[0] === '.');
  return at < 0 ? sql : removeMain(`${sql.slice(0, tokens[at].index)}  ${sql.slice(tokens[at + 1].index + 1)}`);
}
