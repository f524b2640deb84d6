import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { OpenAgent } from '../../compose';
import type { Agent } from '../../core/agent';
import type { DataState, Reach, SqlOutcome, StartingImage } from '../../core/database';
import { t } from '../../core/l10n';
import { BadFile, errorsAmong } from '../../core/problems';
import type { Case } from '../case';

const sqlSeconds = 30;
const maxRows = 10_000;

/** What every run of a case starts from. */
export interface Start {
  agent: Agent;
  data: StartingImage | null;
}

type Source = { path: string; setup?: string };

/** An agent opened for cases: its conversations stay in memory, and its images in a folder that is not the user's. */
export class Bench {
  private readonly starts = new Map<string | undefined, Promise<Start>>();
  /** Python tools are listed on the data of the load under way, so loads take turns. */
  private loading: Promise<unknown> = Promise.resolve();
  private readonly scratchFiles: string[] = [];

  constructor(readonly opened: OpenAgent) {}

  /** The agent on a data file, or else on its own database. Each is read once. */
  startOn(data: string | undefined): Promise<Start> {
    const loaded = this.starts.get(data) ?? this.loading.then(() => this.load(data));
    this.starts.set(data, loaded);
    this.loading = loaded.catch(() => undefined);
    return loaded;
  }

  async startOf(testCase: Case, signal: AbortSignal): Promise<Start> {
    const { data, before } = testCase;
    const start = await this.startOn(data);
    if (before === undefined) return start;
    const state: DataState = { image: start.data?.image ?? null, writes: [] };
    const outcome = await this.sql(start.agent, state, [before].flat(), { readOnly: false, signal });
    if (outcome.kind !== 'done') {
      const path = ['before', outcome.kind === 'error' ? (outcome.statement ?? 0) : 0];
      throw new BadFile([testCase.locate(path, t`This SQL could not be run: ${reasonOf(outcome)}`)]);
    }
    if (!outcome.changes) return start;
    return {
      ...start,
      data: await this.imageOf({ ...state, writes: [{ step: randomUUID(), changes: outcome.changes }] }),
    };
  }

  async imageOf(state: DataState, reach?: Reach): Promise<StartingImage> {
    const [{ database }, path] = [this.opened.controller.ports, this.scratchFile()];
    await database.saveAs(state, path, reach);
    return database.takeImage({ path, foreignKeys: true });
  }

  sql(
    { setup: { foreignKeys } }: Agent,
    state: DataState,
    statements: string[],
    { readOnly, signal }: { readOnly: boolean; signal: AbortSignal },
  ): Promise<SqlOutcome> {
    const job = { statements, parameters: {}, maxRows, maxBytes: 8 * 2 ** 20, foreignKeys, readOnly };
    return this.opened.controller.ports.database.run(state, job, { seconds: sqlSeconds, signal });
  }

  async dispose(): Promise<void> {
    await this.opened.dispose();
    await Promise.all(this.scratchFiles.map((file) => rm(file, { force: true })));
  }

  /** With data of its own, a case never looks at the user's database, which need not even exist. */
  private async load(data: string | undefined): Promise<Start> {
    const { controller, loadOn, endCode } = this.opened;
    const pinned = data === undefined ? undefined : /\.sql$/i.test(data) ? this.madeBy(data) : { path: data };
    // Each run starts the code anew, and may need a port or a lock that its listing holds.
    const { agent, problems } = await (pinned ? loadOn(pinned) : controller.ports.load()).finally(endCode);
    if (!agent) throw new BadFile(errorsAmong(problems));
    const own = agent.database;
    const source = pinned ?? (own?.setup && !existsSync(own.path) ? this.madeBy(own.setup) : own);
    return { agent, data: source ? await controller.ports.database.takeImage({ foreignKeys: true, ...source }) : null };
  }

  private madeBy(setup: string): Source {
    return { path: this.scratchFile(), setup };
  }

  private scratchFile(): string {
    const file = join(this.opened.imageFolder, `${randomUUID()}.db`);
    this.scratchFiles.push(file);
    return file;
  }
}

export function reasonOf(outcome: Exclude<SqlOutcome, { kind: 'done' }>): string {
  if (outcome.kind === 'error') return outcome.message;
  return outcome.kind === 'timeout' ? t`It took more than ${sqlSeconds} seconds.` : t`It was stopped.`;
}
