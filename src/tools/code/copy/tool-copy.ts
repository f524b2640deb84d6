import { existsSync, writeFileSync } from 'node:fs';
import { readFile, stat, truncate } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { UserError } from '../../../base/errors';
import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Statement } from '../../../core/log/calls';
import type { DataState } from '../../../core/log/data-state';
import type { Checkout } from '../../../core/ports/engine';
import type { CodeOutcome, CodeScope, FoundTool, ToolSource } from '../../../core/ports/tool-host';
import { dialectOf } from '../../../data/dialects';
import { fileRedirection } from '../../../data/file-redirection';
import type { Dialect } from '../../../data/sql/dialect';
import { textOf } from '../../../data/sql/tokens';
import { bindQuery } from '../bind-query';
import type { Query } from '../runner-api';
import { isGivenCopyPath } from '../tool-environment';
import { type CodeCopy, type CopyParts, type Host, setClock, withOwnWrites } from './code-copy';
import { installHooks } from './hook-files';
import { traceFileOf } from './side-files';
import { watchUserFile } from './watch-user-file';

const pollMs = 10;
const maxTraceBytes = 8 * 2 ** 20;

/** The copy of a database file that one source's code opens by itself. It is written only when first needed. */
export class ToolCopy implements CodeCopy {
  readonly source: ToolSource;
  private readonly checkout: Checkout;
  private readonly traceFile: string;
  private isFilled = false;

  constructor(
    source: ToolSource,
    private readonly host: Host<ToolSource>,
    private readonly parts: CopyParts,
  ) {
    this.checkout = parts.database.checkout(basename(source.protects ?? 'branch.sqlite'));
    const { address: path } = this.checkout;
    const redirection = fileRedirection(source.protects, path, source.folder);
    this.source = { ...source, copy: { path, redirection, ...installHooks(parts.root, dirname(path)) } };
    this.traceFile = traceFileOf(path);
  }

  async list(startingData: () => Promise<DataState>): Promise<FoundTool[]> {
    const { result, wroteFile } = await watchUserFile(this.parts.database, this.source.protects, () =>
      this.fillOnDemand(startingData, () => this.host.list(this.source)),
    );
    if (!wroteFile) return result;
    throw new UserError(
      t`The database file itself changed while this code started. Check the file, and give the code the branch's copy with databaseEnv. If another program wrote at that moment, try again.`,
    );
  }

  async call(name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    const { data, signal } = scope;
    await this.moveTo(data);
    if (data.now) await setClock(this.checkout.address, data.now);
    const outcome = await this.fillOnDemand(
      async () => data,
      () => this.host.call(this.source, name, input, scope),
    );
    const traced = await this.takeTrace(dialectOf(data.engine));
    if (outcome.kind !== 'done') return outcome;
    const changes = this.isFilled ? await this.checkout.changes(data, signal) : undefined;
    if (changes && !outcome.changes) await this.host.afterWriteToCopy?.(this.source);
    return withOwnWrites(outcome, changes, traced);
  }

  release(): Promise<void> {
    return this.checkout.release();
  }

  /** Brings a copy that is in use to a state, and ends whatever has the old one open. */
  private async moveTo(state: DataState): Promise<void> {
    if (!this.isFilled || (await this.checkout.holds(state))) return;
    await this.host.releaseCopy(this.source);
    await this.checkout.restore(state);
    await truncate(this.traceFile).catch(() => undefined);
  }

  /** Runs work that may start the code. An empty copy is filled with this data when the code first opens it. */
  private async fillOnDemand<T>(data: () => Promise<DataState>, work: () => Promise<T>): Promise<T> {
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

  /** The SQL that has run on the copy since the last time. Undefined when some of it is unknown. */
  private async takeTrace(dialect: Dialect): Promise<Statement[] | undefined> {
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

  private async fill(data: () => Promise<DataState>): Promise<void> {
    this.isFilled = true;
    await this.checkout.restore(await data());
  }
}

function statementsIn(dialect: Dialect, { sql, parameters }: Pick<Query, 'sql' | 'parameters'>): Statement[] {
  return dialect.splitStatements(sql).map((tokens) => bindQuery(dialect, { sql: textOf(sql, tokens), parameters }));
}
