/** The child process of db.ts. Each transaction has a connection of its own. */
import { existsSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { type Bindings, noRows, type Rows, token, tokensOf, type Value } from '../db.ts';
import { settings } from '../settings.ts';

type Statement = { sql: string; bindings: Bindings; isLimited: boolean };
/** `write` waits for other writers, `deferred` locks nothing until it is used, and `turn` locks only a file beside. */
export type Mode = 'read' | 'write' | 'deferred' | 'turn';
export type Request = { begin: Mode } | Statement | { close: true };
export type Reply = Rows | { error: string };

// A template can leave large columns out, so more is read than may be sent.
const maxRead = Math.max(settings.maxResultBytes * 4, 1_000_000);
let connection: DatabaseSync | undefined;

function begin(mode: Mode): DatabaseSync {
  const { database, foreignKeys, toolSeconds } = settings;
  if (database !== ':memory:' && !existsSync(database)) throw new Error('unable to open database file');
  const file = mode === 'turn' && database !== ':memory:' ? `${database}-lock` : database;
  const opened = new DatabaseSync(file, {
    enableForeignKeyConstraints: foreignKeys,
    // The file's own views and triggers may rely on it.
    enableDoubleQuotedStringLiterals: true,
    timeout: Math.ceil(toolSeconds * 1000),
  });
  opened.exec(mode === 'read' ? 'PRAGMA query_only = ON; BEGIN' : mode === 'deferred' ? 'BEGIN' : 'BEGIN IMMEDIATE');
  return opened;
}

function run(db: DatabaseSync, { sql, bindings, isLimited }: Statement): Rows {
  const counter = (name: string): number => Number(db.prepare(`SELECT ${name}() AS n`).get()?.n);
  const before = counter('total_changes');
  const statement = db.prepare(sql);
  if (sql.includes('"')) refuseQuotedText(db, sql);
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  // Otherwise :user and $user would be one name.
  statement.setAllowBareNamedParameters(false);
  const rows: Rows = { ...noRows, columns: statement.columns().map(({ name }) => name), values: [] };
  const mustFinish = tokensOf(sql).some((token) => token.toUpperCase() === 'RETURNING');
  let size = 0;
  for (const each of Array.isArray(bindings) ? statement.iterate(...bindings) : statement.iterate(bindings)) {
    const row = each as unknown as Value[];
    rows.more = isLimited && (rows.values.length >= settings.maxRows || size > maxRead);
    if (rows.more && !mustFinish) break;
    if (rows.more) continue;
    rows.values.push(row);
    for (const value of row) size += typeof value === 'string' || value instanceof Uint8Array ? value.length : 8;
  }
  const written = counter('total_changes') - before;
  // SQLite counts no change to a view, so what its triggers wrote stands in.
  return { ...rows, changed: written && (counter('changes') || written) };
}

/** SQLite takes a name in double quotes for text when no column has it. In backticks it is always a name. */
function refuseQuotedText(db: DatabaseSync, sql: string): void {
  const inBackticks = (text: string): string => `\`${text.slice(1, -1).replaceAll('""', '"').replaceAll('`', '``')}\``;
  try {
    db.prepare(sql.replace(token, (text) => (text.startsWith('"') ? inBackticks(text) : text)));
  } catch (error) {
    throw new Error(`${(error as Error).message}. Double quotes name a column, and text goes in single quotes`);
  }
}

function answer(request: Request): Rows {
  if ('sql' in request) {
    // ON CONFLICT ROLLBACK ends the transaction, and a later statement would be committed by itself.
    if (!connection?.isTransaction) throw new Error('The transaction has been rolled back');
    return run(connection, request);
  }
  connection?.close();
  connection = undefined;
  if ('begin' in request) connection = begin(request.begin);
  return noRows;
}

process.on('message', (request: Request) => {
  try {
    process.send?.(answer(request));
  } catch (error) {
    process.send?.({ error: (error as Error).message });
  }
});
process.send?.(noRows);
