import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { Interrupted } from '../../../base/workers/errors';
import type { DataState } from '../../../core/log/data-state';
import type { OpenState, States } from '../branch/states';
import type { Relation } from '../catalog/catalog';
import { whyUnusable } from '../catalog/unusable';
import { isServerError } from '../connection/errors';

const secondsOnCopy = 60;
const secondsOnSource = 15;
const queryCanceled = '57014';
const lockNotAvailable = '55P03';

/** The user's server has other work. Both plans that this forbids would also give a table's rows in another order. */
const asGuest = `SET LOCAL lock_timeout = '2s'; SET LOCAL max_parallel_workers_per_gather = 0;
  SET LOCAL synchronize_seqscans = off`;

/** Row changes have their times in UTC. */
export const inUtc = "SET LOCAL TimeZone = 'UTC'";

/** Reads one table for a person, within a time limit. Whatever the server refuses is a UserError. */
export function readTable<T>(
  states: States,
  state: DataState,
  table: string,
  work: (open: OpenState, relation: Relation) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const limited = async (open: OpenState): Promise<T> => {
    const { session, isLive } = open;
    const seconds = isLive ? secondsOnSource : secondsOnCopy;
    try {
      return await session.within({ seconds, signal }, async () => {
        const relation = (await open.catalog()).require(table);
        const unusable = whyUnusable(relation);
        if (unusable?.cannot === 'read')
          throw new UserError(t`The rows of ${table} cannot be shown at this step: ${unusable.reason}`);
        const settings = [
          `SET LOCAL statement_timeout = '${seconds}s'; SET LOCAL jit = off`,
          isLive && asGuest,
          // What a view selects can depend on the time zone.
          relation.kind !== 'view' && inUtc,
        ];
        await session.batch(settings.filter(Boolean).join(';'));
        return work(open, relation);
      });
    } catch (error) {
      throw explained(error, table, seconds);
    }
  };
  return states.read(state, limited, signal);
}

function explained(error: unknown, table: string, seconds: number): unknown {
  const code = isServerError(error) ? error.code : undefined;
  if (code === queryCanceled || (error instanceof Interrupted && error.reason === 'timeout')) {
    return new UserError(
      t`Reading ${table} took more than ${seconds} seconds, and was stopped. Clear the search and the sorting, or if it is a view, look at its tables.`,
    );
  }
  if (code === lockNotAvailable)
    return new UserError(t`Another program has locked ${table}. Try again when it has finished.`);
  if (!isServerError(error)) return error;
  return new UserError(t`The rows of ${table} cannot be shown at this step: ${error.message}`);
}
