import { describeChanges, userTables } from '../../core/cells';
import type { Database, DataState, Page } from '../../core/database';
import { messageOf } from '../../core/errors';
import type { EventTree } from '../../core/event-tree';
import type { LogEvent } from '../../core/events';
import { fold } from '../../core/fold';
import { t } from '../../core/l10n';
import type { Changes, TableChanges } from '../../core/rows';
import { summarize } from '../../core/text';
import { changedRow, type GridView, plainRow } from './row-changes';
import { type Place, placesIn, storyOf } from './story';

export const pageSize = 50;
const maxPinned = 5;

/** The data as of one place in a branch. */
export interface Moment {
  label: string;
  data: DataState;
  changes?: Changes;
}

export interface TablesView {
  asOf: string;
  summary?: string;
  tables: { name: string; changes: number; note?: string }[];
  changesOnly: boolean;
  grid?: GridView;
  /** How many of the grid's first rows are changes from outside the page: deleted rows, and those on other pages. */
  pinned: number;
  offset: number;
  total: number;
  error?: string;
}

export function placeLabel({ event }: Place): string {
  if (event.type === 'question') return t`at the question “${summarize(event.text, 50)}”`;
  if (event.type === 'result') return t`after ${summarize(event.call.name, 64)}`;
  if (event.type !== 'hold') return t`at the model's reply`;
  if (event.stop.at === 'model') return t`before the model call`;
  const name = summarize(event.stop.call.name, 64);
  return event.stop.at === 'result' ? t`after ${name}` : t`before ${name} takes effect`;
}

function changesAt(event: LogEvent): Changes | undefined {
  if (event.type === 'result') return event.call.changes;
  return event.type === 'hold' && event.stop.at === 'result' ? event.stop.call.changes : undefined;
}

/** A call that is held after it ran keeps its rows whatever the user answers, so they count already. */
export function dataAfter(path: LogEvent[]): DataState {
  const { data, held } = fold(path);
  const changes = held && changesAt(held.event);
  return changes ? { ...data, writes: [...data.writes, { step: held.event.id, changes }] } : data;
}

/** With no key, the end of the branch. */
export function momentOf(tree: EventTree, branch: string, key: string | undefined): Moment {
  const turns = storyOf(tree, branch);
  const places = placesIn(turns);
  const index = places.findIndex((place) => place.key === key);
  const place = places[index];
  if (place) {
    const { event } = place;
    return {
      label: t`Step ${index + 1} of ${places.length}, ${placeLabel(place)}`,
      data: dataAfter(tree.pathTo(event)),
      changes: changesAt(event),
    };
  }
  // A note, or a call that never ran, is no step of the walk, and still has its moment.
  const others = turns.flatMap((turn) =>
    turn.items.flatMap((item): Place[] => (item.kind === 'reply' ? item.calls : [item])),
  );
  const other = others.find((each) => each.key === key);
  if (other) return { label: t`At the selected entry`, data: fold(tree.pathTo(other.event)).data };
  return { label: t`At the end of the branch`, data: dataAfter(tree.path(branch)) };
}

export interface PageChoice {
  table?: string;
  offset: number;
  /** Page through the step's changes instead of the table. */
  changesOnly?: boolean;
}

/** One page of one table. With no table chosen, the first that the step changed. */
export async function tablesView(database: Database, moment: Moment, wanted: PageChoice): Promise<TablesView> {
  const changesTo = (name: string): TableChanges | undefined =>
    userTables(moment.changes).find(({ table }) => table === name);
  const infos = await database.tables(moment.data);
  const tables = infos.map(({ name, unusable }) => ({
    name,
    changes: changesTo(name)?.rows.length ?? 0,
    note: unusable?.reason,
  }));
  const summary = moment.changes && describeChanges(moment.changes);
  const view = { asOf: moment.label, summary, tables, pinned: 0, offset: 0, total: 0, changesOnly: false };
  const chosen =
    tables.find(({ name }) => name === wanted.table) ?? tables.find(({ changes }) => changes > 0) ?? tables[0];
  if (!chosen) return view;
  const table = chosen.name;
  const changes = changesTo(table);
  const offsetIn = (total: number): number => Math.min(table === wanted.table ? wanted.offset : 0, lastOffset(total));
  if (changes && wanted.changesOnly) {
    const offset = offsetIn(changes.rows.length);
    const rows = changes.rows.slice(offset, offset + pageSize).map((row) => changedRow(row));
    return {
      ...view,
      grid: { table, columns: changes.columns, rows, omitted: 0 },
      offset,
      total: changes.rows.length,
      changesOnly: true,
    };
  }
  try {
    const asked = offsetIn(Number.MAX_SAFE_INTEGER);
    const first = await database.page(moment.data, table, asked, pageSize);
    const offset = offsetIn(first.total);
    const page = offset === asked ? first : await database.page(moment.data, table, offset, pageSize);
    return { ...view, ...markedGrid(table, page, changes), offset, total: page.total };
  } catch (error) {
    return { ...view, grid: { table, columns: [], rows: [], omitted: 0 }, error: messageOf(error) };
  }
}

function lastOffset(total: number): number {
  return Math.max(Math.ceil(total / pageSize) - 1, 0) * pageSize;
}

/** A few changes from outside the page are pinned above it. Many would pass for the page itself. */
function markedGrid(table: string, page: Page, changes: TableChanges | undefined): { grid: GridView; pinned: number } {
  const byKey = new Map((changes?.rows ?? []).map((change) => [JSON.stringify(change.key), change]));
  const rows = page.rows.map((cells, index) => {
    const key = JSON.stringify(page.keys[index]);
    const change = byKey.get(key);
    byKey.delete(key);
    return change ? changedRow(change) : plainRow(cells);
  });
  const pinned = byKey.size <= maxPinned ? [...byKey.values()].map((row) => changedRow(row)) : [];
  return {
    grid: { table, columns: page.columns, rows: [...pinned, ...rows], omitted: byKey.size - pinned.length },
    pinned: pinned.length,
  };
}
