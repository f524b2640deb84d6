import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { databaseName } from '../../base/files/database-files';
import type { Engine } from '../../core/ports/engine';
import { isUsersOwn } from './paths';

const maxSubfolders = 50;
/** The names that frameworks and their guides give to the files in which they keep their own state. */
const storeName = /checkpoint|session|conversation|memory|history|cache|chroma/i;

/** The user's database files, watched for a write that no hook caught. */
export class UserFiles {
  /** Each as it was before the program could reach it. */
  private readonly fingerprints = new Map<string, string | undefined>();

  constructor(private readonly engine: Pick<Engine, 'fingerprint'>) {}

  async watch(path: string): Promise<void> {
    if (!this.fingerprints.has(path)) this.fingerprints.set(path, await this.fingerprint(path));
  }

  /** Watches a file that `work` may create from a setup script. */
  async watchAround<T>(path: string, work: () => Promise<T>): Promise<T> {
    if (!existsSync(path) && this.fingerprints.get(path) === undefined) this.fingerprints.delete(path);
    const result = await work();
    await this.watch(path);
    return result;
  }

  /** Finds databases by their names, here and one folder down, since a program without hooks tells of none. */
  async watchFolder(folder: string, depth = 1): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const files = entries.filter((entry) => !entry.isDirectory() && databaseName.test(entry.name));
    const folders = entries.filter((entry) => depth > 0 && entry.isDirectory() && isUsersOwn(entry.name));
    await Promise.all([
      ...files.map(({ name }) => this.watch(join(folder, name))),
      ...folders.slice(0, maxSubfolders).map(({ name }) => this.watchFolder(join(folder, name), depth - 1)),
    ]);
  }

  /** Whether this looks like a framework's store, which is often opened first, while another file here does not. */
  isStoreBesideDatabase(path: string): boolean {
    const isStore = (each: string): boolean => storeName.test(basename(each));
    return isStore(path) && [...this.fingerprints.keys()].some((each) => !isStore(each));
  }

  async changed(): Promise<string[]> {
    const paths = [...this.fingerprints.keys()].sort();
    const now = await Promise.all(paths.map((path) => this.fingerprint(path)));
    return paths.filter((path, at) => now[at] !== this.fingerprints.get(path));
  }

  private fingerprint(path: string): Promise<string | undefined> {
    return this.engine.fingerprint({ path, foreignKeys: true }).catch(() => undefined);
  }
}
