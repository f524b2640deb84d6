import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { own } from '../../../base/json';
import type { Agent } from '../../../core/agent';
import { type DataState, dataOn } from '../../../core/log/data-state';
import type { Turn } from '../../../core/log/turns';
import type { DataQueries, HiddenColumns } from '../../../core/ports/engine';
import { secretColumns } from '../../../data/secret-columns';
import { folderOf } from '../file/cases-file';
import type { CaseAgent } from '../run/case-agent';
import { dataNeededBy } from './needed-data';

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
export function dataFileOf(casesFile: string, digest: string, extension = 'sqlite'): string {
  return join(folderOf(casesFile), `data-${digest.slice(0, 12)}.${extension}`);
}

/** The path as it is written in a cases file. */
export function dataPathOf(dataFile: string): string {
  return `${basename(dirname(dataFile))}/${basename(dataFile)}`;
}

/** Keeps only the data that the agent can reach, since the file is meant to be committed. */
export async function pinData(
  caseAgent: CaseAgent,
  casesFile: string,
  start: DataState,
  agent: Agent,
  turns: Turn[],
): Promise<PinnedData> {
  const { database } = caseAgent;
  const whole = await countRows(database, start);
  const info = await database.tables(start);
  const reach = await dataNeededBy(agent, turns, info);
  const pinned = await caseAgent.snapshotOf(start, reach);
  const { snapshot, bytes } = pinned;
  const tables = await countRows(database, dataOn(pinned));
  const leftOut = tables.flatMap(({ name, rows }, at) => (rows === 0 && whole[at]?.rows ? name : []));
  const named = (columns: HiddenColumns): string[] =>
    tables.flatMap(({ name, rows }) =>
      (rows === 0 ? [] : (own(columns, name) ?? [])).map((column) => `${name}.${column}`),
    );
  const replaced = named(reach.hidden);
  const secrets = { replaced, kept: named(secretColumns(info)).filter((column) => !replaced.includes(column)) };
  const file = dataFileOf(casesFile, snapshot);
  return {
    file,
    copyOf: await database.exportSnapshot(pinned),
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
