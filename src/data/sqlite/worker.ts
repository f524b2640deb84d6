import { isMainThread, workerData } from 'node:worker_threads';
import initSqlJs from 'sql.js';
import { UserError } from '../../base/errors';
import { memoByObject } from '../../base/memo';
import { serveProcess, serveThread } from '../../base/workers/server';
import { applyApi } from './apply/apply-to-file';
import { compareStates } from './compare/compare-states';
import { BranchCopy } from './copy/branch-copy';
import { withFixedClock } from './copy/clock';
import { JobRun } from './copy/job-run';
import { readPage } from './copy/page';
import { readChangesIn, saveBranch } from './files/branch-file';
import { bytesToShare } from './files/bytes-to-share';
import { readFileState } from './files/file-state';
import { SnapshotFolder } from './files/snapshot-folder';
import { takeSnapshot } from './files/user-file';
import { TableLister } from './reader/table-lister';
import { SchemaInspector } from './schema/schema-inspector';
import { listTables } from './schema/table-list';
import type { WorkerApi, WorkerSettings } from './worker-api';

async function start({ wasm, snapshotFolder }: WorkerSettings): Promise<void> {
  // The old extension functions shadow SQLite's own: their log(100) is 4.6, not 2.
  const sqlJs = await initSqlJs({ locateFile: () => wasm, useOldExtensionFunctions: false });
  const snapshots = new SnapshotFolder(snapshotFolder);
  const inspector = new SchemaInspector(sqlJs);
  const copy = new BranchCopy(sqlJs, snapshots, (changes) => lister.noteReplayed(changes));
  const lister: TableLister = new TableLister(() => copy.connection());
  // A step that changes the schema leaves a snapshot, which gets a new connection.
  const tablesOf = memoByObject(listTables);
  let unfinished: JobRun | undefined;

  /** After an unexpected failure the connection's state is unknown, so the next call loads it again. */
  async function onCopy<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UserError)) copy.unload();
      throw error;
    }
  }

  serveThread({
    takeSnapshot: (source, { report }) => takeSnapshot(sqlJs, snapshots, source, report),
    fingerprint: async (path) => readFileState(path)?.fingerprint,
    loadSchema: async (source) => void (await inspector.load(source)),
    inspect: ({ source, statementLists }) => inspector.inspect(source, statementLists),
    compare: async ([first, second]) => compareStates(sqlJs, snapshots, first, second),
    move: (move) =>
      onCopy(() => {
        // A job that was cancelled between its two calls has left its transaction open.
        if (unfinished) copy.unload();
        unfinished = undefined;
        return copy.move(move);
      }),
    run: (job) =>
      onCopy(() => {
        const run = new JobRun(copy, job);
        const outcome = withFixedClock(job.now, () => run.execute());
        if (outcome.kind === 'needs-snapshot') unfinished = run;
        return outcome;
      }),
    finishWithSnapshot: () =>
      onCopy(() => {
        const run = unfinished;
        unfinished = undefined;
        if (!run) throw new Error('No job is waiting for its snapshot.');
        return run.finishWithSnapshot();
      }),
    tables: () => onCopy(() => tablesOf(copy.connection())),
    page: (request) => onCopy(() => withFixedClock(request.now, () => readPage(copy.connection(), request))),
    markChanges: async (changes) => lister.markChanges(changes),
    list: (request) => onCopy(() => withFixedClock(request.now, () => lister.list(request))),
    value: (request) => onCopy(() => withFixedClock(request.now, () => lister.value(request))),
    saveAs: ({ path, reach }) => onCopy(() => saveBranch(copy, path, (data) => bytesToShare(sqlJs, data, reach))),
    checkOut: (path) => onCopy(() => saveBranch(copy, path, (data) => data.export())),
    changesIn: (file) => onCopy(() => readChangesIn(sqlJs, snapshots, copy, file)),
  } satisfies WorkerApi);
}

if (isMainThread) serveProcess(applyApi);
// Requests wait in the port until `serveThread` listens. A failure to start ends the worker, and reaches the caller.
else void start(workerData as WorkerSettings);
