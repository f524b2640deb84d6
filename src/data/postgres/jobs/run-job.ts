import { codeOf, englishOf, UserError } from '../../../base/errors';
import { inEnglish } from '../../../base/l10n';
import { longestTimerMs } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import type { DataState } from '../../../core/log/data-state';
import type { RunLimits, SqlJob, SqlOutcome } from '../../../core/ports/engine';
import { afterStatement, type Done, isEmpty, type StatementResult } from '../../sql/job-statements';
import { readChanges } from '../branch/read-changes';
import type { OpenState, States } from '../branch/states';
import { sqlAt } from '../clock/clock';
import { isServerError } from '../connection/errors';
import { RowTooLarge } from '../connection/exchange';
import { errorText } from './error-text';
import { guardModelSql } from './model/guard';
import { forgetBindings } from './parameters/bind';
import { runRead, runWrite } from './run-statement';

/** A table's stand-in has no primary key for GROUP BY to go by. */
const groupingAdvice = 'Name the columns that you need, in place of *, and list them in GROUP BY.';

export async function runJob(states: States, state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
  const work = (open: OpenState): Promise<SqlOutcome> => {
    limits.onBegin?.();
    const run = (): Promise<SqlOutcome> => runStatements(open, state, job, limits.seconds);
    // On the source the time has run since before connecting.
    return open.isLive ? run() : open.session.within(limits, run);
  };
  try {
    return await (job.readOnly
      ? states.read(state, work, limits.signal, limits.seconds)
      : states.write(state, work, limits.signal));
  } catch (error) {
    if (error instanceof Interrupted) return { kind: error.reason };
    const { cause } = error as Error;
    if (cause instanceof RowTooLarge) return { kind: 'error', message: englishOf(cause) };
    throw error;
  }
}

/**
 * Most calls find their row, so the transaction ends with the main statement, and `whenEmpty` gets a new one. That will
 * not do where the job may have made a setting, such as its tenant.
 */
function mustStayOpen({ statements, whenEmpty }: SqlJob): boolean {
  return whenEmpty !== undefined && (statements.length > 1 || /set_config/i.test(statements.join()));
}

async function runStatements(open: OpenState, state: DataState, job: SqlJob, seconds: number): Promise<SqlOutcome> {
  const { session } = open;
  const runOne = async (written: string, isLast = false): Promise<StatementResult> => {
    const isGuarded = job.isFromModel || job.hidden || job.tables;
    const sql = sqlAt(isGuarded ? await guardModelSql(open, written, job) : written, state.now);
    if (!job.readOnly) return runWrite(session, sql, job, true);
    return runRead(session, sql, isLast ? { ...job, finish: open.finish } : job);
  };
  let done: Done = { kind: 'done', changed: 0 };
  const deadline = performance.now() + seconds * 1000;
  // The server keeps the limit too, in case Spotter is killed.
  const setTimeLimit = `SET LOCAL statement_timeout = ${Math.min(Math.ceil(seconds * 1000), longestTimerMs)}`;
  let statement: number | undefined = 0;
  try {
    session.sendWithNext(setTimeLimit);
    // Or `currval` would know of another job's ids.
    if (!open.isLive) session.sendWithNext('DISCARD SEQUENCES');
    for (const sql of job.statements) {
      const isLast = statement === job.statements.length - 1 && !mustStayOpen(job);
      done = afterStatement(done, job, statement, await runOne(sql, isLast));
      if (done.stoppedAt !== undefined) return done;
      statement++;
    }
    if (job.whenEmpty !== undefined && isEmpty(done)) {
      open.resume?.();
      session.sendWithNext(setTimeLimit);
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
    if ((job.hidden || job.tables) && codeOf(error) === '42803')
      return { kind: 'error', message: `${englishOf(error)}. ${groupingAdvice}`, ...at };
    if (isServerError(error)) return { kind: 'error', message: inEnglish(() => errorText(error)), ...at };
    if (error instanceof UserError && session.isOpen) return { kind: 'error', message: englishOf(error), ...at };
    throw error;
  }
}
