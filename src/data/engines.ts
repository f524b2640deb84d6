import { isSqliteFile } from '../base/files/database-files';
import { t } from '../base/l10n';
import { type DataState, defaultEngine, type EngineName, type StartingSnapshot } from '../core/log/data-state';
import type { DataDifference } from '../core/ports/data-difference';
import type { DatabaseSource, ServerSource } from '../core/ports/database-source';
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
} from '../core/ports/engine';
import type { PortableRequest, PortableSql } from '../core/ports/portable-sql';
import type { Redirection } from '../core/ports/redirection';
import type { TableInfo } from '../core/ports/table-info';
import type { TableReader } from '../core/ports/table-reader';
import { nothingCompared } from './compare/differences';

/** The engine whose database this file is, by its first bytes. */
export function engineOfFile(path: string): EngineName | undefined {
  return isSqliteFile(path) ? 'sqlite' : undefined;
}

/** Hands each request to the engine that its source or its state names. None starts anything before it is used. */
export class Engines implements Engine {
  constructor(private readonly engines: Record<EngineName, Engine>) {}

  readonly reader: TableReader = {
    tables: (state) => this.of(state).reader.tables(state),
    list: (state, query, signal) => this.of(state).reader.list(state, query, signal),
    value: (state, address, most) => this.of(state).reader.value(state, address, most),
    release: () => this.onEach(({ reader }) => reader.release()),
  };

  takeSnapshot(source: DatabaseSource & SetupOptions, options?: SnapshotOptions): Promise<StartingSnapshot> {
    return this.of(source).takeSnapshot(source, options);
  }

  exportSnapshot(name: SnapshotName): Promise<string> {
    return this.of(name).exportSnapshot(name);
  }

  importSnapshot(name: SnapshotName, from: Pick<DataQueries, 'exportSnapshot'>): Promise<void> {
    return this.of(name).importSnapshot(name, from);
  }

  saveAs(state: DataState, path: string, reach?: Reach): Promise<void> {
    return this.of(state).saveAs(state, path, reach);
  }

  async requireCopyable(source: DatabaseSource): Promise<void> {
    await this.of(source).requireCopyable?.(source);
  }

  portableSql(source: DatabaseSource, state: DataState, request: PortableRequest): Promise<PortableSql> {
    return this.of(source).portableSql?.(source, state, request) ?? Promise.reject(new Error('It is not a server.'));
  }

  inspect(source: DatabaseSource | undefined, statementLists: string[][]): Promise<Inspection> {
    return this.of(source).inspect(source, statementLists);
  }

  run(state: DataState, job: SqlJob, limits: RunLimits): Promise<SqlOutcome> {
    return this.of(state).run(state, job, limits);
  }

  tables(state: DataState, limits?: RunLimits): Promise<TableInfo[]> {
    return this.of(state).tables(state, limits);
  }

  page(state: DataState, table: string, offset: number, limit: number): Promise<Page> {
    return this.of(state).page(state, table, offset, limit);
  }

  async compare(first: DataState, second: DataState, signal?: AbortSignal): Promise<DataDifference> {
    if (first.engine !== second.engine) return nothingCompared(t`only one of the branches is on PostgreSQL`);
    return this.of(first).compare(first, second, signal);
  }

  hasChanged(source: DatabaseSource, since: Pick<StartingSnapshot, 'fingerprint'>): Promise<boolean> {
    return this.of(source).hasChanged(source, since);
  }

  fingerprint(source: DatabaseSource): Promise<string | undefined> {
    return this.of(source).fingerprint(source);
  }

  apply(source: DatabaseSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    return this.of(source).apply(source, plan);
  }

  conflictsOf(source: DatabaseSource, plan: ApplyPlan): Promise<ApplyOutcome> {
    return this.of(source).conflictsOf(source, plan);
  }

  presenceOf(source: DatabaseSource, applied: ApplyPlan): Promise<Presence> {
    return this.of(source).presenceOf(source, applied);
  }

  requireApply(source: DatabaseSource | undefined): void {
    this.of(source).requireApply(source);
  }

  checkout(name: string, options?: { engine?: EngineName; mayBeRemoved?: boolean }): Checkout {
    return this.of(options).checkout(name, options);
  }

  redirection(source: DatabaseSource, address: string, folder: string): Promise<Redirection> {
    return this.of(source).redirection(source, address, folder);
  }

  tidy(scope: TidyScope): Promise<void> {
    return this.onEach(async (engine) => engine.tidy?.(scope));
  }

  async prune(source?: ServerSource): Promise<PrunedData> {
    const all: PrunedData = { databases: 0, servers: 0, bytes: 0, warnings: [] };
    await this.onEach(async (engine) => {
      const pruned = await engine.prune?.(source);
      for (const key of ['databases', 'servers', 'bytes'] as const) all[key] += pruned?.[key] ?? 0;
      all.warnings.push(...(pruned?.warnings ?? []));
    });
    return all;
  }

  dispose(): Promise<void> {
    return this.onEach((engine) => engine.dispose());
  }

  private of({ engine = defaultEngine }: { engine?: EngineName } = {}): Engine {
    return this.engines[engine];
  }

  private async onEach(work: (engine: Engine) => Promise<void>): Promise<void> {
    await Promise.all(Object.values(this.engines).map(work));
  }
}
