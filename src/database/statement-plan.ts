import { UserError } from '../core/errors';
import { t } from '../core/l10n';
import type { Connection } from './connection';
import { type ParsedStatement, parseStatement } from './statement-rules';

/** What a statement can do, its triggers and foreign-key actions included. */
export interface StatementPlan extends ParsedStatement {
  columns: string[];
  writes: boolean;
  /** The ordinary tables that it can write. */
  tables: string[];
  changesSchema: boolean;
  writesVirtualTable: boolean;
  defersForeignKeys: boolean;
}

interface Instruction {
  opcode: string;
  p1: number;
  p2: number;
  p3: number;
}

const mainDatabase = 0;

/**
 * Prepares a statement without running it. sql.js has no authorizer and no `sqlite3_stmt_readonly`, so the facts come
 * from the bytecode, which also lists every trigger program that the statement can reach.
 */
export function planStatement(connection: Connection, text: string): StatementPlan {
  const parsed = parseStatement(text);
  const columns = connection.withStatement(parsed.sql, (statement) => statement.getColumnNames());
  const program = parsed.verb === 'EXPLAIN' ? [] : readProgram(connection, parsed.sql);
  const all = (opcode: string): Instruction[] => program.filter((instruction) => instruction.opcode === opcode);
  if (all('ParseSchema').some(({ p1 }) => p1 !== mainDatabase) && parsed.verb === 'CREATE') {
    throw new UserError(
      () =>
        t`A temporary table, view or trigger is not allowed: it would outlast the call. Use a WITH clause, or an ordinary table.`,
    );
  }
  const rootPages = [
    ...all('OpenWrite').flatMap(({ p2, p3 }) => (p3 === mainDatabase ? [p2] : [])),
    ...all('Clear').flatMap(({ p1, p2 }) => (p2 === mainDatabase ? [p1] : [])),
  ];
  return {
    ...parsed,
    columns,
    // IF EXISTS can make a statement do nothing today and write on another branch.
    writes: all('Transaction').some(({ p2 }) => p2 !== 0) || ['CREATE', 'DROP'].includes(parsed.verb),
    tables: tablesAt(connection, rootPages),
    changesSchema: all('SetCookie').length > 0,
    writesVirtualTable: all('VUpdate').length > 0,
    defersForeignKeys: all('FkCounter').some(({ p1 }) => p1 !== 0),
  };
}

function readProgram(connection: Connection, sql: string): Instruction[] {
  return connection.withStatement(`EXPLAIN ${sql}`, (statement) => {
    const program: Instruction[] = [];
    while (statement.step()) {
      const [, opcode, p1, p2, p3] = statement.get() as [number, string, number, number, number];
      program.push({ opcode, p1, p2, p3 });
    }
    return program;
  });
}

function tablesAt(connection: Connection, rootPages: number[]): string[] {
  if (rootPages.length === 0) return [];
  return connection
    .all<[string]>(`SELECT DISTINCT tbl_name FROM main.sqlite_schema WHERE rootpage IN (${rootPages.join()})`)
    .map(([name]) => name);
}
