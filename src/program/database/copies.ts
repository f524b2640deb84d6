import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf, UserError } from '../../base/errors';
import { realPathOf } from '../../base/files/real-path';
import { t } from '../../base/l10n';
import type { Checkout, Engine } from '../../core/ports/engine';
import type { ProgramStart } from '../../core/ports/program';
import type { Redirection } from '../../core/ports/redirection';
import { fileRedirection } from '../../data/file-redirection';
import type { Answer, FileUse } from '../../tools/code/copy/hook-messages';
import type { Notices } from '../notices';
import { isUsersOwn, pathUnder } from './paths';
import type { RecordedCopy } from './recorded-copy';
import { contentAt, findDatabaseIn } from './sqlite-files';
import { Throwaways } from './throwaways';
import { UserFiles } from './user-files';

export type DataStart = Pick<ProgramStart, 'program' | 'server' | 'database' | 'dataFor'>;

export interface DataParts {
  engine: Engine;
  notices: Notices;
  /** The run's private folder. */
  scratch: string;
  /** Told of each further folder that holds a copy. */
  onFolder(folder: string): void;
}

interface RecordedDatabase {
  path: string;
  checkout: Checkout;
}

/** Decides which copy a program gets in place of each file, and makes it. Beside a server, none is recorded. */
export class Copies implements RecordedCopy {
  filled: Checkout | undefined;
  private recorded: RecordedDatabase | undefined;
  private failure: unknown;
  /** By real path, for each file that the program has asked for and for each copy. */
  private readonly answers = new Map<string, Promise<Answer>>();
  private readonly folder: string;
  private readonly userFiles: UserFiles;
  private readonly throwaways: Throwaways;

  constructor(
    private readonly start: DataStart,
    private readonly parts: DataParts,
  ) {
    this.folder = start.program.folder;
    this.userFiles = new UserFiles(parts.engine);
    this.throwaways = new Throwaways(parts.scratch);
    if (start.database) this.checkOut(start.database);
  }

  get isKnown(): boolean {
    return this.recorded !== undefined;
  }

  async redirection(): Promise<Redirection> {
    return fileRedirection(this.start.database, this.copyPath ?? '', this.folder);
  }

  async release(): Promise<void> {
    await this.recorded?.checkout.release();
  }

  /** Where the copy of the user's database is or will be, once that file is known. */
  private get copyPath(): string | undefined {
    return this.recorded?.checkout.address;
  }

  async watchUserFiles(): Promise<void> {
    await this.userFiles.watchFolder(this.folder);
    if (this.recorded) await this.userFiles.watch(this.recorded.path);
  }

  async fill(): Promise<void> {
    if (this.recorded) await this.answerFor(this.recorded.path);
  }

  /** Resolves once no copy is being made for a connection. */
  async settle(): Promise<void> {
    await Promise.all(this.answers.values());
  }

  /** Tells of the databases whose rows were not recorded, and of the user's files that have changed. */
  async addLastNotices(): Promise<void> {
    const { notices } = this.parts;
    for (const path of this.throwaways.paths) notices.add({ code: 'other_database', path: this.nameOf(path) });
    for (const path of await this.userFiles.changed()) notices.add({ code: 'wrote_file', path: this.nameOf(path) });
  }

  /** Throws the first error that kept a copy from being made. */
  throwFailure(): void {
    if (this.failure) throw this.failure;
  }

  /** Only a connection makes a file the recorded one, since a seed or a backup may be handled first. */
  async answerFileCall(use: FileUse, path: string): Promise<Answer> {
    const real = realPathOf(path);
    if (this.answers.has(real) || (this.recorded && real === realPathOf(this.recorded.path)))
      return this.answerFor(path);
    const inFolder = pathUnder(this.folder, path);
    const isOwn = inFolder !== undefined && isUsersOwn(inFolder) && !pathUnder(this.parts.scratch, path);
    const content = contentAt(real);
    if (content === 'folder' && use === 'change') await this.refuseFolder(real, isOwn);
    if (!isOwn || real === (this.copyPath && realPathOf(this.copyPath))) return { mayChange: content === 'folder' };
    const needsCopy = use === 'change' && (content === 'database' || content === 'nothing');
    return { copy: await (needsCopy ? this.throwaways.copyOf(real) : this.throwaways.find(real)), mayChange: true };
  }

  answerFor(path: string): Promise<Answer> {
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

  private async refuseFolder(real: string, isOwn: boolean): Promise<void> {
    const { folder } = this;
    const holdsProgram = real === realPathOf(folder) || pathUnder(real, folder);
    const named =
      this.recorded && pathUnder(real, this.recorded.path) && existsSync(this.recorded.path) && this.recorded.path;
    const database = named || ((isOwn || holdsProgram) && (await findDatabaseIn(isOwn ? real : folder)));
    if (!database) return;
    throw new UserError(
      t`${real} holds the real database ${this.nameOf(database)}, so Spotter does not let the program remove, move or replace that folder. Have it act on the file itself.`,
    );
  }

  private async copyFor(path: string, real: string): Promise<string | undefined> {
    const { folder } = this;
    if (this.copyPath && real === realPathOf(this.copyPath)) return this.copyPath;
    if (pathUnder(this.parts.scratch, path)) return path;
    if (this.recorded && real === realPathOf(this.recorded.path)) return this.write(this.recorded);
    const inFolder = pathUnder(folder, path);
    if (inFolder && isUsersOwn(inFolder))
      return this.recorded || this.start.server || this.userFiles.isStoreBesideDatabase(path)
        ? this.throwawayCopyOf(path)
        : this.write(this.checkOut(join(folder, inFolder)));
    this.parts.notices.add({ code: 'not_redirected', name: inFolder ?? path });
    return undefined;
  }

  private checkOut(path: string): RecordedDatabase {
    this.recorded = { path, checkout: this.parts.engine.checkout(basename(path), { mayBeRemoved: true }) };
    this.parts.onFolder(dirname(this.recorded.checkout.address));
    return this.recorded;
  }

  private async write({ path, checkout }: RecordedDatabase): Promise<string> {
    const state = await this.userFiles.watchAround(path, () => this.start.dataFor(path));
    await checkout.restore(state, path);
    // A program may create its tables only if it finds no file.
    if (!state.snapshot && state.writes.length === 0 && !existsSync(path)) await rm(checkout.address);
    await this.throwaways.handOver(realPathOf(path), checkout.address);
    this.filled = checkout;
    return checkout.address;
  }

  private async throwawayCopyOf(path: string): Promise<string> {
    this.parts.notices.add({ code: 'other_database', path: this.nameOf(path) });
    await this.userFiles.watch(path);
    return this.throwaways.copyOf(realPathOf(path));
  }

  private nameOf(path: string): string {
    const { folder } = this;
    return pathUnder(folder, path) ?? relative(folder, path);
  }
}
