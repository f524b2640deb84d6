import { existsSync } from 'node:fs';
import { rename, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { own } from '../../../base/json';
import { type DataState, dataOn, type StartingSnapshot } from '../../../core/log/data-state';
import type { Turn } from '../../../core/log/turns';
import { isServer } from '../../../core/ports/database-source';
import type { DataQueries, HiddenColumns, Reach } from '../../../core/ports/engine';
import { secretColumns } from '../../../data/secret-columns';
import { folderOf } from '../file/cases-file';
import type { CaseAgent } from '../run/case-agent';
import { scriptDigestOf } from './data-source';
import { dataNeededBy } from './needed-data';
import type { Origin } from './origin';

/** The starting data that saving would write. */
export interface PinnedData {
  /** The path to write, and the snapshot file to copy there. */
  file: string;
  copyOf: string;
  bytes: number;
  /** Null where the rows cannot be counted. */
  tables: { name: string; rows: number | null }[];
  /** The tables that have rows in the user's data, and are emptied in this copy. */
  leftOut: string[];
  /** Columns named like secrets, as TABLE.COLUMN, whose values are replaced or kept. */
  secrets: Record<'replaced' | 'kept', string[]>;
  /** An earlier case has saved the very same data. */
  isShared: boolean;
}

/** Data is named by its content, so cases with the same data share it. */
export function dataNameOf(digest: string, extension: 'sqlite' | 'sql'): string {
  return `data-${digest.slice(0, 12)}.${extension}`;
}

/** The path as it is written in a cases file. */
export function dataPathOf(dataFile: string): string {
  return `${basename(dirname(dataFile))}/${basename(dataFile)}`;
}

/** A state as a data file, `copyOf`, which lasts as long as the environment. `saved` is its snapshot. */
export async function saveData(
  caseAgent: CaseAgent,
  { database, state }: Pick<Origin, 'database' | 'state'>,
  reach?: Reach,
): Promise<{ name: string; copyOf: string; bytes: number; saved: StartingSnapshot }> {
  const path = caseAgent.scratchFile();
  await database.saveAs(state, path, reach);
  if (!isServer(await caseAgent.ownSource())) {
    const saved = await caseAgent.database.takeSnapshot({ path, foreignKeys: true });
    const name = dataNameOf(saved.snapshot, 'sqlite');
    const copyOf = join(caseAgent.scratchFolder, name);
    await rename(path, copyOf);
    return { name, copyOf, bytes: saved.bytes, saved };
  }
  const name = dataNameOf(await scriptDigestOf(path), 'sql');
  const copyOf = join(caseAgent.scratchFolder, name);
  await rename(path, copyOf);
  const saved = await caseAgent.database.takeSnapshot(await caseAgent.sourceOf(copyOf));
  return { name, copyOf, bytes: (await stat(copyOf)).size, saved };
}

/** Keeps only the data that the agent can reach, since the file is meant to be committed. */
export async function pinData(
  caseAgent: CaseAgent,
  casesFile: string,
  origin: Origin,
  turns: Turn[],
): Promise<PinnedData> {
  const { agent, database, state } = origin;
  const whole = await countRows(database, state);
  const info = await database.tables(state);
  const reach = await dataNeededBy(agent, turns, info);
  const { name: fileName, copyOf, bytes, saved } = await saveData(caseAgent, origin, reach);
  const tables = await countRows(caseAgent.database, dataOn(saved));
  const leftOut = tables.flatMap(({ name, rows }) =>
    rows === 0 && whole.some((each) => each.name === name && each.rows) ? name : [],
  );
  const named = (columns: HiddenColumns): string[] =>
    tables.flatMap(({ name, rows }) =>
      (rows === 0 ? [] : (own(columns, name) ?? [])).map((column) => `${name}.${column}`),
    );
  const replaced = named(reach.hidden);
  const secrets = { replaced, kept: named(secretColumns(info)).filter((column) => !replaced.includes(column)) };
  const file = join(folderOf(casesFile), fileName);
  return {
    file,
    copyOf,
    bytes,
    tables,
    leftOut,
    secrets,
    isShared: existsSync(file),
  };
}

async function countRows(database: DataQueries, state: DataState): Promise<PinnedData['tables']> {
  const tables: PinnedData['tables'] = [];
  for (const { name, kind } of await database.tables(state)) {
    if (kind === 'view') continue;
    const page = await database.page(state, name, 0, 1).catch(() => undefined);
    tables.push({ name, rows: page?.total ?? null });
  }
  return tables;
}
