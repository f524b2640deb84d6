import type { ApplyOutcome, DatabaseSource } from '../../core/database';
import { messageOf, UserError } from '../../core/errors';
import { t } from '../../core/l10n';
import type { TableChanges } from '../../core/rows';
import { readFileState } from '../file-state';
import { requireNodeSqlite } from '../live-file';
import { LiveConnection, lockWaitSeconds, resultCodeOf, resultCodes } from './live-connection';
import { deleteOldReceipts, Receipt } from './receipt';
import { writeChanges } from './transaction';

export interface ApplyRequest {
  source: DatabaseSource;
  tables: TableChanges[];
  steps: string[];
  receiptFolder: string;
}

export type ApplyApi = { apply(request: ApplyRequest): ApplyOutcome };

function saveInstead(): string {
  return t`Save the branch as a new database file instead.`;
}

export function applyToFile({
  source: { path, foreignKeys },
  tables,
  steps,
  receiptFolder,
}: ApplyRequest): ApplyOutcome {
  // SQLite would create a missing file.
  const file = readFileState(path);
  if (!file) throw new UserError(t`The database ${path} no longer exists, so nothing was applied. ${saveInstead()}`);
  const sqlite = requireNodeSqlite();
  deleteOldReceipts(receiptFolder);
  let live: LiveConnection | undefined;
  try {
    live = new LiveConnection(sqlite, file.realPath);
    return writeChanges(live, tables, foreignKeys, new Receipt(receiptFolder, [file.realPath, steps, tables]));
  } catch (error) {
    if (resultCodeOf(error) === undefined) throw error;
    throw new UserError(t`Nothing was applied to ${path}: ${explain(error)}`);
  } finally {
    live?.close();
  }
}

function explain(error: unknown): string {
  const message = messageOf(error);
  switch (resultCodeOf(error)) {
    case resultCodes.busy:
      return t`another program has kept it locked for ${lockWaitSeconds} seconds. Let that program finish its transaction, then apply again.`;
    case resultCodes.readOnly:
      return t`it is read-only. Check the permissions of the file and of its folder, then apply again.`;
    case resultCodes.corrupt:
    case resultCodes.notADatabase:
      return t`it is damaged or encrypted (${message}). ${saveInstead()}`;
    default:
      return /no such|unknown function|no query solution/.test(message)
        ? t`it needs something that only its own program has (${message}). ${saveInstead()}`
        : t`${message}. Check the file's permissions and the free disk space, then apply again.`;
  }
}
