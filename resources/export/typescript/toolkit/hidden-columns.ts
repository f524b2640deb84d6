/**
 * Keeps columns from the model's own SQL. A name is looked up among temporary objects first. So a temporary view can
 * stand in for a table, and not even a WHERE learns what it leaves out.
 */
import { type Rows, type Transaction, token } from '../db.ts';
import { hiddenMark } from './hiding.ts';

/** By table. */
export type HiddenColumns = Record<string, string[]>;

const columnsSql = "SELECT name FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1";
const storageSql = "SELECT name FROM pragma_table_list WHERE type = 'shadow' AND instr(name, ? || '_') = 1";
const viewsSql = "SELECT sql FROM main.sqlite_schema WHERE type = 'view'";

export async function runWithout(hidden: HiddenColumns | undefined, db: Transaction, sql: string): Promise<Rows> {
  if (!hidden) return db.run(sql);
  const raw = /sqlite_(dbpage|stat[34])/i.exec(sql);
  if (raw) throw new Error(`no such table: ${raw[0]}`);
  const texts = async (query: string, ...values: string[]): Promise<string[]> =>
    (await db.all(query, values)).values.map(String);
  const standIn = (name: string, query: string): Promise<Rows> =>
    db.run(`CREATE TEMP VIEW IF NOT EXISTS ${quoted(name)} AS ${query}`);
  await db.run('PRAGMA query_only = OFF');
  for (const [table, secret] of Object.entries(hidden)) {
    const columns = (await texts(columnsSql, table)).map((name) =>
      secret.some((each) => each.toLowerCase() === name.toLowerCase())
        ? `'${hiddenMark}' AS ${quoted(name)}`
        : quoted(name),
    );
    if (columns.length > 0) await standIn(table, `SELECT ${columns} FROM main.${quoted(table)}`);
    for (const name of await texts(storageSql, table)) await standIn(name, `SELECT '${hiddenMark}' AS hidden`);
  }
  // The file's own views read the tables themselves, and their temporary twins read the stand-ins.
  for (const view of await texts(viewsSql)) await db.run(withoutMain(view).replace('CREATE VIEW', 'CREATE TEMP VIEW'));
  await db.run('PRAGMA query_only = ON');
  return db.run(withoutMain(sql));
}

export function quoted(...names: string[]): string {
  return names.map((name) => `"${name.replaceAll('"', '""')}"`).join(', ');
}

/** main.account would reach past the stand-in. */
function withoutMain(sql: string): string {
  const tokens = [...sql.matchAll(token)].filter((match) => match[1]);
  const at = tokens.findIndex(([text], index) => /^["'`[]?main["'`\]]?$/i.test(text) && tokens[index + 1]?.[0] === '.');
  const [name, dot] = [tokens[at], tokens[at + 1]];
  return name && dot ? withoutMain(`${sql.slice(0, name.index)}  ${sql.slice(dot.index + 1)}`) : sql;
}
