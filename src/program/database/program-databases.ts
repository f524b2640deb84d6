import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf, UserError } from '../../base/errors';
import { realPathOf } from '../../base/files/real-path';
import { t } from '../../base/l10n';
import { Queue } from '../../base/workers/queue';
import type { DataState } from '../../core/log/data-state';
import type { Notice } from '../../core/log/program-events';
import type { Changes } from '../../core/log/rows';
import type { Checkout, Engine } from '../../core/ports/engine';
import type { ProgramStart } from '../../core/ports/program';
import type { Answer, FileUse, Report } from '../../tools/code/copy/hook-messages';
import { HookReports } from './hook-reports';
import { Notices } from './notices';
import { isUsersOwn, pathUnder } from './paths';
import { contentAt, findDatabaseIn } from './sqlite-files';
import { Throwaways } from './throwaways';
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
  private readonly throwaways: Throwaways;
  readonly notices = new Notices();
  /** What the hooks have seen the program read from its standard input. */
  readonly lines: string[] = [];
  private readonly queue = new Queue();
  private readonly reports: HookReports;

  constructor(
    private readonly start: Pick<ProgramStart, 'program' | 'database' | 'dataFor'>,
    private readonly parts: DataParts,
  ) {
    this.userFiles = new UserFiles(parts.engine);
    this.throwaways = new Throwaways(parts.scratch);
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
    for (const path of this.throwaways.paths) this.notices.add({ code: 'other_database', path: this.nameOf(path) });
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
    if (report.kind === 'line') this.lines.push(report.text);
    if (!('path' in report)) return;
    const { kind, id, path, pid } = report;
    if (kind === 'open') this.clients = [...new Set([pid, ...this.clients])].slice(0, maxClients);
    const answer = kind === 'open' ? this.answerFor(path) : this.answerFileCall(kind, path);
    void answer
      .catch((error): Answer => ({ error: messageOf(error), mayChange: true }))
      // Writing fails only when the folder is gone, and the program with it.
      .then((given) => this.reports.answer(id, given).catch(() => undefined));
  }

  /** Only a connection makes a file the recorded one, since a seed or a backup may be handled first. */
  private async answerFileCall(use: FileUse, path: string): Promise<Answer> {
    const real = realPathOf(path);
    if (this.answers.has(real) || (this.main && real === realPathOf(this.main.path))) return this.answerFor(path);
    const inFolder = pathUnder(this.start.program.folder, path);
    const isOwn = inFolder !== undefined && isUsersOwn(inFolder) && !pathUnder(this.parts.scratch, path);
    const content = contentAt(real);
    if (content === 'folder' && use === 'change') await this.refuseFolder(real, isOwn);
    if (!isOwn || real === (this.copyPath && realPathOf(this.copyPath))) return { mayChange: content === 'folder' };
    const needsCopy = use === 'change' && (content === 'database' || content === 'nothing');
    return { copy: await (needsCopy ? this.throwaways.copyOf(real) : this.throwaways.find(real)), mayChange: true };
  }

  private async refuseFolder(real: string, isOwn: boolean): Promise<void> {
    const { folder } = this.start.program;
    const holdsProgram = real === realPathOf(folder) || pathUnder(real, folder);
    const named = this.main && pathUnder(real, this.main.path) && existsSync(this.main.path) && this.main.path;
    const database = named || ((isOwn || holdsProgram) && (await findDatabaseIn(isOwn ? real : folder)));
    if (!database) return;
    throw new UserError(
      t`${real} holds the real database ${this.nameOf(database)}, so Spotter does not let the program remove, move or replace that folder. Have it act on the file itself.`,
    );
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
      return this.main || this.userFiles.isStoreBesideDatabase(path)
        ? this.throwawayCopyOf(path)
        : this.fill(this.checkOut(join(folder, inFolder)));
    this.notices.add({ code: 'not_redirected', name: inFolder ?? path });
    return undefined;
  }

  private checkOut(path: string): { path: string; checkout: Checkout } {
    this.main = { path, checkout: this.parts.engine.checkout(basename(path), { mayBeRemoved: true }) };
    this.parts.onFolder(dirname(this.main.checkout.address));
    return this.main;
  }

  private async fill({ path, checkout }: { path: string; checkout: Checkout }): Promise<string> {
    const state = await this.userFiles.watchAround(path, () => this.start.dataFor(path));
    await checkout.restore(state, path);
    // A program may create its tables only if it finds no file.
    if (!state.snapshot && state.writes.length === 0 && !existsSync(path)) await rm(checkout.address);
    await this.throwaways.handOver(realPathOf(path), checkout.address);
    this.isFilled = true;
    return checkout.address;
  }

  private async throwawayCopyOf(path: string): Promise<string> {
    this.notices.add({ code: 'other_database', path: this.nameOf(path) });
    await this.userFiles.watch(path);
    return this.throwaways.copyOf(realPathOf(path));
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
