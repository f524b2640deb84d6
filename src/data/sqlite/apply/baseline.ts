import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { t } from '../../../base/l10n';
import type { Changes } from '../../../core/log/rows';
import type { ApplyPlan, ApplyStep } from '../../../core/ports/engine';
import { mergeChanges } from '../../merge-changes';
import { quoteIdentifier } from '../../sql/tokens';
import { requireNodeSqlite } from '../files/live-file';
import { diffSchemas, isInternal, readSchema } from '../schema/schema';
import { readStorageTables } from '../schema/virtual-tables';
import type { SnapshotFolder } from '../snapshots/snapshot-folder';
import { type DryRun, dryRunStep } from './dry-run';
import { LiveConnection } from './live-connection';
import { writeRows } from './write-rows';

/**
 * A dry run of each step on a scratch copy of the branch's own data, made before the user's file is locked. If a dry
 * run on that file comes out differently, the file's data is the cause.
 */
export class Baseline {
  readonly steps: { step: ApplyStep; expected: DryRun }[] = [];
  private readonly now = new Date();
  private readonly seed = randomUUID();
  private readonly copies = new Map<string, LiveConnection>();

  constructor(
    private readonly snapshots: SnapshotFolder,
    readonly plan: ApplyPlan,
    readonly foreignKeys: boolean,
  ) {}

  run(): this {
    const [, copy] = this.startingCopy();
    const dryRunOnCopy = this.dryRunnerOn(copy);
    for (const step of this.plan.steps) {
      this.steps.push({ step, expected: dryRunOnCopy(step) });
      if (step !== this.plan.steps.at(-1)) commitRows(copy, step.changes);
    }
    return this;
  }

  /** To be called outside a transaction. Every connection gets the same clock and the same random values. */
  dryRunnerOn(connection: LiveConnection): (step: ApplyStep) => DryRun {
    connection.exec(`PRAGMA foreign_keys = ${this.foreignKeys ? 'ON' : 'OFF'}`);
    const reseed = connection.fixClockAndRandom(this.now);
    return (step) => {
      reseed(this.seed + step.step);
      return dryRunStep(connection, step);
    };
  }

  /** The data before the first step, and the file that holds it. */
  startingCopy(): [file: string, copy: LiveConnection] {
    const { snapshot, writes } = this.plan.from;
    const file = this.snapshots.scratchCopy(snapshot ?? '');
    const copy = new LiveConnection(requireNodeSqlite(), file);
    this.copies.set(file, copy);
    copy.exec('PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF');
    commitRows(copy, mergeChanges(writes.map(({ changes }) => changes)));
    return [file, copy];
  }

  /** The name of something that is not as the first step found it. It reads both databases whole. */
  firstChangeIn(live: LiveConnection): string | undefined {
    const [file, copy] = this.startingCopy();
    const schema = readSchema(live);
    if (diffSchemas(readSchema(copy), schema).length > 0) return t`the schema`;
    live.all('ATTACH ? AS former', [file]);
    const storage = readStorageTables(live);
    return schema.find(({ type, name, rootPage }) => {
      if (type !== 'table' || !rootPage || isInternal(name) || storage.has(name)) return false;
      const columns = live.all<[string]>("SELECT name FROM pragma_table_info(?, 'main')", [name]);
      const terms = columns.map(([column]) => `${quoteIdentifier(column)} COLLATE BINARY`).join();
      const [now, then] = ['main', 'former'].map(
        (side) => `SELECT ${terms}, count(*) FROM ${side}.${quoteIdentifier(name)} GROUP BY ${terms}`,
      );
      return [`${now} EXCEPT ${then}`, `${then} EXCEPT ${now}`].some(
        (query) => live.all(`${query} LIMIT 1`).length > 0,
      );
    })?.name;
  }

  close(): void {
    for (const [file, copy] of this.copies) {
      copy.close();
      rmSync(file, { force: true });
    }
  }
}

/** Rows that break the copy's rules break the file's too, and are reported there. */
function commitRows(copy: LiveConnection, changes: Changes = { tables: [] }): void {
  copy.beginWriting();
  writeRows(copy, changes, false);
  copy.exec('COMMIT');
}
