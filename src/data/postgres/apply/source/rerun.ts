import { UserError } from '../../../../base/errors';
import type { Cell, Journal } from '../../../../core/log/rows';
import type { ApplyStep, Conflict, SqlJob } from '../../../../core/ports/engine';
import { unauthorized } from '../../../apply/conflicts';
import { isEmpty } from '../../../sql/job-statements';
import type { Catalog } from '../../catalog/catalog';
import { ConnectionLost, isServerError } from '../../connection/errors';
import type { Session } from '../../connection/session';
import { runStatement } from '../../jobs/run-statement';

/* Runs a step's SQL again, in the same way on the copy and on the source. */

export type Counts = Journal['counts'];

export interface StatementResult {
  sql: string;
  /** Kept only for code, which can act on anything that it reads. */
  rows?: Cell[][];
  error?: string;
  /** A statement found no row, and `error` is its `orElse`. */
  isStopped?: boolean;
}

/** Locks, grants, a full disk and the like: these say nothing about the step. */
const serverTrouble = /^(08|25006|40|42501|53|55P03|57|58|XX)/;

/** Gives the server's words if it refuses the work, which is then undone. */
export async function refusalOf(session: Session, work: () => Promise<unknown>): Promise<string | undefined> {
  await session.batch('SAVEPOINT attempt');
  try {
    await work();
  } catch (error) {
    const isRule = error instanceof UserError && !(error instanceof ConnectionLost);
    if (!isRule && (!isServerError(error) || serverTrouble.test(error.code ?? ''))) throw error;
    await session.batch('ROLLBACK TO attempt; RELEASE attempt');
    return error.message;
  }
  await session.batch('RELEASE attempt');
  return undefined;
}

/** A step's deferred checks and triggers belong to it, as they did when it was a transaction of its own. */
export function endStep(session: Session): Promise<unknown> {
  return session.batch('SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED');
}

/** Empty if every rule of the step's `authorize` finds a row. */
export async function checkRules(session: Session, { authorize = [] }: ApplyStep): Promise<Conflict[]> {
  for (const rule of authorize) {
    const { rows } = await attempt(session, [rule], { maxRows: 1, readOnly: true });
    if (!rows?.length) return [unauthorized(rule)];
  }
  return [];
}

/** A SQL tool's statements stand or fall together. Code can go on after one has failed. */
export async function rerun(session: Session, { statements = [], isCode }: ApplyStep): Promise<StatementResult[]> {
  if (!isCode) {
    const { error, isStopped } = await attempt(session, statements, { maxRows: 1, readOnly: false });
    return [{ sql: '', error, isStopped }];
  }
  const results: StatementResult[] = [];
  for (const statement of statements)
    results.push({
      sql: statement.sql,
      ...(await attempt(session, [statement], { maxRows: Number.MAX_SAFE_INTEGER, readOnly: false })),
    });
  return results;
}

async function attempt(
  session: Session,
  statements: NonNullable<ApplyStep['statements']>,
  options: Pick<SqlJob, 'maxRows' | 'readOnly'>,
): Promise<Partial<StatementResult>> {
  let rows: Cell[][] | undefined;
  let isStopped = false;
  const error = await refusalOf(session, async () => {
    for (const { sql, parameters, orElse } of statements) {
      const result = await runStatement(session, sql, { ...options, parameters, maxBytes: 64e6 });
      rows = result.rows?.rows;
      isStopped = Boolean(orElse) && isEmpty(result);
      if (isStopped) throw new UserError(String(orElse));
    }
    if (!options.readOnly) await endStep(session);
  });
  return error === undefined ? { rows } : { error, isStopped };
}

/** How many rows of each table the work writes, by the server's own count, which takes in cascades and triggers. */
export async function counting<T>(session: Session, catalog: Catalog, work: () => Promise<T>): Promise<[T, Counts]> {
  const read = async (sign: number): Promise<Counts> => {
    const { rows } = await session.query(`SELECT relid, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_xact_user_tables
      WHERE n_tup_ins + n_tup_upd + n_tup_del > 0`);
    return rows.flatMap((row) => {
      const [oid = 0, inserted = 0, updated = 0, deleted = 0] = row.map(Number);
      const table = tableWithOid(catalog, oid);
      return table ? { table, inserted: inserted * sign, updated: updated * sign, deleted: deleted * sign } : [];
    });
  };
  const before = await read(-1);
  const result = await work();
  return [result, sumOf([...before, ...(await read(1))])];
}

/** A partition stands for its table. */
export function tableWithOid(catalog: Catalog, oid: number): string | undefined {
  return catalog.withOid(catalog.withOid(oid)?.root ?? oid)?.name;
}

/** One entry for each table whose sums are not all zero. */
export function sumOf(counts: Counts): Counts {
  const sums = new Map<string, Counts[number]>();
  for (const { table, inserted, updated, deleted } of counts) {
    const sum = sums.get(table) ?? { table, inserted: 0, updated: 0, deleted: 0 };
    sums.set(table, {
      table,
      inserted: sum.inserted + inserted,
      updated: sum.updated + updated,
      deleted: sum.deleted + deleted,
    });
  }
  return [...sums.values()].filter(({ inserted, updated, deleted }) => inserted || updated || deleted);
}
