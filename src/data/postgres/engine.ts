import { type DataState, dataOn, type StartingSnapshot } from '../../core/log/data-state';
import type { DataDifference } from '../../core/ports/data-difference';
import type { DatabaseSecrets, Login } from '../../core/ports/database-logins';
import type { ServerSource } from '../../core/ports/database-source';
import type {
  ApplyOutcome,
  ApplyPlan,
  Checkout,
  DataQueries,
  Engine,
  Inspection,
  Page,
  Presence,
  PrunedData,
  Reach,
  RunLimits,
  SetupOptions,
  SnapshotName,
  SnapshotOptions,
  SqlJob,
  SqlOutcome,
  TidyScope,
} from '../../core/ports/engine';
import type { PortableRequest, PortableSql } from '../../core/ports/portable-sql';
import type { Redirection } from '../../core/ports/redirection';
import type { TableInfo } from '../../core/ports/table-info';
import type { TableReader } from '../../core/ports/table-reader';
import { Applier } from './apply/applier';
import { States, type Work } from './branch/states';
import { Checkouts } from './checkout/checkouts';
import { redirectionTo } from './checkout/redirection';
import { compareStates } from './compare/compare-states';
import { nameOf } from './connection/address';
import { Sessions } from './connection/sessions';
import { Sources } from './connection/sources';
import { inspect } from './jobs/inspect/inspect';
import { runJob } from './jobs/run-job';
import { portableSql } from './portable/portable-sql';
import { readPage } from './reader/page';
import { ServerTableReader } from './reader/server-table-reader';
import { Scripts } from './scripts/scripts';
import { CopyServers } from './server/copy-servers';
import { Snapshots } from './snapshots/snapshots';

export interface PostgresEngineOptions {
  dist: string;
  snapshotFolder: string;
  agentFolder: string;
  /** The snapshot folder will be deleted whole. */
  isTemporary?: boolean;
  secrets?: DatabaseSecrets;
}

/** Branches of a PostgreSQL database, on a copy that a real server holds. */
export class PostgresEngine implements Engine {
  private readonly sessions = new Sessions();
  private readonly sources: Sources;
  private readonly servers: CopyServers;
  private readonly snapshots: Snapshots;
  private readonly states: States;
  private readonly checkouts: Checkouts;
  private readonly scripts: Scripts;
  private readonly applier: Applier;

  readonly reader: TableReader;

  constructor({ dist, snapshotFolder, agentFolder, isTemporary, secrets }: PostgresEngineOptions) {
    this.sources = new Sources(agentFolder, secrets);
    const { sources, sessions } = this;
    this.servers = new CopyServers({ dist, snapshotFolder, agentFolder, sources, isTemporary });
    this.snapshots = new Snapshots({ snapshotFolder, sources, sessions, servers: this.servers });
    this.states = new States(this.snapshots, sessions);
    this.checkouts = new Checkouts({ snapshots: this.snapshots, states: this.states });
    this.scripts = new Scripts(snapshotFolder, sources, this.snapshots, this.states);
    this.reader = new ServerTableReader(this.states);
    this.applier = new Applier({ snapshotFolder, sources, snapshots: this.snapshots, states: this.states });
  }

  loginsOf(source: ServerSource): Promise<Login[]> {
    return this.sources.loginsOf(source);
  }

  takeSnapshot(source: ServerSource & SetupOptions, options?: SnapshotOptions): Promise<StartingSnapshot> {
    return this.snapshots.take(source, options);
  }

  requireCopyable(source: ServerSource): Promise<void> {
    return this.snapshots.requireCopyable(source);
  }

  async hasChanged(source: ServerSource, since: Pick<StartingSnapshot, 'fingerprint'>): Promise<boolean> {
    return (await this.fingerprint(source)) !== since.fingerprint;
  }

  fingerprint(source: ServerSource): Promise<string | undefined> {
    return this.snapshots.fingerprint(source);
  }

  async inspect(source: ServerSource, statementLists: string[][]): Promise<Inspection> {
    const address = await this.sources.addressOf(source);
    const look: Work<Inspection> = (open) => inspect(open, statementLists);
    const made = await this.snapshots.madeBySetup(source);
    const found = await (address && !made
      ? this.states.readSource(address, look)
      : this.states.read(dataOn(made), look));
    return { ...found, ...(address && { name: nameOf(address) }) };
  }

  run(state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
    return runJob(this.states, state, job, limits);
  }

  tables(state: DataState, limits?: RunLimits): Promise<TableInfo[]> {
    return this.states.read(state, async ({ catalog }) => (await catalog()).tables, limits?.signal, limits?.seconds);
  }

  page(state: DataState, table: string, offset: number, limit: number): Promise<Page> {
    return readPage(this.states, state, table, offset, limit);
  }

  compare(first: DataState, second: DataState, signal?: AbortSignal): Promise<DataDifference> {
    return compareStates({ states: this.states, snapshots: this.snapshots }, first, second, signal);
  }

  checkout(): Checkout {
    return this.checkouts.create();
  }

  redirection(source: ServerSource, address: string): Promise<Redirection> {
    return redirectionTo(address, source, this.sources);
  }

  exportSnapshot(name: SnapshotName): Promise<string> {
    return this.scripts.export(name);
  }

  importSnapshot(name: SnapshotName, from: Pick<DataQueries, 'exportSnapshot'>): Promise<void> {
    return this.snapshots.import(name.snapshot, () => from.exportSnapshot(name));
  }

  saveAs(state: DataState, path: string, reach?: Reach): Promise<void> {
    return this.scripts.saveAs(state, path, reach);
  }

  async portableSql(source: ServerSource, state: DataState, request: PortableRequest): Promise<PortableSql> {
    const address = await this.sources.addressOf(source);
    return this.states.read(state, (open) => portableSql(open, request, address));
  }

  requireApply(): void {
    // Any Node can.
  }

  apply(source: ServerSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    return this.applier.apply(source, plan);
  }

  conflictsOf(source: ServerSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    return this.applier.conflictsOf(source, plan);
  }

  presenceOf(source: ServerSource, applied: ApplyPlan): Promise<Presence> {
    return this.applier.presenceOf(source, applied);
  }

  tidy(scope: TidyScope): Promise<void> {
    return this.servers.tidy(scope);
  }

  prune(source?: ServerSource): Promise<PrunedData> {
    return this.servers.prune(source?.scratchUrlEnv);
  }

  async dispose(): Promise<void> {
    await this.applier.finish();
    await this.checkouts.dispose();
    await this.snapshots.dispose();
    await this.sessions.dispose();
    await this.servers.dispose();
  }
}
