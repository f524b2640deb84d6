import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { BadFile, errorsAmong, type Schemas } from '../../../base/problems';
import type { AssembledAgent } from '../../../conversation/open-agent';
import { type Agent, type CheckedAgent, onlyReads } from '../../../core/agent';
import type { StartingSnapshot } from '../../../core/log/data-state';
import { type DatabaseSource, isServer } from '../../../core/ports/database-source';
import type { DataQueries, SnapshotOptions } from '../../../core/ports/engine';
import type { Case } from '../case';
import { isScript, scriptDigestOf, scriptSource } from '../data/data-source';
import { requireTodaysSchema } from '../data/schema-drift';
import { runBefore } from './before';

/** What every run of a case starts from. With no `now`, the clock is the real one. */
export interface StartingState {
  agent: Agent;
  data: StartingSnapshot | null;
  now?: string;
  /** On a server, whose snapshots are not named by their rows: the digest of the case's script, if it has one. */
  scriptDigest?: string;
  /** For a program whose database is found only as it opens it: runs the case's `before` on that. */
  prepareData?(found: StartingSnapshot | null): Promise<StartingSnapshot | null>;
}

/** An agent opened for cases: its conversations stay in memory, and its snapshots in a temporary folder. */
export class CaseAgent {
  readonly database: DataQueries;
  /** Read once, so that every run of a case starts from the same agent and data. */
  private readonly agents = new Map<string | undefined, Promise<CheckedAgent>>();
  private readonly snapshots = new Map<string, Promise<StartingSnapshot>>();
  private readonly schemaChecks = new Map<string, Promise<void>>();
  private saved: Promise<Agent['database']> | undefined;
  /** Each load starts the tools' code, which may need a port or a lock, so loads take turns. */
  private readonly loadLimit = pLimit(1);
  private readonly scratchFiles: string[] = [];

  constructor(
    readonly opened: AssembledAgent,
    readonly scratchFolder: string,
    readonly schemas: Schemas,
  ) {
    this.database = opened.controller.data;
  }

  /** Starts on the data file, or else on the agent's database. With a data file, that database need not exist. */
  async startOn(dataFile: string | undefined, now?: string, options: SnapshotOptions = {}): Promise<StartingState> {
    const agent = await this.agentOn(dataFile);
    const source = dataFile ? await this.sourceOf(dataFile) : await this.withoutCreating(agent.database);
    if (!source) return { agent, data: null, now };
    const key = JSON.stringify([dataFile, source.setup && now, options.need]);
    const data = await once(this.snapshots, key, () => this.database.takeSnapshot({ ...source, now }, options));
    const scriptDigest = dataFile && isServer(source) ? await scriptDigestOf(dataFile) : undefined;
    // The user's own server keeps the real time.
    return { agent, data, now: data.isLive ? undefined : now, scriptDigest };
  }

  async startOf(testCase: Case, now: string | undefined, signal: AbortSignal): Promise<StartingState> {
    const { data: dataFile, before } = testCase;
    if (dataFile) {
      await this.sourceOf(dataFile).catch((error: unknown) => {
        throw error instanceof UserError ? new BadFile([testCase.locate(['data'], error.message)]) : error;
      });
      await once(this.schemaChecks, dataFile, () => this.checkSchema(dataFile));
    }
    const need = !dataFile && runsLive(await this.agentOn(undefined), testCase) ? 'reading' : undefined;
    const start = await this.startOn(dataFile, now, { need, signal });
    if (before === undefined) return start;
    const prepareData = (data: StartingSnapshot | null): Promise<StartingSnapshot | null> =>
      runBefore(this, { ...start, data }, testCase, signal);
    return start.agent.program && !start.data
      ? { ...start, prepareData }
      : { ...start, data: await prepareData(start.data) };
  }

  /** The agent, checked against the data file or else its own database. */
  async agentOn(dataFile: string | undefined): Promise<Agent> {
    const { agent, problems } = await this.load(dataFile);
    if (!agent) throw new BadFile(errorsAmong(problems));
    return agent;
  }

  /** During a migration, the agent may be valid on only one of the old data and its own database, so both are tried. */
  async agentFor(dataFile: string): Promise<Agent | undefined> {
    return (await this.load(dataFile)).agent ?? (await this.load(undefined)).agent;
  }

  /** The `database` entry of the agent's file, which is not opened. */
  ownSource(): Promise<Agent['database']> {
    this.saved ??= this.opened.savedDatabase();
    return this.saved;
  }

  /** A data file as a source of the agent's engine. */
  async sourceOf(dataFile: string, isMade = isScript(dataFile)): Promise<DatabaseSource> {
    const own = await this.ownSource();
    if (isMade) return scriptSource(own, dataFile, this.scratchFile());
    if (!isServer(own)) return { path: dataFile, foreignKeys: own?.foreignKeys ?? true };
    throw new UserError(
      t`The agent is on PostgreSQL, where a case's data is a .sql script, and ${dataFile} is not one. Give a script, or save the case again from a conversation on PostgreSQL.`,
    );
  }

  /** A path that is free, and whose file goes when the agent is closed. */
  scratchFile(extension = 'db'): string {
    const file = join(this.scratchFolder, `${randomUUID()}.${extension}`);
    this.scratchFiles.push(file);
    return file;
  }

  async dispose(): Promise<void> {
    await this.opened.dispose();
    await Promise.all(this.scratchFiles.map((file) => rm(file, { force: true })));
  }

  /** A snapshot of a missing file would create it from its script. */
  private async withoutCreating(own: DatabaseSource | undefined): Promise<DatabaseSource | undefined> {
    if (!own || isServer(own)) return own;
    return own.setup && !existsSync(own.path) ? this.sourceOf(own.setup, true) : { ...own, setup: undefined };
  }

  private async checkSchema(dataFile: string): Promise<void> {
    const agent = await this.agentFor(dataFile);
    if (agent) await requireTodaysSchema(this.database, agent, await this.sourceOf(dataFile));
  }

  private load(dataFile: string | undefined): Promise<CheckedAgent> {
    return once(this.agents, dataFile, () =>
      this.loadLimit(async () => this.opened.loadOnce(dataFile ? await this.sourceOf(dataFile) : undefined)),
    );
  }
}

/** Such a case needs no copy of a server, and so runs at any size. */
function runsLive(agent: Agent, { before, now, times }: Case): boolean {
  return onlyReads(agent) && before === undefined && ![now, ...times].some(Boolean);
}

function once<Key, Result>(known: Map<Key, Result>, key: Key, make: () => Result): Result {
  const result = known.get(key) ?? make();
  known.set(key, result);
  return result;
}
