import { savedServerOf } from '../agent-file/saved-server';
import { removeAbandonedFolders } from '../base/files/temporary-folder';
import type { PrunedData } from '../core/ports/engine';
import type { Engines } from '../data/engines';
import type { FolderStore, PrunedFiles } from '../store/folder-store';

export type Pruned = PrunedFiles & PrunedData & { folders: number };

/** Frees what no conversation needs, after deleting all but `keep` of them. The agent file may be broken. */
export async function prune(agentFile: string, store: FolderStore, engines: Engines, keep?: number): Promise<Pruned> {
  const [files, source] = [await store.prune(keep), await savedServerOf(agentFile)];
  // A scratch server is reached through notes in the store, which git must ignore.
  if (source?.scratchUrlEnv) await store.prepare().catch(() => undefined);
  // Before the engines, since a server goes with the folder that it was made for.
  const folders = removeAbandonedFolders();
  const data = await engines.prune(source);
  return {
    ...files,
    ...data,
    folders: folders.length,
    bytes: folders.reduce((sum, bytes) => sum + bytes, files.bytes + data.bytes),
    warnings: [...files.warnings, ...data.warnings],
  };
}
