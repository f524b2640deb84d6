import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import type { Session } from '../../connection/session';

const pollMs = 250;
const blockedPolls = 6;
/** The size of a copy is only a guess, so the bar is not filled by it. */
const measuredShare = 0.95;

/** Calls `look` at once and then at intervals, until the work is done. If it throws, the work is stopped with its error. */
export async function watching<T>(
  look: () => Promise<void>,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const [done, failed] = [new AbortController(), new AbortController()];
  const looking = (async () => {
    while (!done.signal.aborted) {
      await look();
      await sleep(pollMs, undefined, { signal: done.signal }).catch(() => undefined);
    }
  })().catch((error: unknown) => failed.abort(error));
  try {
    return await work(AbortSignal.any([failed.signal, ...(signal ? [signal] : [])]));
  } catch (error) {
    throw failed.signal.aborted ? failed.signal.reason : error;
  } finally {
    done.abort();
    await looking;
  }
}

/** Reports how far the session's database has grown towards `bytes`. */
export function growthOf(
  session: Session,
  bytes: number,
  onProgress?: (fraction: number) => void,
): () => Promise<void> {
  let [empty, furthest] = [0, -1];
  return async () => {
    if (!onProgress) return;
    const size = Number((await session.query('SELECT pg_database_size(current_database())')).rows[0]?.[0]);
    empty ||= size;
    const fraction = measuredShare * Math.min(1, Math.max(0, size - empty) / (bytes || 1));
    if (fraction > furthest) onProgress(fraction);
    furthest = Math.max(furthest, fraction);
  };
}

/** Readers block only a change of schema, but all the application's queries then queue behind that. So the copy yields. */
export function yielding(holder: Session): () => Promise<void> {
  let polls = 0;
  return async () => {
    const { rows } = await holder.query(`SELECT relation::regclass FROM pg_locks
      WHERE CASE WHEN NOT granted AND locktype = 'relation' THEN pg_backend_pid() = ANY (pg_blocking_pids(pid)) END`);
    const table = rows[0]?.[0];
    polls = table ? polls + 1 : 0;
    if (!table || polls < blockedPolls) return;
    throw new UserError(
      () =>
        t`Another program is waiting to change ${table}, so Spotter stopped its copy to let it. Try again when it is done.`,
    );
  };
}
