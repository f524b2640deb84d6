import { codeOf, UserError } from '../../../base/errors';
import { inEnglish } from '../../../base/l10n';
import { memoByObject } from '../../../base/memo';
import type { Changes } from '../../../core/log/rows';
import type { SqlJob, SqlOutcome } from '../../../core/ports/engine';
import { afterStatement, type Done, isEmpty, type StatementResult } from '../../sql/job-statements';
import { type Connection, sqliteErrorText } from '../connection';
import { holdToTables } from '../model/held-tables';
import { hideColumns } from '../model/hidden-columns';
import { withoutMain } from '../model/without-main';
import { diffSchemas, findRenamedTable, readSchema, type SchemaEntry } from '../schema/schema';
import { readStorageTables, readVirtualTables } from '../schema/virtual-tables';
import type { BranchCopy } from './branch-copy';
import { Capture, compareWith } from './capture';
import { areCountersReset, keepingChanges, readCounters, resetCounters } from './counters';
import { rollBackCheckingKeys } from './deferred-keys';
import { planStatement, type StatementPlan } from './statement-plan';
import { runStatement } from './statement-run';
import { changesOf } from './step-changes';

/** Between jobs a connection's schema never changes, so a query's plan holds for as long as the connection does. */
const queryPlansOf = memoByObject((_connection: Connection) => new Map<string, StatementPlan>());
const mostPlans = 100;

/** One job, in one transaction on the branch's copy, which it leaves as it found it. */
export class JobRun {
  private readonly connection: Connection;
  private readonly capture: Capture;
  private done: Done = { kind: 'done', changed: 0 };
  private schemaBefore: SchemaEntry[] | undefined;
  private readonly unlisted = new Set<string>();
  private needsSnapshot = false;
  private defersForeignKeys = false;

  constructor(
    private readonly copy: BranchCopy,
    private readonly job: SqlJob,
  ) {
    this.connection = copy.connection();
    this.capture = new Capture(this.connection);
  }

  /** After `needs-snapshot`, `finishWithSnapshot` must follow. That costs the file's size, so it is not timed. */
  execute(): SqlOutcome | { kind: 'needs-snapshot' } {
    const { job } = this;
    let statement = 0;
    if (!job.readOnly || !areCountersReset(this.connection)) resetCounters(this.connection, job.counters);
    this.connection.exec(`PRAGMA foreign_keys = ${job.foreignKeys ? 'ON' : 'OFF'}; BEGIN`);
    try {
      for (const sql of job.statements) {
        this.done = afterStatement(this.done, job, statement, this.runOne(sql));
        if (this.done.stoppedAt !== undefined) {
          this.connection.rollBack();
          return this.done;
        }
        statement++;
      }
      const { done } = this;
      if (job.whenEmpty !== undefined && isEmpty(done)) {
        const { rows } = this.runOne(job.whenEmpty);
        if (rows) done.emptyRows = rows;
      }
      if (job.counters) done.counters = readCounters(this.connection);
    } catch (error) {
      this.connection.rollBack();
      return { kind: 'error', message: inEnglish(() => sqliteErrorText(error)), statement };
    }
    return this.needsSnapshot ? { kind: 'needs-snapshot' } : this.finish(() => this.readRowChanges());
  }

  finishWithSnapshot(): SqlOutcome {
    return this.finish(() => {
      const storage = readStorageTables(this.connection);
      const written = this.capture.readWritten().filter(({ shape }) => !storage.has(shape.name));
      const schema = this.schemaBefore ? diffSchemas(this.schemaBefore, readSchema(this.connection)) : [];
      // sql.js exports only committed data. The copy then loads its state again.
      this.connection.exec('COMMIT');
      const snapshot = this.copy.saveAndUnload();
      const tables = written.length > 0 ? compareWith(this.copy.connection(), written) : [];
      const unlisted = [...this.unlisted];
      return { tables, snapshot, ...(schema.length > 0 && { schema }), ...(unlisted.length > 0 && { unlisted }) };
    });
  }

  private runOne(sql: string): StatementResult {
    const { connection, capture } = this;
    const plan = this.planOf(this.guard(sql));
    if (!plan.writes && !plan.changesSchema) return runStatement(connection, plan, this.job);
    if (plan.writes && this.job.readOnly) {
      throw new UserError('This statement writes, and only reading is allowed here. Use a SELECT.');
    }
    this.defersForeignKeys ||= plan.defersForeignKeys;
    if (plan.changesSchema) return this.runSchemaChange(plan);
    const unwatched = plan.tables.filter((table) => !capture.watch(table));
    for (const table of plan.virtualTables.length > 0 ? readVirtualTables(connection) : [])
      if (plan.virtualTables.includes(table.name) && !capture.watchVirtual(table)) unwatched.push(table.name);
    const writesBefore = connection.number('SELECT total_changes()');
    const result = runStatement(connection, plan, this.job);
    const wrote = plan.verb === 'ANALYZE' || connection.number('SELECT total_changes()') > writesBefore;
    if (wrote) for (const table of unwatched) this.unlisted.add(table);
    this.needsSnapshot ||= this.unlisted.size > 0;
    return result;
  }

  private guard(sql: string): string {
    const { connection, job } = this;
    if (job.tables) return holdToTables(connection, sql, job.tables, job);
    if (job.hidden) hideColumns(connection, job.hidden);
    return job.hidden ? withoutMain(sql) : sql;
  }

  private planOf(sql: string): StatementPlan {
    const { connection } = this;
    const plan = (): StatementPlan => keepingChanges(connection, () => planStatement(connection, sql));
    if (this.schemaBefore || this.job.hidden || this.job.tables) return plan();
    const known = queryPlansOf(connection);
    const found = known.get(sql) ?? plan();
    if (known.size >= mostPlans) known.clear();
    if (!found.writes) known.set(sql, found);
    return found;
  }

  private runSchemaChange(plan: StatementPlan): StatementResult {
    const { connection, capture } = this;
    const before = readSchema(connection);
    this.schemaBefore ??= before;
    this.needsSnapshot = true;
    capture.unwatchAll();
    // DROP TABLE can reach other tables' rows, through cascades.
    if (plan.verb === 'DROP') for (const table of plan.tables) capture.watch(table);
    const result = runStatement(connection, plan, this.job);
    capture.unwatchAll();
    const renamed = plan.verb === 'ALTER' && findRenamedTable(before, readSchema(connection));
    if (renamed) capture.followRename(renamed.from, renamed.to);
    return result;
  }

  private readRowChanges(): Changes | undefined {
    const written = this.capture.readWritten();
    if (this.defersForeignKeys) rollBackCheckingKeys(this.connection);
    else this.connection.rollBack();
    return changesOf(this.connection, compareWith(this.connection, written));
  }

  private finish(readChanges: () => Changes | undefined): SqlOutcome {
    try {
      const changes = readChanges();
      return changes ? { ...this.done, changes } : this.done;
    } catch (error) {
      if (!codeOf(error)?.startsWith('SQLITE_CONSTRAINT')) throw error;
      this.connection.rollBack();
      return { kind: 'error', message: inEnglish(() => sqliteErrorText(error)) };
    }
  }
}
