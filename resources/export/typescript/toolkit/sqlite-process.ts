/** The child process of db.ts. Each transaction has a connection of its own. */
import { existsSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { type Bindings, noRows, type Rows, tokensOf, type Value } from '../db.ts';
import { settings } from '../settings.ts';

type Statement = { sql: string; bindings: Bindings; isLimited: boolean };
export type Request = { begin: 'read' | 'write' } | Statement | { close: true };
export type Reply = Rows | { error: string };

// A template can leave large columns out, so more is read than may be sent.
const maxRead = Math.max(settings.maxResultBytes * 4, 1_000_000);
let connection: DatabaseSync | undefined;

function begin(writes: boolean): DatabaseSync {
  const { database, foreignKeys, toolSeconds } = settings;
  if (database !== ':memory:' && !existsSync(database)) throw new Error('unable to open database file');
  const opened = new DatabaseSync(database, {
    enableForeignKeyConstraints: foreignKeys,
    enableDoubleQuotedStringLiterals: true,
    timeout: Math.ceil(toolSeconds * 1000),
  });
  opened.exec(writes ? 'BEGIN IMMEDIATE' : 'PRAGMA query_only = ON; BEGIN');
  return opened;
}

function run(db: DatabaseSync, { sql, bindings, isLimited }: Statement): Rows {
  const counter = (name: string): number => Number(db.prepare(`SELECT ${name}() AS n`).get()?.n);
  const before = counter('total_changes');
  const statement = db.prepare(sql);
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

function answer(request: Request): Rows {
  if ('sql' in request) {
    // ON CONFLICT ROLLBACK ends the transaction, and a later statement would be committed by itself.
    if (!connection?.isTransaction) throw new Error('The transaction has been rolled back');
    return run(connection, request);
  }
  connection?.close();
  connection = undefined;
  if ('begin' in request) connection = begin(request.begin === 'write');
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
