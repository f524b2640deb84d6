import { constants, existsSync } from 'node:fs';
import { copyFile, mkdtemp } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf } from '../../base/errors';
import { Queue } from '../../base/workers/queue';
import type { DataState } from '../../core/log/data-state';
import type { Notice } from '../../core/log/program-events';
import type { Changes } from '../../core/log/rows';
import type { Checkout, Engine } from '../../core/ports/engine';
import type { ProgramStart } from '../../core/ports/program';
import type { Answer, Report } from '../../tools/code/copy/side-files';
import { HookReports } from './hook-reports';
import { Notices } from './notices';
import { isUsersOwn, pathUnder, realPathOf } from './paths';
import { UserFiles } from './user-files';

export interface DataParts {
  engine: Engine;
  /** The run's private folder. */
  scratch: string;
  /** Told of each further folder that holds a copy. */
  onFolder(folder: string): void;
}

const maxClients = 8;
const neverAborted = new AbortController().signal;

/** A program's databases: which file gets which copy, and what the user must know of the rest. */
export class ProgramDatabases {
  private main: { path: string; checkout: Checkout } | undefined;
  private isFilled = false;
  private failure: unknown;
  private hasEnded = false;
  /** Whether a hook has run, or the program was given the copy's path. */
  private isRedirected = false;
  /** The last few processes that have opened a database. */
  private clients: number[] = [];
  /** By real path, for each file that the program has asked for and for each copy. */
  private readonly answers = new Map<string, Promise<Answer>>();
  private readonly userFiles: UserFiles;
  readonly notices = new Notices();
  private readonly queue = new Queue();
  private readonly reports: HookReports;

  constructor(
    private readonly start: Pick<ProgramStart, 'program' | 'database' | 'dataFor'>,
    private readonly parts: DataParts,
  ) {
    this.userFiles = new UserFiles(parts.engine);
    this.reports = new HookReports(parts.scratch, (report) => this.receive(report));
    if (start.database) this.checkOut(start.database);
  }

  /** Where the copy of the user's database is or will be, once that file is known. */
  get copyPath(): string | undefined {
    return this.main?.checkout.address;
  }

  /** Call it before the program starts. One that is given the copy's path may open it with no hook in between. */
  async prepare(isGivenCopy: boolean): Promise<void> {
    await this.userFiles.watchFolder(this.start.program.folder);
    if (!this.main) return;
    await this.userFiles.watch(this.main.path);
    this.isRedirected = isGivenCopy;
    if (isGivenCopy) await this.answerFor(this.main.path);
    this.throwFailure();
  }

  /** Call it once the hooks would have run: when the program calls its model, or has ended. */
  checkHooks(): void {
    this.reports.read();
    if (this.main && !this.isRedirected) this.notices.add({ code: 'no_hooks' });
  }

  async changes(since: DataState): Promise<Changes | undefined> {
    this.throwFailure();
    return this.onCopy(async (checkout) => {
      if (!this.hasEnded && (await checkout.hasOpenTransaction(this.clients)))
        this.notices.add({ code: 'open_transaction' });
      return checkout.changes(since, neverAborted);
    });
  }

  async restore(state: DataState, python: string): Promise<void> {
    // On a replay the program can be due rows before it has opened its database.
    if (this.main) await this.answerFor(this.main.path);
    this.throwFailure();
    await this.onCopy((checkout) => checkout.restoreInPlace(state, python));
  }

  takeNotices(): Notice[] {
    this.reports.read();
    this.throwFailure();
    return this.notices.take();
  }

  /** Call it once the program has ended. Never rejects. */
  async finish(): Promise<void> {
    this.hasEnded = true;
    this.checkHooks();
    this.reports.close();
    await Promise.all(this.answers.values());
    for (const path of await this.userFiles.changed())
      this.notices.add({ code: 'wrote_file', path: this.nameOf(path) });
  }

  async release(): Promise<void> {
    this.reports.close();
    await Promise.all(this.answers.values());
    await this.queue.run(async () => this.main?.checkout.release());
  }

  private receive(report: Report): void {
    this.isRedirected = true;
    if (report.kind === 'server') this.notices.add({ code: 'not_redirected', name: report.name });
    if (report.kind !== 'open') return;
    this.clients = [...new Set([report.pid, ...this.clients])].slice(0, maxClients);
    // Writing fails only when the folder is gone, and the program with it.
    void this.answerFor(report.path).then((answer) => this.reports.answer(report.id, answer).catch(() => undefined));
  }

  private answerFor(path: string): Promise<Answer> {
    const real = realPathOf(path);
    const answer =
      this.answers.get(real) ??
      this.copyFor(path, real).then(
        (copy): Answer => ({ copy }),
        (error): Answer => {
          this.failure ??= error;
          return { error: messageOf(error) };
        },
      );
    this.answers.set(real, answer);
    return answer;
  }

  private async copyFor(path: string, real: string): Promise<string | undefined> {
    const { folder } = this.start.program;
    if (this.copyPath && real === realPathOf(this.copyPath)) return this.copyPath;
    if (pathUnder(this.parts.scratch, path)) return path;
    if (this.main && real === realPathOf(this.main.path)) return this.fill(this.main);
    const inFolder = pathUnder(folder, path);
    if (inFolder && isUsersOwn(inFolder))
      return this.main ? this.throwawayCopyOf(path) : this.fill(this.checkOut(join(folder, inFolder)));
    this.notices.add({ code: 'not_redirected', name: inFolder ?? path });
    return undefined;
  }

  private checkOut(path: string): { path: string; checkout: Checkout } {
    this.main = { path, checkout: this.parts.engine.checkout(basename(path)) };
    this.parts.onFolder(dirname(this.main.checkout.address));
    return this.main;
  }

  private async fill({ path, checkout }: { path: string; checkout: Checkout }): Promise<string> {
    const state = await this.userFiles.watchAround(path, () => this.start.dataFor(path));
    await checkout.restore(state, path);
    this.isFilled = true;
    return checkout.address;
  }

  private async throwawayCopyOf(path: string): Promise<string> {
    this.notices.add({ code: 'other_database', path: this.nameOf(path) });
    await this.userFiles.watch(path);
    const [real, copy] = [realPathOf(path), join(await mkdtemp(join(this.parts.scratch, 'other-')), basename(path))];
    for (const ending of ['', '-wal', '-journal'])
      if (existsSync(real + ending)) await copyFile(real + ending, copy + ending, constants.COPYFILE_FICLONE);
    return copy;
  }

  private async onCopy<T>(work: (checkout: Checkout) => Promise<T>): Promise<T | undefined> {
    const checkout = this.isFilled ? this.main?.checkout : undefined;
    return checkout && this.queue.run(() => work(checkout));
  }

  private nameOf(path: string): string {
    const { folder } = this.start.program;
    return pathUnder(folder, path) ?? relative(folder, path);
  }

  private throwFailure(): void {
    if (this.failure) throw this.failure;
  }
}
