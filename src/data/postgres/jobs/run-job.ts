import { Interrupted } from '../../../base/workers/errors';
import type { DataState } from '../../../core/log/data-state';
import type { Cell, Rows } from '../../../core/log/rows';
import type { RunLimits, SqlJob, SqlOutcome } from '../../../core/ports/engine';
import { replaceTokens } from '../../sql/tokens';
import { readChanges } from '../branch/read-changes';
import type { OpenState, States } from '../branch/states';
import { sqlAt } from '../clock/clock';
import { isServerError } from '../connection/errors';
import type { Session } from '../connection/session';
import { parametersOf } from '../dialect/tokenizer';
import { cellOf, textOf } from '../values';

export async function runJob(states: States, state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
  const work = (open: OpenState): Promise<SqlOutcome> => {
    limits.onBegin?.();
    return open.session.within(limits, () => runStatements(open, state, job));
  };
  try {
    return await (job.readOnly ? states.read(state, work, limits.signal) : states.write(state, work, limits.signal));
  } catch (error) {
    if (error instanceof Interrupted) return { kind: error.reason };
    throw error;
  }
}

async function runStatements({ session, catalog }: OpenState, state: DataState, job: SqlJob): Promise<SqlOutcome> {
  const done: Extract<SqlOutcome, { kind: 'done' }> = { kind: 'done', changed: 0 };
  let statement = 0;
  try {
    for (const sql of job.statements) {
      const { rows, changed } = await runStatement(session, sqlAt(sql, state.now), job);
      if (rows) done.rows = rows;
      done.changed += changed;
      statement++;
    }
    if (job.whenEmpty !== undefined && done.changed === 0 && !done.rows?.rows.length)
      done.emptyRows = (await runStatement(session, sqlAt(job.whenEmpty, state.now), job)).rows;
    if (job.readOnly) return done;
    await session.batch('SET CONSTRAINTS ALL IMMEDIATE');
  } catch (error) {
    if (!isServerError(error)) throw error;
    return { kind: 'error', message: error.message, statement };
  }
  const changes = await readChanges(session, await catalog(), state);
  return changes ? { ...done, changes } : done;
}

/** One statement of a tool's, with its parameters by name, in the session's open transaction. */
export async function runStatement(
  session: Session,
  sql: string,
  { parameters, maxRows }: Pick<SqlJob, 'parameters' | 'maxRows' | 'maxBytes' | 'readOnly'>,
): Promise<{ rows?: Rows; changed: number }> {
  const names = [...new Set(parametersOf(sql).map(({ text }) => text))];
  const numbered = replaceTokens(sql, parametersOf(sql), ({ text }) => `$${names.indexOf(text) + 1}`);
  const { command, count, fields, rows } = await session.query(
    numbered,
    names.map((name) => textOf(parameters[name] ?? null)),
  );
  const cells = rows
    .slice(0, maxRows)
    .map((row): Cell[] => fields.map(({ type }, at) => cellOf(row[at] ?? null, type)));
  return {
    ...(fields.length > 0 && {
      rows: { columns: fields.map(({ name }) => name), rows: cells, more: rows.length > maxRows },
    }),
    changed: /^(INSERT|UPDATE|DELETE|MERGE)$/.test(command) ? count : 0,
  };
}
