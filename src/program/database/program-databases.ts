import { messageOf } from '../../base/errors';
import { Queue } from '../../base/workers/queue';
import type { DataState } from '../../core/log/data-state';
import type { Notice } from '../../core/log/program-events';
import type { Changes } from '../../core/log/rows';
import type { Checkout } from '../../core/ports/engine';
import type { Redirection } from '../../core/ports/redirection';
import type { Answer, Report } from '../../tools/code/copy/hook-messages';
import type { Notices } from '../notices';
import { Copies, type DataParts, type DataStart } from './copies';
import { HookReports } from './hook-reports';
import type { RecordedCopy } from './recorded-copy';
import { ServerClone } from './server-clone';

const maxClients = 8;
const neverAborted = new AbortController().signal;

/** A program's databases through one run: it answers the hooks, and reads and restores the recorded copy. */
export class ProgramDatabases {
  /** What the hooks have seen the program read from its standard input. */
  readonly lines: string[] = [];
  private hasEnded = false;
  /** Whether a hook has run, or the program was given the copy's address. */
  private isRedirected = false;
  /** The last few processes that have opened a database. */
  private clients: number[] = [];
  private readonly queue = new Queue();
  private readonly notices: Notices;
  private readonly reports: HookReports;
  private readonly copies: Copies;
  private readonly recorded: RecordedCopy;

  constructor(start: DataStart, parts: DataParts) {
    this.notices = parts.notices;
    this.reports = new HookReports(parts.scratch, (report) => this.receive(report));
    this.copies = new Copies(start, parts);
    this.recorded = start.server ? new ServerClone(start.server, start.program.folder, parts.engine) : this.copies;
  }

  redirection(): Promise<Redirection> {
    return this.recorded.redirection();
  }

  /** Call it before the program starts. One that is given the copy's address may open it with no hook in between. */
  async prepare(isGivenCopy: boolean): Promise<void> {
    await this.copies.watchUserFiles();
    this.isRedirected = isGivenCopy;
    if (isGivenCopy) await this.recorded.fill();
    this.copies.throwFailure();
  }

  /** Call it once the hooks would have run: when the program calls its model, or has ended. */
  checkHooks(): void {
    this.reports.read();
    if (this.recorded.isKnown && !this.isRedirected) this.notices.add({ code: 'no_hooks' });
  }

  async changes(since: DataState): Promise<Changes | undefined> {
    this.copies.throwFailure();
    return this.onCopy(async (checkout) => {
      if (!this.hasEnded && (await checkout.hasOpenTransaction(this.clients)))
        this.notices.add({ code: 'open_transaction' });
      return checkout.changes(since, neverAborted);
    });
  }

  async restore(state: DataState, python: string): Promise<void> {
    // On a replay, rows may have to be put back before the program has opened its database.
    await this.recorded.fill();
    this.copies.throwFailure();
    await this.onCopy((checkout) => checkout.restoreInPlace(state, python));
  }

  takeNotices(): Notice[] {
    this.reports.read();
    this.copies.throwFailure();
    return this.notices.take();
  }

  /** Call it once the program has ended. Never rejects. */
  async finish(): Promise<void> {
    this.hasEnded = true;
    this.checkHooks();
    this.reports.close();
    await this.copies.settle();
    await this.copies.addLastNotices();
  }

  async release(): Promise<void> {
    this.reports.close();
    await this.copies.settle();
    await this.queue.run(() => this.recorded.release());
  }

  private receive(report: Report): void {
    this.isRedirected = true;
    if (report.kind === 'server') this.notices.add({ code: 'not_redirected', name: report.name });
    if (report.kind === 'line') this.lines.push(report.text);
    if (!('path' in report)) return;
    const { kind, id, path, pid } = report;
    if (kind === 'open') this.clients = [...new Set([pid, ...this.clients])].slice(0, maxClients);
    const answer = kind === 'open' ? this.copies.answerFor(path) : this.copies.answerFileCall(kind, path);
    void answer
      .catch((error): Answer => ({ error: messageOf(error), mayChange: true }))
      // Writing fails only when the folder is gone, and the program with it.
      .then((given) => this.reports.answer(id, given).catch(() => undefined));
  }

  private async onCopy<T>(work: (checkout: Checkout) => Promise<T>): Promise<T | undefined> {
    const checkout = this.recorded.filled;
    return checkout && this.queue.run(() => work(checkout));
  }
}
