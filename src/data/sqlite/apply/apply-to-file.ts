import { join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { TableChanges } from '../../../core/log/rows';
import type { FileSource } from '../../../core/ports/database-source';
import type { ApplyOutcome, ApplyPlan, Presence } from '../../../core/ports/engine';
import { mergeChanges } from '../../merge-changes';
import { readFileState } from '../files/file-state';
import { requireNodeSqlite } from '../files/live-file';
import { SnapshotFolder } from '../snapshots/snapshot-folder';
import { Baseline } from './baseline';
import { CommitRecord, deleteOldRecords } from './commit-record';
import { LiveConnection, lockWaitSeconds, resultCodeOf, resultCodes } from './live-connection';
import { writeSteps } from './transaction';
import { planEdits } from './write-rows';

export interface ApplyRequest {
  source: FileSource;
  plan: ApplyPlan;
  snapshotFolder: string;
}

export const applyApi = { apply: applyToFile, conflictsOf, presenceOf };

function saveInstead(): string {
  return t`Save the branch as a new database file instead.`;
}

function applyToFile(request: ApplyRequest): ApplyOutcome {
  const recordFolder = join(request.snapshotFolder, 'receipts');
  const steps = request.plan.steps.flatMap(({ step, changes }) => (changes ? step : []));
  const net = netChangesOf(request.plan);
  deleteOldRecords(recordFolder);
  return withUserFile(request, (live, baseline, path) =>
    writeSteps(live, baseline.run(), net, new CommitRecord(recordFolder, [path, steps, net])),
  );
}

function conflictsOf(request: ApplyRequest): ApplyOutcome {
  return withUserFile(request, (live, baseline) => writeSteps(live, baseline.run(), netChangesOf(request.plan)));
}

function presenceOf(request: ApplyRequest): Presence {
  return withUserFile(request, (live, baseline) => {
    const net = netChangesOf(request.plan);
    live.beginWriting();
    const { edits, conflicts } = planEdits(live, net);
    if (conflicts.length > 0) return 'changed';
    // A row with no key is there if the file has more of it than the branch began with.
    const before = planEdits(baseline.startingCopy()[1], net).edits.flatMap((edit) => edit.keylessCounts());
    const keyless = edits
      .flatMap((edit) => edit.keylessCounts())
      .map(({ copies, amount }, at) => ((copies - (before[at]?.copies ?? 0)) * amount > 0 ? 'left' : 'found'));
    const versions = [...edits.flatMap((edit) => edit.versions()), ...keyless];
    if (versions.length === 0 || versions.includes('left')) return 'present';
    return versions.includes('found') ? 'undone' : 'changed';
  });
}

function netChangesOf({ steps }: ApplyPlan): TableChanges[] {
  return mergeChanges(steps.flatMap(({ changes }) => changes ?? []))?.tables ?? [];
}

function withUserFile<T>(
  { source: { path, foreignKeys }, plan, snapshotFolder }: ApplyRequest,
  work: (live: LiveConnection, baseline: Baseline, realPath: string) => T,
): T {
  // SQLite would create a missing file.
  const file = readFileState(path);
  if (!file) throw new UserError(t`The database ${path} no longer exists, so nothing was applied. ${saveInstead()}`);
  const sqlite = requireNodeSqlite();
  const baseline = new Baseline(new SnapshotFolder(snapshotFolder), plan, foreignKeys);
  let live: LiveConnection | undefined;
  try {
    live = new LiveConnection(sqlite, file.realPath);
    return work(live, baseline, file.realPath);
  } catch (error) {
    if (resultCodeOf(error) === undefined) throw error;
    throw new UserError(t`Nothing was applied to ${path}: ${explainApplyError(error)}`);
  } finally {
    live?.close();
    baseline.close();
  }
}

function explainApplyError(error: unknown): string {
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
