import { englishOf, UserError } from '../../../base/errors';
import { inEnglish } from '../../../base/l10n';
import { longestTimerMs } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import type { DataState } from '../../../core/log/data-state';
import type { RunLimits, SqlJob, SqlOutcome } from '../../../core/ports/engine';
import { readChanges } from '../branch/read-changes';
import type { OpenState, States } from '../branch/states';
import { sqlAt } from '../clock/clock';
import { isServerError } from '../connection/errors';
import { RowTooLarge } from '../connection/exchange';
import { errorText } from './error-text';
import { guardModelSql } from './model/guard';
import { forgetBindings } from './parameters/bind';
import { runRead, runWrite, type StatementResult } from './run-statement';

export { runStatement } from './run-statement';

type Done = Extract<SqlOutcome, { kind: 'done' }>;

export async function runJob(states: States, state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
  const work = (open: OpenState): Promise<SqlOutcome> => {
    limits.onBegin?.();
    return open.session.within(limits, () => runStatements(open, state, job, limits.seconds));
  };
  try {
    return await (job.readOnly ? states.read(state, work, limits.signal) : states.write(state, work, limits.signal));
  } catch (error) {
    if (error instanceof Interrupted) return { kind: error.reason };
    const { cause } = error as Error;
    if (cause instanceof RowTooLarge) return { kind: 'error', message: englishOf(cause) };
    throw error;
  }
}

async function runStatements(open: OpenState, state: DataState, job: SqlJob, seconds: number): Promise<SqlOutcome> {
  const { session } = open;
  const runOne = async (written: string, isLast = false): Promise<StatementResult> => {
    const isGuarded = job.isFromModel || job.hidden;
    const sql = sqlAt(isGuarded ? await guardModelSql(open, written, job.hidden) : written, state.now);
    if (!job.readOnly) return runWrite(session, sql, job, true);
    return runRead(session, sql, isLast ? { ...job, finish: open.finish } : job);
  };
  const done: Done = { kind: 'done', changed: 0 };
  const deadline = performance.now() + seconds * 1000;
  let statement: number | undefined = 0;
  try {
    // The server keeps the limit too, in case Spotter is killed.
    session.sendWithNext(`SET LOCAL statement_timeout = ${Math.min(Math.ceil(seconds * 1000), longestTimerMs)}`);
    // Or `currval` would know of another job's ids.
    if (!open.isLive) session.sendWithNext('DISCARD SEQUENCES');
    for (const sql of job.statements) {
      const { rows, changed } = await runOne(
        sql,
        statement === job.statements.length - 1 && job.whenEmpty === undefined,
      );
      if (rows) done.rows = rows;
      done.changed += changed;
      statement++;
    }
    if (job.whenEmpty !== undefined && done.changed === 0 && !done.rows?.rows.length && !done.rows?.more) {
      const { rows } = await runOne(job.whenEmpty, true);
      if (rows) done.emptyRows = rows;
    }
    if (job.counters) done.counters = { rowid: 0, changes: done.changed };
    if (job.readOnly) return done;
    statement = undefined;
    // Deferred constraints and triggers, which would wait for a COMMIT.
    await runOne('SET CONSTRAINTS ALL IMMEDIATE');
    const changes = await readChanges(session, await open.catalog(), state);
    return changes ? { ...done, changes } : done;
  } catch (error) {
    forgetBindings(session);
    if (isServerError(error) && error.code === '57014' && performance.now() >= deadline) return { kind: 'timeout' };
    const at = statement === undefined ? {} : { statement };
    if (isServerError(error)) return { kind: 'error', message: inEnglish(() => errorText(error)), ...at };
    if (error instanceof UserError && session.isOpen) return { kind: 'error', message: englishOf(error), ...at };
    throw error;
  }
}
