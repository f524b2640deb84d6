import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, UserError } from '../base/errors';
import { retryWhileBusy } from '../base/files/busy-files';
import { ownerOnly, ownerOnlyFolder } from '../base/files/file-modes';
import { writeWhole } from '../base/files/write-whole';
import { isObject, parseJson } from '../base/json';
import type { ConversationLog, Store } from '../core/ports/store';
import { cannotSave, LogFile } from './log-file';
import { headerLine } from './log-format';
import { keyIn, sealerWith } from './sealer';

const idAlphabet = 'abcdefghjkmnpqrstuvwxyz23456789';
const idPattern = /^[a-z0-9]+$/;
const logSuffix = '.jsonl';
const foundFile = 'program.json';
const snapshotSuffix = '.sqlite';
const settleMs = 30_000;
const draftMs = 10 * 60_000;

function ignore(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}

/** On a full disk the file is created but not written, so the empty file is removed. */
async function writeNew(file: string, text: string): Promise<void> {
  try {
    await writeFile(file, text, { flag: 'wx', mode: ownerOnly });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') await rm(file, { force: true }).catch(() => undefined);
    throw error;
  }
}

export interface LeftBehind {
  agentFile: string;
  folder: string;
  conversations: number;
}

/** An agent's conversations, in `.spotter/` beside its file. The agents of one folder share their snapshots. */
export class FolderStore implements Store {
  readonly sealer = sealerWith(() => keyIn(join(this.root, 'key')));
  readonly snapshotFolder: string;
  /** The local model's prompt cache, which can hold the text of any conversation. */
  readonly promptCacheFolder: string;
  private readonly root: string;
  private readonly folder: string;
  private isPrivate = false;
  private readonly logs = new Map<string, LogFile>();

  constructor(agentFile: string) {
    this.root = join(dirname(agentFile), '.spotter');
    this.folder = join(this.root, 'conversations', basename(agentFile));
    this.snapshotFolder = join(this.root, 'images');
    this.promptCacheFolder = join(this.root, 'model-reading');
  }

  async prepare(): Promise<void> {
    const gitignore = join(this.root, '.gitignore');
    if (this.isPrivate && existsSync(this.folder) && existsSync(gitignore)) return;
    try {
      await mkdir(this.folder, { recursive: true, mode: ownerOnlyFolder });
      await writeNew(gitignore, '*\n').catch(ignore('EEXIST'));
      await this.makePrivate();
    } catch (error) {
      throw cannotSave(this.root, error);
    }
  }

  /** The folder may be readable by others if it was copied, or made by an earlier release. */
  private async makePrivate(): Promise<void> {
    try {
      await chmod(this.root, (await stat(this.root)).mode & ownerOnlyFolder);
      this.isPrivate = true;
    } catch {
      // There is no folder yet, or its file system has no modes.
    }
  }

  async create(): Promise<ConversationLog> {
    const id = Array.from({ length: 8 }, () => idAlphabet[randomInt(idAlphabet.length)]).join('');
    await this.prepare();
    const log = this.logOf(id);
    await writeNew(log.file, headerLine(id)).catch((error: unknown) => {
      throw cannotSave(log.file, error);
    });
    return log;
  }

  async open(id: string): Promise<ConversationLog | undefined> {
    if (!idPattern.test(id)) return undefined;
    if (!this.isPrivate) await this.makePrivate();
    const log = this.logOf(id);
    try {
      await log.refresh();
      return log;
    } catch (error) {
      this.logs.delete(id);
      return ignore('ENOENT')(error);
    }
  }

  async ids(): Promise<string[]> {
    const names = (await readdir(this.folder).catch(ignore('ENOENT'))) ?? [];
    return names.filter((name) => name.endsWith(logSuffix)).map((name) => basename(name, logSuffix));
  }

  async delete(id: string): Promise<void> {
    if (!(await this.ids()).includes(id)) return;
    // The log is not read, so that an unreadable one can still be deleted.
    const log = this.logOf(id);
    const release = claimToDelete(log);
    try {
      const own = await snapshotsIn(log.file);
      await rm(log.file);
      this.logs.delete(id);
      await this.deleteIfUnused([...own, ...(await this.settledSnapshots())]);
      await this.deleteOldDrafts();
      await rm(this.promptCacheFolder, { recursive: true, force: true });
    } finally {
      release();
    }
  }

  /** Takes over the conversations of an agent file in the same folder that has been renamed to this one. */
  async adopt(oldAgentFile: string): Promise<void> {
    const old = new FolderStore(oldAgentFile);
    const ids = old.root === this.root ? await old.ids() : [];
    if (ids.length > 0) await this.prepare();
    for (const id of ids) {
      const log = old.logOf(id);
      const release = log.claim();
      await retryWhileBusy(() => rename(log.file, join(this.folder, id + logSuffix))).finally(release);
    }
  }

  /**
   * If this agent has no conversations: the folder's missing agent files that have some. It may be one of them,
   * renamed.
   */
  async leftBehind(): Promise<LeftBehind[]> {
    if ((await this.ids()).length > 0) return [];
    const entries = await readdir(dirname(this.folder), { withFileTypes: true }).catch(() => []);
    const left: LeftBehind[] = [];
    for (const entry of entries) {
      const agentFile = join(dirname(this.root), entry.name);
      if (!entry.isDirectory() || existsSync(agentFile)) continue;
      const store = new FolderStore(agentFile);
      const conversations = (await store.ids()).length;
      if (conversations > 0) left.push({ agentFile, folder: store.folder, conversations });
    }
    return left;
  }

  async foundDatabase(): Promise<string | undefined> {
    const note = parseJson((await readFile(join(this.folder, foundFile), 'utf8').catch(ignore('ENOENT'))) ?? '');
    const name = isObject(note) && typeof note.database === 'string' ? note.database : undefined;
    const file = name ? await stat(join(dirname(this.root), name)).catch(ignore('ENOENT')) : undefined;
    return file?.size ? name : undefined;
  }

  noteFoundDatabase(database: string): Promise<void> {
    return writeWhole(join(this.folder, foundFile), JSON.stringify({ spotter: 1, database }), ownerOnly);
  }

  async tidyAfter(snapshot: string): Promise<void> {
    const settled = await this.settledSnapshots();
    if (!settled.includes(snapshot)) await this.deleteIfUnused(settled);
  }

  /** A newer snapshot may be one that another process is about to name in a log. */
  private async settledSnapshots(): Promise<string[]> {
    return (await this.olderThan(settleMs, snapshotSuffix)).map((name) => basename(name, snapshotSuffix));
  }

  /** A process that is killed while it stores a snapshot leaves a temporary file of the same size. */
  private async deleteOldDrafts(): Promise<void> {
    for (const name of await this.olderThan(draftMs, '.tmp'))
      await rm(join(this.snapshotFolder, name), { force: true });
  }

  private async olderThan(ms: number, suffix: string): Promise<string[]> {
    const names: string[] = [];
    for (const name of (await readdir(this.snapshotFolder).catch(ignore('ENOENT'))) ?? []) {
      const file = name.endsWith(suffix) && (await stat(join(this.snapshotFolder, name)).catch(ignore('ENOENT')));
      if (file && Date.now() - file.mtimeMs > ms) names.push(name);
    }
    return names;
  }

  private async deleteIfUnused(snapshots: string[]): Promise<void> {
    if (snapshots.length === 0) return;
    const unused = new Set(snapshots);
    const all = dirname(this.folder);
    for (const name of await readdir(all, { recursive: true })) {
      if (unused.size === 0) return;
      if (name.endsWith(logSuffix)) for (const snapshot of await snapshotsIn(join(all, name))) unused.delete(snapshot);
    }
    for (const snapshot of unused) await rm(join(this.snapshotFolder, snapshot + snapshotSuffix), { force: true });
  }

  private logOf(id: string): LogFile {
    const log = this.logs.get(id) ?? new LogFile(id, join(this.folder, id + logSuffix));
    this.logs.set(id, log);
    return log;
  }
}

function claimToDelete(log: LogFile): () => void {
  try {
    return log.claim();
  } catch (error) {
    // Nobody else has the lock, and deleting is how the user makes room.
    if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') return () => undefined;
    throw error instanceof UserError ? error : cannotSave(log.file, error);
  }
}

/** Any hash in the text counts, under whatever key, so that a damaged or newer log keeps its snapshots too. */
async function snapshotsIn(logFile: string): Promise<Set<string>> {
  const text = (await readFile(logFile, 'latin1').catch(ignore('ENOENT'))) ?? '';
  return new Set(text.match(/\b[0-9a-f]{64}\b/g));
}
