import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { Interrupted } from '../../../base/workers/errors';
import { type Address, nameOf } from '../connection/address';
import { isServerError } from '../connection/errors';

export const limitSeconds = 120;
const lockWaitSeconds = 5;

export function isLockTrouble(error: unknown): boolean {
  return isServerError(error) && /^(55P03|40P01|40001)$/.test(error.code ?? '');
}

/** Gives what stopped the work its cause and the next step. */
export async function explained<T>(address: Address, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isServerError(error) && !(error instanceof Interrupted)) throw error;
    throw new UserError(t`Nothing was applied to ${nameOf(address)}: ${explanationOf(error)}`);
  }
}

function explanationOf(error: Error & { code?: string }): string {
  const { code, message } = error;
  if (error instanceof Interrupted)
    return t`it took more than ${limitSeconds} seconds. Apply fewer rows at a time, or when the server is less busy.`;
  if (isLockTrouble(error))
    return t`another program has kept it locked for ${lockWaitSeconds} seconds. Let that program finish its transaction, then apply again.`;
  if (code === '25006') return t`it is read-only (${message}). Apply on the primary server, as a role that may write.`;
  if (code === '42501') return t`${message}. Have the owner grant that, or apply as another role.`;
  return t`${message}. Look in the server's log for the cause, then apply again.`;
}
