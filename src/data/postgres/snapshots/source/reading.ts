import { codeOf, UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { nameOf } from '../../connection/address';
import type { Session } from '../../connection/session';

/** It gives up on a lock before the server looks for a deadlock, so the user's own transaction is never the victim. */
export const beginReading = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL lock_timeout = '800ms'; SET LOCAL jit = off`;
const lockAttempts = 4;

export function isLockTimeout(error: unknown): boolean {
  return codeOf(error) === '55P03';
}

/** One short transaction on the user's database. */
export async function reading<T>(session: Session, work: () => Promise<T>): Promise<T> {
  try {
    await session.batch(beginReading);
    return await work();
  } finally {
    if (session.isOpen) await session.batch('ROLLBACK');
  }
}

/** Tries again while a table is locked, for a few seconds, and holds no lock between the attempts. */
export async function patiently<T>(session: Session, work: () => Promise<T>): Promise<T> {
  for (let attempt = 0; attempt < lockAttempts; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!isLockTimeout(error)) throw error;
      await session.batch('ROLLBACK');
    }
  }
  const { rows } = await session.query(`SELECT relation::regclass FROM pg_locks JOIN pg_class c ON c.oid = relation
    WHERE mode = 'AccessExclusiveLock' AND relkind IN ('r', 'p', 'm')
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1`);
  const locked = rows[0]?.[0] ?? nameOf(session.address);
  throw new UserError(
    () =>
      t`Another program has locked ${locked}, as a migration does, so no copy can be taken. Try again when it is done.`,
  );
}
