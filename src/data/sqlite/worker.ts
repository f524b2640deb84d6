import { isMainThread, workerData } from 'node:worker_threads';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { memoByObject } from '../../base/memo';
import { fromJsonText, type JsonText, toJsonText } from '../../base/workers/json-text';
import type { Caller } from '../../base/workers/protocol';
import { serveProcess, serveThread } from '../../base/workers/server';
import type { TableChanges } from '../../core/log/rows';
import type { FileSource } from '../../core/ports/database-source';
import type { Reach, SetupOptions, SqlJob } from '../../core/ports/engine';
import { rowsToReplay } from '../merge-changes';
import { tooManyChanges } from '../sql/job-statements';
import { applyApi } from './apply/apply-to-file';
import { Builds } from './builds/builds';
import { compareStates, type SnapshotWithChanges } from './compare/compare-states';
import { BranchCopy, type Move } from './copy/branch-copy';
import { withFixedClock } from './copy/clock';
import { JobRun } from './copy/job-run';
import { type PageRequest, readPage } from './copy/page';
import { backupApi } from './files/backup';
import { readChangesIn, type SavedFile, saveBranch } from './files/branch-file';
import { bytesToShare } from './files/bytes-to-share';
import { readFileState } from './files/file-state';
import { overwrite } from './files/overwrite';
import { takeSnapshot } from './files/user-file';
import { type ListRequest, TableLister, type ValueRequest } from './reader/table-lister';
import { SchemaInspector } from './schema/schema-inspector';
import { listTables } from './schema/table-list';
import { SnapshotFolder } from './snapshots/snapshot-folder';

export interface WorkerSettings {
  dist: string;
  snapshotFolder: string;
}

interface SnapshotFile {
  snapshot: string;
  file: string;
}

export type SentMove = Omit<Move, 'add'> & { add: (TableChanges[] | 'lastJob')[] };

/** What SqliteEngine can ask of its workers. Those after `move` work on the state that it reached. */
export type WorkerApi = Awaited<ReturnType<typeof createHandlers>>;

const writerApi = { ...applyApi, ...backupApi, overwrite };
export type WriterApi = typeof writerApi;

async function createHandlers({ dist, snapshotFolder }: WorkerSettings) {
  const builds = await Builds.load(dist);
  const snapshots = new SnapshotFolder(snapshotFolder);
  const inspector = new SchemaInspector(builds);
  const copy = new BranchCopy(builds, snapshots, (changes) => lister.noteReplayed(changes));
  const lister: TableLister = new TableLister(() => copy.connection());
  // A step that changes the schema leaves a snapshot, which gets a new connection.
  const tablesOf = memoByObject(listTables);
  let unfinished: JobRun | undefined;
  let lastJob: TableChanges[] | undefined;

  /** After an unexpected failure the connection's state is unknown, so the next call loads it again. */
  async function onCopy<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UserError)) copy.unload();
      throw error;
    }
  }

  return {
    /** Reports how far it has got, from 0 to 1. */
    takeSnapshot: (source: FileSource & SetupOptions, { report }: Caller<number>) =>
      takeSnapshot(builds, snapshots, source, report),
    exportSnapshot: ({ snapshot, file }: SnapshotFile) => snapshots.export(snapshot, file),
    importSnapshot: ({ snapshot, file }: SnapshotFile) => snapshots.import(snapshot, file),
    fingerprint: (path: string) => readFileState(path)?.fingerprint,
    loadSchema: async (source: FileSource | undefined) => void (await inspector.load(source)),
    inspect: (question: Parameters<SchemaInspector['inspect']>) => inspector.inspect(...question),
    compare: (states: [SnapshotWithChanges, SnapshotWithChanges]) => compareStates(builds, snapshots, ...states),
    move: (text: JsonText<SentMove>) =>
      onCopy(() => {
        // A job that was cancelled between its two calls has left its transaction open.
        if (unfinished) copy.unload();
        unfinished = undefined;
        const move = fromJsonText(text);
        const add = move.add.map((step) => (step === 'lastJob' ? lastJob : step));
        return add.every((step) => step !== undefined) && copy.move({ ...move, add });
      }),
    run: (job: SqlJob & { now?: string }) =>
      onCopy(async () => {
        if (!job.readOnly) await copy.readyFor(job.statements);
        const run = new JobRun(copy, job);
        const outcome = withFixedClock(job.now, () => run.execute());
        if (outcome.kind === 'needs-snapshot') unfinished = run;
        lastJob = outcome.kind === 'done' ? outcome.changes && rowsToReplay(outcome.changes) : undefined;
        return toJsonText(outcome);
      }).catch(explainHugeChanges),
    finishWithSnapshot: () =>
      onCopy(() => {
        const run = unfinished;
        unfinished = undefined;
        if (!run) throw new Error('No job is waiting for its snapshot.');
        return run.finishWithSnapshot();
      }),
    tables: () => onCopy(() => tablesOf(copy.connection())),
    page: (request: PageRequest) =>
      onCopy(() => withFixedClock(request.now, () => readPage(copy.connection(), request))),
    /** The changes that later listings show. They can be large, and so are sent once. */
    markChanges: (changes: TableChanges | undefined) => lister.markChanges(changes),
    list: (request: ListRequest) => onCopy(() => withFixedClock(request.now, () => lister.list(request))),
    value: (request: ValueRequest) => onCopy(() => withFixedClock(request.now, () => lister.value(request))),
    saveAs: ({ path, reach }: { path: string; reach?: Reach }) =>
      onCopy(() => saveBranch(copy, path, (data) => bytesToShare(data, reach))),
    checkOut: (path: string) => onCopy(() => saveBranch(copy, path, (data) => data.export())),
    changesIn: (file: SavedFile) => onCopy(() => readChangesIn(snapshots, copy, file)),
  };
}

/** Changes far past the limit for one call do not fit in a string, and so never reach the check of that limit. */
function explainHugeChanges(error: unknown): never {
  if (codeOf(error) !== 'ERR_STRING_TOO_LONG' && !/Invalid string length|too big/.test(messageOf(error))) throw error;
  throw tooManyChanges();
}

if (isMainThread) serveProcess(writerApi);
// Requests wait in the port until `serveThread` listens. A failure to start ends the worker, and reaches the caller.
else void createHandlers(workerData as WorkerSettings).then(serveThread);
