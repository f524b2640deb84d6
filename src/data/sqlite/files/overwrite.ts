/** Replaces a database's pages through SQLite's backup, which open connections see and which keeps the journal mode. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { userEnvironment } from '../../../base/processes/environment';
import { requireNodeSqlite } from './live-file';

export interface Overwrite {
  from: string;
  to: string;
}

export type OverwriteOutcome = 'done' | 'locked';

const lockWaitMs = 2000;
const allPages = 2 ** 31 - 1;
const [busyCode, lockedCode] = [5, 6];

/** Runs in the writer's process. */
export async function overwrite({ from, to }: Overwrite): Promise<OverwriteOutcome> {
  const { DatabaseSync, backup } = requireNodeSqlite();
  const [source, target] = [new DatabaseSync(from), new DatabaseSync(to, { timeout: lockWaitMs })];
  try {
    // The backup itself does not wait for a lock.
    target.exec('BEGIN EXCLUSIVE; ROLLBACK');
    await backup(source, to, { rate: allPages });
    return 'done';
  } catch (error) {
    const code = ((error as { errcode?: number }).errcode ?? 0) & 0xff;
    if (code === busyCode || code === lockedCode) return 'locked';
    throw error;
  } finally {
    source.close();
    target.close();
  }
}

export async function overwriteWithPython(
  { from, to }: Overwrite,
  python: string,
  script: string,
): Promise<OverwriteOutcome> {
  try {
    const args = ['-I', '-S', script, from, to, String(lockWaitMs)];
    const { stdout } = await promisify(execFile)(python, args, { env: userEnvironment(), windowsHide: true });
    return stdout.includes('locked') ? 'locked' : 'done';
  } catch (error) {
    const cause = messageOf(error).trim().split('\n').at(-1) ?? '';
    throw new UserError(
      t`Putting the recorded rows back takes Node 22.16 or later, or else Python, and ${python} failed (${cause}). Use a later Node, or name an interpreter in SPOTTER_PYTHON.`,
    );
  }
}
