import { UserError } from '../../../base/errors';
import { threadChannel } from '../../../base/workers/channels';
import type { Ask } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import { fromJsonText, toJsonText } from '../../../base/workers/json-text';
import { RestartingClient } from '../../../base/workers/restarting-client';
import type { DataState } from '../../../core/log/data-state';
import type { TableChanges } from '../../../core/log/rows';
import type { SqlJob, SqlOutcome } from '../../../core/ports/engine';
import { rowsToReplay } from '../../merge-changes';
import type { SentMove, WorkerApi, WorkerSettings } from '../worker';

/** A worker that holds a copy of one state at a time. */
export class CopyWorker {
  private readonly client: RestartingClient<WorkerApi>;
  /** What the worker had applied when it last answered. */
  private applied: { snapshot: string | null; steps: string[]; untouchedIn?: object } | undefined;
  /** The rows that the worker's last job changed. It still has them, and they are most often the next step. */
  private lastJob: TableChanges[] = [];

  constructor(file: string, settings: WorkerSettings) {
    this.client = new RestartingClient(threadChannel(file, settings));
  }

  /** Another object each time that the worker restarts. */
  get thread(): object | undefined {
    return this.client.peer;
  }

  on<T>(state: DataState, work: (ask: Ask<WorkerApi>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.client.exclusive(async (ask) => {
      await this.moveTo(state, ask);
      return work(ask);
    }, signal);
  }

  /** To be called within `on`. */
  async runJob(ask: Ask<WorkerApi>, job: SqlJob & { now?: string }, seconds: number): Promise<SqlOutcome> {
    this.lastJob = [];
    const outcome = fromJsonText(await ask('run', job, { seconds }));
    if (outcome.kind === 'needs-snapshot') return ask('finishWithSnapshot', undefined);
    if (outcome.kind !== 'done') return outcome;
    this.lastJob = outcome.changes ? rowsToReplay(outcome.changes) : [];
    // After a job that has only read, the next request on the same state needs no move.
    if (job.readOnly && this.applied) this.applied.untouchedIn = this.thread;
    return outcome;
  }

  dispose(): Promise<void> {
    return this.client.dispose();
  }

  /** Sends only the steps that the worker lacks, counted from the state's last snapshot. */
  private async moveTo(state: DataState, ask: Ask<WorkerApi>): Promise<void> {
    const { snapshot, writes } = fromLastSnapshot(state);
    const steps = stepsOf({ writes });
    const shared = this.applied?.snapshot === snapshot ? sharedLength(this.applied.steps, steps) : 0;
    const from = (keep: number): TableChanges[][] => writes.slice(keep).map(({ changes }) => rowsToReplay(changes));
    const isLastJob = (tables: TableChanges[]): boolean =>
      tables.length > 0 &&
      tables.length === this.lastJob.length &&
      tables.every(({ rows }, at) => rows === this.lastJob[at]?.rows);
    const move = (keep: number, add: SentMove['add']): Promise<boolean> =>
      ask('move', toJsonText({ snapshot, keep, add }));
    const { thread } = this;
    const isThere =
      thread &&
      this.applied?.untouchedIn === thread &&
      this.applied.snapshot === snapshot &&
      [steps, this.applied.steps].every(({ length }) => length === shared);
    this.applied = undefined;
    const added = from(shared).map((tables) => (isLastJob(tables) ? 'lastJob' : tables));
    // A worker that has restarted has no steps, and refuses the first move.
    if (!isThere && !(await move(shared, added))) await move(0, from(0));
    this.applied = { snapshot, steps };
  }
}

/** The same data, as the last snapshot that a step left and the steps from that one on. */
export function fromLastSnapshot({ engine, snapshot, writes }: DataState): DataState {
  const last = writes.findLastIndex(({ changes }) => changes.snapshot !== undefined);
  return { engine, snapshot: writes[last]?.changes.snapshot ?? snapshot, writes: writes.slice(Math.max(last, 0)) };
}

export function stepsOf({ writes }: Pick<DataState, 'writes'>): string[] {
  return writes.map(({ step }) => step);
}

export function sharedLength(one: string[], other: string[]): number {
  const firstDifference = one.findIndex((step, at) => step !== other[at]);
  return firstDifference < 0 ? one.length : firstDifference;
}

export async function explainTimeout<T>(answer: Promise<T>, message: string): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    throw error instanceof Interrupted && error.reason === 'timeout' ? new UserError(message) : error;
  }
}
