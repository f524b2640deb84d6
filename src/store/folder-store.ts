import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, messageOf, UserError } from '../base/errors';
import { retryWhileBusy } from '../base/files/busy-files';
import { ownerOnly, ownerOnlyFolder } from '../base/files/file-modes';
import { isLocked } from '../base/files/lock';
import { removeAbandonedFolders } from '../base/files/temporary-folder';
import { writeWhole } from '../base/files/write-whole';
import { isObject, parseJson } from '../base/json';
import { t } from '../base/l10n';
import { defaultEngine, type EngineName } from '../core/log/data-state';
import type { ConversationLog, Store } from '../core/ports/store';
import { type Inventory, newestFirst, takeInventory } from './inventory';
import { cannotSave, LogFile } from './log-file';
import { headerLine } from './log-format';
import { dropReservation, reserveNewSnapshots, sweepReservations } from './reservations';
import { keyIn, sealerWith } from './sealer';
import {
  abandonedDrafts,
  deleteFiles,
  deleteSnapshots,
  ignore,
  isNew,
  isSettled,
  liveAmong,
  type StoredSnapshot,
  storedSnapshots,
  takersHaveEnded,
  unusedAmong,
} from './snapshot-files';

const idAlphabet = 'abcdefghjkmnpqrstuvwxyz23456789';
const idPattern = /^[a-z0-9]+$/;
const logSuffix = '.jsonl';
const foundFile = 'program.json';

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

export interface PrunedFiles {
  conversations: number;
  snapshots: number;
  drafts: number;
  bytes: number;
  /** Snapshots that no log names yet, and that were kept. */
  tooNew: number;
  warnings: string[];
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
    if (!this.isPrivate || !existsSync(this.folder) || !existsSync(gitignore)) {
      try {
        await mkdir(this.folder, { recursive: true, mode: ownerOnlyFolder });
        await writeNew(gitignore, '*\n').catch(ignore('EEXIST'));
        await this.makePrivate();
      } catch (error) {
        throw cannotSave(this.root, error);
      }
    }
    reserveNewSnapshots(this.root);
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
      dropReservation(this.root);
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
    await this.deleteLog(id);
    await this.deleteUnneeded();
    await rm(this.promptCacheFolder, { recursive: true, force: true });
  }

  async inventory(): Promise<Inventory> {
    this.requireKnown();
    return takeInventory(await this.newestFirst(), await storedSnapshots(this.snapshotFolder), await this.folderLogs());
  }

  /** With `keep`, first deletes all but that many conversations: the inventory's first stay, and so does one in use. */
  async prune(keep?: number): Promise<PrunedFiles> {
    this.requireKnown();
    const [deleted, warnings]: [number[], string[]] = [[], []];
    for (const { id } of keep === undefined ? [] : (await this.newestFirst()).slice(keep)) {
      await this.deleteLog(id).then(
        (bytes) => deleted.push(bytes),
        (error: unknown) => warnings.push(t`The conversation ${id} was kept. ${messageOf(error)}`),
      );
    }
    if (deleted.length > 0) await rm(this.promptCacheFolder, { recursive: true, force: true });
    const freed = await this.deleteUnneeded();
    const bytes = deleted.reduce((sum, logBytes) => sum + logBytes, freed.bytes);
    const tooNew = (await this.unused(() => true)).length;
    return { conversations: deleted.length, ...freed, bytes, tooNew, warnings };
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

  async tidyAfter(taken: string, engine: EngineName = defaultEngine): Promise<void> {
    await this.removeLeftovers();
    const all = await storedSnapshots(this.snapshotFolder);
    if (all.some((snapshot) => snapshot.id === taken && !isNew(snapshot))) return;
    const isOfEngine = ({ files }: StoredSnapshot): boolean =>
      files.some(({ path }) => basename(path).split('.')[1] === engine);
    const since = await this.busySince();
    const unused = await this.unused((snapshot) => isSettled(snapshot, since) && isOfEngine(snapshot), all);
    await deleteSnapshots(this.snapshotFolder, unused);
  }

  async tidyLive(): Promise<void> {
    await this.removeLeftovers();
    const all = await storedSnapshots(this.snapshotFolder);
    const live = await liveAmong(all.filter(takersHaveEnded));
    const unused = await this.unused((snapshot) => live.has(snapshot.id) && takersHaveEnded(snapshot), all);
    await deleteSnapshots(this.snapshotFolder, unused);
  }

  private async removeLeftovers(): Promise<void> {
    removeAbandonedFolders();
    sweepReservations(this.root);
    // Whatever is in the way, `prune` reports it, and a question need not fail over it.
    await deleteFiles(await abandonedDrafts(this.snapshotFolder)).catch(() => undefined);
  }

  private requireKnown(): void {
    const agentFile = join(dirname(this.root), basename(this.folder));
    if (!existsSync(agentFile) && !existsSync(this.folder))
      throw new UserError(t`${agentFile} does not exist, and has no conversations. Check the path.`);
  }

  private async newestFirst(): ReturnType<typeof newestFirst> {
    return newestFirst((await this.ids()).map((id) => this.logOf(id)));
  }

  /** Of all the folder's agents. */
  private async folderLogs(): Promise<string[]> {
    const conversations = dirname(this.folder);
    const names = (await readdir(conversations, { recursive: true }).catch(ignore('ENOENT'))) ?? [];
    return names.filter((name) => name.endsWith(logSuffix)).map((name) => join(conversations, name));
  }

  /** Resolves to the bytes freed. The log is not parsed, so that an unreadable one can still be deleted. */
  private async deleteLog(id: string): Promise<number> {
    const log = this.logOf(id);
    const release = claimToDelete(log);
    try {
      const { size } = await stat(log.file);
      await rm(log.file);
      this.logs.delete(id);
      return size;
    } finally {
      release();
    }
  }

  private async deleteUnneeded(): Promise<Pick<PrunedFiles, 'snapshots' | 'drafts' | 'bytes'>> {
    const all = await storedSnapshots(this.snapshotFolder);
    // After the listing: a process that starts later changes a snapshot's time, which `deleteSnapshots` sees.
    const since = await this.busySince();
    const unused = await this.unused(
      (each) => since === undefined || isSettled(each, since) || takersHaveEnded(each),
      all,
    );
    const drafts = await abandonedDrafts(this.snapshotFolder);
    const { snapshots, bytes } = await deleteSnapshots(this.snapshotFolder, unused);
    return { snapshots, drafts: drafts.length, bytes: bytes + (await deleteFiles(drafts)) };
  }

  /**
   * When the folder's oldest running turn began, or now if one is only starting. Undefined when there is neither. A
   * program's log names its snapshot only at its first request, which can come much later.
   */
  private async busySince(): Promise<number | undefined> {
    const times = sweepReservations(this.root) > 0 ? [Date.now()] : [];
    for (const lock of (await this.folderLogs()).map((log) => `${log}.lock`).filter(isLocked))
      times.push((await stat(lock).catch(ignore('ENOENT')))?.mtimeMs ?? Date.now());
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  private async unused(
    mayGo: (snapshot: StoredSnapshot) => boolean,
    known?: StoredSnapshot[],
  ): Promise<StoredSnapshot[]> {
    const all = known ?? (await storedSnapshots(this.snapshotFolder));
    return all.some(mayGo) ? unusedAmong(all, mayGo, await this.folderLogs()) : [];
  }

  private logOf(id: string): LogFile {
    const log =
      this.logs.get(id) ?? new LogFile(id, join(this.folder, id + logSuffix), () => dropReservation(this.root));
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
