import { UserError } from '../base/errors';
import { t } from '../base/l10n';
import type { StartingSnapshot } from '../core/log/data-state';
import { type DatabaseSource, isServer } from '../core/ports/database-source';
import type { DataQueries, SnapshotOptions } from '../core/ports/engine';
import type { Delta } from '../core/ports/model';
import type { Change } from './commands';

export type Activity = Extract<Delta, { kind: 'activity' }>;

export interface StartOptions extends Omit<SnapshotOptions, 'onProgress'> {
  /** Shows the progress. Without it, a server's copy is announced to the controller's listeners. */
  show?(activity: Activity): void;
}

/** The user has stopped a copy, which is no fault. */
export class CopyStopped extends UserError {}

/** Takes a snapshot so that the user can follow it, and stop it. */
export async function takeInView(
  database: DataQueries,
  source: DatabaseSource,
  { need, signal: given, show }: StartOptions,
  emit: (change: Change) => void,
): Promise<StartingSnapshot> {
  const abort = new AbortController();
  const signal = given ? AbortSignal.any([given, abort.signal]) : abort.signal;
  const isAnnounced = !show && isServer(source);
  let shown: number | undefined;
  const onProgress = (fraction: number): void => {
    const tenths = Math.floor(fraction * 10);
    if (tenths === shown || fraction >= 1) return;
    shown = tenths;
    const activity: Activity = isServer(source)
      ? { kind: 'activity', text: t`Copying the database`, ...(tenths > 0 && { done: tenths / 10 }) }
      : { kind: 'activity', text: t`Reading the database: ${tenths * 10}%` };
    if (isAnnounced) emit({ kind: 'copy', abort, activity });
    else show?.(activity);
  };
  try {
    return await database.takeSnapshot(source, { need, signal, onProgress });
  } catch (error) {
    if (!signal.aborted || !isServer(source)) throw error;
    throw new CopyStopped(t`Stopped before the database was copied. Nothing was changed.`);
  } finally {
    if (isAnnounced && shown !== undefined) emit({ kind: 'copy', abort });
  }
}
