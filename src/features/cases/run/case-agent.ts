import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { t } from '../../../base/l10n';
import { BadFile, errorsAmong, type Schemas } from '../../../base/problems';
import type { AssembledAgent } from '../../../conversation/open-agent';
import type { Agent, CheckedAgent } from '../../../core/agent';
import { type DataState, dataOn, type StartingSnapshot } from '../../../core/log/data-state';
import type { FileSource } from '../../../core/ports/database-source';
import type { DataQueries, Reach } from '../../../core/ports/engine';
import type { Case } from '../case';
import { requireTodaysSchema } from '../data/schema-drift';
import { reasonOf, runSql } from './run-data';

/** What every run of a case starts from. With no `now`, the clock is the real one. */
export interface StartingState {
  agent: Agent;
  data: StartingSnapshot | null;
  now?: string;
  /** For a program whose database is found only as it opens it: runs the case's `before` on that. */
  prepareData?(found: StartingSnapshot | null): Promise<StartingSnapshot | null>;
}

export function isScript(dataFile: string): boolean {
  return /\.sql$/i.test(dataFile);
}

/** An agent opened for cases: its conversations stay in memory, and its snapshots in a temporary folder. */
export class CaseAgent {
  readonly database: DataQueries;
  /** Read once, so that every run of a case starts from the same agent and data. */
  private readonly agents = new Map<string | undefined, Promise<CheckedAgent>>();
  private readonly snapshots = new Map<string, Promise<StartingSnapshot>>();
  private readonly schemaChecks = new Map<string, Promise<void>>();
  /** Each load starts the tools' code, which may need a port or a lock, so loads take turns. */
  private readonly loadLimit = pLimit(1);
  private readonly scratchFiles: string[] = [];

  constructor(
    readonly opened: AssembledAgent,
    private readonly scratchFolder: string,
    readonly schemas: Schemas,
  ) {
    this.database = opened.controller.data;
  }

  /** Starts on the data file, or else on the agent's database. With a data file, that database need not exist. */
  async startOn(dataFile: string | undefined, now?: string): Promise<StartingState> {
    const { agent, problems } = await this.load(dataFile);
    if (!agent) throw new BadFile(errorsAmong(problems));
    const own = agent.database;
    const file = dataFile ?? (own?.setup && !existsSync(own.path ?? '') ? own.setup : own?.path);
    if (file === undefined) return { agent, data: null, now };
    const isMade = isScript(file) || file === own?.setup;
    const data = await once(this.snapshots, JSON.stringify([file, isMade && now]), () =>
      this.database.takeSnapshot({ ...this.sourceOf(file, isMade), now }),
    );
    return { agent, data, now };
  }

  async startOf(testCase: Case, now: string | undefined, signal: AbortSignal): Promise<StartingState> {
    const { data: dataFile, before } = testCase;
    if (dataFile) await once(this.schemaChecks, dataFile, () => this.checkSchema(dataFile));
    const start = await this.startOn(dataFile, now);
    if (before === undefined) return start;
    const prepareData = async (data: StartingSnapshot | null): Promise<StartingSnapshot | null> => {
      const state: DataState = dataOn(data, now);
      const { foreignKeys } = start.agent.setup;
      const outcome = await runSql(this.database, state, [before].flat(), { readOnly: false, foreignKeys, signal });
      if (outcome.kind !== 'done') {
        const path = ['before', outcome.kind === 'error' ? (outcome.statement ?? 0) : 0];
        throw new BadFile([testCase.locate(path, t`This SQL could not be run: ${reasonOf(outcome)}`)]);
      }
      const { changes } = outcome;
      return changes ? this.snapshotOf({ ...state, writes: [{ step: randomUUID(), changes }] }) : data;
    };
    return start.agent.program && !start.data
      ? { ...start, prepareData }
      : { ...start, data: await prepareData(start.data) };
  }

  /** During a migration, the agent may be valid on only one of the old data and its own database, so both are tried. */
  async agentFor(dataFile: string): Promise<Agent | undefined> {
    return (await this.load(dataFile)).agent ?? (await this.load(undefined)).agent;
  }

  sourceOf(dataFile: string, isMade = isScript(dataFile)): FileSource {
    return isMade
      ? { path: this.scratchFile(), setup: dataFile, foreignKeys: true }
      : { path: dataFile, foreignKeys: true };
  }

  async snapshotOf(state: DataState, reach?: Reach): Promise<StartingSnapshot> {
    const path = this.scratchFile();
    await this.database.saveAs(state, path, reach);
    return this.database.takeSnapshot({ path, foreignKeys: true });
  }

  async dispose(): Promise<void> {
    await this.opened.dispose();
    await Promise.all(this.scratchFiles.map((file) => rm(file, { force: true })));
  }

  private async checkSchema(dataFile: string): Promise<void> {
    const source = this.sourceOf(dataFile);
    const agent = await this.agentFor(dataFile);
    if (agent) await requireTodaysSchema(this.database, agent, { ...source, foreignKeys: agent.setup.foreignKeys });
  }

  private load(dataFile: string | undefined): Promise<CheckedAgent> {
    return once(this.agents, dataFile, () => {
      const { path, setup } = dataFile ? this.sourceOf(dataFile) : {};
      return this.loadLimit(() => this.opened.loadOnce(path ? { path, setup } : undefined));
    });
  }

  private scratchFile(): string {
    const file = join(this.scratchFolder, `${randomUUID()}.db`);
    this.scratchFiles.push(file);
    return file;
  }
}

function once<Key, Result>(known: Map<Key, Result>, key: Key, make: () => Result): Result {
  const result = known.get(key) ?? make();
  known.set(key, result);
  return result;
}
