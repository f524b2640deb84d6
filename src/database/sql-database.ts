import { join } from 'node:path';
import type {
  Database,
  DatabaseSource,
  DataState,
  Inspection,
  Page,
  RunLimits,
  SqlJob,
  SqlOutcome,
  StartingImage,
  TableInfo,
} from '../core/database';
import { UserError } from '../core/errors';
import { type Ask, Interrupted, WorkerClient } from '../threads/worker-client';
import type { WorkerApi, WorkerSettings } from './worker-api';

export interface SqlDatabaseOptions {
  /** Holds database-worker.js and sql-wasm.wasm. */
  dist: string;
  imageFolder: string;
}

const fileSeconds = 120;
const querySeconds = 20;

/** Branches' copies of SQLite files, in sql.js, off the calling thread. */
export class SqlDatabase implements Database {
  private readonly branchWorker: WorkerClient<WorkerApi>;
  /** Reads the user's files, so that checking an agent file neither waits for a slow job nor ends with it. */
  private readonly fileWorker: WorkerClient<WorkerApi>;
  /** What the branch worker had applied when it last answered. */
  private applied: { image: string | null; steps: string[] } | undefined;

  constructor({ dist, imageFolder }: SqlDatabaseOptions) {
    const settings: WorkerSettings = { wasm: join(dist, 'sql-wasm.wasm'), imageFolder };
    this.branchWorker = new WorkerClient(join(dist, 'database-worker.js'), settings);
    this.fileWorker = new WorkerClient(join(dist, 'database-worker.js'), settings);
  }

  takeImage(source: DatabaseSource): Promise<StartingImage> {
    return explainTimeout(this.fileWorker.ask('takeImage', source, { seconds: fileSeconds }), slowFile(source));
  }

  inspect(source: DatabaseSource | undefined, statementLists: string[][]): Promise<Inspection> {
    return this.fileWorker.exclusive(async (ask) => {
      await explainTimeout(ask('loadSchema', source, { seconds: fileSeconds }), slowFile(source));
      return explainTimeout(
        ask('inspect', { source, statementLists }, { seconds: querySeconds }),
        `Checking the SQL took more than ${querySeconds} seconds. Look for a CREATE TABLE … AS whose query never ends.`,
      );
    });
  }

  async run(state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
    try {
      return await this.branchWorker.exclusive(async (ask) => {
        await this.moveTo(state, ask);
        limits.onBegin?.();
        const outcome = await ask('run', job, { seconds: limits.seconds });
        return outcome.kind === 'needs-image' ? ask('finishWithImage', undefined) : outcome;
      }, limits.signal);
    } catch (error) {
      if (error instanceof Interrupted) return { kind: error.reason };
      throw error;
    }
  }

  tables(state: DataState): Promise<TableInfo[]> {
    return this.branchWorker.exclusive(async (ask) => {
      await this.moveTo(state, ask);
      return ask('tables', undefined);
    });
  }

  page(state: DataState, table: string, offset: number, limit: number): Promise<Page> {
    return this.branchWorker.exclusive(async (ask) => {
      await this.moveTo(state, ask);
      return explainTimeout(
        ask('page', { table, offset, limit }, { seconds: querySeconds }),
        `Reading ${table} took more than ${querySeconds} seconds. If it is a view, check that its query ends.`,
      );
    });
  }

  async dispose(): Promise<void> {
    await Promise.all([this.branchWorker.dispose(), this.fileWorker.dispose()]);
  }

  /** Sends only the steps that the worker lacks, counted from the state's last image. */
  private async moveTo(state: DataState, ask: Ask<WorkerApi>): Promise<void> {
    const lastImage = state.writes.findLastIndex(({ changes }) => changes.image !== undefined);
    const image = state.writes[lastImage]?.changes.image ?? state.image;
    const writes = state.writes.slice(lastImage + 1);
    const steps = writes.map(({ step }) => step);
    const shared = this.applied?.image === image ? sharedLength(this.applied.steps, steps) : 0;
    const move = (keep: number): Promise<boolean> =>
      ask('move', { image, keep, add: writes.slice(keep).map(({ changes }) => changes.tables) });
    this.applied = undefined;
    // A worker that has started since then has nothing, and says so.
    if (!(await move(shared))) await move(0);
    this.applied = { image, steps };
  }
}

function sharedLength(one: string[], other: string[]): number {
  const firstDifference = one.findIndex((step, at) => step !== other[at]);
  return firstDifference < 0 ? one.length : firstDifference;
}

function slowFile(source: DatabaseSource | undefined): string {
  const advice = source?.setup ? `Check that every statement of ${source.setup} ends.` : 'Copy it to a local disk.';
  return `Opening the database ${source?.path} took more than ${fileSeconds} seconds. ${advice}`;
}

async function explainTimeout<T>(answer: Promise<T>, message: string): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    throw error instanceof Interrupted && error.reason === 'timeout' ? new UserError(message) : error;
  }
}
