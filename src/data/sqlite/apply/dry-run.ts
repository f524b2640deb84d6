import { createHash } from 'node:crypto';
import { messageOf } from '../../../base/errors';
import type { Statement } from '../../../core/log/calls';
import type { TableChanges } from '../../../core/log/rows';
import type { Rule } from '../../../core/log/setup';
import type { ApplyStep } from '../../../core/ports/engine';
import { Capture, compareWith } from '../copy/capture';
import { resetCounters } from '../copy/counters';
import { type Instruction, tablesWrittenBy } from '../copy/statement-plan';
import { parseStatement } from '../copy/statement-rules';
import { changesOf } from '../copy/step-changes';
import { isInternal } from '../schema/schema';
import { readVirtualTables } from '../schema/virtual-tables';
import type { LiveConnection } from './live-connection';
import { type Parent, parentsOf } from './parents';

/** What one statement gave: a digest of its rows, or SQLite's message. */
export interface StatementDigest {
  sql: string;
  rows?: string;
  error?: string;
  /** It found no row, and `error` is its `orElse`. */
  isStopped?: boolean;
}

/** How a step comes out on one database. */
export interface DryRun {
  /** The first rule of `authorize` that found no row. */
  refusedBy?: Rule;
  results: StatementDigest[];
  tables: TableChanges[];
  storage: TableChanges[];
  parents: Parent[];
}

/** Runs a step's own SQL, with the database's triggers and keys in force, and rolls it back. */
export function dryRunStep(live: LiveConnection, step: ApplyStep): DryRun {
  const parents = parentsOf(live, step.changes?.tables ?? []);
  live.exec('SAVEPOINT dry_run');
  resetCounters(live);
  const capture = new Capture(live);
  const statements = (step.statements ?? []).filter(isSafeToRun);
  // Ahead of them all, since even EXPLAIN would disturb changes().
  for (const statement of new Map(statements.map((each) => [each.sql, each])).values())
    watchWritten(capture, live, statement);
  const refusedBy = step.authorize?.find((rule) => !tryStatement(live, rule).foundRow);
  const results: StatementDigest[] = [];
  for (const statement of refusedBy ? [] : statements) {
    const { sql, orElse } = statement;
    const { result, foundRow } = tryStatement(live, statement);
    results.push(orElse && !foundRow && !result.error ? { sql, error: orElse, isStopped: true } : result);
    if (!live.isInTransaction) return { refusedBy, results, tables: [], storage: [], parents };
  }
  const written = capture.readWritten();
  live.exec('ROLLBACK TO dry_run; RELEASE dry_run');
  const { tables = [], storage = [] } = changesOf(live, compareWith(live, written)) ?? {};
  return { refusedBy, results, tables: tables.filter(({ table }) => !isInternal(table)), storage, parents };
}

/** Code with a connection of its own also begins transactions and sets pragmas, which must not reach the user's file. */
function isSafeToRun({ sql }: Statement): boolean {
  try {
    return parseStatement(sql).verb !== 'EXPLAIN';
  } catch {
    return false;
  }
}

function watchWritten(capture: Capture, live: LiveConnection, statement: Statement): void {
  const program = programOf(live, statement);
  for (const table of tablesWrittenBy(live, program)) capture.watch(table);
  if (program.some(({ opcode }) => opcode === 'VUpdate'))
    for (const table of readVirtualTables(live)) capture.watchVirtual(table);
}

function programOf(live: LiveConnection, { sql, parameters }: Statement): Instruction[] {
  try {
    const program = live.run({ sql: `EXPLAIN ${sql}`, parameters }) as [number, string, number, number, number][];
    return program.map(([, opcode, p1, p2, p3]) => ({ opcode, p1, p2, p3 }));
  } catch {
    // Running it reports the cause.
    return [];
  }
}

function tryStatement(live: LiveConnection, statement: Statement): { result: StatementDigest; foundRow: boolean } {
  const { sql } = statement;
  // Unlike changes(), this counts what a view's triggers write.
  const countWrites = (): unknown => live.all('SELECT total_changes()')[0]?.[0];
  const before = countWrites();
  try {
    const rows = live.run(statement);
    const digest = createHash('sha256').update(JSON.stringify(rows)).digest('base64');
    return { result: { sql, rows: digest }, foundRow: rows.length > 0 || countWrites() !== before };
  } catch (error) {
    return { result: { sql, error: messageOf(error) }, foundRow: false };
  }
}
