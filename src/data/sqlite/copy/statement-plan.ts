import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { nameOf, quoteIdentifier, replaceTokens } from '../../sql/tokens';
import type { Connection, SqlConnection } from '../connection';
import { tokenize } from '../dialect/tokenizer';
import { type ParsedStatement, parseStatement } from './statement-rules';

/** What a statement can do, its triggers and foreign-key actions included. */
export interface StatementPlan extends ParsedStatement {
  columns: string[];
  writes: boolean;
  /** The ordinary tables that it can write. */
  tables: string[];
  /** Every table whose rows it can read or write, through views too. */
  reached: string[];
  changesSchema: boolean;
  /** The virtual tables that it can write. */
  virtualTables: string[];
  defersForeignKeys: boolean;
}

export interface Instruction {
  opcode: string;
  p1: number;
  p2: number;
  p3: number;
  p4?: unknown;
}

const mainDatabase = 0;

/**
 * Prepares a statement without running it. sql.js has no authorizer and no `sqlite3_stmt_readonly`, so the facts come
 * from the bytecode, which also lists every trigger program that the statement can reach.
 */
export function planStatement(connection: Connection, text: string): StatementPlan {
  const parsed = parseStatement(text);
  const columns = connection.withStatement(parsed.sql, (statement) => statement.getColumnNames());
  refuseQuotedText(connection, parsed.sql);
  const program = parsed.verb === 'EXPLAIN' ? [] : readProgram(connection, parsed.sql);
  const all = (opcode: string): Instruction[] => program.filter((instruction) => instruction.opcode === opcode);
  if (all('ParseSchema').some(({ p1 }) => p1 !== mainDatabase) && parsed.verb === 'CREATE') {
    throw new UserError(
      () =>
        t`A temporary table, view or trigger is not allowed: it would outlast the call. Use a WITH clause, or an ordinary table.`,
    );
  }

  return {
    ...parsed,
    columns,
    // IF EXISTS can make a statement do nothing today and write on another branch.
    writes: all('Transaction').some(({ p2 }) => p2 !== 0) || ['CREATE', 'DROP'].includes(parsed.verb),
    tables: tablesWrittenBy(connection, program),
    reached: [...new Set(tablesReachedBy(connection, program))],
    changesSchema: all('SetCookie').length > 0,
    virtualTables: virtualTablesAt(connection, all('VUpdate')),
    defersForeignKeys: all('FkCounter').some(({ p1 }) => p1 !== 0),
  };
}

/** SQLite takes a name in double quotes for text when no column has it. In backticks it is always a name. */
function refuseQuotedText(connection: Connection, sql: string): void {
  if (!sql.includes('"')) return;
  const quoted = tokenize(sql).filter(({ text }) => text.startsWith('"'));
  const strict = replaceTokens(sql, quoted, (token) => `\`${nameOf(token).replaceAll('`', '``')}\``);
  try {
    connection.withStatement(strict, () => undefined);
  } catch (error) {
    throw new UserError(() => t`${messageOf(error)}. Double quotes name a column, and text goes in single quotes`);
  }
}

function tablesReachedBy(connection: Connection, program: Instruction[]): string[] {
  const all = (pattern: RegExp): Instruction[] => program.filter(({ opcode }) => pattern.test(opcode));
  const read = all(/^(OpenRead|ReopenIdx)$/).flatMap(({ p2, p3 }) => (p3 === mainDatabase ? p2 : []));
  return [
    ...tablesAt(connection, read),
    ...tablesWrittenBy(connection, program),
    ...virtualTablesAt(connection, all(/^V(Open|Update)$/)),
  ];
}

export function tablesWrittenBy(connection: SqlConnection, program: Instruction[]): string[] {
  const rootPages = program.flatMap(({ opcode, p1, p2, p3 }) => {
    if (opcode === 'OpenWrite' && p3 === mainDatabase) return p2;
    return opcode === 'Clear' && p2 === mainDatabase ? p1 : [];
  });
  return tablesAt(connection, rootPages);
}

/** Bytecode knows a virtual table only by its address, which a query of that table shows too. */
function virtualTablesAt(connection: Connection, instructions: Instruction[]): string[] {
  if (instructions.length === 0) return [];
  const isAmong = (name: string): boolean =>
    readProgram(connection, `SELECT * FROM main.${quoteIdentifier(name)}`).some(
      ({ opcode, p4 }) => opcode === 'VOpen' && instructions.some((each) => each.p4 === p4),
    );
  // A table whose module is missing has no columns.
  return connection
    .all<[string]>("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'virtual' AND ncol > 0")
    .flat()
    .filter(isAmong);
}

export function readProgram(connection: Connection, sql: string): Instruction[] {
  return connection.withStatement(`EXPLAIN ${sql}`, (statement) => {
    const program: Instruction[] = [];
    while (statement.step()) {
      const [, opcode, p1, p2, p3, p4] = statement.get() as [number, string, number, number, number, unknown];
      program.push({ opcode, p1, p2, p3, p4 });
    }
    return program;
  });
}

function tablesAt(connection: SqlConnection, rootPages: number[]): string[] {
  if (rootPages.length === 0) return [];
  return connection
    .all<[string]>(`SELECT DISTINCT tbl_name FROM main.sqlite_schema WHERE rootpage IN (${rootPages.join()})`)
    .map(([name]) => name);
}
