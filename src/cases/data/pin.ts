import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { OpenAgent } from '../../compose';
import type { TurnStory } from '../../conversation/views/story';
import type { Agent } from '../../core/agent';
import type { DataState } from '../../core/database';
import type { Rows } from '../../core/rows';
import type { Secrets } from '../../core/secrets';
import { quoteIdentifier } from '../../core/sql-text';
import type { ExpectedRows } from '../case';
import type { ClockTest } from '../clock';
import { folderOf } from '../file/cases-file';
import type { Bench } from '../run/bench';
import { plainValue } from '../run/play';
import { changesIn, rowQueries } from '../save/expected-rows';
import { imageFile } from '../workshop';
import { reachOf } from './reach';

/** The starting data that saving would write. */
export interface DraftData {
  /** Where it goes, and the image that it is a copy of. */
  file: string;
  copyOf: string;
  bytes: number;
  /** Null where the rows cannot be counted. */
  tables: { name: string; rows: number | null }[];
  /** An earlier case has saved the very same data. */
  isShared: boolean;
}

/**
 * The part of the data that the agent can get at, since the file is meant to be committed. It is named by its content,
 * so cases with the same data share it.
 */
export async function dataOf(
  bench: Bench,
  casesFile: string,
  start: DataState,
  agent: Agent,
  turns: TurnStory[],
): Promise<DraftData> {
  const { controller, imageFolder } = bench.opened;
  const { database } = controller.ports;
  const { image, bytes } = await bench.imageOf(start, await reachOf(agent, turns, await database.tables(start)));
  const state: DataState = { image, writes: [] };
  const tables: DraftData['tables'] = [];
  for (const { name, kind } of await database.tables(state)) {
    if (kind === 'view') continue;
    const page = await database.page(state, name, 0, 1).catch(() => undefined);
    tables.push({ name, rows: page?.total ?? null });
  }
  const file = join(folderOf(casesFile), `data-${image.slice(0, 12)}.sqlite`);
  return { file, copyOf: imageFile(imageFolder, image), bytes, tables, isShared: existsSync(file) };
}

/** Queries about what the turns changed, each with the rows that it gives at their end. */
export async function expectedRows(
  { controller }: OpenAgent,
  state: DataState,
  turns: TurnStory[],
  samples: TurnStory[][],
  isFromClock: ClockTest,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<{ database: ExpectedRows[]; notes: string[] }> {
  const { database } = controller.ports;
  const read = async (sql: string): Promise<Rows | undefined> => {
    const job = {
      statements: [sql],
      parameters: {},
      maxRows: 100,
      maxBytes: 2 ** 20,
      foreignKeys: false,
      readOnly: true,
    };
    const outcome = await database.run(state, job, { seconds: 30, signal });
    return outcome.kind === 'done' ? outcome.rows : undefined;
  };
  // SQLite itself says which names need no quotes.
  const plainNames = new Set<string>();
  for (const name of new Set(changesIn(turns).flatMap(({ table, columns }) => [table, ...columns]))) {
    const found =
      /^[\p{L}_][\p{L}\d_]*$/u.test(name) && (await read(`SELECT ${name} FROM (SELECT 7 AS ${quoteIdentifier(name)})`));
    if (found && found.rows[0]?.[0] === 7) plainNames.add(name);
  }
  const { queries, notes } = rowQueries(turns, samples, isFromClock, await database.tables(state), plainNames, secrets);
  const expected: ExpectedRows[] = [];
  for (const sql of queries) {
    const found = await read(sql);
    if (found) expected.push({ sql, rows: found.rows.map((row) => row.map(plainValue)) });
  }
  signal.throwIfAborted();
  return { database: expected, notes };
}
