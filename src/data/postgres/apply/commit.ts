import { ApplyInDoubt, messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { nameOf } from '../connection/address';
import { isServerError } from '../connection/errors';
import { presenceIn } from './checks/presence';
import type { Commit, Receipts } from './receipts';
import { Drift } from './source/drift';
import type { Source } from './source/source';

/** Recovery after a crash resets the statistics, even when the server's first process lives on. */
const serverStart = `concat(extract(epoch FROM pg_postmaster_start_time()), ' ',
  (SELECT extract(epoch FROM stats_reset) FROM pg_stat_bgwriter))`;

export async function commit({ session, ids, drift }: Source, receipts: Receipts): Promise<void> {
  const [transaction, start] = (await session.query(`SELECT pg_current_xact_id(), ${serverStart}`)).rows[0] ?? [];
  const { drawn } = ids;
  const sent: Commit = {
    steps: receipts.steps,
    transaction: String(transaction),
    serverStart: String(start),
    isConfirmed: false,
    drift: drift.rows,
  };
  receipts.write({ drawn, commit: sent });
  try {
    await session.batch('COMMIT');
  } catch (error) {
    if (isServerError(error)) {
      receipts.tryToWrite({ drawn });
      throw error;
    }
    throw new ApplyInDoubt(
      t`${nameOf(session.address)} did not answer the commit, so the rows may or may not be there. Apply again: that finds out, and writes nothing twice. (${messageOf(error)})`,
    );
  }
  receipts.tryToWrite({ drawn, commit: { ...sent, isConfirmed: true } });
}

/** Whether a commit that was sent took effect. Its transaction must be over, which holding the lock on applies ensures. */
export async function wasCommitted({ session, lookup, tables, plan }: Source, sent: Commit): Promise<boolean> {
  const { rows } = await session.query(
    `SELECT CASE WHEN $1::xid8 >= pg_current_xact_id() THEN 'aborted' ELSE pg_xact_status($1::xid8) END, ${serverStart}`,
    [sent.transaction],
  );
  const [status, start] = rows[0] ?? [];
  if (status === 'aborted') return false;
  if (status === 'committed' && start === sent.serverStart) return true;
  // A crash can give the id of a lost transaction to another, and the server forgets old ids.
  if ((await presenceIn(lookup, tables.catalog, plan, new Drift(sent.drift))) === 'present') return true;
  throw new ApplyInDoubt(
    t`An earlier apply was cut short, and ${nameOf(session.address)} can no longer say whether it was committed. Its rows are not there now, and nothing was written. Unless your app has since removed them, redo the branch (--redo).`,
  );
}
