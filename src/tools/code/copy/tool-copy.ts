import { existsSync, writeFileSync } from 'node:fs';
import { readFile, rename, stat, truncate, writeFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { retryWhileBusy } from '../../../base/files/busy-files';
import type { Statement } from '../../../core/log/calls';
import type { DataState } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import type { Checkout, Engine } from '../../../core/ports/engine';
import type { ToolSource } from '../../../core/ports/tool-host';
import type { Dialect } from '../../../data/sql/dialect';
import { textOf } from '../../../data/sql/tokens';
import { bindQuery } from '../bind-query';
import type { Query } from '../runner-api';
import { isGivenCopyPath } from '../tool-environment';
import { installHooks } from './hook-files';
import { clockFileOf, traceFileOf } from './side-files';

const pollMs = 10;
const maxTraceBytes = 8 * 2 ** 20;

/** The copy of the database that one source's code opens by itself. It is written only when first needed. */
export class ToolCopy {
  /** The source as it is to be started. */
  readonly source: ToolSource;
  private readonly checkout: Checkout;
  private readonly traceFile: string;
  private isFilled = false;

  /** `root` holds `dist` and `resources`. */
  constructor(source: ToolSource, database: Engine, root: string) {
    this.checkout = database.checkout(basename(source.protects ?? 'branch.sqlite'));
    const { address: path } = this.checkout;
    this.source = { ...source, copy: { path, ...installHooks(root, dirname(path)) } };
    this.traceFile = traceFileOf(path);
  }

  /** Brings a copy that is in use to a state. `closeOld` ends whatever has the old one open. */
  async moveTo(state: DataState, closeOld: () => Promise<void>): Promise<void> {
    if (!this.isFilled || (await this.checkout.holds(state))) return;
    await closeOld();
    await this.checkout.restore(state);
    await truncate(this.traceFile).catch(() => undefined);
  }

  /** Written by a rename, since the code can read the file at any moment. */
  async setClock(now: string): Promise<void> {
    const file = clockFileOf(this.checkout.address);
    await writeFile(`${file}.tmp`, now);
    await retryWhileBusy(() => rename(`${file}.tmp`, file));
  }

  /** Runs work that may start the code. An empty copy is filled with this data when the code first opens it. */
  async fillOnDemand<T>(data: () => Promise<DataState>, work: () => Promise<T>): Promise<T> {
    if (!this.isFilled && isGivenCopyPath(this.source)) await this.fill(data);
    if (this.isFilled) return work();
    let filling: Promise<void> | undefined;
    const timer = setInterval(() => {
      if (filling || !existsSync(this.traceFile)) return;
      filling = this.fill(data);
      // An empty file ends the hook's wait. The failure is reported after the work.
      filling.catch(() => writeFileSync(this.checkout.address, ''));
    }, pollMs);
    try {
      return await work();
    } finally {
      clearInterval(timer);
      await filling;
    }
  }

  async changesSince(state: DataState, signal: AbortSignal): Promise<Changes | undefined> {
    return this.isFilled ? this.checkout.changes(state, signal) : undefined;
  }

  /** The SQL that has run on the copy since the last time. Undefined when some of it is unknown. */
  async takeTrace(dialect: Dialect): Promise<Statement[] | undefined> {
    const size = this.isFilled ? (await stat(this.traceFile).catch(() => undefined))?.size : 0;
    if (!size) return [];
    const text = size > maxTraceBytes ? undefined : await readFile(this.traceFile, 'utf8');
    await truncate(this.traceFile);
    try {
      return text?.split('\n').flatMap((line) => (line ? statementsIn(dialect, JSON.parse(line)) : []));
    } catch {
      return undefined;
    }
  }

  release(): Promise<void> {
    return this.checkout.release();
  }

  private async fill(data: () => Promise<DataState>): Promise<void> {
    this.isFilled = true;
    await this.checkout.restore(await data());
  }
}

function statementsIn(dialect: Dialect, { sql, parameters }: Pick<Query, 'sql' | 'parameters'>): Statement[] {
  return dialect.splitStatements(sql).map((tokens) => bindQuery(dialect, { sql: textOf(sql, tokens), parameters }));
}
