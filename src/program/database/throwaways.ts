import { constants, existsSync, statSync } from 'node:fs';
import { copyFile, mkdtemp, rename, rm, stat, utimes } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { dataEndings } from '../../base/files/database-files';

interface Throwaway {
  copy: string;
  /** Of its files, when it was made. */
  stamp: string;
}

/** Copies whose rows are not recorded, by the real file's path. */
export class Throwaways {
  private readonly made = new Map<string, Promise<Throwaway>>();

  constructor(private readonly folder: string) {}

  get paths(): string[] {
    return [...this.made.keys()];
  }

  async find(real: string): Promise<string | undefined> {
    return (await this.made.get(real))?.copy;
  }

  async copyOf(real: string): Promise<string> {
    const made = this.made.get(real) ?? this.make(real);
    this.made.set(real, made);
    return (await made).copy;
  }

  /** A program may remove or replace a file before the connection that makes it the recorded one. */
  async handOver(real: string, to: string): Promise<void> {
    const made = await this.made.get(real);
    this.made.delete(real);
    if (!made || stampOf(made.copy) === made.stamp) return;
    for (const ending of dataEndings) {
      if (existsSync(made.copy + ending)) await rename(made.copy + ending, to + ending);
      else await rm(to + ending, { force: true });
    }
  }

  private async make(real: string): Promise<Throwaway> {
    const copy = join(await mkdtemp(join(this.folder, 'other-')), basename(real));
    for (const ending of dataEndings.filter((each) => existsSync(real + each))) {
      await copyFile(real + ending, copy + ending, constants.COPYFILE_FICLONE);
      const { atime, mtime } = await stat(real + ending);
      await utimes(copy + ending, atime, mtime);
    }
    return { copy, stamp: stampOf(copy) };
  }
}

function stampOf(path: string): string {
  const files = dataEndings.map((ending) => statSync(path + ending, { throwIfNoEntry: false }));
  return files.map((file) => file && [file.size, file.mtimeMs, file.ctimeMs]).join(';');
}
