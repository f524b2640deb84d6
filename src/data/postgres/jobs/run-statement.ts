import type { SqlJob } from '../../../core/ports/engine';
import type { StatementResult } from '../../sql/job-statements';
import type { Session } from '../connection/session';
import { identifierOf } from '../dialect/names';
import { isCall } from './code-facts';
import { bind } from './parameters/bind';
import { type ReadOptions, readRows } from './read-rows';
import { onlyReading, type ParsedStatement, parseStatement } from './statement-rules';
import { reviewAudit, takeAudit } from './write-audit';

export type StatementOptions = Pick<SqlJob, 'parameters' | 'maxRows' | 'maxBytes'> & Pick<ReadOptions, 'finish'>;

/**
 * One statement of a tool's, with its parameters by name, in the session's open transaction. It rejects with the
 * server's error, or with a UserError for what the rules refuse. Either way the caller must roll back.
 */
export async function runStatement(
  session: Session,
  sql: string,
  options: StatementOptions & Pick<SqlJob, 'readOnly'>,
): Promise<StatementResult> {
  if (!options.readOnly) return runWrite(session, sql, options, false);
  // The transaction can write again once the savepoint is gone.
  await session.batch('SAVEPOINT spotter_read; SET TRANSACTION READ ONLY');
  const result = await runRead(session, sql, options);
  await session.batch('RELEASE spotter_read');
  return result;
}

/** In a transaction that is read-only already. */
export async function runRead(session: Session, sql: string, options: StatementOptions): Promise<StatementResult> {
  const { writes, unlocked } = parseStatement(sql);
  if (writes) throw onlyReading();
  const { rows } = await readRows(session, await bind(session, unlocked, options.parameters), options);
  return { ...(rows && { rows }), changed: 0 };
}

/** `isLogged` says that the session is on a copy. Elsewhere a function's count includes its triggers' rows. */
export async function runWrite(
  session: Session,
  sql: string,
  options: StatementOptions,
  isLogged: boolean,
): Promise<StatementResult> {
  const statement = parseStatement(sql);
  const request = await bind(session, statement.sql, options.parameters);
  const isWhole = statement.writes || (await callsVolatile(session, statement));
  const before = await takeAudit(session, isLogged);
  const { rows, tag = '' } = await readRows(session, request, { ...options, isWhole });
  const written = await reviewAudit(session, before, isLogged);
  const counted = Number(/^(?:INSERT \d+|UPDATE|DELETE|MERGE) (\d+)$/.exec(tag)?.[1] ?? 0);
  // The tag knows of a view's rows, and of none that a WITH or a function wrote.
  const changed = statement.verb === 'WITH' ? Math.max(counted, written) : counted || written;
  return { ...(rows && { rows }), changed };
}

/** A function that writes for each row must get every row, however few of them are wanted. */
async function callsVolatile(session: Session, { tokens }: ParsedStatement): Promise<boolean> {
  const names = tokens.filter((_, at) => isCall(tokens, at)).map(identifierOf);
  if (names.length === 0) return false;
  const { rows } = await session.query(
    `SELECT FROM pg_catalog.pg_proc
    WHERE proname = ANY ($1) AND provolatile = 'v' AND pronamespace <> 'pg_catalog'::regnamespace`,
    [names],
  );
  return rows.length > 0;
}
