import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ApplyInDoubt, UserError } from '../../base/errors';
import { type TemporaryFolder, temporaryFolder } from '../../base/files/temporary-folder';
import { t } from '../../base/l10n';
import { processChannel, threadChannel } from '../../base/workers/channels';
import { Interrupted, PeerLost } from '../../base/workers/errors';
import { RestartingClient } from '../../base/workers/restarting-client';
import type { DataState, StartingSnapshot } from '../../core/log/data-state';
import type { DataDifference } from '../../core/ports/data-difference';
import type { FileSource } from '../../core/ports/database-source';
import type {
  ApplyOutcome,
  ApplyPlan,
  Checkout,
  Engine,
  Inspection,
  Page,
  Presence,
  Reach,
  RunLimits,
  SetupOptions,
  SnapshotName,
  SnapshotOptions,
  SqlJob,
  SqlOutcome,
} from '../../core/ports/engine';
import type { Redirection } from '../../core/ports/redirection';
import type { TableInfo } from '../../core/ports/table-info';
import { fileRedirection } from '../file-redirection';
import { rowsToReplay } from '../merge-changes';
import type { SnapshotWithChanges } from './compare/compare-states';
import { CopyWorker, explainTimeout, fromLastSnapshot, sharedLength, stepsOf } from './copy/copy-worker';
import { FileCheckout } from './files/file-checkout';
import { loadNodeSqlite, requireNodeSqlite } from './files/live-file';
import { overwriteWithPython } from './files/overwrite';
import { WorkerTableReader } from './reader/worker-table-reader';
import { wholeFile } from './snapshots/stored-snapshot';
import type { WorkerApi, WorkerSettings, WriterApi } from './worker';

export interface SqliteEngineOptions {
  /** Holds database-worker.js and the builds of SQLite. */
  dist: string;
  snapshotFolder: string;
}

const fileSeconds = 120;
const fileLimit = { seconds: fileSeconds };
const querySeconds = 20;
const writerIdleMs = 3000;

/** Branches' copies of SQLite files, in WebAssembly, off the calling thread. */
export class SqliteEngine implements Engine {
  readonly reader: WorkerTableReader;
  private readonly branchWorker: CopyWorker;
  /** Reads the user's files, so that checking an agent file neither waits for a slow job nor ends with it. */
  private readonly fileWorker: RestartingClient<WorkerApi>;
  /** Compares states, which can take long and be cancelled, and must not hold up a turn. */
  private readonly compareWorker: RestartingClient<WorkerApi>;
  /**
   * Writes to the user's files. It is a process and not a thread because POSIX drops all of a process's locks on a file
   * when any of its threads closes that file, as a mere look at the header does.
   */
  private readonly writer: RestartingClient<WriterApi>;
  private readonly overwriteScript: string;
  private readonly snapshotFolder: string;
  /** Has whole files for the exported snapshots that are stored as deltas. */
  private exported: TemporaryFolder | undefined;

  constructor({ dist, snapshotFolder }: SqliteEngineOptions) {
    const settings: WorkerSettings = { dist, snapshotFolder };
    const script = join(dist, 'database-worker.js');
    this.branchWorker = new CopyWorker(script, settings);
    this.fileWorker = new RestartingClient(threadChannel(script, settings));
    this.compareWorker = new RestartingClient(threadChannel(script, settings));
    this.reader = new WorkerTableReader(() => new CopyWorker(script, settings));
    this.writer = new RestartingClient(processChannel(script), writerIdleMs);
    this.snapshotFolder = snapshotFolder;
    this.overwriteScript = join(dist, '..', 'resources', 'python', 'spotter_overwrite.py');
  }

  takeSnapshot(source: FileSource & SetupOptions, { onProgress }: SnapshotOptions = {}): Promise<StartingSnapshot> {
    let furthest = 0;
    const limits = {
      seconds: fileSeconds,
      // A file that changes while it is read is read again, and a progress bar must not run backwards.
      onProgress(fraction: number): void {
        if (fraction > furthest) onProgress?.(fraction);
        furthest = Math.max(furthest, fraction);
      },
    };
    return explainTimeout(this.fileWorker.ask('takeSnapshot', source, limits), slowFile(source));
  }

  async exportSnapshot({ snapshot }: SnapshotName): Promise<string> {
    const whole = wholeFile(this.snapshotFolder, snapshot);
    if (existsSync(whole)) return whole;
    this.exported ??= temporaryFolder('export');
    const file = wholeFile(this.exported.path, snapshot);
    return this.fileWorker.ask('exportSnapshot', { snapshot, file }, fileLimit);
  }

  async importSnapshot(name: SnapshotName, from: Pick<Engine, 'exportSnapshot'>): Promise<void> {
    const { snapshot } = name;
    await this.fileWorker.ask('importSnapshot', { snapshot, file: await from.exportSnapshot(name) }, fileLimit);
  }

  async hasChanged(source: FileSource, since: Pick<StartingSnapshot, 'fingerprint'>): Promise<boolean> {
    return (await this.fingerprint(source)) !== since.fingerprint;
  }

  fingerprint(source: FileSource): Promise<string | undefined> {
    return explainTimeout(this.fileWorker.ask('fingerprint', source.path, fileLimit), slowFile(source));
  }

  requireApply(): void {
    requireNodeSqlite();
  }

  async apply(source: FileSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    if (plan.steps.some(({ changes }) => changes?.snapshot !== undefined || changes?.schema?.length)) {
      throw new UserError(
        t`This branch changes the schema or an FTS3 or FTS4 table, and only row changes can be applied to ${source.path}. Save the branch as a new database file instead.`,
      );
    }
    try {
      return await this.writer.ask('apply', { source, plan, snapshotFolder: this.snapshotFolder }, fileLimit);
    } catch (error) {
      const isTimeout = error instanceof Interrupted && error.reason === 'timeout';
      if (!isTimeout && !(error instanceof PeerLost)) throw error;
      const how = isTimeout ? t`it took more than ${fileSeconds} seconds` : error.message;
      throw new ApplyInDoubt(
        t`The process that writes to ${source.path} ended early (${how}). The file has all of the changes or none. Apply again.`,
      );
    }
  }

  conflictsOf(source: FileSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    return this.writer.ask('conflictsOf', { source, plan, snapshotFolder: this.snapshotFolder }, fileLimit);
  }

  presenceOf(source: FileSource, plan: ApplyPlan): Promise<Presence> {
    return this.writer.ask('presenceOf', { source, plan, snapshotFolder: this.snapshotFolder }, fileLimit);
  }

  async saveAs(state: DataState, path: string, reach?: Reach): Promise<void> {
    await this.branchWorker.on(state, (ask) => ask('saveAs', { path, reach }));
  }

  async redirection({ path }: FileSource, address: string, folder: string): Promise<Redirection> {
    return fileRedirection(path, address, folder);
  }

  checkout(name: string, options: { mayBeRemoved?: boolean } = {}): Checkout {
    return new FileCheckout(name, {
      write: (state, path) => this.branchWorker.on(state, (ask) => ask('checkOut', path)),
      changesIn: (state, file, signal) =>
        this.branchWorker.on(state, (ask) => ask('changesIn', { ...file, ...options }), signal),
      overwrite: (files, python) =>
        loadNodeSqlite()
          ? this.writer.ask('overwrite', files, fileLimit)
          : overwriteWithPython(files, python, this.overwriteScript),
    });
  }

  inspect(source: FileSource | undefined, statementLists: string[][]): Promise<Inspection> {
    return this.fileWorker.exclusive(async (ask) => {
      await explainTimeout(ask('loadSchema', source, fileLimit), slowFile(source));
      return explainTimeout(
        ask('inspect', [source, statementLists], { seconds: querySeconds }),
        t`Checking the SQL took more than ${querySeconds} seconds. Look for a CREATE TABLE … AS whose query never ends.`,
      );
    });
  }

  async run(state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
    try {
      return await this.branchWorker.on(
        state,
        (ask) => {
          limits.onBegin?.();
          return this.branchWorker.runJob(ask, { ...job, now: state.now }, limits.seconds);
        },
        limits.signal,
      );
    } catch (error) {
      if (error instanceof Interrupted) return { kind: error.reason };
      throw error;
    }
  }

  tables(state: DataState): Promise<TableInfo[]> {
    return this.branchWorker.on(state, (ask) => ask('tables', undefined));
  }

  page(state: DataState, table: string, offset: number, limit: number): Promise<Page> {
    return this.branchWorker.on(state, (ask) =>
      explainTimeout(
        ask('page', { table, offset, limit, now: state.now }, { seconds: querySeconds }),
        t`Reading ${table} took more than ${querySeconds} seconds. If it is a view, check that its query ends.`,
      ),
    );
  }

  compare(first: DataState, second: DataState, signal?: AbortSignal): Promise<DataDifference> {
    const [one, other] = [fromLastSnapshot(first), fromLastSnapshot(second)];
    // States of one snapshot are compared by their changes alone, and no database is made of them.
    const isOneSnapshot = one.snapshot === other.snapshot;
    const shared = isOneSnapshot ? sharedLength(stepsOf(one), stepsOf(other)) : 0;
    const replayed = ({ snapshot, writes }: DataState): SnapshotWithChanges => ({
      snapshot,
      changes: writes
        .slice(shared)
        .flatMap(({ changes }) => rowsToReplay(isOneSnapshot ? { ...changes, storage: undefined } : changes)),
    });
    return explainTimeout(
      this.compareWorker.ask('compare', [replayed(one), replayed(other)], { seconds: fileSeconds, signal }),
      t`Comparing the rows took more than ${fileSeconds} seconds. Save each branch as a database file, and compare those with sqldiff.`,
    );
  }

  async dispose(): Promise<void> {
    await Promise.all([
      ...[this.branchWorker, this.reader, this.fileWorker, this.compareWorker].map((part) => part.dispose()),
      // An apply that has been asked for is never cut short.
      this.writer.exclusive(() => this.writer.dispose()),
    ]);
    this.exported?.remove();
  }
}

function slowFile(source: Partial<FileSource> | undefined): string {
  const advice = source?.setup ? t`Check that every statement of ${source.setup} ends.` : t`Copy it to a local disk.`;
  return t`Opening the database ${String(source?.path)} took more than ${fileSeconds} seconds. ${advice}`;
}
