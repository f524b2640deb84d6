/** The child process of db.ts. It holds one transaction. */
import { existsSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { type Mode, type Parameters, type Rows, token, tokenize, type Value } from '../db.ts';
import { settings } from '../settings.ts';

type Request = { sql: string; parameters: Parameters; maxRows: number };

let db: DatabaseSync | undefined;

function begin(mode: Mode): void {
  const { database, foreignKeys, toolSeconds } = settings;
  if (database && !existsSync(database)) throw new Error('unable to open database file');
  db = new DatabaseSync(database ? database + (mode === 'lock' ? '-lock' : '') : ':memory:', {
    enableForeignKeyConstraints: foreignKeys,
    // The file's own views and triggers may rely on it.
    enableDoubleQuotedStringLiterals: true,
    timeout: Math.ceil(toolSeconds * 1000),
  });
  db.exec(mode === 'read' ? 'PRAGMA query_only = ON; BEGIN' : mode === 'deferred' ? 'BEGIN' : 'BEGIN IMMEDIATE');
}

function run({ sql, parameters, maxRows }: Request): Rows {
  // ON CONFLICT ROLLBACK ends the transaction, and a later statement would be committed by itself.
  if (!db?.isTransaction) throw new Error('The transaction has been rolled back.');
  const counters = db.prepare('SELECT total_changes() AS total, changes() AS last');
  const before = Number(counters.get()?.total);
  // SQLite takes a misspelt name in double quotes for text. In backticks it is an error.
  db.prepare(sql.replace(token, toBackticks));
  const statement = db.prepare(sql);
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  // Otherwise :user and $user would be one name.
  statement.setAllowBareNamedParameters(false);
  // Foreign keys are checked only after the last row of a RETURNING.
  const mustFinish = tokenize(sql.toUpperCase()).includes('RETURNING');
  const values: Value[][] = [];
  for (const row of Array.isArray(parameters) ? statement.iterate(...parameters) : statement.iterate(parameters))
    if (values.push(row as unknown as Value[]) > maxRows && !mustFinish) break;
  const written = Number(counters.get()?.total) - before;
  return {
    columns: statement.columns().map(({ name }) => name),
    values: values.slice(0, maxRows),
    more: values.length > maxRows,
    // SQLite counts no change to a view, so what its triggers wrote stands in.
    changed: written && (Number(counters.get()?.last) || written),
  };
}

function toBackticks(text: string): string {
  return text.startsWith('"') ? `\`${text.slice(1, -1).replaceAll('""', '"').replaceAll('`', '``')}\`` : text;
}

function reply(work: () => unknown): void {
  try {
    process.send?.(work() ?? {});
  } catch (error) {
    process.send?.(error);
  }
}

process.on('message', (request: Request) => reply(() => run(request)));
process.on('disconnect', () => db?.close());
reply(() => begin(process.argv[2] as Mode));
